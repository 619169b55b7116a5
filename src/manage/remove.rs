//! Taking hooks out.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use super::planner::Planner;
use super::targets::{self, Target};
use super::{permissions, survey, toggle};
use crate::edit::{Patch, history};
use crate::error::Result;
use crate::recipes::call;
use crate::settings::{Document, Scope};

pub fn remove(planner: &mut Planner, targets: &[Target]) -> Result<String> {
    let hooks = targets
        .iter()
        .map(|target| target.writable(planner.setup, |_| true))
        .collect::<Result<Vec<_>>>()?
        .concat();
    take_out(planner, &hooks)?;
    mention_scripts(planner, &hooks);
    Ok(format!("remove {}", targets::describe(planner.setup, &hooks)))
}

pub fn all_recipes(planner: &mut Planner, scope: Option<Scope>) -> Result<String> {
    let setup = planner.setup;
    let mut hooks = Vec::new();
    for (index, hook) in setup.hooks.iter().enumerate() {
        if scope.is_some_and(|scope| setup.source_of(hook).kind != scope.into()) {
            continue;
        }
        match call::recognise(&hook.handler) {
            Some(_) if targets::read_only_reason(setup, hook).is_none() => hooks.push(index),
            _ if hook.handler.text().contains("hookctl run") => planner.plan.warn(format!(
                "The hook at {} also calls hookctl, and is left for you to change.",
                setup.location(hook)
            )),
            None if hook.is_disabled() => planner.plan.warn(format!(
                "A hook of your own is disabled, and only hookctl has it: \
                 `hookctl enable {}` puts it back.",
                hook.id
            )),
            _ => {}
        }
    }
    take_out(planner, &hooks)?;
    mention_scripts(planner, &hooks);
    let mut elsewhere = history::files_with_recipes();
    elsewhere.retain(|path| setup.source_at(path).is_none());
    elsewhere.iter().for_each(|path| {
        planner.plan.warn(format!(
            "{} in another project still calls hookctl. Run this there too.",
            setup.place.show(path)
        ))
    });
    Ok("remove all recipes".into())
}

fn mention_scripts(planner: &mut Planner, hooks: &[usize]) {
    for hook in hooks.iter().map(|hook| &planner.setup.hooks[*hook]) {
        if let Some(name) = targets::recipe_name(hook)
            && hook.handler.text().contains(&format!("/hooks/{name}"))
        {
            planner.plan.note(format!(
                "The scripts of {name} stay in the hooks folder, in case you have changed them."
            ));
        }
    }
}

/// Removes hooks from their files or from the disabled list, with the rules of a recipe that is gone.
pub(super) fn take_out(planner: &mut Planner, hooks: &[usize]) -> Result<()> {
    let setup = planner.setup;
    let leaving: HashSet<_> = hooks.iter().copied().collect();
    let mut by_source: BTreeMap<_, Vec<_>> = BTreeMap::new();
    leaving.iter().for_each(|index| {
        by_source.entry(setup.hooks[*index].source).or_default().push(&setup.hooks[*index])
    });
    for (source, mut hooks) in by_source {
        // From the end, so that no pointer is moved by an earlier removal.
        hooks.sort_by_key(|hook| std::cmp::Reverse(hook.span.start));
        let (kind, document) =
            (setup.sources[source].kind, planner.document(setup.sources[source].path()));
        let mut patch = Patch::new(&document)?;
        hooks.iter().filter_map(|hook| hook.pointer.as_ref()).try_for_each(|at| patch.prune(at))?;
        let mut seen = HashSet::new();
        for hook in hooks
            .iter()
            .filter(|hook| targets::recipe_name(hook).is_some_and(|name| seen.insert(name)))
        {
            let Some((recipe, options)) = survey::recipe_of(hook, kind) else { continue };
            let stays = setup.hooks.iter().enumerate().any(|(index, other)| {
                other.source == source
                    && !leaving.contains(&index)
                    && targets::recipe_name(other).as_ref() == Some(&recipe.name)
            });
            if !stays {
                permissions::replace(&mut patch, &permissions::deny_rules(&recipe, &options), &[])?;
            }
        }
        if patch.is_empty() || !patch.leaves_nothing() || !restore_absence(planner, &document)? {
            planner.plan.apply(patch)?;
        }
    }
    let stored = hooks.iter().filter_map(|index| setup.hooks[*index].stored_at());
    toggle::forget(planner, stored.collect())
}

/// If hookctl made this file, or filled an empty one, leaves it as it was before that.
fn restore_absence(planner: &mut Planner, document: &Document) -> Result<bool> {
    let is_blank = |path: &Path, bytes: &Option<Vec<u8>>| {
        Document::plain(path, bytes.clone()).text.trim().is_empty()
    };
    let making = history::here(&planner.setup.place).flatten().find_map(|entry| {
        let change = entry.changes().into_iter().find(|change| {
            change.path == document.path && is_blank(&change.path, &change.before.bytes)
        })?;
        Some((change.before, entry.new_folders))
    });
    let Some((before, folders)) = making else { return Ok(false) };
    planner.plan.spare_folders.extend(folders);
    planner.plan.put(document, crate::settings::Planned { mode: None, ..before }).map(|()| true)
}
