//! Entries that are not nested, named or typed as the client needs them.

use json_patch::jsonptr::{Pointer, PointerBuf};
use serde_json::{Map, Value, json};

use super::files::from_flaws;
use super::{Check, Rule, rule};
use crate::client::flaw::{Flaw, FlawKind};
use crate::client::handler::{self, Shape};
use crate::client::{Setup, events, version};
use crate::doctor::{Action, Edit, Finding, Severity};
use crate::settings::Document;
use crate::settings::json::Node;
use crate::text::{self, among, mentions};

pub static RULES: &[Rule] = &[
    rule(
        "flat-handler",
        Check::Files(flat_handler),
        "The flat `{\"matcher\", \"command\"}` shape that tutorials teach.",
    ),
    rule(
        "malformed-entry",
        Check::Files(malformed),
        "A missing or mistyped field, or an object where a list belongs.",
    ),
    rule(
        "misplaced-hooks",
        Check::Files(misplaced),
        "Hooks outside `hooks`, nested too deep, or parked under another key.",
    ),
    rule(
        "unknown-event",
        Check::Files(unknown_event),
        "A misspelt event, or one of another agent.",
    ),
    rule(
        "newer-event",
        Check::Files(newer_event),
        "An event that the installed Claude Code does not have yet.",
    ),
];

fn value_at(document: &Document, at: &Pointer) -> Option<Value> {
    document.root.as_ref().filter(|_| document.fault.is_none())?.at(at).map(Node::to_value)
}

fn is_parking_name(key: &str) -> bool {
    !key.starts_with(char::is_alphabetic)
        || key.ends_with('_')
        || mentions(
            &key.to_lowercase(),
            &["disable", "off", "old", "backup", "bak", "unused", "inactive", "parked", "example"],
        )
}

/// Whatever stands for an event's groups, as the list that it should be.
fn normalised_groups(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items.into_iter().flat_map(normalised_groups).collect(),
        Value::String(command) => vec![json!({"hooks": [{"type": "command", "command": command}]})],
        Value::Object(group) if group.contains_key("hooks") => vec![group.into()],
        Value::Object(mut flat)
            if ["command", "type", "prompt", "url"].iter().any(|key| flat.contains_key(*key)) =>
        {
            let mut group = Map::from_iter(
                flat.shift_remove("matcher").map(|matcher| ("matcher".into(), matcher)),
            );
            group.insert("hooks".into(), json!([typed(flat)]));
            vec![group.into()]
        }
        other => vec![other],
    }
}

/// A handler with the `type` that its fields imply, if it has none.
fn typed(fields: Map<String, Value>) -> Value {
    let implied =
        [("command", "command"), ("url", "http"), ("prompt", "prompt"), ("server", "mcp_tool")];
    let kind = implied
        .iter()
        .find(|(field, _)| fields.contains_key(*field) && !fields.contains_key("type"));
    kind.map(|(_, kind)| ("type".to_owned(), json!(kind))).into_iter().chain(fields).collect()
}

fn is_group(value: &Value) -> bool {
    value.get("hooks").is_some()
}

fn flat_handler(setup: &Setup) -> Vec<Finding> {
    from_flaws(
        setup,
        |kind| *kind == FlawKind::FlatHandler,
        |finding, flaw, document| {
            let group =
                value_at(document, &flaw.pointer).and_then(|flat| normalised_groups(flat).pop());
            let finding = finding
                .fix(r#"nest it: {"matcher": …, "hooks": [{"type": "command", "command": …}]}"#);
            finding.repaired(true, group.map(|group| Action::set(flaw.pointer.clone(), group)))
        },
    )
}

fn malformed(setup: &Setup) -> Vec<Finding> {
    let is_wanted = |kind: &FlawKind| {
        matches!(kind, FlawKind::Container | FlawKind::MatcherType | FlawKind::HandlerField(_))
    };
    from_flaws(setup, is_wanted, |finding, flaw, document| {
        let written = value_at(document, &flaw.pointer).filter(|_| !flaw.pointer.is_root());
        let mended = written.clone().and_then(|written| match flaw.kind {
            FlawKind::HandlerField(field) => mended_handler(written, field),
            FlawKind::MatcherType => mended_matcher(written),
            _ => mended_container(written, flaw),
        });
        match mended.filter(|(mended, _)| Some(mended) != written.as_ref()) {
            Some((mended, is_safe)) => {
                let shown = text::secrets::mask(&mended.to_string());
                let advice = if shown.len() < 100 && !shown.contains("headers") {
                    format!("write {shown}")
                } else {
                    "correct it as the message says".into()
                };
                finding.fix(advice).repaired(is_safe, Action::set(flaw.pointer.clone(), mended))
            }
            None => finding.fix("correct it as the message says"),
        }
    })
}

/// Each of these returns the mended value, and whether it is surely what was meant.
fn mended_handler(written: Value, field: &str) -> Option<(Value, bool)> {
    let mut fields = match written {
        Value::String(command) => {
            return Some((json!({"type": "command", "command": command}), true));
        }
        Value::Object(fields) if !fields.contains_key("hooks") => fields,
        _ => return None,
    };
    let Some(value) = fields.get(field).cloned() else {
        let is_it = |key: &&String| {
            among(key, "cmd run script exec bash") || text::closest(key, [field]).is_some()
        };
        if let Some(key) = fields.keys().find(is_it).filter(|_| field != "type").cloned() {
            return Some((
                fields
                    .into_iter()
                    .map(|(name, value)| (if name == key { field.into() } else { name }, value))
                    .collect(),
                true,
            ));
        }
        return Some((typed(fields), true));
    };
    let shape = handler::FIELDS
        .iter()
        .find(|known| known.name == field)
        .map_or(Shape::OneOf("command http prompt agent mcp_tool"), |known| known.shape);
    let (mended, is_safe) = match (shape, &value) {
        (_, Value::String(kind))
            if field == "type" && among(&kind.to_lowercase(), "shell bash sh script cmd exec") =>
        {
            (json!("command"), true)
        }
        (Shape::OneOf(values), Value::String(word))
            if let Some(meant) = text::closest(word, values.split(' ')) =>
        {
            (json!(meant), true)
        }
        (Shape::Flag, Value::String(word)) => {
            (json!(word.to_lowercase().parse::<bool>().ok()?), true)
        }
        (Shape::Seconds, Value::String(seconds)) => {
            (json!(seconds.trim_end_matches('s').parse::<u32>().ok()?), true)
        }
        (Shape::Texts, Value::String(one)) => (json!([one]), !one.contains(' ')),
        (Shape::Text, Value::Array(words)) if field == "command" => {
            let words: Option<Vec<_>> =
                words.iter().map(|word| word.as_str().map(crate::shell::quote)).collect();
            (json!(words?.join(" ")), false)
        }
        _ if matches!(field, "type" | "command" | "url" | "prompt" | "if" | "args") => return None,
        _ => {
            fields.shift_remove(field);
            return Some((fields.into(), value.is_null()));
        }
    };
    fields.insert(field.into(), mended);
    Some((fields.into(), is_safe))
}

fn mended_matcher(mut group: Value) -> Option<(Value, bool)> {
    let matcher = &group["matcher"];
    let listed = ["tools", "tool", "tool_name", "toolName"].iter().find_map(|key| matcher.get(key));
    let is_safe = matcher.as_object().is_none_or(|members| members.len() <= 1);
    let names = match listed.unwrap_or(matcher) {
        Value::Array(names) if !names.is_empty() => {
            names.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join("|")
        }
        Value::String(name) => name.clone(),
        empty if empty.is_null() || *empty == json!({}) => String::new(),
        _ => return None,
    };
    group["matcher"] = names.into();
    Some((group, is_safe))
}

fn mended_container(mut written: Value, flaw: &Flaw) -> Option<(Value, bool)> {
    let is_list_item = flaw.pointer.last()?.decoded().parse::<usize>().is_ok();
    if is_list_item {
        let lone =
            written.get_mut("hooks").filter(|hooks| hooks.is_object() || hooks.is_string())?;
        *lone = json!([lone.take()]);
        return Some((written, true));
    }
    if let Value::Array(entries) = written {
        let mut events = Map::new();
        for mut entry in entries {
            let event = entry.as_object_mut()?.shift_remove("event")?.as_str()?.to_owned();
            events
                .entry(event)
                .or_insert(json!([]))
                .as_array_mut()?
                .extend(normalised_groups(entry));
        }
        return Some((events.into(), true));
    }
    let groups = normalised_groups(written);
    groups.iter().all(is_group).then(|| (groups.into(), true))
}

/// Moves the events of an object under `hooks`, and removes what held them.
fn moved(from: &PointerBuf, events: Map<String, Value>, hooks_at: &Pointer) -> Option<Action> {
    let mut edits = Vec::new();
    for (event, groups) in events {
        let groups = normalised_groups(groups);
        (groups.iter().all(is_group) && !is_parking_name(&event)).then_some(())?;
        edits.extend(
            groups
                .into_iter()
                .map(|group| Edit::Append(hooks_at.with_trailing_token(&event), group)),
        );
    }
    Some(Action::at(from, edits.into_iter().chain([Edit::Prune(from.clone())])))
}

fn misplaced(setup: &Setup) -> Vec<Finding> {
    from_flaws(
        setup,
        |kind| *kind == FlawKind::Misplaced,
        |finding, flaw, document| {
            let key = flaw.pointer.last().map(|key| key.decoded().into_owned()).unwrap_or_default();
            if is_parking_name(&key) && flaw.pointer.count() <= 2 {
                let severity = if flaw.voids { Severity::Error } else { Severity::Note };
                return Finding { severity, ..finding }.fix(
                    "take them out of the file; `hookctl disable` keeps a hook without running it",
                );
            }
            let hooks_at = &setup.sources[finding.spot.source].hooks_at;
            let repair = value_at(document, &flaw.pointer).and_then(|value| match value {
                _ if events::named(&key).is_some() => {
                    moved(&flaw.pointer, Map::from_iter([(key.clone(), value)]), hooks_at)
                }
                Value::Object(mut inner) if inner.get("hooks").is_some_and(Value::is_object) => {
                    moved(
                        &flaw.pointer.with_trailing_token("hooks"),
                        inner.remove("hooks")?.as_object()?.clone(),
                        hooks_at,
                    )
                }
                Value::Object(inner) if text::closest(&key, ["hooks"]).is_some() => {
                    moved(&flaw.pointer, inner, hooks_at)
                }
                _ => None,
            });
            finding
                .fix("put each event directly inside the top-level `hooks`")
                .repaired(true, repair)
        },
    )
}

fn unknown_event(setup: &Setup) -> Vec<Finding> {
    from_flaws(
        setup,
        |kind| *kind == FlawKind::UnknownEvent,
        |finding, flaw, document| {
            let key = flaw.pointer.last().map(|key| key.decoded().into_owned()).unwrap_or_default();
            if !flaw.voids && (is_parking_name(&key) || finding.hooks.is_empty()) {
                return Finding { severity: Severity::Note, ..finding }
                    .so("whatever stands under it does not run")
                    .fix("if that is meant, nothing");
            }
            let Some((event, matcher)) = events::meant_by(&key) else {
                if setup.client > version::NEWEST_KNOWN {
                    let message = format!(
                        "`{key}` is not an event of Claude Code {}, the newest that hookctl knows",
                        version::NEWEST_KNOWN
                    );
                    let finding = Finding { severity: Severity::Warning, message, ..finding }
                        .so("unless yours has it, its hooks are dropped");
                    return finding.fix("`hookctl doctor --live` asks the installed client");
                }
                return finding.fix("use one of its events; `hookctl explain EVENT` lists them");
            };
            let is_same_word = text::closest(&key, [event.name]).is_some();
            let repair = value_at(document, &flaw.pointer).and_then(|value| {
                let hooks_at = flaw.pointer.parent()?;
                if matcher.is_none()
                    && value_at(document, &hooks_at.with_trailing_token(event.name)).is_none()
                {
                    return Some(Action::at(
                        &hooks_at.to_buf(),
                        [Edit::Rename(flaw.pointer.clone(), event.name.into())],
                    ));
                }
                let narrowed = |group: Value| match (matcher, group) {
                    (Some(matcher), Value::Object(group)) => {
                        [("matcher".to_owned(), json!(matcher))].into_iter().chain(group).collect()
                    }
                    (_, group) => group,
                };
                let groups = normalised_groups(value).into_iter().map(narrowed).collect();
                moved(&flaw.pointer, Map::from_iter([(event.name.into(), groups)]), hooks_at)
            });
            let mut narrowing =
                matcher.map_or(String::new(), |matcher| format!(" with the matcher `{matcher}`"));
            let is_about_commits = text::letters(&key).ends_with("commit");
            narrowing.extend(is_about_commits.then_some(r#", and "if": "Bash(git commit *)""#));
            finding
                .fix(format!("write {}{narrowing}", event.name))
                .repaired(is_same_word && matcher.is_none(), repair.filter(|_| !is_about_commits))
        },
    )
}

fn newer_event(setup: &Setup) -> Vec<Finding> {
    from_flaws(
        setup,
        |kind| *kind == FlawKind::NewerEvent,
        |finding, flaw, _| {
            Finding { severity: Severity::error_if(flaw.voids), ..finding }
                .fix("update Claude Code")
        },
    )
}
