//! What the rules about paths and scripts share.

use super::shell_syntax::status_two;
use crate::doctor::program::Launch;
use crate::doctor::{Exam, Spot};
use crate::shell::Interpreter;
use crate::shell::syntax::Word;
use crate::shell::trace::{Call, Site};
use crate::text::among;

pub(super) const PROJECT: &str = "\"$CLAUDE_PROJECT_DIR\"";

pub(super) fn site(exam: &Exam, launch: &Launch) -> Site {
    exam.program.site_of(call(exam, launch), &launch.arg)
}

pub(super) fn call<'a>(exam: &'a Exam, launch: &Launch) -> &'a Call {
    &exam.program.trace.calls[launch.call]
}

pub(super) fn spot(exam: &Exam, launch: &Launch) -> Spot {
    exam.site_spot(&site(exam, launch))
}

/// What comes of a script that is not found.
pub(super) fn not_found(exam: &Exam, runner: Option<&str>) -> &'static str {
    let exits_with_two = runner.is_some_and(|name| {
        among(name, "sh dash . uv")
            || name == "uv run"
            || Interpreter::named(name) == Some(Interpreter::Python)
    });
    match () {
        _ if exits_with_two && !exam.command().contains("||") => status_two(exam),
        _ if exam.hook.handler.blocks_on_failure(exam.setup.client) => {
            "the hook fails, and `onFailure` makes that block every time"
        }
        _ if exam.event.fails_closed => {
            "the hook fails each time, and the call goes ahead unchecked"
        }
        _ => "the hook fails each time",
    }
}

/// The words of the command itself that name a program or a script, with their sites.
pub(super) fn leading_words<'a>(
    exam: &'a Exam,
) -> impl Iterator<Item = (&'a Word, Site, &'a Call)> {
    let own = exam
        .program
        .calls()
        .filter(|(_, call)| call.site.unit == 0 && !exam.program.is_exec_form)
        .map(|(_, call)| call);
    own.flat_map(move |call| {
        let script = if call.code().is_some() {
            call.rest().iter().find(|arg| !arg.text.starts_with('-'))
        } else {
            None
        };
        let is_code =
            call.rest().iter().any(|arg| among(&arg.text.to_lowercase(), "-c -e -lc -command"));
        let words = call.args.first().into_iter().chain(script.filter(|_| !is_code));
        words.filter_map(move |arg| {
            Some((arg.word.as_deref()?, exam.program.site_of(call, arg), call))
        })
    })
}

/// Whose home folder a path is in.
pub(super) fn owner(path: &str) -> Option<&str> {
    ["/home/", "/Users/", "/c/Users/"]
        .iter()
        .find_map(|homes| path.strip_prefix(homes))?
        .split('/')
        .next()
}
