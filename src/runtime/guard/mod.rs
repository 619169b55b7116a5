//! The two guards. Each finds objections to a tool call; the options decide what comes of them.

pub mod bash;
pub mod files;
mod inline_code;
mod powershell;
mod scene;

use self::scene::Scene;
use super::log::{Log, Record};
use super::payload::{Payload, ToolInput};
use super::{Answer, Run};
use crate::error::{Error, Result};
use crate::recipes::Options;
use crate::text::{self, secrets};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Ask,
    Deny,
}

impl Level {
    pub fn name(self) -> &'static str {
        if self == Self::Ask { "ask" } else { "deny" }
    }
}

#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    pub level: Level,
    /// What it stops, for the docs.
    pub stops: &'static str,
    pub safer: &'static str,
}

/// Declares a guard's rules as constants, and `RULES` as the list of them.
macro_rules! rules {
    ($($constant:ident: $name:literal, $level:ident, $stops:literal, $safer:literal;)*) => {
        $(const $constant: &Rule = &Rule { name: $name, level: Level::$level, stops: $stops, safer: $safer };)*
        pub static RULES: &[&Rule] = &[$($constant),*];
    };
}
use rules;

#[derive(Debug)]
pub struct Objection {
    pub rule: &'static Rule,
    /// What this call would do, to follow "this would".
    pub harm: String,
    safer: &'static str,
}

impl Objection {
    /// With advice that fits this call better than its rule's.
    fn advising(self, safer: &'static str) -> Self {
        Self { safer, ..self }
    }
}

impl Rule {
    fn objects(&'static self, harm: impl Into<String>) -> Objection {
        Objection { rule: self, harm: harm.into(), safer: self.safer }
    }
}

pub fn is_guard(name: &str) -> bool {
    rules_of(name).is_some()
}

pub fn rules_of(name: &str) -> Option<&'static [&'static Rule]> {
    match name {
        "bash-guard" => Some(bash::RULES),
        "protect-files" => Some(files::RULES),
        _ => None,
    }
}

pub fn check_options(name: &str, options: &Options) -> Result<()> {
    let Some(rules) = rules_of(name) else { return Ok(()) };
    let mut named = ["off", "ask", "deny"].into_iter().flat_map(|option| options.list(option));
    named.find(|named| rules.iter().all(|rule| rule.name != *named)).map_or(Ok(()), |unknown| {
        let names: Vec<_> = rules.iter().map(|rule| rule.name).collect();
        Err(Error::usage(format!("{name} has no rule called `{unknown}`"))
            .hint(format!("its rules are {}", names.join(", "))))
    })
}

pub fn run(run: &Run) -> Result<Answer> {
    let payload = &run.payload;
    if !matches!(payload.hook_event_name.as_str(), "PreToolUse" | "") {
        return Ok(Answer::Silent);
    }
    let tool =
        payload.tool_name.as_deref().ok_or_else(|| Error::refused("the payload names no tool"))?;
    let is_shell = matches!(tool, "Bash" | "PowerShell" | "Monitor");
    let is_covered = is_shell || (run.name == "protect-files" && files::covers(tool));
    if !is_covered {
        return Ok(Answer::Silent);
    }
    let input = payload.input()?;
    let scene = Scene::new(&payload.folder(), &payload.project(), tool == "PowerShell");
    let (objections, failure) = match &input.command {
        Some(command) if is_shell => {
            let trace = scene.trace(command);
            let judge = if run.name == "bash-guard" { bash::judge } else { files::judge_calls };
            (judge(&trace.calls, &scene, &run.options), trace.failure)
        }
        None if tool == "Monitor" => (Vec::new(), None),
        None if is_shell => return Err(Error::refused("the payload has no command")),
        _ => (files::judge_tool(tool, &input, &scene, &run.options)?, None),
    };
    match (strongest(objections, &run.options), failure) {
        (Some((level, objection)), _) => Ok(stop(run.name, level, &objection, payload, &input)),
        (None, Some((cause, _))) => {
            Err(Error::refused(format!("the command cannot be parsed ({cause})")))
        }
        (None, None) => Ok(Answer::Silent),
    }
}

fn strongest(objections: Vec<Objection>, options: &Options) -> Option<(Level, Objection)> {
    let level = |rule: &Rule| match () {
        _ if options.has("off", rule.name) => None,
        _ if options.has("deny", rule.name) => Some(Level::Deny),
        _ if options.has("ask", rule.name) => Some(Level::Ask),
        _ => Some(rule.level),
    };
    objections
        .into_iter()
        .rev()
        .filter_map(|objection| Some((level(objection.rule)?, objection)))
        .max_by_key(|(level, _)| *level)
}

fn stop(
    guard: &str,
    level: Level,
    objection: &Objection,
    payload: &Payload,
    input: &ToolInput,
) -> Answer {
    let Objection { rule, harm, safer } = objection;
    let harm = secrets::mask(&text::shorten(harm, 400)).replace(crate::shell::trace::UNKNOWN, "…");
    let mut reason =
        format!("{guard} [{}]: this would {}. {safer}", rule.name, text::visible(&harm));
    let is_unattended =
        matches!(payload.permission_mode.as_deref(), Some("bypassPermissions" | "dontAsk"));
    if is_unattended && level == Level::Ask {
        reason += " Nobody is asked in this permission mode, so it is denied.";
    }
    let level = if is_unattended { Level::Deny } else { level };
    let record = Record {
        verdict: Some(level.name().into()),
        rule: Some(rule.name.into()),
        ..Record::new(guard, payload, input.gist())
    };
    // The verdict stands whether or not it can be logged.
    Log::Guard.append(&record).ok();
    Answer::Permission(level, reason)
}

/// The answer of a guard that could not do its job. No option switches this off.
pub fn cannot_judge(guard: &str, error: &Error, input: &[u8]) -> Answer {
    const UNJUDGED: &Rule = &Rule {
        name: "cannot-judge",
        level: Level::Ask,
        stops: "",
        safer: "Write the call more simply, or run `hookctl doctor`.",
    };
    let payload = Payload::parse(input).unwrap_or_default();
    let objection = UNJUDGED.objects(format!("go unchecked, because {}", error.message));
    stop(guard, Level::Ask, &objection, &payload, &payload.input().unwrap_or_default())
}

#[cfg(test)]
mod tests;
