//! Follows shell text without running it, to list each call that it may make: with which
//! arguments, in which folder, reading what.

mod builtins;
mod calls;
mod expand;
pub mod find;
mod flow;
mod output;
mod variables;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::syntax::{Node, Word};
use super::wrappers::Reach;
use super::{Argv, Interpreter, ParseError, program_name};
use crate::host::paths;

pub use output::printed_by;

/// Stands in an argument for text that only a run would show.
pub const UNKNOWN: &str = "\u{fffd}";
/// The home folder on another machine.
pub const REMOTE_HOME: &str = "/home/\u{fffd}";

/// What the tracer may ask about the machine. Paths are in the form of [`paths`].
pub trait World {
    fn variable(&self, name: &str) -> Option<String>;
    fn is_folder(&self, path: &str) -> bool;
    fn repository_root(&self, folder: &str) -> Option<String>;
    /// A shell script to follow. With `is_executed`, only if its first line makes it one.
    fn script(&self, _path: &str, _is_executed: bool) -> Option<Script> {
        None
    }
}

pub struct Script {
    /// Names the script in [`Site::unit`]; the traced text itself is 0.
    pub unit: usize,
    pub tree: Arc<Node>,
    /// The shell that its first line names.
    pub shell: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Arg {
    pub text: String,
    /// It stands for the files that its wildcards match.
    pub glob: bool,
    /// It stands for everything below it too, as a result of `find` does.
    pub tree: bool,
    /// That search stays out of `.git`.
    pub spares_git: bool,
    /// The variable in it that expanded to nothing.
    pub empty_variable: Option<String>,
    pub origin: Origin,
    pub word: Option<Arc<Word>>,
}

/// Where the whole of an argument's text came from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Written,
    Download,
    /// The standard input of the traced text.
    Input,
    /// The output of the call with this index.
    Call(usize),
    CurrentBranch,
    UntrackedFiles,
}

#[derive(Debug, Clone, Default)]
pub enum Stream {
    /// The standard input of the traced text.
    Inherited,
    File(Arg),
    Text(Arg),
    Paths(Vec<Arg>),
    #[default]
    Unknown,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Site {
    pub unit: usize,
    pub at: Range<usize>,
}

/// A fork that was taken on the way to a call.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Branch {
    pub fork: usize,
    pub arm: usize,
    pub kind: BranchKind,
    /// The first call of the condition that decides it.
    pub decided_from: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BranchKind {
    If,
    Case,
    And,
    Or,
    Loop,
    Trap,
}

/// The circumstances of a call.
#[derive(Debug, Clone, Default)]
pub struct Frame {
    pub branches: Vec<Branch>,
    /// Its output goes to a pipe, a file or a substitution.
    pub captured: bool,
    /// Its output goes to standard error.
    pub to_stderr: bool,
    pub background: bool,
    /// It runs on another machine or in a container.
    pub elsewhere: Option<Reach>,
    /// The wrapper that starts it.
    pub wrapper: Option<(&'static str, Reach)>,
}

#[derive(Debug, Clone)]
pub struct Call {
    /// The program first. Empty for a bare redirection.
    pub args: Vec<Arg>,
    pub redirections: Vec<Redirection>,
    pub input: Stream,
    /// Each folder that it may run in: a `cd` can fail.
    pub folders: Vec<String>,
    /// It runs only because a `cd` failed and the text carried on.
    pub after_failed_cd: bool,
    /// Nothing before it can end the script.
    pub is_certain: bool,
    pub is_function: bool,
    /// `PATH`, if the text changed it.
    pub search_path: Option<String>,
    pub frame: Frame,
    pub site: Site,
}

#[derive(Debug, Clone)]
pub struct Redirection {
    pub writes: bool,
    pub target: Arg,
}

/// A use of a variable that the text itself had not set.
#[derive(Debug, Clone)]
pub struct Lookup {
    pub name: String,
    pub is_set: bool,
    pub has_default: bool,
    pub quoted: bool,
    pub site: Site,
}

/// Text that a shell of its own reads: the traced text, a script, or the argument of `-c`.
#[derive(Debug, Clone)]
pub struct Program {
    pub shell: String,
    pub tree: Arc<Node>,
    pub unit: usize,
    /// For text inside an argument, where that argument is.
    pub inside: Option<Range<usize>>,
}

#[derive(Debug, Default)]
pub struct Trace {
    pub calls: Vec<Call>,
    pub lookups: Vec<Lookup>,
    pub programs: Vec<Program>,
    /// Uses of `$1` in a script that was given no argument.
    pub missing_arguments: Vec<Site>,
    /// The calls whose exit status can become that of the whole text.
    pub deciding: HashSet<usize>,
    /// Something that could not be read was sourced, so any name may be defined.
    pub has_unknown_definitions: bool,
    /// Why some of the text could not be followed.
    pub failure: Option<(ParseError, Site)>,
}

pub fn trace(text: &str, shell: &str, folder: &str, world: &dyn World) -> Trace {
    let mut tracer = Tracer::new(world);
    let folders = vec![folder.to_owned()];
    match super::parse(text) {
        Ok(tree) => {
            let program =
                Program { shell: shell.into(), tree: Arc::new(tree), unit: 0, inside: None };
            let outcome = tracer.child_shell(program, Vec::new(), &folders, &Stream::Inherited);
            tracer.trace.deciding.extend(outcome.statuses);
        }
        Err(error) => tracer.fail(error, Site { unit: 0, at: 0..text.len() }),
    }
    tracer.trace
}

type Folders = Vec<String>;

/// What is known after a piece of shell has run.
#[derive(Default)]
struct Outcome {
    /// Where the shell may be if the piece succeeded; empty if it cannot.
    ok: Folders,
    failed: Folders,
    /// The calls whose exit status may be the piece's.
    statuses: Vec<usize>,
    output: Stream,
}

/// The state of one shell process.
#[derive(Clone, Default)]
struct Process {
    id: usize,
    shell: String,
    unit: usize,
    inside: Option<Range<usize>>,
    /// `$0`, `$1` and so on.
    positional: Vec<Arg>,
    exit_on_error: bool,
    fail_on_unset: bool,
    pipefail: bool,
}

struct Tracer<'w> {
    world: &'w dyn World,
    trace: Trace,
    variables: variables::Variables,
    functions: HashMap<String, (Arc<Node>, usize)>,
    process: Process,
    frame: Frame,
    /// The calls that may end the current process, or return from the current function.
    exits: Vec<usize>,
    returns: Outcome,
    last_statuses: Vec<usize>,
    traps: Vec<Arg>,
    /// Folders that the text makes, and whether it may make ones that it does not name.
    made_folders: HashSet<String>,
    makes_unnamed_folders: bool,
    /// Folders that the shell stays in only if a `cd` fails.
    left_folders: Folders,
    previous_folders: Folders,
    may_have_ended: bool,
    active_functions: Vec<String>,
    /// The values that the running function's `local` variables hide.
    shadowed: Vec<(String, Arg)>,
    counter: usize,
    steps: usize,
    depth: usize,
}

impl Arg {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn unknown(origin: Origin) -> Self {
        Self { origin, ..Self::new(UNKNOWN) }
    }

    #[must_use]
    pub fn with_text(&self, text: impl Into<String>) -> Self {
        let Self { glob, tree, spares_git, origin, .. } = *self;
        Self {
            text: text.into(),
            glob,
            tree,
            spares_git,
            origin,
            empty_variable: self.empty_variable.clone(),
            word: self.word.clone(),
        }
    }

    pub fn is_known(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }

    /// The name and value of `NAME=value`.
    pub fn assignment(&self) -> Option<(&str, &str)> {
        let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        self.text.split_once('=').filter(|(name, _)| !name.is_empty() && is_name(name))
    }

    /// The word as it was written.
    pub fn raw(&self) -> &str {
        self.word.as_ref().map_or(&self.text, |word| &word.raw)
    }
}

impl Stream {
    pub fn text(&self) -> Option<&Arg> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn origin(&self) -> Origin {
        match self {
            Self::Inherited => Origin::Input,
            Self::Text(arg) | Self::File(arg) => arg.origin,
            _ => Origin::Written,
        }
    }
}

/// Where an interpreter or shell gets its program from.
pub enum Code {
    Inline(Arg),
    File(Arg),
    /// Standard input.
    Piped,
    Module,
}

impl Call {
    pub fn name(&self) -> &str {
        self.args.first().map_or("", |program| program_name(&program.text))
    }

    pub fn rest(&self) -> &[Arg] {
        self.args.get(1..).unwrap_or_default()
    }

    pub fn argv(&self, valued: &str) -> Argv<'_> {
        Argv::parse(self.rest(), valued)
    }

    /// The arguments after the program, joined by spaces.
    pub fn line(&self) -> String {
        self.rest().iter().map(|arg| arg.text.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// Each absolute path that `path` may mean here.
    pub fn resolve(&self, path: &str) -> Vec<String> {
        let mut resolved: Vec<_> =
            self.folders.iter().map(|folder| paths::join(folder, path)).collect();
        resolved.dedup();
        resolved
    }

    /// The program that this call runs, if it is a call of a shell or an interpreter.
    pub fn code(&self) -> Option<Code> {
        let (name, mut rest) = (self.name(), self.rest());
        let (inline, valued) = match Interpreter::named(name) {
            None if super::is_shell(name) => ("", "-o -O --rcfile"),
            None => return None,
            Some(Interpreter::Python) => ("-c", "-c -m -W -X"),
            Some(Interpreter::JavaScript) => {
                ("-e -p --eval --print", "-e -p --eval --print -r --require --import --loader")
            }
            Some(Interpreter::Other) if name == "php" => ("-r", "-r -d"),
            Some(Interpreter::Other) => ("-e -E", "-e -E -I -M -r"),
            Some(Interpreter::PowerShell) => return Some(powershell_code(rest)),
        };
        if matches!(name, "bun" | "deno") && rest.first().is_some_and(|arg| arg.text == "run") {
            rest = &rest[1..];
        }
        let (flags, operands) = Argv::leading(rest, valued);
        Some(match (flags.value(inline), operands.first()) {
            (Some(code), _) => Code::Inline(code.clone()),
            _ if flags.has("--version --help") || (inline == "-c" && flags.has("-m -V")) => {
                Code::Module
            }
            _ if inline.is_empty() && flags.has("-n") => Code::Module,
            (_, Some(code)) if inline.is_empty() && flags.has("-c") => Code::Inline(code.clone()),
            _ if (inline.is_empty() && flags.has("-s"))
                || (name == "php" && flags.before_dashes.is_some()) =>
            {
                Code::Piped
            }
            (_, Some(file)) if !matches!(file.text.as_str(), "-" | "/dev/stdin") => {
                Code::File(file.clone())
            }
            _ => Code::Piped,
        })
    }
}

fn powershell_code(args: &[Arg]) -> Code {
    let after = |names: [&str; 2]| {
        let at = args
            .iter()
            .position(|arg| names.iter().any(|name| arg.text.eq_ignore_ascii_case(name)))?;
        args.get(at + 1..).filter(|rest| rest.first().is_some_and(|arg| arg.text != "-"))
    };
    match (
        after(["-command", "-c"]),
        after(["-file", "-f"]),
        args.iter().find(|arg| arg.text.ends_with(".ps1")),
    ) {
        (Some(words), ..) => Code::Inline(output::joined(words, " ")),
        (_, Some([file, ..]), _) | (_, _, Some(file)) => Code::File(file.clone()),
        _ => Code::Piped,
    }
}
