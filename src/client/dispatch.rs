//! Which hooks the client starts for one occasion, and why each other one does not start.

use std::collections::HashMap;

use serde_json::Value;

use super::condition::Condition;
use super::events::{self, Event};
use super::{Hook, Matcher, Setup, merging, tools, version};
use crate::settings::SourceKind;
use crate::text::among;

/// Something that happens in a session.
#[derive(Debug, Clone)]
pub struct Occasion {
    pub event: &'static Event,
    /// What the matcher sees, such as a tool's name.
    pub subject: Option<String>,
    /// The `tool_input`; for an event without a tool, fields of the payload.
    pub input: Option<Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Starts {
    Yes,
    No,
    Depends,
}

#[derive(Debug, Clone)]
pub struct Decision {
    /// An index into [`Setup::hooks`].
    pub hook: usize,
    pub starts: Starts,
    /// A clause.
    pub reason: String,
}

/// One decision for each handler written under the event, or under a misspelling of it.
pub fn decide(setup: &Setup, occasion: &Occasion) -> Vec<Decision> {
    let name = occasion.event.name;
    let is_under_event = |hook: &Hook| {
        hook.event == name
            || (hook.known_event().is_none()
                && events::meant_by(&hook.event).is_some_and(|(event, _)| event.name == name))
    };
    let mut matchers = HashMap::new();
    let mut decisions: Vec<_> =
        (setup.hooks.iter().enumerate().filter(|(_, hook)| is_under_event(hook)))
            .map(|(index, hook)| {
                let matcher = matchers.entry(&hook.matcher).or_insert_with(|| {
                    Matcher::new(hook.matcher.as_deref(), occasion.event, setup.client)
                });
                let (starts, reason) = alone(setup, hook, matcher, occasion);
                Decision { hook: index, starts, reason }
            })
            .collect();
    let mut winners = HashMap::new();
    for decision in decisions.iter_mut().rev().filter(|decision| decision.starts == Starts::Yes) {
        let hook = &setup.hooks[decision.hook];
        let winner = winners.entry(merging::key(setup, hook)).or_insert(hook);
        if winner.id != hook.id {
            decision.starts = Starts::No;
            decision.reason = format!(
                "the same command runs once, and the copy at {} wins",
                setup.location(winner)
            );
        }
    }
    decisions
}

fn alone(setup: &Setup, hook: &Hook, matcher: &Matcher, occasion: &Occasion) -> (Starts, String) {
    if let Some(reason) = setup.reason(hook).or_else(|| never_starts(setup, hook, occasion.event)) {
        return (Starts::No, reason);
    }
    let written = hook.matcher.as_deref().unwrap_or_default();
    let Some(subject) = occasion.subject.as_deref().map(tools::current_name) else {
        return match matcher {
            Matcher::Invalid(cause) => (Starts::No, invalid(written, cause)),
            _ if !matcher.matches_everything() => {
                (Starts::Depends, format!("depends on the subject: its matcher is `{written}`"))
            }
            _ if let Some(rule) = hook.handler.condition() => {
                (Starts::Depends, format!("depends on the call: it runs only if `{rule}`"))
            }
            _ => (Starts::Yes, format!("it runs on every {}", occasion.event.name)),
        };
    };
    let mut views = vec![subject];
    if subject == "Monitor" && occasion.event.is_about_a_tool() {
        if setup.client <= version::OLDEST_PROBED {
            return (
                Starts::No,
                format!("Claude Code {} does not offer the Monitor tool by default", setup.client),
            );
        }
        views.extend((occasion.event.name == "PreToolUse").then_some("Bash"));
    }
    let outcomes: Vec<_> =
        views.iter().map(|view| for_subject(setup, hook, matcher, view, occasion)).collect();
    outcomes.iter().find(|(starts, _)| *starts != Starts::No).unwrap_or(&outcomes[0]).clone()
}

fn for_subject(
    setup: &Setup,
    hook: &Hook,
    matcher: &Matcher,
    subject: &str,
    occasion: &Occasion,
) -> (Starts, String) {
    let written = hook.matcher.as_deref().unwrap_or_default();
    let seen = if occasion.event.name == "FileChanged" {
        crate::host::paths::split(subject).1
    } else {
        subject
    };
    let matched = match (matcher, matcher.matches(seen)) {
        (Matcher::Invalid(cause), _) => return (Starts::No, invalid(written, cause)),
        (_, None) => {
            return (
                Starts::Depends,
                format!("depends on the matcher `{written}`, which is too costly to try here"),
            );
        }
        (_, Some(false)) => {
            return (Starts::No, format!("its matcher `{written}` does not match {subject}"));
        }
        (Matcher::Everything, _) => format!("it runs on every {}", occasion.event.name),
        _ => format!("its matcher `{written}` matches {subject}"),
    };
    let Some(rule) = hook.handler.condition().filter(|_| setup.client >= version::IF_FIELD) else {
        return (Starts::Yes, matched);
    };
    match Condition::parse(rule).holds(subject, occasion.input.as_ref(), &setup.place, setup.client)
    {
        Some(true) => (Starts::Yes, format!("its `if` rule `{rule}` lets this call through to it")),
        Some(false) => (Starts::No, format!("its `if` rule `{rule}` does not match this call")),
        None => (Starts::Depends, format!("depends on the input: it runs only if `{rule}`")),
    }
}

fn invalid(matcher: &str, cause: &str) -> String {
    format!(
        "its matcher `{matcher}` is not a valid regular expression ({cause}), so it matches nothing"
    )
}

/// Why a loaded hook starts on no occasion of its event, whatever its matcher.
pub fn never_starts(setup: &Setup, hook: &Hook, event: &Event) -> Option<String> {
    let handler = &hook.handler;
    if !among(handler.kind(), event.types) {
        return Some(format!("{} does not run handlers of type {}", event.name, handler.kind()));
    }
    if handler.condition().is_some()
        && !event.is_about_a_tool()
        && setup.client >= version::IF_FIELD
    {
        return Some(format!(
            "a handler with `if` never runs on {}, which has no tool call to test",
            event.name
        ));
    }
    let source = setup.source_of(hook);
    let text = handler
        .command()
        .filter(|_| source.plugin.is_none() && source.kind != SourceKind::Skill)
        .map(|_| handler.text())?;
    let placeholder = ["${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_PLUGIN_DATA}"]
        .into_iter()
        .find(|name| text.contains(name))?;
    Some(format!(
        "{placeholder} exists only for a plugin's hooks, so Claude Code does not start this one"
    ))
}
