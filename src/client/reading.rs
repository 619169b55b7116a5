//! Reads one source as the client does: every handler written in it, and every flaw.

use std::ops::Range;

use json_patch::jsonptr::{Pointer, PointerBuf};

use super::events::{self, Event};
use super::flaw::{Flaw, FlawKind};
use super::handler::{self, Handler};
use super::version::{self, Version};
use super::{misplaced, setting_types};
use crate::settings::json::{Member, Node};
use crate::settings::{Fault, Source, SourceKind, Unread};

pub struct Written {
    pub event: String,
    pub matcher: Option<String>,
    pub handler: Handler,
    /// `None` under a key that a later one of the same name hides.
    pub pointer: Option<PointerBuf>,
    pub span: Range<usize>,
    /// The flaw for which the client drops it.
    pub flaw: Option<usize>,
}

#[derive(Default)]
pub struct Reading {
    pub written: Vec<Written>,
    pub flaws: Vec<Flaw>,
}

pub fn read(source: &Source, client: Version) -> Reading {
    let mut reader = Reader { reading: Reading::default(), client, kind: source.kind };
    let document = &source.document;
    if let Some(fault) = &document.fault {
        let (kind, message, at) = match fault {
            Fault::Unreadable(cause) => {
                (FlawKind::Unreadable, format!("the file cannot be read: {cause}"), 0)
            }
            Fault::PastLimit(cause) => {
                (FlawKind::Unreadable, format!("hookctl does not read this file: {cause}"), 0)
            }
            Fault::Syntax { message, at } => (FlawKind::Syntax, message.clone(), *at),
        };
        reader.flaw(
            Flaw::new(kind, Pointer::root(), at..document.text.ceil_char_boundary(at + 1), message)
                .voiding(true),
        );
    }
    let Some(root) = &document.root else { return reader.reading };
    if !root.is_object() {
        let message = format!("the file must hold one object, not this {}", root.type_name());
        reader.flaw(
            Flaw::new(FlawKind::Container, Pointer::root(), root.span.clone(), message)
                .voiding(true),
        );
        return reader.reading;
    }
    let is_checked_whole = source.kind.scope().is_some() && source.unread != Some(Unread::Never);
    if is_checked_whole {
        reader.reading.flaws.extend(setting_types::flaws(root, client));
    }
    reader.hidden(root, Pointer::root(), |key| key == "hooks");
    if let Some(hooks) = root.at(&source.hooks_at) {
        reader.events(hooks, &source.hooks_at);
    }
    if is_checked_whole || matches!(source.kind, SourceKind::Managed | SourceKind::Plugin) {
        for member in root.live_members().into_iter().filter(|member| member.key != "hooks") {
            reader.outside(member, is_checked_whole);
        }
    }
    reader.reading
}

struct Reader {
    reading: Reading,
    client: Version,
    kind: SourceKind,
}

/// What is known on the way down to a handler.
#[derive(Clone, Copy)]
struct Above<'a> {
    event: &'a str,
    matcher: Option<&'a Node>,
    flaw: Option<usize>,
}

impl Reader {
    fn flaw(&mut self, flaw: Flaw) -> usize {
        self.reading.flaws.push(flaw);
        self.reading.flaws.len() - 1
    }

    fn judges_singly(&self) -> bool {
        self.client >= version::ENTRIES_JUDGED_SINGLY
    }

    /// Records a flaw, and the handlers below `node` as lost to it.
    fn lose(&mut self, flaw: Flaw, node: &Node, event: &str, matcher: Option<&Node>) {
        let pointer = (flaw.kind != FlawKind::RepeatedKey).then(|| flaw.pointer.clone());
        let flaw = Some(self.flaw(flaw));
        self.salvage(node, pointer, Above { event, matcher, flaw });
    }

    /// Finds whatever looks like a handler, however it is nested.
    fn salvage(&mut self, node: &Node, pointer: Option<PointerBuf>, above: Above) {
        let event = node.get("event").and_then(Node::as_str).unwrap_or(above.event);
        let above = Above { event, matcher: node.get("matcher").or(above.matcher), ..above };
        if node.as_str().is_some() || is_handler(node) {
            return self.write(node, pointer, above);
        }
        let below =
            |token: &str| pointer.as_ref().map(|pointer| pointer.with_trailing_token(token));
        for (index, item) in node.items().iter().enumerate() {
            self.salvage(item, below(&index.to_string()), above);
        }
        for Member { key, value, .. } in node.live_members() {
            let is_event =
                events::named(key).is_some() || (above.event.is_empty() && key != "hooks");
            if key != "matcher" && (value.scalar().is_none() || key == "hooks") {
                self.salvage(
                    value,
                    below(key),
                    if is_event { Above { event: key, ..above } } else { above },
                );
            }
        }
    }

    fn write(&mut self, node: &Node, pointer: Option<PointerBuf>, above: Above) {
        let is_converted = self.kind == SourceKind::Subagent && above.event == "Stop";
        self.reading.written.push(Written {
            event: if is_converted { "SubagentStop" } else { above.event }.into(),
            matcher: above.matcher.map(|node| {
                node.as_str().map_or_else(|| node.to_value().to_string(), str::to_owned)
            }),
            handler: Handler(node.to_value()),
            pointer,
            span: node.span.clone(),
            flaw: above.flaw,
        });
    }

    /// The members of `object` that a later one with the same key hides.
    fn hidden(&mut self, object: &Node, at: &Pointer, holds_hooks: impl Fn(&str) -> bool) {
        let mut seen = std::collections::HashSet::new();
        for member in object
            .members()
            .iter()
            .rev()
            .filter(|member| !seen.insert(&member.key) && holds_hooks(&member.key))
        {
            let message = format!(
                "`{}` is written twice in one object, and only the last one counts",
                member.key
            );
            let flaw = Flaw::new(
                FlawKind::RepeatedKey,
                &at.with_trailing_token(&member.key),
                member.key_span.clone(),
                message,
            );
            self.lose(
                flaw,
                &member.value,
                if member.key == "hooks" { "" } else { &member.key },
                None,
            );
        }
    }

    fn outside(&mut self, member: &Member, can_void: bool) {
        let voids = can_void && self.judges_singly() && misplaced::may_hold_guard(member);
        let is_event = events::named(&member.key).is_some()
            && member.value.scalar().is_none()
            && member.value.span.len() > 2;
        let is_misspelt =
            crate::text::closest(&member.key, ["hooks"]).is_some() && member.value.is_object();
        let is_nested = crate::text::among(&member.key, "permissions settings env")
            && member.value.get("hooks").is_some_and(Node::is_object);
        if voids || is_event || is_misspelt || is_nested {
            let message = match is_event {
                true => format!("`{}` stands outside `hooks`", member.key),
                false => format!(
                    "hooks stand under `{}`, but only the top-level `hooks` is read",
                    member.key
                ),
            };
            let flaw = Flaw::new(
                FlawKind::Misplaced,
                &PointerBuf::from_tokens([&member.key]),
                member.key_span.clone(),
                message,
            );
            self.lose(
                flaw.voiding(voids),
                &member.value,
                if is_event { &member.key } else { "" },
                None,
            );
        }
    }

    fn events(&mut self, hooks: &Node, at: &Pointer) {
        if !hooks.is_object() {
            if !hooks.items().is_empty() {
                let flaw = Flaw::new(
                    FlawKind::Container,
                    at,
                    hooks.span.clone(),
                    "`hooks` must be an object with a key for each event, not a list",
                );
                self.lose(flaw.voiding(self.judges_singly()), hooks, "", None);
            }
            return;
        }
        self.hidden(hooks, at, |_| true);
        for member in hooks.live_members() {
            let at = at.with_trailing_token(&member.key);
            match events::named(&member.key) {
                Some(event) if event.since <= self.client => self.groups(event, &member.value, &at),
                newer => self.unknown_event(member, newer, &at),
            }
        }
    }

    fn unknown_event(&mut self, member: &Member, newer: Option<&Event>, at: &Pointer) {
        let Member { key, value, key_span } = member;
        let hides_guard = self.kind.is_settings()
            && self.judges_singly()
            && misplaced::may_hold_guard_in_hooks(member);
        let is_strict = self.client < version::UNKNOWN_EVENTS_FORGIVEN
            || (self.kind == SourceKind::Plugin && !self.judges_singly());
        let holds_events = value.members().iter().any(|inner| events::named(&inner.key).is_some());
        let (kind, message) = match newer {
            Some(event) => (
                FlawKind::NewerEvent,
                format!("Claude Code {} does not have the {} event yet", self.client, event.name),
            ),
            None if holds_events || key == "hooks" => {
                (FlawKind::Misplaced, format!("hooks are nested one level too deep, under `{key}`"))
            }
            // A note such as "_comment", or a key of a file that has no `hooks` around its events.
            None if !is_strict && value.scalar().is_some() && events::meant_by(key).is_none() => {
                return;
            }
            None => (FlawKind::UnknownEvent, format!("Claude Code has no event called `{key}`")),
        };
        self.lose(
            Flaw::new(kind, at, key_span.clone(), message).voiding(hides_guard || is_strict),
            value,
            key,
            None,
        );
    }

    fn groups(&mut self, event: &Event, groups: &Node, at: &Pointer) {
        let guards = |node: &Node| event.fails_closed || misplaced::names_guard_event(node);
        let judges_singly = self.judges_singly();
        if !groups.is_array() && groups.type_name() != "null" {
            let flaw = Flaw::new(
                FlawKind::Container,
                at,
                groups.span.clone(),
                format!("`{}` must be a list of groups, in [ ]", event.name),
            );
            return self.lose(
                flaw.voiding(judges_singly && guards(groups)),
                groups,
                event.name,
                None,
            );
        }
        for (index, group) in groups.items().iter().enumerate() {
            let at = at.with_trailing_token(index);
            let matcher = group.get("matcher");
            let (kind, node, message) = match (group.get("hooks"), matcher) {
                (None, _) if is_handler(group) || group.as_str().is_some() => (
                    FlawKind::FlatHandler,
                    group,
                    "this handler stands directly under its event, not in a group's `hooks` list",
                ),
                (None, _) => {
                    (FlawKind::Container, group, "a group must be an object with a `hooks` list")
                }
                (Some(hooks), _) if !hooks.is_array() => {
                    (FlawKind::Container, hooks, "a group's `hooks` must be a list, in [ ]")
                }
                (_, Some(matcher)) if matcher.as_str().is_none() => {
                    (FlawKind::MatcherType, matcher, "`matcher` must be a string")
                }
                _ if judges_singly && group.members().iter().any(misplaced::is_guard_event) => {
                    (FlawKind::Misplaced, group, "another event is nested inside this group")
                }
                (Some(hooks), _) => {
                    self.hidden_in_group(group, &at, event);
                    self.handlers(event, hooks, matcher, &at.with_trailing_token("hooks"));
                    continue;
                }
            };
            let flaw = Flaw::new(kind, &at, node.span.clone(), message)
                .voiding(!judges_singly || guards(group));
            self.lose(flaw, group, event.name, matcher);
        }
    }

    fn hidden_in_group(&mut self, group: &Node, at: &Pointer, event: &Event) {
        let before = self.reading.written.len();
        if group.members().len() > 1 {
            self.hidden(group, at, |key| key == "hooks");
        }
        self.reading.written[before..]
            .iter_mut()
            .for_each(|written| written.event = event.name.into());
    }

    fn handlers(&mut self, event: &Event, hooks: &Node, matcher: Option<&Node>, at: &Pointer) {
        for (index, node) in hooks.items().iter().enumerate() {
            let at = at.with_trailing_token(index);
            let voids = event.fails_closed || !self.judges_singly();
            let flaw =
                handler_flaw(node, &at, self.client).map(|flaw| self.flaw(flaw.voiding(voids)));
            self.write(node, Some(at), Above { event: event.name, matcher, flaw });
        }
    }
}

fn is_handler(node: &Node) -> bool {
    node.get("hooks").is_none()
        && ["command", "type", "prompt", "url"].iter().any(|key| node.get(key).is_some())
}

fn handler_flaw(node: &Node, at: &Pointer, client: Version) -> Option<Flaw> {
    let flaw = |field, node: &Node, message: String| {
        Some(Flaw::new(FlawKind::HandlerField(field), at, node.span.clone(), message))
    };
    if !node.is_object() {
        return flaw("", node, "a handler must be an object with `type` and `command`".into());
    }
    let Some(written) = node.get("type") else {
        return flaw("type", node, "this handler has no `type`".into());
    };
    let Some(kind) = written.as_str().filter(|kind| handler::TYPES.contains(kind)) else {
        return flaw(
            "type",
            written,
            format!("`type` must be one of {}", handler::TYPES.join(", ")),
        );
    };
    if kind == "http" && client < version::HTTP_HOOKS {
        return flaw(
            "type",
            written,
            format!("http handlers need Claude Code {}", version::HTTP_HOOKS),
        );
    }
    handler::fields_of(kind).filter(|field| field.since <= client).find_map(|field| {
        match node.get(field.name) {
            None if field.required => {
                flaw(field.name, node, format!("a handler of type {kind} needs `{}`", field.name))
            }
            Some(value) if !field.shape.fits(value) => flaw(
                field.name,
                value,
                format!("`{}` must be {}", field.name, field.shape.describe()),
            ),
            _ => None,
        }
    })
}
