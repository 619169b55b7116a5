//! The TUI's state, and how events reach it.

mod actions;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers, MouseEvent, MouseEventKind};
use ratatui::layout::{Position, Rect};

use super::Message;
use super::keys::{self, Action, Context};
use super::modals::Modal;
use super::sheet::Sheet;
use super::tabs::{self, Item, List, Tab, hooks};
use crate::client::Setup;
use crate::doctor::{self, Depth, Report};
use crate::edit::history::{self, Entry};
use crate::error::{Error, Result};
use crate::recipes::{self, Recipe};
use crate::settings::{Overlay, Scope};
use crate::view::{self, Paint};

/// What is on disk.
pub struct Model {
    pub setup: Arc<Setup>,
    pub report: Report,
    pub titles: Vec<String>,
    pub summary: String,
    catalogue: OnceCell<Vec<Result<Recipe>>>,
    history: OnceCell<Vec<Result<Entry>>>,
}

impl Model {
    fn new(setup: Setup) -> Self {
        let report = doctor::examine(&setup, Depth::Everything);
        let titles = (0..setup.hooks.len()).map(|hook| report.title(&setup, hook)).collect();
        let summary = view::summary(&setup, &report);
        Self {
            setup: Arc::new(setup),
            report,
            titles,
            summary,
            catalogue: OnceCell::new(),
            history: OnceCell::new(),
        }
    }

    pub fn catalogue(&self) -> &[Result<Recipe>] {
        self.catalogue.get_or_init(recipes::catalogue)
    }

    pub fn history(&self) -> &[Result<Entry>] {
        self.history.get_or_init(|| history::here(&self.setup.place).collect())
    }
}

/// What only the main loop can do.
pub enum Request {
    Quit,
    Edit(PathBuf, usize),
}

pub struct App {
    pub model: Model,
    pub tab: Tab,
    lists: [List; 4],
    pub filter: hooks::Filter,
    pub scope: Scope,
    pub modal: Option<Modal>,
    pub details: Sheet,
    /// The details still lack their diff.
    details_are_partial: bool,
    /// The files may have changed since they were read.
    pub is_stale: bool,
    /// A line above the footer, until the next key.
    pub status: Option<(Paint, String)>,
    /// Where each tab's title was last drawn.
    pub tab_areas: [Rect; 4],
    sender: Sender<Message>,
}

impl App {
    pub fn new(setup: Setup, sender: Sender<Message>) -> Self {
        let mut app = Self {
            model: Model::new(setup),
            tab: Tab::Hooks,
            lists: Default::default(),
            filter: hooks::Filter::default(),
            scope: Scope::Local,
            modal: None,
            details: Sheet::default(),
            details_are_partial: false,
            is_stale: false,
            status: None,
            tab_areas: Default::default(),
            sender,
        };
        app.refresh_rows();
        app.list().select(|row| matches!(row.item, Item::Hook(_) | Item::BrokenFile(_)));
        app.refresh_details(false);
        app
    }

    pub fn list(&mut self) -> &mut List {
        &mut self.lists[self.tab as usize]
    }

    pub fn selected(&self) -> Option<&tabs::Row> {
        self.lists[self.tab as usize].selected()
    }

    pub fn contexts(&self) -> Vec<Context> {
        self.modal
            .as_ref()
            .map_or(vec![Context::On(self.tab), Context::Tabs], |modal| modal.contexts().into())
    }

    pub fn refuse(&mut self, error: &Error) {
        let sentences: Vec<_> = [&error.message]
            .into_iter()
            .chain(&error.hints)
            .map(|clause| crate::text::sentence(clause))
            .collect();
        self.status = Some((Paint::Wary, sentences.join(" ")));
    }

    fn refresh_rows(&mut self) {
        let decisions = if let Some(Modal::WhatFires(fires)) = &self.modal {
            Some(fires.decisions.as_slice())
        } else {
            None
        };
        let rows = match self.tab {
            Tab::Hooks => hooks::rows(&self.model, &self.filter, decisions),
            Tab::Recipes => tabs::recipes::rows(&self.model),
            Tab::Doctor => tabs::doctor::rows(&self.model),
            Tab::History => tabs::history::rows(&self.model),
        };
        self.list().replace(rows);
    }

    fn refresh_details(&mut self, is_patient: bool) {
        let (model, row) = (&self.model, self.selected());
        let item = row.map(|row| &row.item);
        self.details = match (&self.modal, self.tab) {
            (Some(Modal::Hook(form)), _) => form.details(model),
            (Some(Modal::WhatFires(fires)), _) => fires.details(&model.setup),
            (Some(Modal::Options(form)), _) => {
                tabs::recipes::details(model, row, Some(form), self.scope, is_patient)
            }
            (_, Tab::Recipes) => tabs::recipes::details(model, row, None, self.scope, is_patient),
            (_, Tab::Hooks) => hooks::details(model, item),
            (_, Tab::Doctor) => tabs::doctor::details(model, item, is_patient),
            (_, Tab::History) => tabs::history::details(model, item),
        };
        self.details_are_partial = !is_patient && matches!(self.tab, Tab::Recipes | Tab::Doctor);
    }

    fn reload(&mut self) {
        self.model = Model::new(self.model.setup.reloaded(Overlay::default()));
        self.is_stale = false;
        match &mut self.modal {
            Some(Modal::WhatFires(fires)) => fires.decide(&self.model.setup),
            Some(Modal::Preview(preview)) => preview.plan = None,
            _ => {}
        }
        self.refresh_rows();
        self.refresh_details(false);
    }

    /// Does one piece of the work that was put off. Returns whether there was any.
    pub fn catch_up(&mut self) -> bool {
        match &mut self.modal {
            _ if self.is_stale => self.reload(),
            Some(Modal::Preview(preview)) if preview.plan.is_none() => {
                preview.work_out(&self.model)
            }
            None | Some(Modal::Options(_)) if self.details_are_partial => {
                self.refresh_details(true)
            }
            _ => return false,
        }
        true
    }

    pub fn finish_test(&mut self) {
        if let Some(Modal::WhatFires(fires)) = &mut self.modal {
            fires.finish_test();
            self.refresh_details(false);
        }
    }

    pub fn handle(&mut self, event: Event) -> Option<Request> {
        let action = match &event {
            Event::Key(key) if key.kind == KeyEventKind::Release => return None,
            Event::Key(key)
                if key.code == KeyCode::Char('c')
                    && key.modifiers.contains(KeyModifiers::CONTROL) =>
            {
                return Some(Request::Quit);
            }
            Event::Key(key) => keys::action(&self.contexts(), *key),
            Event::Mouse(mouse) => Some(self.mouse_action(*mouse)?),
            Event::Paste(_) => None,
            _ => return None,
        };
        self.status = None;
        if let Some(Action::ScrollDetails(rows)) = action {
            match &mut self.modal {
                Some(Modal::Help(sheet)) => sheet,
                Some(Modal::Preview(preview)) => &mut preview.sheet,
                _ => &mut self.details,
            }
            .scroll_by(rows);
            return None;
        }
        let acted = match self.modal.take() {
            Some(modal) => self.act_in(modal, action, &event).map(|()| None),
            None => self.act(action, &event),
        };
        if !matches!(action, Some(Action::Step(_)))
            || matches!(self.modal, Some(Modal::WhatFires(_)))
        {
            self.refresh_rows();
        }
        self.refresh_details(false);
        acted.unwrap_or_else(|error| {
            self.refuse(&error);
            None
        })
    }

    fn mouse_action(&mut self, mouse: MouseEvent) -> Option<Action> {
        let at = Position::new(mouse.column, mouse.row);
        let is_on_list = self.modal.is_none() && self.list().area.contains(at);
        match mouse.kind {
            MouseEventKind::ScrollDown => {
                Some(if is_on_list { Action::Step(1) } else { Action::ScrollDetails(3) })
            }
            MouseEventKind::ScrollUp => {
                Some(if is_on_list { Action::Step(-1) } else { Action::ScrollDetails(-3) })
            }
            MouseEventKind::Down(_) if is_on_list => {
                self.list().click(at);
                Some(Action::Step(0))
            }
            MouseEventKind::Down(_) if self.modal.is_none() => self
                .tab_areas
                .iter()
                .position(|area| area.contains(at))
                .map(|index| Action::Open(Tab::ALL[index])),
            _ => None,
        }
    }
}
