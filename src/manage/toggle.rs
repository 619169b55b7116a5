//! `disable` takes a hook out of its file into hookctl's own list; `enable` puts it back as it was.

use json_patch::jsonptr::Pointer;
use serde_json::{Value, json};

use super::planner::{Planner, has_handler};
use super::targets::{self, Target};
use crate::client::{Hook, Inactive};
use crate::edit::{Patch, Placement, pointer};
use crate::error::{Error, Result};
use crate::settings::disabled::{self, DisabledHook, DisabledHooks};
use crate::settings::json::Node;
use crate::settings::{Planned, SourceKind};

fn store<'a>(planner: &Planner<'a>) -> Result<&'a DisabledHooks> {
    planner.setup.disabled.as_ref().map_err(Error::clone)
}

fn save(planner: &mut Planner, hooks: &[DisabledHook]) -> Result<()> {
    let document = planner.document(&store(planner)?.document.path);
    let hooks = serde_json::to_value(hooks)
        .map_err(|error| Error::refused(format!("this hook cannot be stored: {error}")))?;
    let text = format!("{:#}\n", json!({"version": disabled::VERSION, "hooks": hooks}));
    planner.plan.put(&document, Planned { bytes: Some(text.into()), mode: Some(0o600) })
}

/// Drops entries of the disabled list for good.
pub fn forget(planner: &mut Planner, stored: Vec<usize>) -> Result<()> {
    if stored.is_empty() {
        return Ok(());
    }
    let kept: Vec<_> = store(planner)?
        .hooks
        .iter()
        .enumerate()
        .filter(|(index, _)| !stored.contains(index))
        .map(|(_, hook)| hook.clone())
        .collect();
    planner.plan.note("A disabled hook is dropped from hookctl's list.");
    save(planner, &kept)
}

fn chosen(planner: &mut Planner, targets: &[Target], are_disabled: bool) -> Result<Vec<usize>> {
    let setup = planner.setup;
    let mut hooks = targets
        .iter()
        .map(|target| target.writable(setup, |hook| hook.is_disabled() == are_disabled))
        .collect::<Result<Vec<_>>>()?
        .concat();
    hooks.sort_unstable();
    hooks.dedup();
    if hooks.is_empty() {
        planner.plan.note(if are_disabled {
            "It is not disabled."
        } else {
            "It is disabled already."
        });
    }
    if hooks.iter().any(|hook| setup.source_of(&setup.hooks[*hook]).kind == SourceKind::Project) {
        let effect = if are_disabled {
            "everyone gets the hook back"
        } else {
            "it is off for everyone, and only you can enable it again"
        };
        planner.plan.warn(format!("This changes the team's file: once it is committed, {effect}."));
    }
    Ok(hooks)
}

pub fn disable(planner: &mut Planner, targets: &[Target]) -> Result<String> {
    let (setup, mut hooks) = (planner.setup, chosen(planner, targets, false)?);
    let summary = format!("disable {}", targets::describe(setup, &hooks));
    let mut stored = store(planner)?.hooks.clone();
    // From the end, so that no pointer is moved by an earlier removal.
    hooks.sort_by_key(|hook| std::cmp::Reverse(setup.hooks[*hook].span.start));
    for hook in hooks.iter().map(|hook| &setup.hooks[*hook]) {
        let document = planner.document(setup.source_of(hook).path());
        let mut patch = Patch::new(&document)?;
        stored.push(cut(&mut patch, hook)?);
        // The list is written first, so that an interruption cannot lose the hook.
        save(planner, &stored)?;
        planner.plan.apply(patch)?;
        let is_twin = |other: &&Hook| {
            other.inactive.is_none()
                && other.event == hook.event
                && other.handler.identity() == hook.handler.identity()
                && hooks.iter().all(|index| setup.hooks[*index].id != other.id)
        };
        setup.hooks.iter().find(is_twin).into_iter().for_each(|twin| {
            planner.plan.warn(format!("The same hook at {} still runs.", setup.location(twin)))
        });
    }
    planner.plan.changes.sort_by_key(|change| setup.source_at(&change.path).is_some());
    Ok(summary)
}

fn cut(patch: &mut Patch, hook: &Hook) -> Result<DisabledHook> {
    let at = targets::position(hook)?;
    let odd = || {
        Error::refused(
            "this hook is not nested as Claude Code needs it, so it could not be put back",
        )
        .hint("run `hookctl doctor --fix` first, or remove it")
    };
    let index = |token: usize| at.get(token)?.decoded().parse::<usize>().ok();
    let root = patch.document.root.as_ref().ok_or_else(odd)?;
    let place = |object: Option<&Node>, key: &str| {
        object?.members().iter().rposition(|member| member.key == key)
    };
    let (event_at, group_at, is_flat) =
        (pointer(["hooks", &hook.event]), index(2).ok_or_else(odd)?, at.count() == 3);
    if !at.starts_with(&event_at) || !(is_flat || index(4).is_some()) {
        return Err(odd());
    }
    // `hooks` itself stays, and with it the file's layout.
    let extent =
        Some(patch.extent(at)).filter(|extent| extent.count() > 1).unwrap_or(&event_at).to_buf();
    let mut group = patch
        .get(&event_at.with_trailing_token(group_at))
        .and_then(Value::as_object)
        .filter(|_| !is_flat)
        .cloned()
        .unwrap_or_default();
    group.extend(
        hook.matcher.iter().filter(|_| is_flat).map(|matcher| ("matcher".into(), json!(matcher))),
    );
    group.insert("hooks".into(), json!([]));
    let stored = DisabledHook {
        file: patch.document.path.clone(),
        event: hook.event.clone(),
        group,
        handler: hook.handler.0.clone(),
        positions: [
            place(root.get("hooks"), &hook.event).ok_or_else(odd)?,
            group_at,
            index(4).unwrap_or(0),
        ],
        cut_level: match extent.count() {
            2 => 0,
            3 => 1,
            _ => 2,
        },
        text: patch.document.text[root.at(&extent).ok_or_else(odd)?.span.clone()].into(),
    };
    patch.remove(&extent).map(|()| stored)
}

pub fn enable(planner: &mut Planner, targets: &[Target]) -> Result<String> {
    let (setup, hooks) = (planner.setup, chosen(planner, targets, true)?);
    let mut stored = store(planner)?.hooks.clone();
    // The last one out goes back first, so that each finds the file as it left it.
    for hook in hooks.iter().rev().map(|hook| &setup.hooks[*hook]) {
        let Some(Inactive::Disabled(index)) = hook.inactive else { continue };
        let entry = stored.remove(index);
        planner.patch(&entry.file, |patch| put_back(patch, &entry, &mut stored))?;
    }
    if !hooks.is_empty() {
        save(planner, &stored)?;
    }
    Ok(format!("enable {}", targets::describe(setup, &hooks)))
}

fn put_back(patch: &mut Patch, entry: &DisabledHook, others: &mut [DisabledHook]) -> Result<()> {
    let DisabledHook {
        event, handler, positions: [event_at, group_at, handler_at], cut_level, ..
    } = entry;
    if has_handler(patch, event, entry.group.get("matcher").and_then(Value::as_str), handler) {
        return Ok(());
    }
    let mut group = Value::from(entry.group.clone());
    group["hooks"] = json!([handler]);
    let list = pointer(["hooks", event]);
    let add = |patch: &mut Patch, level: u8, at: &Pointer, value: Value| {
        let text = Some(&entry.text).filter(|_| level == *cut_level);
        let as_it_was = text.and_then(|text| Node::parse(text)).map(|node| node.to_value());
        let placement = Placement {
            position: Some(*event_at),
            text: text.filter(|_| as_it_was.is_some()).cloned(),
        };
        patch.add(at, as_it_was.unwrap_or(value), placement)
    };
    let groups = patch.get(&list).and_then(Value::as_array);
    let is_its_group = |other: &Value| {
        other["hooks"].is_array()
            && other.as_object().is_some_and(|other| {
                other.len() == entry.group.len()
                    && entry
                        .group
                        .iter()
                        .all(|(key, value)| key == "hooks" || other.get(key) == Some(value))
            })
    };
    let home = groups.filter(|_| *cut_level == 2).and_then(|groups| {
        groups
            .get(*group_at)
            .filter(|group| is_its_group(group))
            .map(|_| *group_at)
            .or(groups.iter().position(is_its_group))
    });
    if let Some((groups, home)) = groups.zip(home) {
        let index = (*handler_at).min(groups[home]["hooks"].as_array().map_or(0, Vec::len));
        return add(
            patch,
            2,
            &list.with_trailing_token(home).with_trailing_token("hooks").with_trailing_token(index),
            handler.clone(),
        );
    }
    // A neighbour that was cut out with this group will find the group there again.
    for neighbour in others.iter_mut().filter(|other| {
        *cut_level == 2
            && other.cut_level < 2
            && (&other.file, &other.event, &other.group, other.positions[1])
                == (&entry.file, event, &entry.group, *group_at)
    }) {
        (neighbour.cut_level, neighbour.text) = (2, String::new());
        neighbour.positions[2] = usize::from(*handler_at == 0);
    }
    match groups.map(Vec::len) {
        Some(count) => add(patch, 1, &list.with_trailing_token((*group_at).min(count)), group),
        None if patch.get(&list).is_none()
            && patch.get(&pointer(["hooks"])).is_some_and(Value::is_object) =>
        {
            add(patch, 0, &list, json!([group]))
        }
        None => patch.append(&list, group),
    }
}
