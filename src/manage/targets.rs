//! Finds the hooks that a recipe's name or an id stands for.

use std::collections::{BTreeSet, HashSet};

use json_patch::jsonptr::Pointer;

use crate::client::{Hook, Setup};
use crate::error::{Error, Result};
use crate::recipes::call;
use crate::settings::{Scope, SourceKind};
use crate::text;

#[derive(Debug, Clone)]
pub struct Target {
    /// A recipe's name, or an id or its beginning.
    pub name: String,
    pub scope: Option<Scope>,
}

impl Target {
    /// Every hook that it stands for, in the client's order.
    pub fn all(&self, setup: &Setup) -> Result<Vec<usize>> {
        let in_scope = || {
            setup.hooks.iter().enumerate().filter(|(_, hook)| {
                self.scope.is_none_or(|scope| setup.source_of(hook).kind == scope.into())
            })
        };
        let where_is = |is_it: &dyn Fn(&Hook) -> bool| {
            in_scope().filter(|(_, hook)| is_it(hook)).map(|(index, _)| index).collect::<Vec<_>>()
        };
        let by_id = where_is(&|hook| self.name.len() >= 3 && hook.id.starts_with(&self.name));
        let by_recipe = if by_id.len() == 1 && self.name.len() == 6 {
            Vec::new()
        } else {
            where_is(&|hook| recipe_name(hook).as_ref() == Some(&self.name))
        };
        match (by_recipe.is_empty(), by_id.len()) {
            (false, _) => Ok(by_recipe),
            (true, 1) => Ok(by_id),
            (true, 0) => {
                let names: Vec<_> = setup.hooks.iter().filter_map(recipe_name).collect();
                let place =
                    self.scope.map_or("here".into(), |scope| format!("in the {scope} settings"));
                let near = text::closest(&self.name, names.iter().map(String::as_str))
                    .filter(|near| *near != self.name);
                let hint = near.map_or(
                    "`hookctl list` shows each hook with its layer and id".into(),
                    |near| format!("did you mean {near}?"),
                );
                Err(Error::refused(format!(
                    "no hook or installed recipe is called {} {place}",
                    self.name
                ))
                .hint(hint))
            }
            _ => Err(Error::refused(format!("several ids start with {}", self.name))
                .hint("give the whole id")),
        }
    }

    /// The ids of all other hooks. A repair may change a hook's id, so these are what is remembered.
    pub fn others(&self, setup: &Setup) -> Result<HashSet<String>> {
        let own = self.all(setup)?;
        let others = setup.hooks.iter().enumerate().filter(|(index, _)| !own.contains(index));
        Ok(others.map(|(_, hook)| hook.id.clone()).collect())
    }

    /// The hooks to change: those that pass `is_wanted`, which must all be in one writable file.
    pub(super) fn writable(
        &self,
        setup: &Setup,
        is_wanted: impl Fn(&Hook) -> bool,
    ) -> Result<Vec<usize>> {
        let mut hooks = self.all(setup)?;
        let reason = |hook: &usize| read_only_reason(setup, &setup.hooks[*hook]);
        if let Some(reason) =
            reason(&hooks[0]).filter(|_| hooks.iter().all(|hook| reason(hook).is_some()))
        {
            return Err(reason);
        }
        hooks.retain(|hook| reason(hook).is_none() && is_wanted(&setup.hooks[*hook]));
        let layers: BTreeSet<_> =
            hooks.iter().map(|hook| setup.source_of(&setup.hooks[*hook]).kind).collect();
        if layers.len() > 1 {
            let names: Vec<_> = layers.iter().map(|kind| kind.name()).collect();
            return Err(Error::refused(format!(
                "{} is in the {} settings",
                self.name,
                names.join(" and the ")
            ))
            .hint(format!("say which, as in --scope {}", names[0])));
        }
        Ok(hooks)
    }
}

pub(super) fn recipe_name(hook: &Hook) -> Option<String> {
    call::recognise(&hook.handler).map(|recipe| recipe.name)
}

/// Why hookctl does not change a hook, and what to do instead.
pub fn read_only_reason(setup: &Setup, hook: &Hook) -> Option<Error> {
    let source = setup.source_of(hook);
    let file = setup.place.show(source.path());
    let (why, instead) = match (source.kind, &source.plugin) {
        (_, Some(plugin)) => (
            format!("the plugin {} owns it, and an update would undo any change", plugin.name),
            format!("turn the whole plugin off with `claude plugin disable {}`", plugin.name),
        ),
        (SourceKind::Managed, _) => (
            "it is managed policy, set by this machine's administrator".into(),
            format!("ask whoever manages {file}"),
        ),
        (SourceKind::Skill | SourceKind::Subagent, _) => (
            format!("it is part of the {}", source.label()),
            format!("edit the frontmatter of {file}"),
        ),
        _ if source.path() == setup.place.client_state_file() => (
            format!("{file} is Claude Code's own state"),
            format!("copy it out with `hookctl import {file}`"),
        ),
        _ if hook.pointer.is_none() && !hook.is_disabled() => {
            ("a repeated key hides it".into(), "`hookctl doctor --fix` merges the keys".into())
        }
        _ => return None,
    };
    Some(Error::refused(format!("this hook is read-only: {why}")).hint(instead))
}

/// Where a hook is in its file.
pub(super) fn position(hook: &Hook) -> Result<&Pointer> {
    hook.pointer.as_deref().ok_or_else(|| {
        Error::refused("this hook is disabled")
            .hint(format!("first run `hookctl enable {}`", hook.id))
    })
}

/// "notify", or "PreToolUse ./guard.sh", for a plan's summary.
pub(super) fn describe(setup: &Setup, hooks: &[usize]) -> String {
    let one = |hook: &Hook| {
        recipe_name(hook).unwrap_or_else(|| {
            format!(
                "{} {}",
                hook.event,
                text::shorten(&text::secrets::mask(&text::shorten(&hook.handler.text(), 400)), 40)
            )
        })
    };
    let mut names: Vec<_> = hooks
        .iter()
        .map(|hook| &setup.hooks[*hook])
        .map(|hook| format!("{} ({})", one(hook), setup.source_of(hook).kind.name()))
        .collect();
    let mut seen = BTreeSet::new();
    names.retain(|name| seen.insert(name.clone()));
    if names.len() > 4 { text::count(hooks.len(), "hook") } else { names.join(", ") }
}
