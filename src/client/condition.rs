//! A handler's `if`: one permission rule, tested against a tool call.

use gix_glob::pattern::Case;
use serde_json::Value;

use super::tools;
use super::version::{self, Version};
use crate::host::{git, paths};
use crate::settings::Place;
use crate::shell::syntax::{Command, Node, Part};
use crate::shell::trace::Arg;
use crate::shell::wrappers::{self, Reach};
use crate::text::{among, wildcard};

#[derive(Debug, PartialEq, Eq)]
pub struct Condition<'a> {
    pub tool: &'a str,
    /// What stands in the parentheses, unless that matches every call.
    pub pattern: Option<&'a str>,
}

/// What a tool's rules look at.
#[derive(PartialEq, Eq)]
pub enum Looks {
    AtCommand,
    AtPath,
    /// A pattern for this tool never matches.
    AtNothing,
}

impl<'a> Condition<'a> {
    pub fn parse(rule: &'a str) -> Self {
        match rule.strip_suffix(')').and_then(|rule| rule.split_once('(')) {
            Some((tool, pattern)) => Self {
                tool: tools::current_name(tool),
                pattern: Some(pattern).filter(|p| !p.is_empty() && *p != "*"),
            },
            None => Self { tool: tools::current_name(rule), pattern: None },
        }
    }

    pub fn looks(&self) -> Looks {
        match self.tool {
            "Bash" | "PowerShell" | "Monitor" => Looks::AtCommand,
            "Read" | "Edit" | "Write" | "NotebookEdit" => Looks::AtPath,
            _ => Looks::AtNothing,
        }
    }

    /// `None` if the answer depends on input that was not given.
    pub fn holds(
        &self,
        tool: &str,
        input: Option<&Value>,
        place: &Place,
        client: Version,
    ) -> Option<bool> {
        let Some(pattern) = self.pattern.filter(|_| self.tool == tool) else {
            return Some(self.tool == tool);
        };
        let value = || input?.get(tools::named(tool)?.main_field())?.as_str();
        match self.looks() {
            Looks::AtCommand => Some(command_matches(pattern, value()?, client)),
            Looks::AtPath => Some(path_matches(pattern, value()?, place)),
            Looks::AtNothing if among(tool, "Agent WebFetch") => Some(false),
            Looks::AtNothing => None,
        }
    }
}

fn path_matches(pattern: &str, path: &str, place: &Place) -> bool {
    let start = paths::of(&place.start);
    let path = paths::join(&start, path);
    let (base, rule) = if let Some(rest) = pattern.strip_prefix("//") {
        ("/".into(), format!("/{rest}"))
    } else if let Some(rest) = pattern.strip_prefix("~/") {
        (paths::of(&place.home), format!("/{rest}"))
    } else {
        (start, pattern.strip_prefix("./").map_or(pattern.into(), |rest| format!("/{rest}")))
    };
    match paths::below(&path, &base) {
        Some(relative) => git::ignore_verdict(&rule, relative, Case::Fold) == Some(true),
        None => pattern.starts_with('*') && wildcard(pattern, &path),
    }
}

/// How much of a command the client can see into. It runs the hook when in doubt.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Clarity {
    Clear,
    /// The programs are known but not all of their arguments.
    ProgramsOnly,
    Opaque,
}

fn command_matches(pattern: &str, command: &str, client: Version) -> bool {
    let Ok(tree) = crate::shell::parse(command) else { return true };
    let pattern = pattern.strip_suffix(":*").map_or(pattern.into(), |prefix| format!("{prefix} *"));
    let names_a_program =
        pattern.strip_suffix('*').is_some_and(|name| !name.trim_end().contains([' ', '*']));
    match clarity(&tree) {
        Clarity::Opaque => return true,
        Clarity::ProgramsOnly if !names_a_program => return true,
        _ => {}
    }
    let matches = |words: &[Arg]| {
        let line = words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ");
        wildcard(&pattern, &line)
            || (pattern.matches('*').count() == 1 && pattern.strip_suffix(" *") == Some(&line))
    };
    tree.commands().iter().any(|command| {
        let words: Vec<_> = command
            .words
            .iter()
            .map(|word| Arg::new(word.literal().unwrap_or_else(|| word.raw.clone())))
            .collect();
        let mut layers = std::iter::successors(Some(words.as_slice()), |words| {
            let inner =
                wrappers::unwrap(words).filter(|inner| inner.wrapper.reach == Reach::Direct)?;
            let is_plain_xargs =
                inner.wrapper.name == "xargs" && inner.command.len() + 1 == words.len();
            (is_plain_xargs || client >= version::IF_SEES_THROUGH_WRAPPERS).then_some(inner.command)
        });
        layers.any(matches)
    })
}

fn clarity(tree: &Node) -> Clarity {
    let mut worst = Clarity::Clear;
    // Each variable that the command sets, and whether its value is plain text.
    let mut assigned = std::collections::HashMap::new();
    tree.visit(&mut |node| {
        match node {
            Node::Group(_) | Node::Case { .. } | Node::Function { .. } => worst = Clarity::Opaque,
            Node::Subshell(body)
                if body
                    .commands()
                    .iter()
                    .any(|command| command.words.first().is_some_and(|word| word.raw == "cd")) =>
            {
                worst = Clarity::Opaque
            }
            Node::For { name, .. } => drop(assigned.insert(name.as_str(), false)),
            Node::Command(Command { assignments, words, .. }) => {
                assigned.extend(assignments.iter().filter_map(|word| {
                    Some((word.raw.split_once('=')?.0, word.literal().is_some()))
                }));
                if words.first().is_some_and(|program| program.literal().is_none()) {
                    worst = Clarity::Opaque;
                }
            }
            _ => {}
        }
        if node
            .redirects()
            .iter()
            .any(|redirect| redirect.operator == "<<" && !redirect.target.raw.starts_with('\''))
        {
            worst = Clarity::Opaque;
        }
        for word in node.words() {
            for part in &word.parts {
                worst = worst.max(match part {
                    Part::Braces(_) | Part::Process(_) => Clarity::Opaque,
                    Part::Substitution { quoted: false, .. } => Clarity::ProgramsOnly,
                    Part::Variable { name, quoted, .. } => match assigned.get(name.as_str()) {
                        Some(true) => Clarity::Clear,
                        None if name == "HOME" => Clarity::Clear,
                        None if !quoted && word.raw.strip_prefix('$') == Some(name) => {
                            Clarity::ProgramsOnly
                        }
                        _ => Clarity::Opaque,
                    },
                    _ => Clarity::Clear,
                });
            }
        }
    });
    worst
}
