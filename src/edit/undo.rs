//! Takes back the last change, keeping whatever others have changed since.

use std::collections::HashSet;

use super::history::{self, Entry};
use super::{Change, Patch, Plan, revert};
use crate::error::{Error, Result};
use crate::host::files;
use crate::settings::json::Node;
use crate::settings::{Document, Overlay, Place, Planned, Scope};

/// The newest change here that is neither an undo nor undone.
fn last_standing(place: &Place, scope: Option<Scope>) -> Result<Option<Entry>> {
    let mut undone = HashSet::new();
    for entry in history::here(place) {
        let entry = entry?;
        match entry.undoes {
            Some(id) => drop(undone.insert(id)),
            None if undone.contains(&entry.id) => {}
            None if scope.is_some_and(|scope| entry.paths().all(|it| it != place.file(scope))) => {}
            None => return Ok(Some(entry)),
        }
    }
    Ok(None)
}

pub fn plan(place: &Place, scope: Option<Scope>) -> Result<Plan> {
    let nothing = || {
        Error::refused("there is nothing to undo here")
            .hint("`hookctl history` lists the changes made in this project")
    };
    let entry = last_standing(place, scope)?.ok_or_else(nothing)?;
    let mut plan = Plan {
        undoes: Some(entry.id),
        spare_folders: entry.new_folders.clone(),
        ..Plan::new(format!("undo: {}", entry.summary))
    };
    // A local file that others have added to since must stay out of git.
    let (exclusions, others): (Vec<_>, Vec<_>) = entry
        .changes()
        .into_iter()
        .rev()
        .partition(|change| files::name(&change.path) == "exclude");
    let mut all_restored = true;
    for change in &others {
        all_restored &= take_back(&mut plan, change, place)?;
    }
    for change in exclusions.iter().filter(|_| all_restored) {
        take_back(&mut plan, change, place)?;
    }
    Ok(plan)
}

/// Returns whether the file gets its exact old bytes back.
fn take_back(plan: &mut Plan, change: &Change, place: &Place) -> Result<bool> {
    let now = Overlay::default().document(&change.path);
    if now.bytes == change.after.bytes || now.bytes == change.before.bytes {
        let mode = change.before.mode.filter(|_| change.before.mode != change.after.mode);
        return plan.put(&now, Planned { bytes: change.before.bytes.clone(), mode }).map(|()| true);
    }
    let shown = place.show(&change.path);
    let value = |planned: &Planned| {
        Document::new(&change.path, planned.bytes.clone()).root.as_ref().map(Node::to_value)
    };
    if files::extension(&change.path) != "json" || !now.exists() {
        plan.note(format!("{shown} has changed since, so it is left as it is."));
        return Ok(false);
    }
    let mut patch = Patch::new(&now)?;
    revert::revert(&mut patch, value(&change.before), value(&change.after))?;
    if patch.is_empty() {
        plan.warn(format!(
            "Nothing of this change is left in {shown}, so the file stays as it is."
        ));
    } else {
        plan.note(format!("{shown} has changed since; those changes are kept."));
    }
    plan.apply(patch).map(|()| false)
}
