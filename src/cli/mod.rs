//! The command line: reads arguments, asks for what is missing, and prints.

mod apply;
mod args;
mod ask;
mod changes;
mod diagnostics;
mod doctor;
mod explain;
mod history;
mod list;
mod log;
mod output;
mod recipes;
mod test;
mod values;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command, Globals};
use self::output::Out;
use crate::client::{Setup, Version, installed, version};
use crate::error::{Error, IoContext, Result};
use crate::manage::Intent;
use crate::settings::{Overlay, Place};
use crate::view::{Page, Paint};

/// What every command that looks at a project starts from.
struct Context {
    place: Place,
    client: Version,
    json: bool,
}

impl Context {
    fn new(globals: &Globals, committed_only: bool) -> Result<Self> {
        let plugin_folders = globals
            .plugin_folders
            .iter()
            .map(|folder| dunce::canonicalize(folder).cannot("open the folder", folder))
            .collect::<Result<_>>()?;
        let place =
            Place { committed_only, plugin_folders, ..Place::find(globals.folder.as_deref())? };
        let installed = || if committed_only { None } else { installed::version(&place) };
        let client = globals.client_version.or_else(installed).unwrap_or(version::NEWEST_KNOWN);
        Ok(Self { place, client, json: globals.json })
    }

    fn setup(&self) -> Setup {
        Setup::load(self.place.clone(), self.client, Overlay::default())
    }
}

/// Whether a command found problems. An error is something else: the command could not be done.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Done,
    Problems,
}

pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // On a hook's command line, clap's usual exit status 2 would block.
        Err(error) if error.use_stderr() && std::env::args_os().take(4).any(|arg| arg == "run") => {
            error.print().ok();
            return ExitCode::FAILURE;
        }
        Err(error) => error.exit(),
    };
    if let Some(Command::Run { name, flags }) = &cli.command {
        return crate::runtime::main(name, flags);
    }
    match run(cli.command, &cli.globals) {
        Ok(outcome) => ExitCode::from(u8::from(outcome == Outcome::Problems)),
        Err(error) => {
            report(&error, cli.globals.json);
            ExitCode::from(error.exit_code())
        }
    }
}

fn run(command: Option<Command>, globals: &Globals) -> Result<Outcome> {
    let context = || Context::new(globals, false);
    match command {
        None if ask::has_terminal() && !globals.json => {
            crate::tui::run(context()?.setup()).map(|()| Outcome::Done)
        }
        None | Some(Command::List) => list::list(&context()?),
        Some(Command::Recipes { name }) => recipes::recipes(&context()?, name.as_deref()),
        Some(Command::Add(args)) => changes::add(&context()?, args),
        Some(Command::New(args)) => changes::new(&context()?, args),
        Some(Command::Import(args)) => changes::import(&context()?, args),
        Some(Command::Edit(args)) => changes::edit(&context()?, args),
        Some(Command::Remove(args)) => changes::remove(&context()?, args),
        Some(Command::Disable(args)) => {
            changes::on_targets(&context()?, args, "disable", Intent::Disable)
        }
        Some(Command::Enable(args)) => {
            changes::on_targets(&context()?, args, "enable", Intent::Enable)
        }
        Some(Command::Move(args)) => changes::move_to(&context()?, args),
        Some(Command::Undo { scope, applying }) => changes::undo(&context()?, scope, applying),
        Some(Command::History { diff }) => history::history(&context()?, diff),
        Some(Command::Doctor(args)) => {
            doctor::doctor(&Context::new(globals, args.committed)?, &args)
        }
        Some(Command::Explain(args)) => explain::explain(&context()?, &args),
        Some(Command::Test(args)) => test::test(&context()?, &args),
        Some(Command::Log(args)) => log::log(&context()?, &args),
        Some(Command::Completions { shell }) => generated(|text| {
            clap_complete::generate(shell, &mut Cli::command(), "hookctl", text);
            Ok(())
        }),
        Some(Command::Man) => generated(man_page),
        Some(Command::Run { .. }) => unreachable!("`run` has its own exit statuses"),
    }
}

fn generated(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Result<Outcome> {
    let mut text = Vec::new();
    write(&mut text).map_err(|error| Error::refused(error.to_string()))?;
    Out::from(String::from_utf8_lossy(&text).into_owned()).print().map(|()| Outcome::Done)
}

/// One page, with a section for each command.
fn man_page(text: &mut Vec<u8>) -> std::io::Result<()> {
    let mut command = Cli::command().disable_help_subcommand(true);
    let page = clap_mangen::Man::new(command.clone());
    for section in [
        clap_mangen::Man::render_title,
        clap_mangen::Man::render_name_section,
        clap_mangen::Man::render_synopsis_section,
        clap_mangen::Man::render_description_section,
        clap_mangen::Man::render_options_section,
    ] {
        section(&page, text)?;
    }
    text.extend(b".SH COMMANDS\n");
    for subcommand in command.get_subcommands_mut() {
        let mut section = Vec::new();
        let name = format!("hookctl {}", subcommand.get_name());
        let mut named = subcommand.clone().bin_name(name).disable_help_flag(true);
        let usage = named.render_usage().to_string().replace("Usage: ", "");
        let page = clap_mangen::Man::new(named);
        page.render_description_section(&mut section)?;
        page.render_options_section(&mut section)?;
        let lines = String::from_utf8_lossy(&section)
            .lines()
            .map(|line| if line.starts_with(".SH") { ".PP\n".into() } else { format!("{line}\n") })
            .collect::<String>();
        text.extend(format!(".SS \"{usage}\"\n{lines}").bytes());
    }
    Ok(())
}

fn report(error: &Error, as_json: bool) {
    if as_json {
        Out::json(&serde_json::json!({"error": error.message, "hints": error.hints})).print().ok();
    }
    let mut out = Out::default();
    out.error(error);
    out.print_to_stderr();
}
