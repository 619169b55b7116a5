//! `disable` takes a hook out of its file into hookctl's own list; `enable` puts it back as it was.

use std::collections::HashSet;

use json_patch::jsonptr::Pointer;
use serde_json::{Value, json};

use super::planner::Planner;
use super::targets::{self, Target};
use super::{permissions, survey};
use crate::client::{Hook, Setup};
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
    let (setup, indices) = (planner.setup, chosen(planner, targets, false)?);
    let hooks: Vec<_> = indices.iter().map(|hook| &setup.hooks[*hook]).collect();
    let mut stored = store(planner)?.hooks.clone();
    // An entry whose hook was put back by other means gives way to the new one.
    let listed: HashSet<_> = setup.hooks.iter().filter_map(Hook::stored_at).collect();
    let mut position = 0..;
    stored.retain(|entry| {
        let is_it = |hook: &&Hook| {
            entry.is_from(setup.source_of(hook).path())
                && setup.copies(hook.source, entry).any(|copy| copy.id == hook.id)
        };
        position.next().is_some_and(|index| listed.contains(&index)) || !hooks.iter().any(is_it)
    });
    cut_all(planner, setup, hooks.clone(), &mut stored)?;
    if !hooks.is_empty() {
        save(planner, &stored)?;
    }
    // The list is written first, so that an interruption cannot lose the hook.
    planner.plan.changes.sort_by_key(|change| setup.source_at(&change.path).is_some());
    hooks.iter().for_each(|hook| warn_of_what_stays(planner, hook, &hooks));
    Ok(format!("disable {}", targets::describe(setup, &indices)))
}

fn warn_of_what_stays(planner: &mut Planner, hook: &Hook, leaving: &[&Hook]) {
    let setup = planner.setup;
    let is_twin = |other: &&Hook| {
        other.inactive.is_none()
            && other.event == hook.event
            && other.handler.identity() == hook.handler.identity()
            && leaving.iter().all(|left| left.id != other.id)
    };
    if let Some(twin) = setup.hooks.iter().find(is_twin) {
        planner.plan.warn(format!("The same hook at {} still runs.", setup.location(twin)));
    }
    if let Some((recipe, options)) = survey::recipe_of(hook, setup.source_of(hook).kind)
        && !permissions::deny_rules(&recipe, &options).is_empty()
    {
        planner.plan.warn(format!(
            "Its rules under permissions.deny stay in force; `hookctl remove {}` takes them out.",
            recipe.name
        ));
    }
}

/// Moves hooks of `setup`, which is the plan's result so far, to the end of `stored`.
fn cut_all(
    planner: &mut Planner,
    setup: &Setup,
    mut hooks: Vec<&Hook>,
    stored: &mut Vec<DisabledHook>,
) -> Result<()> {
    // From the end, so that no pointer is moved by an earlier removal.
    hooks.sort_by_key(|hook| std::cmp::Reverse(hook.span.start));
    for (done, hook) in hooks.iter().enumerate() {
        planner.patch(setup.source_of(hook).path(), |patch| {
            let entry = cut(patch, hook)?;
            let is_left = |copy: &&Hook| hooks[..=done].iter().all(|cut| cut.id != copy.id);
            let copies_left = setup.copies(hook.source, &entry).filter(is_left).count();
            stored.push(DisabledHook { copies_left, ..entry });
            Ok(())
        })?;
    }
    Ok(())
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
        project: disabled::project_of(&patch.document.path),
        copies_left: 0,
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

/// Each entry knows its place in the file as it then was. So the hooks that were disabled later go
/// back first, and those that are to stay disabled are cut out again.
pub fn enable(planner: &mut Planner, targets: &[Target]) -> Result<String> {
    let (setup, indices) = (planner.setup, chosen(planner, targets, true)?);
    let wanted: Vec<_> = indices.iter().map(|hook| &setup.hooks[*hook]).collect();
    let is_in_the_way = |hook: &&Hook| {
        wanted.iter().any(|it| it.source == hook.source && it.stored_at() <= hook.stored_at())
    };
    let (mut stored, mut staying) = (store(planner)?.hooks.clone(), Vec::new());
    for hook in setup.hooks.iter().rev().filter(is_in_the_way) {
        let Some(entry) = hook.stored_at().map(|index| stored.remove(index)) else { continue };
        planner.patch(setup.source_of(hook).path(), |patch| put_back(patch, &entry))?;
        staying.extend(wanted.iter().all(|it| it.id != hook.id).then_some((hook.source, entry)));
    }
    if !staying.is_empty() {
        let (whole, mut taken) = (setup.reloaded(planner.plan.overlay()), HashSet::new());
        let find = |(source, entry): &(usize, DisabledHook)| {
            let source = whole.source_at(setup.sources[*source].path())?;
            whole.copies(source, entry).find(|copy| taken.insert(&copy.id))
        };
        let again: Option<_> = staying.iter().map(find).collect();
        let lost = || {
            Error::refused("this file's other disabled hooks no longer fit into it")
                .hint("`hookctl doctor` says what is wrong with it")
        };
        cut_all(planner, &whole, again.ok_or_else(lost)?, &mut stored)?;
    }
    if !wanted.is_empty() {
        save(planner, &stored)?;
    }
    Ok(format!("enable {}", targets::describe(setup, &indices)))
}

fn put_back(patch: &mut Patch, entry: &DisabledHook) -> Result<()> {
    let DisabledHook {
        event, handler, positions: [event_at, group_at, handler_at], cut_level, ..
    } = entry;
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
