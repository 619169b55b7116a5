//! Merges hooks as people copy them: whole files, fragments, fenced blocks.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::fix;
use super::planner::{Planner, plain_matcher};
use crate::client::{Setup, events};
use crate::doctor::{self, Action, Depth, Finding};
use crate::edit::{Plan, pointer};
use crate::error::{Error, Result};
use crate::settings::json::{self, Node};
use crate::settings::{Document, Fault, Planned, Scope, mend};
use crate::text::{self, among};

/// Without these repairs a snippet would not load at all.
const NEEDED: &str = "flat-handler malformed-entry misplaced-hooks unknown-event";

pub fn import(
    planner: &mut Planner,
    text: &str,
    event: Option<&str>,
    repair: bool,
    scope: Scope,
) -> Result<String> {
    let (mut events, mut left_out) = (Map::new(), Vec::new());
    for snippet in snippets(text)? {
        gather(&snippet, event, &mut events, &mut left_out)?;
    }
    if events.is_empty() {
        return Err(Error::refused("there are no hooks in that text").hint(
            "paste a settings file, its `hooks` object, or a fragment such as \"Stop\": [ … ]",
        ));
    }
    left_out.retain(|key| key != "$schema");
    if !left_out.is_empty() {
        planner
            .plan
            .warn(format!("Left out, because only hooks are imported: {}.", left_out.join(", ")));
    }
    let path = planner.file(scope)?;
    let snippet = repaired(planner, &path, events, repair)?;
    let source = snippet
        .source_at(&path)
        .ok_or_else(|| Error::refused(format!("{} is not a settings file here", path.display())))?;

    let setup = planner.setup;
    let key = |hook: &crate::client::Hook| {
        (
            hook.event.clone(),
            plain_matcher(hook.matcher.as_deref()).to_owned(),
            hook.handler.identity(),
        )
    };
    let mut present: HashSet<_> =
        setup.hooks.iter().filter(|hook| setup.source_of(hook).path() == path).map(key).collect();
    let (mut groups, mut added, mut skipped): (Vec<(_, &str, Value)>, _, _) = (Vec::new(), 0, 0);
    for hook in snippet.hooks.iter().filter(|hook| hook.source == source && !hook.is_disabled()) {
        let group_at = hook
            .pointer
            .as_ref()
            .and_then(|at| at.parent()?.parent())
            .filter(|_| !hook.is_dropped());
        let Some((group_at, group)) = group_at
            .and_then(|at| Some((at, snippet.sources[source].document.root.as_ref()?.at(at)?)))
        else {
            let what = text::shorten(&text::secrets::mask(&hook.handler.text()), 50).into_owned();
            planner
                .plan
                .warn(format!("Left out `{what}`: {}.", snippet.reason(hook).unwrap_or_default()));
            continue;
        };
        if !present.insert(key(hook)) {
            skipped += 1;
            continue;
        }
        if groups.last().is_none_or(|(at, ..)| *at != group_at) {
            let own = group.members().iter().map(|member| {
                (
                    member.key.clone(),
                    if member.key == "hooks" { json!([]) } else { member.value.to_value() },
                )
            });
            groups.push((group_at, &hook.event, own.collect()));
        }
        groups
            .last_mut()
            .and_then(|(.., group)| group["hooks"].as_array_mut())
            .into_iter()
            .for_each(|handlers| handlers.push(hook.handler.0.clone()));
        planner.expect_to_fire(&path, &hook.event, &hook.handler.0);
        super::moving::warn_if_committed(planner, &hook.handler.0, scope);
        added += 1;
    }
    if skipped > 0 {
        planner.plan.note(format!(
            "Skipped {} that the {scope} settings have already.",
            text::count(skipped, "hook")
        ));
    } else if added == 0 {
        let causes = planner.plan.notes.iter().map(|note| note.text.clone());
        return Err(causes.fold(
            Error::refused("none of those hooks can be loaded by Claude Code"),
            Error::hint,
        ));
    }
    planner.patch(&path, |patch| {
        groups
            .into_iter()
            .try_for_each(|(_, event, group)| patch.append(&pointer(["hooks", event]), group))
    })?;
    Ok(format!("import {} ({scope})", text::count(added, "hook")))
}

/// The set-up as it would be with the snippet, repaired, for the whole of the file at `path`.
fn repaired(
    planner: &mut Planner,
    path: &std::path::Path,
    events: Map<String, Value>,
    repair: bool,
) -> Result<Setup> {
    let mut scratch = Plan::default();
    scratch.put(
        &planner.document(path),
        Planned { bytes: Some(format!("{:#}", json!({"hooks": events})).into()), mode: None },
    )?;
    let place = &planner.setup.place;
    let start =
        if path == place.file(Scope::Project) { place.project_folder() } else { &place.start };
    let load =
        |plan: &Plan| Setup::load(place.started_in(start), planner.setup.client, plan.overlay());
    let is_safe_patch = |setup: &Setup, finding: &Finding| {
        setup.sources[finding.spot.source].path() == path
            && finding.repair.as_ref().is_some_and(|repair| {
                repair.is_safe && matches!(repair.action, Action::Patch { .. })
            })
    };
    let pasted = load(&scratch);
    fix::settle(&mut scratch, &pasted, |setup, finding, _| {
        is_safe_patch(setup, finding) && (repair || among(finding.rule, NEEDED))
    })?;
    let snippet = load(&scratch);
    scratch
        .notes
        .into_iter()
        .filter(|note| note.level == crate::edit::Level::Note)
        .for_each(|note| planner.plan.note(note.text));
    let offered = doctor::examine(&snippet, Depth::Hooks)
        .findings
        .iter()
        .filter(|finding| is_safe_patch(&snippet, finding))
        .count();
    if offered > 0 {
        planner.plan.note(format!(
            "The doctor can repair {}: import with --fix, or run `hookctl doctor --fix` \
            afterwards.",
            text::count(offered, "fault")
        ));
    }
    Ok(snippet)
}

/// Each fenced block that holds JSON, or else the whole text.
fn snippets(text: &str) -> Result<Vec<Node>> {
    let is_fenced = text.lines().any(|line| line.trim_start().starts_with("```"));
    let fenced = text
        .split("```")
        .skip(1)
        .step_by(2)
        .map(|block| block.trim_start_matches(char::is_alphanumeric));
    let blocks: Vec<_> = fenced
        .filter(|block| is_fenced && block.trim_start().starts_with(['{', '[', '"', '“', '/']))
        .collect();
    if blocks.is_empty() { vec![text] } else { blocks }
        .into_iter()
        .filter(|block| !block.trim().is_empty())
        .map(parse)
        .collect()
}

fn parse(block: &str) -> Result<Node> {
    let block = block.trim_end().trim_end_matches(',');
    let braced = format!("{{{block}\n}}");
    let mended =
        [block, &braced].into_iter().filter(|text| json::nesting(text) < 100).find_map(mend::mend);
    mended.and_then(|mended| Node::parse(&mended.text)).ok_or_else(|| {
        let text = if block.trim_start().starts_with('"') { &braced } else { block };
        let document = Document::new("snippet".as_ref(), Some(text.into()));
        let cause = match &document.fault {
            Some(Fault::Syntax { message, at }) => format!(
                "line {}, column {}: {message}",
                document.position(*at).0,
                document.position(*at).1
            ),
            Some(Fault::PastLimit(cause) | Fault::Unreadable(cause)) => cause.clone(),
            None => "it cannot be read".into(),
        };
        Error::refused(format!("that text is not JSON: {cause}"))
            .hint("copy the whole snippet, with its brackets")
    })
}

/// Adds a snippet's groups to `events`, and the names of its other settings to `left_out`.
fn gather(
    node: &Node,
    event: Option<&str>,
    events: &mut Map<String, Value>,
    left_out: &mut Vec<String>,
) -> Result<()> {
    let mut add = |event: &str, groups: &Node| {
        let groups = if groups.is_array() { groups.items() } else { std::slice::from_ref(groups) };
        events
            .entry(event)
            .or_insert(json!([]))
            .as_array_mut()
            .into_iter()
            .for_each(|list| list.extend(groups.iter().map(Node::to_value)));
    };
    let is_entry = node.is_array()
        || node.get("command").or(node.get("type")).is_some()
        || node.get("hooks").is_some_and(|hooks| {
            hooks.is_array() && hooks.items().iter().all(|item| item.get("event").is_none())
        });
    if is_entry {
        let unnamed = || {
            Error::usage("that snippet does not say which event it is for")
                .hint("name it with --event, as in --event PreToolUse")
        };
        add(events::typed(event.ok_or_else(unnamed)?)?.name, node);
        return Ok(());
    }
    for member in node.members() {
        let is_event = events::meant_by(&member.key).is_some() && member.value.scalar().is_none();
        match member.key.as_str() {
            "hooks" if member.value.is_array() => member.value.items().iter().for_each(|item| {
                add(item.get("event").and_then(Node::as_str).unwrap_or("hooks"), item)
            }),
            "hooks" => member
                .value
                .members()
                .iter()
                .filter(|inner| {
                    inner.value.scalar().is_none() || events::named(&inner.key).is_some()
                })
                .for_each(|inner| add(&inner.key, &inner.value)),
            key if is_event => add(key, &member.value),
            key => left_out.push(key.into()),
        }
    }
    Ok(())
}
