//! One hook under examination: all that the rules may ask about it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use json_patch::jsonptr::PointerBuf;

use super::program::{Disk, Program};
use super::rules::{self, Check};
use super::{Action, Facts, Finding, Severity, Spot};
use crate::client::condition::Condition;
use crate::client::events::Event;
use crate::client::{Hook, Matcher, Setup};
use crate::recipes::call::Invocation;
use crate::settings::json::Node;
use crate::shell::trace::Site;

/// A matcher, and the known subjects that it matches.
type Matched = (Matcher, Vec<String>);
type EventAndMatcher<'a> = (&'a str, Option<&'a str>);

/// What the exams on one thread have in common.
pub struct Shared<'a> {
    pub disk: Disk<'a>,
    matchers: RefCell<HashMap<EventAndMatcher<'a>, Rc<Matched>>>,
    twins: &'a Twins<'a>,
}

/// For each command, the first few hooks that have it: one script often serves several events.
type Twins<'a> = HashMap<String, Vec<&'a Hook>>;

pub fn twins(setup: &Setup) -> Twins<'_> {
    let mut twins = Twins::new();
    for hook in &setup.hooks {
        let same = twins.entry(script_or_text(hook)).or_default();
        if same.len() < 40 {
            same.push(hook);
        }
    }
    twins
}

impl<'a> Shared<'a> {
    pub fn new(setup: &'a Setup, twins: &'a Twins<'a>) -> Self {
        Self { disk: Disk::new(setup), matchers: RefCell::default(), twins }
    }

    pub fn matcher(&self, hook: &'a Hook, event: &Event) -> Rc<Matched> {
        let mut matchers = self.matchers.borrow_mut();
        let entry = matchers.entry((&hook.event, hook.matcher.as_deref())).or_insert_with(|| {
            let matcher = Matcher::new(hook.matcher.as_deref(), event, self.disk.setup.client);
            let subjects = matcher.subjects(event);
            Rc::new((matcher, subjects))
        });
        entry.clone()
    }
}

fn script_or_text(hook: &Hook) -> String {
    let text = hook.handler.text();
    let is_script = |word: &&str| {
        [".sh", ".py", ".js", ".mjs", ".cjs", ".ts"].iter().any(|ending| word.ends_with(ending))
    };
    text.split([' ', '"', '\'']).find(is_script).map(str::to_owned).unwrap_or(text)
}

pub struct Exam<'a> {
    pub setup: &'a Setup,
    pub shared: &'a Shared<'a>,
    index: usize,
    pub hook: &'a Hook,
    pub event: &'static Event,
    pub recipe: Option<Invocation>,
    matching: Rc<Matched>,
    /// Empty unless the hook is a command that a POSIX shell or no shell runs.
    pub program: Program,
}

impl<'a> Exam<'a> {
    pub fn new(
        setup: &'a Setup,
        index: usize,
        event: &'static Event,
        recipe: Option<Invocation>,
        shared: &'a Shared<'a>,
    ) -> Self {
        let hook = &setup.hooks[index];
        let program = Program::of(hook, event, &shared.disk);
        Self {
            setup,
            shared,
            index,
            hook,
            event,
            recipe,
            matching: shared.matcher(hook, event),
            program,
        }
    }

    pub fn run(self, findings: &mut Vec<Finding>) -> Facts {
        let first = findings.len();
        let is_ours = self.recipe.as_ref().is_some_and(|recipe| recipe.is_built_in);
        for rule in rules::all() {
            let found = match rule.check {
                Check::Entry(check) => check(&self),
                Check::Command(check) if !is_ours && self.hook.handler.command().is_some() => {
                    check(&self)
                }
                _ => continue,
            };
            let earlier = findings.len();
            for finding in found.into_iter().take(20) {
                // An error explains whatever else is odd about the same words.
                let is_cascade = findings[first..earlier].iter().any(|cause| {
                    cause.severity == Severity::Error && covers(&cause.spot, &finding.spot)
                });
                findings.extend((!is_cascade).then(|| Finding {
                    rule: rule.name,
                    hooks: vec![self.index],
                    ..finding
                }));
            }
        }
        Facts {
            jobs: rules::jobs(&self),
            may_refuse: is_ours && self.event.fails_closed || self.program.may_refuse(),
            sleeps: self.program.sleeps(),
            scripts: self.program.scripts(),
            recipe: self.recipe,
            findings: Vec::new(),
        }
    }

    pub fn matcher(&self) -> &Matcher {
        &self.matching.0
    }

    /// The known subjects that the matcher lets through.
    pub fn subjects(&self) -> &[String] {
        &self.matching.1
    }

    /// The tools whose calls reach the hook; `None` if others than the known ones may.
    pub fn tools(&self) -> Option<Vec<&str>> {
        match (self.hook.handler.condition(), self.matcher()) {
            (Some(rule), _)
                if let tool = Condition::parse(rule).tool
                    && (tool.starts_with("mcp__")
                        || self.subjects().iter().any(|name| name == tool)) =>
            {
                Some(vec![tool])
            }
            (_, Matcher::Names(_)) => Some(self.subjects().iter().map(String::as_str).collect()),
            (_, matcher)
                if matcher.matches_everything()
                    || self.hook.matcher.as_ref().is_some_and(|text| text.contains("mcp")) =>
            {
                None
            }
            _ => Some(self.subjects().iter().map(String::as_str).collect()),
        }
    }

    /// The hooks that run the same script or command, this one among them.
    pub fn twins(&self) -> impl Iterator<Item = &'a Hook> {
        self.shared
            .twins
            .get(&script_or_text(self.hook))
            .into_iter()
            .flatten()
            .copied()
            .chain([self.hook])
    }

    /// Only hooks that can be reached by a pointer are examined.
    pub fn pointer(&self) -> PointerBuf {
        self.hook.pointer.clone().unwrap_or_default()
    }

    pub fn node_at(&self, pointer: &PointerBuf) -> Option<&'a Node> {
        self.setup.source_of(self.hook).document.root.as_ref()?.at(pointer)
    }

    /// The group that holds the handler, if it is nested as it should be.
    pub fn group(&self) -> Option<(PointerBuf, &'a Node)> {
        let list = self
            .hook
            .pointer
            .as_ref()?
            .parent()
            .filter(|list| list.last().is_some_and(|key| key.decoded() == "hooks"))?;
        let group = list.parent()?.to_buf();
        self.node_at(&group).map(|node| (group, node))
    }

    pub fn spot(&self, span: Range<usize>) -> Spot {
        Spot::new(self.hook.source, span)
    }

    pub fn field_spot(&self, field: &str) -> Spot {
        let node = self.node_at(&self.pointer()).and_then(|handler| handler.get(field));
        self.spot(node.map_or(self.hook.span.clone(), |node| node.span.clone()))
    }

    pub fn matcher_spot(&self) -> Spot {
        let node = self.group().and_then(|(_, group)| group.get("matcher"));
        node.map_or_else(|| self.field_spot("matcher"), |node| self.spot(node.span.clone()))
    }

    /// Where a piece of the command or of a script is.
    pub fn site_spot(&self, site: &Site) -> Spot {
        if let Some(script) = self.program.script(site.unit) {
            return Spot { script: Some(script.document.clone()), ..self.spot(site.at.clone()) };
        }
        let whole = self.field_spot("command").span;
        let literal = &self.setup.source_of(self.hook).document.text[whole.clone()];
        if self.program.is_exec_form || !literal.starts_with('"') || site.at.is_empty() {
            return self.spot(whole);
        }
        self.spot(
            whole.start + offset_in_literal(literal, site.at.start)
                ..whole.start + offset_in_literal(literal, site.at.end),
        )
    }

    pub fn command(&self) -> &'a str {
        self.hook.handler.command().unwrap_or_default()
    }

    /// A repair that gives the handler another command.
    pub fn new_command(&self, command: String) -> Option<Action> {
        (command != self.command() && self.hook.handler.0.is_object())
            .then(|| Action::set(self.pointer().with_trailing_token("command"), command))
    }

    /// A repair that replaces one word of the command, if the site is a word of the command itself.
    pub fn new_word(&self, site: &Site, old: &str, new: &str) -> Option<Action> {
        let command = self.command();
        let is_there = site.unit == 0
            && !self.program.is_exec_form
            && command.get(site.at.clone()) == Some(old);
        is_there.then(|| {
            self.new_command(format!(
                "{}{new}{}",
                &command[..site.at.start],
                &command[site.at.end..]
            ))
        })?
    }
}

fn covers(cause: &Spot, effect: &Spot) -> bool {
    let path = |spot: &Spot| spot.script.as_ref().map(|script| script.path.clone());
    path(cause) == path(effect)
        && cause.span.start < effect.span.end
        && effect.span.start < cause.span.end
}

/// Where a byte offset of a JSON string's value is in the string as written.
fn offset_in_literal(literal: &str, offset: usize) -> usize {
    let (mut at, mut decoded) = (1, 0);
    while decoded < offset && at + 1 < literal.len() {
        let (written, value) = match literal.as_bytes()[at..] {
            [b'\\', b'u', ..] => {
                let unit =
                    literal.get(at + 2..at + 6).and_then(|hex| u32::from_str_radix(hex, 16).ok());
                (6, unit.and_then(char::from_u32).map_or(2, char::len_utf8))
            }
            [b'\\', ..] => (2, 1),
            _ => (1, 1),
        };
        (at, decoded) = (at + written, decoded + value);
    }
    literal.floor_char_boundary(at)
}
