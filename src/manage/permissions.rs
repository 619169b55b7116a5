//! The client's own permission rules that go with a recipe.

use serde_json::Value;

use crate::edit::{Patch, pointer};
use crate::error::Result;
use crate::recipes::{Options, Recipe};
use crate::runtime::guard;

const DENY: [&str; 2] = ["permissions", "deny"];

/// The rules that a recipe adds with these options.
pub fn deny_rules<'a>(recipe: &'a Recipe, options: &Options) -> Vec<&'a str> {
    let wanted = recipe.permissions.iter().filter(|it| options.satisfy(recipe, it.when.as_deref()));
    let is_lifted = |rule| recipe.is_built_in() && guard::files::lifts_read_rule(options, rule);
    wanted.flat_map(|it| &it.deny).map(String::as_str).filter(|rule| !is_lifted(rule)).collect()
}

fn denied<'p>(patch: &'p Patch) -> &'p [Value] {
    patch.get(&pointer(DENY)).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// Replaces one set of a recipe's rules with another. Only a whole block is taken for ours.
pub(super) fn replace(patch: &mut Patch, old: &[&str], new: &[&str]) -> Result<()> {
    let block = (old != new && !old.is_empty())
        .then(|| denied(patch).windows(old.len()).rposition(|window| window == old));
    let is_there = |rule: &&str| denied(patch).iter().any(|other| other == rule);
    if block.flatten().is_some() || !new.iter().all(is_there) {
        new.iter().try_for_each(|rule| patch.append(&pointer(DENY), (*rule).into()))?;
    }
    let mut stale = block.flatten().into_iter().flat_map(|first| first..first + old.len()).rev();
    stale.try_for_each(|index| patch.prune(&pointer(DENY).with_trailing_token(index)))
}
