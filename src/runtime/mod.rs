//! `hookctl run`: what an installed recipe calls. It reads no settings, and never exits with 2.

mod answer;
mod audit;
pub mod edited;
pub mod guard;
pub mod log;
mod notify;
mod payload;
mod session;
mod session_context;
pub mod test_gate;

use std::io::{IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use answer::Answer;
use payload::Payload;

use crate::error::{Error, Result};
use crate::recipes::{self, Options};

const PAYLOAD_LIMIT: u64 = 256 * 1024 * 1024;

/// One run of a built-in recipe.
pub struct Run<'a> {
    pub name: &'a str,
    pub flags: &'a [String],
    pub options: Options,
    pub payload: Payload<'a>,
}

/// What keeps a recipe from doing its job in a project.
pub struct Shortfall {
    /// It then does nothing at all.
    pub is_total: bool,
    pub cause: String,
    pub remedy: String,
}

type Shortfalls = fn(&str, &Options, &Path) -> Vec<Shortfall>;

struct BuiltIn {
    /// The recipes that it serves, with spaces between them.
    names: &'static str,
    run: fn(&Run) -> Result<Answer>,
    shortfalls: Option<Shortfalls>,
}

const fn needs_nothing(names: &'static str, run: fn(&Run) -> Result<Answer>) -> BuiltIn {
    BuiltIn { names, run, shortfalls: None }
}

static BUILT_INS: &[BuiltIn] = &[
    needs_nothing("bash-guard protect-files", guard::run),
    BuiltIn {
        names: "format prettier gofmt ruff shfmt",
        run: edited::format::run,
        shortfalls: Some(edited::format::shortfalls),
    },
    BuiltIn {
        names: "lint eslint",
        run: edited::lint::run,
        shortfalls: Some(edited::lint::shortfalls),
    },
    BuiltIn { names: "notify", run: notify::run, shortfalls: Some(notify::shortfalls) },
    BuiltIn { names: "test-gate", run: test_gate::run, shortfalls: Some(test_gate::shortfalls) },
    needs_nothing("audit-log", audit::run),
    needs_nothing("session-context", session_context::run),
];

fn built_in(name: &str) -> Option<&'static BuiltIn> {
    BUILT_INS.iter().find(|built_in| crate::text::among(name, built_in.names))
}

pub fn shortfalls(name: &str, options: &Options, project: &Path) -> Vec<Shortfall> {
    built_in(name)
        .and_then(|built_in| built_in.shortfalls)
        .map_or(Vec::new(), |find| find(name, options, project))
}

/// Whether a recipe relies on other programs.
pub fn has_needs(name: &str) -> bool {
    built_in(name).is_some_and(|built_in| built_in.shortfalls.is_some())
}

/// Checks what a recipe file cannot say about its options.
pub fn check_options(name: &str, options: &Options) -> Result<()> {
    guard::check_options(name, options)?;
    edited::format::check_options(options)?;
    notify::check_options(options)
}

pub fn main(name: &str, flags: &[String]) -> ExitCode {
    let input = read_input();
    let answer = if guard::is_guard(name) {
        std::panic::set_hook(Box::new(|_| {}));
        let answered = std::panic::catch_unwind(|| {
            answer(name, flags, input.as_deref().map_err(Error::clone)?)
        });
        let answered =
            answered.unwrap_or_else(|_| Err(Error::refused("it failed while judging this call")));
        Ok(answered.unwrap_or_else(|error| {
            guard::cannot_judge(name, &error, input.as_deref().unwrap_or_default())
        }))
    } else {
        input.and_then(|input| answer(name, flags, &input))
    };
    // With nobody listening there is nobody to tell.
    match answer {
        Ok(answer) => std::io::stdout()
            .write_all(answer.to_text().as_bytes())
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
        Err(error) => {
            writeln!(std::io::stderr(), "hookctl run {name}: {error}").ok();
            ExitCode::FAILURE
        }
    }
}

fn read_input() -> Result<Vec<u8>> {
    let stdin = std::io::stdin();
    if stdin.is_terminal() {
        return Err(Error::refused("it expects a hook's JSON payload on standard input")
            .hint("to try a hook, use `hookctl test`"));
    }
    let mut input = Vec::with_capacity(16 * 1024);
    stdin
        .take(PAYLOAD_LIMIT + 1)
        .read_to_end(&mut input)
        .map_err(|error| Error::refused(format!("the payload cannot be read: {error}")))?;
    if input.len() as u64 > PAYLOAD_LIMIT {
        return Err(Error::refused("the payload is over the limit of 256 MB"));
    }
    Ok(input)
}

fn answer(name: &str, flags: &[String], input: &[u8]) -> Result<Answer> {
    match name {
        "field" => return payload::field(flags, input),
        notify::DELIVER => return notify::deliver(input),
        _ => {}
    }
    let unknown = || {
        Error::refused(format!("this hookctl has no built-in hook called `{name}`"))
            .hint("upgrade hookctl, or remove the hook")
    };
    let built_in = built_in(name).ok_or_else(unknown)?;
    let options = options(name, flags)?;
    (built_in.run)(&Run { name, flags, options, payload: Payload::parse(input)? })
}

fn options(name: &str, flags: &[String]) -> Result<Options> {
    // A guard's options all start empty, so its usual call is spared reading the recipe file.
    let recipe =
        (!flags.is_empty() || !guard::is_guard(name)).then(|| recipes::built_in(name)).flatten();
    let options =
        recipe.map_or(Ok(Options::default()), |recipe| Options::from_flags(&recipe, flags))?;
    check_options(name, &options).map(|()| options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_recipe_file_has_its_code() {
        for name in recipes::built_in_names() {
            assert!(built_in(name).is_some() && recipes::built_in(name).is_some(), "{name}");
        }
    }
}
