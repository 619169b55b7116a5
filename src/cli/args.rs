//! The command line. Help, the man page and completions are all made from it.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::values::{Completing, json_object, key_value, span};
use crate::client::Version;
use crate::manage::Language;
use crate::settings::Scope;

/// See, install, test and repair Claude Code hooks.
///
/// Without a command, hookctl opens its TUI; without a terminal, it lists the hooks.
#[derive(Parser)]
#[command(
    name = "hookctl",
    version,
    max_term_width = 100,
    after_help = "Start with `hookctl add recommended`, or `hookctl doctor` if a hook won't fire."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub globals: Globals,
}

#[derive(Args)]
#[command(next_help_heading = "Everywhere")]
pub struct Globals {
    /// Act as if Claude Code were started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// The Claude Code version to predict [default: the installed one, else the newest known]
    #[arg(long, global = true, value_name = "VERSION")]
    pub client_version: Option<Version>,
    /// Count a plugin that Claude Code is started with, as by its own --plugin-dir
    #[arg(long = "plugin-dir", global = true, value_name = "DIR")]
    pub plugin_folders: Vec<PathBuf>,
    /// Report in JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show the merged tree of hooks, each with its layer, id and status
    #[command(visible_alias = "ls")]
    List,
    /// Show the catalogue, or one recipe's options and the JSON that it installs
    Recipes { name: Option<String> },
    /// Install recipes, or a hook of your own
    Add(Add),
    /// Write a script hook that reads its payload correctly, and register it
    New(New),
    /// Merge a pasted snippet under the existing event keys
    Import(Import),
    /// Change a hook's fields, or open it in $EDITOR
    Edit(Edit),
    /// Take hooks out
    #[command(visible_alias = "rm")]
    Remove(Remove),
    /// Stop hooks from running, and keep them for later
    Disable(Targets),
    /// Put disabled hooks back as they were
    Enable(Targets),
    /// Move a hook to another layer
    Move(Move),
    /// List the changes that hookctl has made here
    History {
        /// Show each change's diff
        #[arg(long)]
        diff: bool,
    },
    /// Take the last change back
    Undo {
        /// Only a change to this layer
        #[arg(long, short)]
        scope: Option<Scope>,
        #[command(flatten)]
        applying: Applying,
    },
    /// Say why a hook won't fire, and repair it
    Doctor(Doctor),
    /// Say which hooks run for an event, and why each other one does not
    Explain(Happening),
    /// Run those hooks as Claude Code would, and say what it would then do
    Test(Test),
    /// Show what the guards stopped and what audit-log recorded
    Log(Log),
    /// What an installed recipe calls; it reads a payload on stdin
    Run {
        name: String,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// Print shell completions
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

#[derive(Args, Clone, Copy, Default)]
pub struct Applying {
    /// Show the diff and change nothing
    #[arg(long, short = 'n')]
    pub dry_run: bool,
    /// Ask nothing
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Args, Clone, Copy, Default)]
pub struct Writing {
    /// The layer [default: asked on a terminal, else local]
    #[arg(long, short)]
    pub scope: Option<Scope>,
    /// Write the hook even if it could not fire, and replace a recipe's edited scripts
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub applying: Applying,
}

#[derive(Args)]
pub struct Add {
    /// A recipe's name, the path of a recipe file, or `recommended`
    #[arg(value_name = "RECIPE", conflicts_with = "HookFields")]
    #[arg(value_parser = Completing::Recipes, hide_possible_values = true)]
    pub recipes: Vec<String>,
    /// Set a recipe's option; an empty value resets it
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = key_value)]
    pub settings: Vec<(String, String)>,
    #[command(flatten)]
    pub writing: Writing,
    #[command(flatten)]
    pub hook: HookFields,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "A hook of your own")]
pub struct HookFields {
    /// The event, such as PreToolUse
    #[arg(long, value_parser = Completing::Events, hide_possible_values = true)]
    pub event: Option<String>,
    /// Which tools or subjects, such as 'Edit|Write'
    #[arg(long)]
    pub matcher: Option<String>,
    /// The handler's type [default: what its fields imply]
    #[arg(long = "type", value_name = "TYPE", value_parser = crate::client::handler::TYPES)]
    pub kind: Option<String>,
    /// The shell command, or with --arg the program
    #[arg(long)]
    pub command: Option<String>,
    /// An argument of exec form, which runs without a shell
    #[arg(long = "arg", value_name = "ARG", allow_hyphen_values = true)]
    pub args: Vec<String>,
    /// Where an http handler posts the payload
    #[arg(long)]
    pub url: Option<String>,
    /// A header of an http handler; $NAME in its value is allowed and expanded
    #[arg(long = "header", value_name = "NAME=VALUE", value_parser = key_value)]
    pub headers: Vec<(String, String)>,
    /// What a prompt or agent handler asks the model
    #[arg(long)]
    pub prompt: Option<String>,
    /// The model that it asks
    #[arg(long)]
    pub model: Option<String>,
    /// The server of an mcp_tool handler
    #[arg(long)]
    pub server: Option<String>,
    /// The tool that it calls
    #[arg(long)]
    pub tool: Option<String>,
    /// That tool's arguments
    #[arg(long, value_name = "JSON", value_parser = json_object)]
    pub input: Option<serde_json::Value>,
    /// Run only for calls that match a permission rule, such as 'Bash(git *)'
    #[arg(long = "if", value_name = "RULE")]
    pub condition: Option<String>,
    /// How long it may run
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    pub timeout: Option<u32>,
    /// Run it in the background, where it cannot block
    #[arg(long = "async")]
    pub is_async: bool,
    /// Whether a failure of the hook blocks
    #[arg(long, value_name = "WHAT", value_parser = ["continue", "block"])]
    pub on_failure: Option<String>,
    /// What the spinner says while it runs
    #[arg(long, value_name = "TEXT")]
    pub status_message: Option<String>,
}

#[derive(Args)]
pub struct New {
    /// The script's name, without its ending
    pub name: String,
    /// The script's language
    #[arg(long, visible_alias = "lang", default_value = "sh")]
    pub language: Language,
    /// The event
    #[arg(long, default_value = "PreToolUse")]
    pub event: String,
    /// Which tools or subjects [default: Bash, or Edit|Write after a tool]
    #[arg(long)]
    pub matcher: Option<String>,
    #[command(flatten)]
    pub writing: Writing,
}

#[derive(Args)]
pub struct Import {
    /// The file, or - for standard input
    pub file: PathBuf,
    /// The event, for a snippet that names none
    #[arg(long)]
    pub event: Option<String>,
    /// Apply the doctor's safe repairs to what is imported
    #[arg(long)]
    pub fix: bool,
    #[command(flatten)]
    pub writing: Writing,
}

#[derive(Args)]
pub struct Edit {
    /// A recipe's name, or an id from `list`
    pub target: String,
    /// Remove a field, such as timeout or matcher
    #[arg(long, value_name = "FIELD")]
    pub unset: Vec<String>,
    #[command(flatten)]
    pub writing: Writing,
    #[command(flatten)]
    pub hook: HookFields,
}

#[derive(Args)]
pub struct Targets {
    /// A recipe's name, or an id from `list`
    #[arg(value_name = "TARGET")]
    pub names: Vec<String>,
    /// The layer, if a recipe is in several
    #[arg(long, short)]
    pub scope: Option<Scope>,
    #[command(flatten)]
    pub applying: Applying,
}

#[derive(Args)]
pub struct Remove {
    #[command(flatten)]
    pub targets: Targets,
    /// Take out every recipe, as before uninstalling hookctl
    #[arg(long, conflicts_with = "names")]
    pub all_recipes: bool,
}

#[derive(Args)]
pub struct Move {
    /// A recipe's name, or an id from `list`
    pub target: String,
    /// The layer to move it to
    #[arg(long, short, visible_alias = "to")]
    pub scope: Option<Scope>,
    /// The layer to take it from, if a recipe is in several
    #[arg(long, value_name = "SCOPE")]
    pub from: Option<Scope>,
    /// Move the hook even if it could not fire there
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub applying: Applying,
}

#[derive(Args)]
pub struct Doctor {
    /// Look only at this recipe or id
    pub target: Option<String>,
    /// Apply the repairs that have one right answer
    #[arg(long)]
    pub fix: bool,
    /// Also apply repairs that guess at intent or drop comments
    #[arg(long)]
    pub unsafe_fixes: bool,
    /// Exit with 1 on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Ask the installed Claude Code what it loaded, and compare
    #[arg(long, conflicts_with = "committed")]
    pub live: bool,
    /// Check the project's committed files alone, without this machine's settings or programs
    #[arg(long, visible_alias = "ci")]
    pub committed: bool,
    /// Look only at one layer
    #[arg(long, short)]
    pub scope: Option<Scope>,
    /// How to print the findings
    #[arg(long, default_value = "text")]
    pub format: Format,
    #[command(flatten)]
    pub applying: Applying,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// Annotations for a pull request
    Github,
}

#[derive(Args)]
pub struct Happening {
    /// The event, such as PreToolUse
    #[arg(value_parser = Completing::Events, hide_possible_values = true)]
    pub event: String,
    /// What the matcher sees, such as a tool's name
    pub subject: Option<String>,
    /// The tool_input; for an event without a tool, fields of the payload
    #[arg(long, value_name = "JSON", value_parser = json_object)]
    pub input: Option<serde_json::Value>,
}

#[derive(Args)]
pub struct Test {
    #[command(flatten)]
    pub happening: Happening,
    /// Print the payload and run nothing
    #[arg(long)]
    pub payload: bool,
    /// Run the hooks of a folder that Claude Code does not trust, without asking
    #[arg(long, short)]
    pub yes: bool,
}

#[derive(Args)]
pub struct Log {
    /// Only what the guards stopped
    #[arg(long, conflicts_with = "audit")]
    pub stopped: bool,
    /// Only what audit-log recorded
    #[arg(long)]
    pub audit: bool,
    /// Only from this project
    #[arg(long)]
    pub here: bool,
    /// Only calls of this tool
    #[arg(long)]
    pub tool: Option<String>,
    /// Only this event
    #[arg(long)]
    pub event: Option<String>,
    /// Only the session whose id starts with this
    #[arg(long, value_name = "ID")]
    pub session: Option<String>,
    /// Only lines that contain this text
    #[arg(long, value_name = "TEXT")]
    pub grep: Option<String>,
    /// Only from the last stretch of time, such as 30m, 2h or 7d
    #[arg(long, value_name = "SPAN", value_parser = span)]
    pub since: Option<jiff::Span>,
    /// How many lines, the newest last
    #[arg(long, short = 'n', visible_alias = "limit", value_name = "COUNT", default_value_t = 50)]
    pub last: usize,
    /// Keep printing lines as they are written
    #[arg(long, short)]
    pub follow: bool,
}
