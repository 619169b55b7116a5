//! Shows an intent's diff, confirms it if need be, and commits it.

use serde_json::json;

use super::args::{Applying, Writing};
use super::{Context, Out, Page, Paint, ask};
use crate::edit::{Lock, Plan, diff};
use crate::error::{Error, ErrorKind, Result};
use crate::manage::{self, Intent};
use crate::settings::Scope;

/// How often a plan is made again when something else keeps writing the file.
const ATTEMPTS: usize = 5;

#[derive(Clone, Copy, Default)]
pub struct Manner {
    pub applying: Applying,
    pub force: bool,
    /// Something was asked for, so the diff is confirmed too.
    pub confirms: bool,
    /// The caller reports in JSON itself.
    pub is_quiet: bool,
}

impl Manner {
    pub fn of(writing: Writing) -> Self {
        Self { applying: writing.applying, force: writing.force, ..Self::default() }
    }

    pub fn may_ask(&self, context: &Context) -> bool {
        ask::has_terminal() && !self.applying.yes && !context.json
    }

    pub fn scope(&mut self, context: &Context, given: Option<Scope>) -> Result<Scope> {
        match given {
            None if self.may_ask(context) => {
                self.confirms = true;
                ask::scope("For whom?", &context.place)
            }
            given => Ok(given.unwrap_or(Scope::Local)),
        }
    }
}

pub fn apply(context: &Context, intent: &Intent, manner: Manner) -> Result<Plan> {
    let is_dry = manner.applying.dry_run;
    for attempt in 1.. {
        // Nobody else should wait while a person reads a diff.
        let early_lock = if is_dry || manner.confirms { None } else { Some(Lock::acquire()?) };
        let plan = manage::plan(&context.setup(), intent, manner.force)?;
        let lines = diff::lines(&plan.changes, &context.place);
        let mut out = Out::default();
        out.diff(&lines);
        out.notes(&plan.notes);
        let is_applied = !plan.is_empty() && !is_dry;
        if is_applied && manner.confirms {
            std::mem::take(&mut out).print()?;
            ask::confirm("Apply this?", true)?
                .then_some(())
                .ok_or_else(|| Error::refused("cancelled; nothing was changed"))?;
        }
        if is_applied {
            match early_lock.map_or_else(Lock::acquire, Ok)?.commit(&plan, &context.place) {
                Err(stale) if stale.kind == ErrorKind::Stale && attempt < ATTEMPTS => {
                    let mut out = Out::default();
                    out.say(
                        Paint::Wary,
                        "The file has changed meanwhile, so the change is worked out again.",
                    );
                    out.print_to_stderr();
                    continue;
                }
                other => other?,
            }
        }
        match () {
            _ if plan.is_empty() => out.say(Paint::Plain, "Nothing to change."),
            _ if is_dry => out.say(Paint::Plain, "Dry run: nothing was changed."),
            _ if plan.undoes.is_some() => {
                out.line([(Paint::Good, "✓ "), (Paint::Plain, &plan.summary)])
            }
            _ => out.line([
                (Paint::Good, "✓ "),
                (Paint::Plain, &plan.summary),
                (Paint::Faint, "  (`hookctl undo` takes it back)"),
            ]),
        }
        if context.json {
            let diff: String = lines.iter().map(|line| format!("{}\n", line.text)).collect();
            let files: Vec<_> =
                plan.changes.iter().map(|change| change.path.to_string_lossy()).collect();
            out = Out::json(&json!({
                "summary": plan.summary,
                "changed": !plan.is_empty(),
                "applied": is_applied,
                "files": files,
                "diff": diff,
                "notes": plan.notes,
            }));
        }
        return match (!manner.is_quiet).then(|| out.print()) {
            // Exit status 1 would say that nothing was changed.
            Some(Err(error)) if is_applied => {
                super::report(&error.hint("the change itself was made"), false);
                Ok(plan)
            }
            printed => printed.transpose().map(|_| plan),
        };
    }
    unreachable!("the last attempt returns")
}
