//! What each action does. One that is not available says why.

use crossterm::event::Event;

use super::{App, Request};
use crate::client::Hook;
use crate::doctor::Finding;
use crate::edit::Lock;
use crate::error::{Error, ErrorKind, Result};
use crate::manage::{self, FixScope, Intent, Target};
use crate::settings::Scope;
use crate::tui::keys::Action;
use crate::tui::modals::hook_form::HookForm;
use crate::tui::modals::preview::{Preview, next_scope};
use crate::tui::modals::what_fires::WhatFires;
use crate::tui::modals::{self, Modal};
use crate::tui::tabs::{Item, Tab, doctor, hooks, recipes};
use crate::view::Paint;

const HOW_TO_IMPORT: &str =
    "Paste the snippet now, with your terminal's paste key. You will see the diff first.";

impl App {
    fn item(&self) -> Option<&Item> {
        self.selected().map(|row| &row.item)
    }

    fn hook(&self) -> Option<&Hook> {
        if let Item::Hook(index) = self.item()? {
            Some(&self.model.setup.hooks[*index])
        } else {
            None
        }
    }

    /// The selected hook, if it may be changed. For a recipe's hook, the whole recipe in that layer.
    fn target(&self) -> Result<(&Hook, Target)> {
        let (setup, hook) =
            (&self.model.setup, self.hook().ok_or_else(|| Error::refused("select a hook first"))?);
        let name = crate::recipes::call::recognise(&hook.handler)
            .map_or(hook.id.clone(), |recipe| recipe.name);
        manage::read_only_reason(setup, hook)
            .map_or(Ok((hook, Target { name, scope: setup.source_of(hook).kind.scope() })), Err)
    }

    fn findings(&self) -> Vec<&Finding> {
        let report = &self.model.report;
        match self.item() {
            Some(Item::Finding(index)) => vec![&report.findings[*index]],
            Some(Item::Hook(index)) => report.findings_of(*index).collect(),
            Some(Item::BrokenFile(source)) => {
                report.findings.iter().filter(|finding| finding.spot.source == *source).collect()
            }
            _ => Vec::new(),
        }
    }

    fn preview(&mut self, intent: Intent, behind: Option<Modal>) {
        self.modal = Some(Modal::Preview(Box::new(Preview::new(intent, behind))));
    }

    /// An action on a tab.
    pub(super) fn act(&mut self, action: Option<Action>, event: &Event) -> Result<Option<Request>> {
        match (action, event) {
            (None, Event::Paste(text)) => self.preview(
                Intent::Import {
                    text: text.replace('\r', "\n"),
                    event: None,
                    fix: true,
                    scope: self.scope,
                },
                None,
            ),
            (Some(Action::Quit), _) => return Ok(Some(Request::Quit)),
            (Some(Action::Editor), _) => return self.place_to_edit().map(Some),
            (Some(action), _) => match self.intent(action)? {
                Some(intent) => self.preview(intent, None),
                None => self.navigate(action)?,
            },
            _ => {}
        }
        Ok(None)
    }

    /// The change that an action asks for, if it asks for one.
    fn intent(&self, action: Action) -> Result<Option<Intent>> {
        let key = self.selected().map_or("recommended", |row| &row.key);
        Ok(Some(match (action, self.tab) {
            (Action::Undo, _) => Intent::Undo(None),
            (Action::Confirm, Tab::Recipes) => recipes::install(key, None, self.scope),
            (Action::Confirm, Tab::Hooks)
                if self.selected().is_none() && self.model.setup.hooks.is_empty() =>
            {
                recipes::install(key, None, self.scope)
            }
            (Action::Remove, Tab::Recipes) => {
                let layers: Vec<_> = manage::installed(&self.model.setup, key)
                    .iter()
                    .filter_map(|(hook, _)| self.model.setup.source_of(hook).kind.scope())
                    .collect();
                let scope = layers
                    .iter()
                    .find(|scope| **scope == self.scope)
                    .or(layers.first())
                    .ok_or_else(|| Error::refused(format!("{key} is not installed")))?;
                Intent::Remove(vec![Target { name: key.into(), scope: Some(*scope) }])
            }
            (Action::Remove, _) => Intent::Remove(vec![self.target()?.1]),
            (Action::Toggle, _) => self.target().map(|(hook, target)| {
                if hook.is_disabled() {
                    Intent::Enable(vec![target])
                } else {
                    Intent::Disable(vec![target])
                }
            })?,
            (Action::Move, _) => self.target().map(|(_, target)| Intent::Move {
                to: next_scope(target.scope.unwrap_or(Scope::Local), 1),
                target,
            })?,
            (Action::FixAll, _) => Intent::Fix { scope: FixScope::Everything, unsafe_too: false },
            (Action::Fix, _) => match self.findings().as_slice() {
                [] => return Err(Error::refused("the doctor has found nothing to fix here")),
                findings => {
                    let repairable = findings
                        .iter()
                        .find(|finding| manage::is_repairable(&self.model.setup, finding));
                    doctor::repair(repairable.ok_or_else(|| {
                        Error::refused("this needs a change by hand")
                            .hint("press e to open your editor there")
                    })?)
                }
            },
            _ => return Ok(None),
        }))
    }

    fn navigate(&mut self, action: Action) -> Result<()> {
        let setup = self.model.setup.clone();
        match action {
            Action::Step(step) => self.list().step(step),
            Action::Open(tab) => self.tab = tab,
            Action::NextTab(step) => {
                self.tab = Tab::ALL[(self.tab as isize + step).rem_euclid(4) as usize]
            }
            Action::NextScope(step) => self.scope = next_scope(self.scope, step),
            Action::Reload => self.is_stale = true,
            Action::Help => self.modal = Some(Modal::Help(modals::help(self.tab))),
            Action::Search => self.modal = Some(Modal::Search),
            Action::Back => {
                let folded = std::mem::take(&mut self.filter.folded);
                self.filter = hooks::Filter { folded, ..Default::default() }
            }
            Action::FilterLayer => {
                let layers = setup.hooks.iter().map(|hook| setup.source_of(hook).kind);
                self.filter.layer = layers.filter(|layer| Some(*layer) > self.filter.layer).min();
            }
            Action::Import => self.status = Some((Paint::Accent, HOW_TO_IMPORT.into())),
            Action::Fold(is_folding) => self.fold(is_folding),
            Action::Confirm if self.hook().is_none() => {
                self.fold(self.selected().is_some_and(|row| !self.filter.folded.contains(&row.key)))
            }
            Action::Confirm => return self.open_form(),
            Action::NewHook => self.modal = Some(Modal::Hook(HookForm::new("", None))),
            Action::WhatFires | Action::Test => {
                let hook = self.hook().filter(|_| action == Action::Test);
                self.modal = Some(Modal::WhatFires(Box::new(WhatFires::new(&setup, hook))))
            }
            Action::Options => return self.open_options(),
            _ => {}
        }
        Ok(())
    }

    /// The form for the selected hook, or for the options of its recipe.
    fn open_form(&mut self) -> Result<()> {
        let (hook, target) = self.target()?;
        if hook.is_disabled() {
            return Err(Error::refused("this hook is disabled").hint("press space to enable it"));
        }
        if target.name == hook.id {
            self.modal = Some(Modal::Hook(HookForm::new(&hook.event, Some(hook))));
            return Ok(());
        }
        (self.tab, self.scope) = (Tab::Recipes, target.scope.unwrap_or(self.scope));
        self.refresh_rows();
        self.list().select(|row| row.key == target.name);
        if self.selected().is_none_or(|row| row.key != target.name) {
            self.tab = Tab::Hooks;
            return Err(Error::refused(format!("{} was installed from a file", target.name))
                .hint("change its options with `hookctl add FILE --set …`"));
        }
        self.open_options()
    }

    fn open_options(&mut self) -> Result<()> {
        let recipe = recipes::recipe(&self.model, self.item())
            .filter(|recipe| !recipe.options.is_empty())
            .ok_or_else(|| Error::refused("this recipe has no options"))?;
        self.modal = Some(Modal::Options(recipes::options_form(&self.model, recipe, self.scope)));
        Ok(())
    }

    fn fold(&mut self, is_folding: bool) {
        // On a hook, folding closes the branch that it is in.
        while is_folding && self.hook().is_some() {
            self.list().step(-1);
        }
        let Some(key) = self
            .selected()
            .filter(|row| matches!(row.item, Item::Event(_) | Item::Matcher(..)))
            .map(|row| row.key.clone())
        else {
            return;
        };
        if is_folding {
            self.filter.folded.insert(key);
        } else {
            self.filter.folded.remove(&key);
        }
    }

    fn place_to_edit(&self) -> Result<Request> {
        let setup = &self.model.setup;
        let of_hook = self.hook().map(|hook| (&*setup.source_of(hook).document, hook.span.start));
        let of_finding = || {
            self.findings()
                .first()
                .map(|finding| (finding.document(setup), finding.spot.span.start))
        };
        let (document, at) =
            of_hook.or_else(of_finding).ok_or_else(|| Error::refused("select a hook first"))?;
        Ok(Request::Edit(document.path.clone(), document.line(at)))
    }

    /// An action in a modal, which stays open unless the action closes it.
    pub(super) fn act_in(
        &mut self,
        mut modal: Modal,
        action: Option<Action>,
        event: &Event,
    ) -> Result<()> {
        let mut result = Ok(());
        match (&mut modal, action) {
            (Modal::Preview(preview), Some(Action::Back)) => {
                self.modal = preview.behind.take();
                return Ok(());
            }
            (Modal::Search, Some(Action::Back)) => return self.navigate(Action::Back),
            (_, Some(Action::Back)) | (Modal::Search, Some(Action::Confirm)) => return Ok(()),
            (Modal::Help(_), _) => {}
            (Modal::Search, Some(Action::Step(step))) => self.list().step(step),
            (Modal::Search, _) => {
                self.filter.search.edit(event);
                self.refresh_rows();
                self.list().select(|row| matches!(row.item, Item::Hook(_)));
            }
            (Modal::Options(form), Some(Action::Confirm)) => {
                let intent = recipes::install(
                    self.selected().map_or("", |row| &row.key),
                    Some(form),
                    self.scope,
                );
                self.preview(intent, Some(modal));
                return Ok(());
            }
            (Modal::Options(form), _) => form.handle(action, event),
            (Modal::Hook(form), Some(Action::Confirm)) => match form.intent(self.scope) {
                Ok(intent) => {
                    self.preview(intent, Some(modal));
                    return Ok(());
                }
                Err(error) => result = Err(error),
            },
            (Modal::Hook(form), _) => {
                form.form.handle(action, event);
                form.adapt();
            }
            (Modal::WhatFires(fires), Some(Action::Confirm)) => {
                result = fires.run_test(&self.model.setup, &self.sender)
            }
            (Modal::WhatFires(fires), _) => {
                fires.form.handle(action, event);
                fires.decide(&self.model.setup);
                fires.forget_test();
            }
            (Modal::Preview(preview), Some(Action::Confirm)) => match self.apply(preview) {
                Ok(()) => return Ok(()),
                Err(error) => result = Err(error),
            },
            (Modal::Preview(preview), Some(Action::Force)) => {
                (preview.force, preview.plan) = (!preview.force, None)
            }
            (Modal::Preview(preview), Some(Action::NextScope(step))) => {
                preview.scope().into_iter().for_each(|scope| *scope = next_scope(*scope, step));
                preview.plan = None;
            }
            (Modal::Preview(_), _) => {}
        }
        self.modal = Some(modal);
        result
    }

    fn apply(&mut self, preview: &mut Preview) -> Result<()> {
        if preview.plan.is_none() {
            preview.work_out(&self.model);
        }
        let Some(Ok(plan)) = &preview.plan else {
            return Err(Error::refused("this cannot be applied; the preview says why"));
        };
        if plan.is_empty() {
            return Ok(());
        }
        let before: std::collections::HashSet<_> =
            self.model.setup.hooks.iter().map(|hook| hook.id.clone()).collect();
        let committed = Lock::acquire().and_then(|lock| lock.commit(plan, &self.model.setup.place));
        self.status = Some((
            Paint::Good,
            format!(
                "✓ {}{}",
                plan.summary,
                if plan.undoes.is_some() { "" } else { " · u undoes it" }
            ),
        ));
        self.reload();
        if let Err(error) = committed {
            preview.plan = None;
            return Err(if error.kind == ErrorKind::Stale {
                Error::refused(error.message).hint("this is the diff for the file as it is now")
            } else {
                error
            });
        }
        let new = self
            .model
            .setup
            .hooks
            .iter()
            .find(|hook| !before.contains(&hook.id))
            .map(|hook| hook.id.clone());
        if let Some(id) = new.filter(|_| self.tab == Tab::Hooks) {
            self.list().select(|row| row.key == id);
        }
        Ok(())
    }
}
