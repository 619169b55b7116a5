//! A three-way merge: takes the step from `before` to `after` out of a file that has moved on.

use std::collections::HashMap;

use json_patch::jsonptr::Pointer;
use serde_json::{Map, Value, json};

use super::{Patch, Placement};
use crate::error::{Error, Result};

pub fn revert(patch: &mut Patch, before: Option<Value>, after: Option<Value>) -> Result<()> {
    let [before, after] = [before, after].map(|value| value.unwrap_or(json!({})));
    value(patch, Pointer::root(), Some(&before), Some(&after))
}

fn conflict(patch: &Patch, at: &Pointer) -> Error {
    Error::refused(format!(
        "`{at}` in {} was edited after hookctl changed it, and undoing would lose that \
        edit",
        patch.document.path.display()
    ))
    .hint(
        "`hookctl history --diff` shows the change; take it back with `hookctl edit` \
            or `hookctl remove`",
    )
}

fn value(
    patch: &mut Patch,
    at: &Pointer,
    before: Option<&Value>,
    after: Option<&Value>,
) -> Result<()> {
    let now = patch.get(at).cloned();
    if before == after || now.as_ref() == before {
        return Ok(());
    }
    let is_same_kind = |value: Option<&Value>, now: &Value| {
        value.is_none_or(|value| std::mem::discriminant(value) == std::mem::discriminant(now))
    };
    match (before, &now) {
        (Some(before), None) if after.is_none() => return patch.set(at, before.clone()),
        // Someone has deleted it, and with it whatever was changed inside.
        (_, None) => return Ok(()),
        (None, Some(now)) if Some(now) == after => return patch.remove(at),
        (_, Some(now @ Value::Object(_)))
            if is_same_kind(before, now) && is_same_kind(after, now) =>
        {
            let keys = [before, after]
                .into_iter()
                .flatten()
                .filter_map(Value::as_object)
                .flat_map(Map::keys);
            for key in keys.collect::<std::collections::BTreeSet<_>>() {
                value(
                    patch,
                    &at.with_trailing_token(key),
                    before.and_then(|v| v.get(key)),
                    after.and_then(|v| v.get(key)),
                )?;
            }
        }
        (_, Some(now @ Value::Array(_)))
            if is_same_kind(before, now) && is_same_kind(after, now) =>
        {
            list(patch, at, items(before), items(after))?
        }
        (Some(before), Some(now)) if Some(now) == after => return patch.set(at, before.clone()),
        _ => return Err(conflict(patch, at)),
    }
    let is_left_empty = patch.get(at).is_some_and(|now| *now == json!([]) || *now == json!({}));
    if before.is_none() && is_left_empty { patch.remove(at) } else { Ok(()) }
}

fn items(value: Option<&Value>) -> &[Value] {
    value.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// The items of `these` that `those` lacks, with their indices.
fn only_in<'a>(these: &'a [Value], those: &[Value]) -> Vec<(usize, &'a Value)> {
    let mut spare: HashMap<&Value, usize> = HashMap::new();
    those.iter().for_each(|item| *spare.entry(item).or_default() += 1);
    let mut is_unmatched = |item: &Value| {
        spare.get_mut(item).filter(|count| **count > 0).map(|count| *count -= 1).is_none()
    };
    these.iter().enumerate().filter(|(_, item)| is_unmatched(item)).collect()
}

fn is_same_group(a: &Value, b: &Value) -> bool {
    a["hooks"].is_array() && b["hooks"].is_array() && a["matcher"] == b["matcher"]
}

/// What a handler does, or the handlers of a group.
fn actions(item: &Value) -> impl Iterator<Item = &str> {
    let handlers = items(item.get("hooks")).iter().chain([item]);
    let action = |handler| ["command", "url", "prompt", "tool"].map(|key| Value::get(handler, key));
    handlers.flat_map(action).flatten().filter_map(Value::as_str)
}

fn list(patch: &mut Patch, at: &Pointer, before: &[Value], after: &[Value]) -> Result<()> {
    let mut removed = only_in(before, after);
    for (_, added) in only_in(after, before).into_iter().rev() {
        let now = items(patch.get(at));
        let shares_a_handler = |group: &Value| {
            is_same_group(group, added)
                && items(group.get("hooks"))
                    .iter()
                    .any(|handler| items(added.get("hooks")).contains(handler))
        };
        let Some(index) = now
            .iter()
            .rposition(|item| item == added)
            .or_else(|| now.iter().rposition(shares_a_handler))
        else {
            // What was added is gone or edited. If it replaced something, both would now be there.
            let is_its_edit = |item: &Value| {
                let is_alike =
                    |new: &str| actions(added).any(|old| strsim::sorensen_dice(old, new) > 0.7);
                !after.contains(item) && actions(item).any(is_alike)
            };
            if removed.is_empty() && !now.iter().any(is_its_edit) {
                continue;
            }
            return Err(conflict(patch, at));
        };
        let item = at.with_trailing_token(index);
        match removed.iter().rposition(|(_, old)| is_same_group(old, added)) {
            Some(earlier) => value(patch, &item, Some(removed.remove(earlier).1), Some(added))?,
            None if now[index] == *added => patch.remove(&item)?,
            None => {
                let handlers = item.with_trailing_token("hooks");
                list(patch, &handlers, &[], items(added.get("hooks")))?;
                if items(patch.get(&handlers)).is_empty() {
                    patch.remove(&item)?;
                }
            }
        }
    }
    for (index, old) in removed {
        let now = items(patch.get(at));
        if !now.contains(old) {
            patch.add(
                &at.with_trailing_token(index.min(now.len())),
                old.clone(),
                Placement::default(),
            )?;
        }
    }
    Ok(())
}
