//! What a command hook would run: its calls, its scripts, and the code in other languages.

mod disk;
mod endings;
pub mod foreign;
pub mod jq;
mod python;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

pub use disk::{Disk, ScriptFile};

use self::foreign::Foreign;
use crate::client::events::Event;
use crate::client::{Hook, payload};
use crate::host::git::Repository;
use crate::host::{Platform, paths};
use crate::settings::Document;
use crate::shell::trace::{
    self, Arg, Branch, Call, Code, Origin, Script, Site, Stream, Trace, UNKNOWN, World,
};
use crate::shell::{self, Interpreter};
use crate::text::{among, mentions};

#[derive(Default)]
pub struct Program {
    pub trace: Trace,
    pub is_exec_form: bool,
    /// The command as shell text; exec form is quoted into it.
    pub text: String,
    /// Each file that a call runs, and each piece of Python or JavaScript.
    pub launches: Vec<Launch>,
    pub foreign: Vec<Foreign>,
    scripts: BTreeMap<usize, Rc<ScriptFile>>,
    /// By unit and variable, each worked out once.
    assigned: RefCell<BTreeMap<(usize, String), endings::Assigned>>,
}

/// A call that runs a file named by a path.
pub struct Launch {
    pub call: usize,
    pub arg: Arg,
    /// Absolute, in the shell's form.
    pub path: String,
    /// The shell or interpreter that is given the file; `None` if it is executed itself.
    pub runner: Option<String>,
    pub script: Option<Rc<ScriptFile>>,
}

struct Surroundings<'a> {
    disk: &'a Disk<'a>,
    event: &'static Event,
    variables: Vec<(&'static str, String)>,
    followed: RefCell<BTreeMap<usize, Rc<ScriptFile>>>,
}

impl World for Surroundings<'_> {
    fn variable(&self, name: &str) -> Option<String> {
        let setup = self.disk.setup;
        match self.variables.iter().find(|(known, _)| *known == name) {
            Some((_, value)) => Some(paths::of(value.as_ref())),
            None if let Some(value) = setup.env.get(name) => Some(value.clone()),
            None if payload::is_session_variable(name, self.event) => Some(UNKNOWN.into()),
            None if setup.place.committed_only => {
                among(name, "HOME PATH USER").then(|| format!("/{UNKNOWN}"))
            }
            None if name == "HOME" => Some(paths::of(&setup.place.home)),
            None => setup.variable(name),
        }
    }

    fn is_folder(&self, path: &str) -> bool {
        paths::native(path).is_dir()
    }

    fn repository_root(&self, folder: &str) -> Option<String> {
        Repository::around(&paths::native(folder)).map(|repository| paths::of(&repository.root))
    }

    fn script(&self, path: &str, is_executed: bool) -> Option<Script> {
        let script = self.disk.script(path)?;
        self.followed.borrow_mut().insert(script.unit, script.clone());
        let shell = script.interpreter().map(|name| shell::program_name(name).to_owned());
        let is_shell =
            shell.as_deref().map_or(!path.ends_with(".py") && !path.ends_with("js"), |name| {
                shell::is_shell(name) && name != "fish"
            });
        (is_shell || !is_executed).then_some(())?;
        Some(Script {
            unit: script.unit,
            tree: script.tree().as_ref().ok().filter(|_| !script.has_crlf())?.clone(),
            shell,
        })
    }
}

impl Program {
    pub fn of(hook: &Hook, event: &'static Event, disk: &Disk) -> Self {
        let setup = disk.setup;
        let exec = payload::exec_words(setup, hook);
        let Some(command) =
            hook.handler.command().filter(|_| exec.is_some() || !hook.handler.uses_powershell())
        else {
            return Self::default();
        };
        let text = exec.as_ref().map_or(command.to_owned(), |words| {
            words.iter().map(|word| shell::quote(word)).collect::<Vec<_>>().join(" ")
        });
        let world = Surroundings {
            disk,
            event,
            variables: payload::variables(setup, hook),
            followed: RefCell::default(),
        };
        let shell = if Platform::CURRENT == Platform::Windows { "bash" } else { "sh" };
        let trace = trace::trace(&text, shell, &paths::of(&setup.place.start), &world);
        let mut program = Self {
            trace,
            is_exec_form: exec.is_some(),
            text,
            scripts: world.followed.into_inner(),
            ..Self::default()
        };
        program.find_launches(disk);
        program
    }

    fn find_launches(&mut self, disk: &Disk) {
        for (index, call) in self
            .trace
            .calls
            .iter()
            .enumerate()
            .filter(|(_, call)| call.frame.elsewhere.is_none() && !call.is_function)
        {
            let name = call.name();
            let mut files = Vec::from_iter(
                call.args
                    .first()
                    .filter(|program| program.text.contains('/') || is_run_by_name(call))
                    .map(|program| (program.clone(), None)),
            );
            let language = Interpreter::named(name);
            match call.code() {
                // `bun test` and `deno fmt` name a subcommand, not a file.
                Some(Code::File(file)) if file.text.contains(['/', '.']) => {
                    files.push((file, Some(name.to_owned())))
                }
                Some(Code::Inline(code)) => {
                    self.foreign.extend(Foreign::inline(index, call, language, &code, true))
                }
                Some(Code::Piped) => self.foreign.extend(
                    call.input
                        .text()
                        .and_then(|code| Foreign::inline(index, call, language, code, false)),
                ),
                None if among(name, "source .") => files
                    .extend(call.rest().first().map(|file| (file.clone(), Some(name.to_owned())))),
                _ => {}
            }
            // In exec form, quotes around a path are the fault, and have a rule of their own.
            let is_path = |arg: &Arg| {
                arg.is_known() && !arg.glob && !(self.is_exec_form && arg.text.starts_with('"'))
            };
            for (arg, runner) in files.into_iter().filter(|(arg, _)| is_path(arg)) {
                let runner = runner.or(call
                    .frame
                    .wrapper
                    .filter(|_| is_run_by_name(call))
                    .map(|(name, _)| name.to_owned()));
                // If a `cd` may fail, either folder will do.
                let choices = call.resolve(&arg.text);
                let path =
                    choices.iter().find(|path| disk.exists(path)).unwrap_or(&choices[0]).clone();
                let script = disk.script(&path);
                if let Some(script) = &script {
                    self.scripts.insert(script.unit, script.clone());
                    self.foreign.extend(Foreign::script(index, script, runner.as_deref()));
                }
                self.launches.extend((!path.contains(UNKNOWN)).then_some(Launch {
                    call: index,
                    arg,
                    path,
                    runner,
                    script,
                }));
            }
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = (usize, &Call)> + Clone {
        self.trace
            .calls
            .iter()
            .enumerate()
            .filter(|(_, call)| call.frame.elsewhere.is_none() && !call.is_function)
    }

    pub fn script(&self, unit: usize) -> Option<&Rc<ScriptFile>> {
        self.scripts.get(&unit)
    }

    pub fn scripts(&self) -> Vec<Arc<Document>> {
        self.scripts.values().map(|script| script.document.clone()).collect()
    }

    /// The command and each script, with their units.
    pub fn texts(&self) -> impl Iterator<Item = (usize, &str)> {
        [(0, self.text.as_str())]
            .into_iter()
            .chain(self.scripts.iter().map(|(unit, script)| (*unit, script.document.text.as_str())))
    }

    /// Whether the command or any of its scripts holds one of these texts.
    pub fn mentions(&self, needles: &[&str]) -> bool {
        self.texts().any(|(_, text)| mentions(text, needles))
    }

    /// The same, but not in a comment.
    pub fn uses(&self, needle: &str) -> bool {
        let is_code = |line: &&str| {
            !["#", "//", "/*", "* "].iter().any(|mark| line.trim_start().starts_with(mark))
        };
        self.texts()
            .flat_map(|(_, text)| text.lines())
            .filter(is_code)
            .any(|line| line.contains(needle))
    }

    /// Whether a call ends with the file that it runs, and so gives that file no arguments.
    pub fn ends_with_its_file(&self, call: usize) -> bool {
        let last = self.trace.calls[call].args.last();
        last.is_some_and(|last| self.launches.iter().any(|launch| launch.arg.text == last.text))
    }

    /// Where one argument of a call is.
    pub fn site_of(&self, call: &Call, arg: &Arg) -> Site {
        let word = arg.word.as_ref().filter(|word| {
            call.site.at.contains(&word.at.start)
                && self.source(call.site.unit).get(word.at.clone()) == Some(&word.raw)
        });
        Site { unit: call.site.unit, at: word.map_or(call.site.at.clone(), |word| word.at.clone()) }
    }

    pub fn source(&self, unit: usize) -> &str {
        self.script(unit).map_or(&self.text, |script| &script.document.text)
    }

    /// The calls in the conditions on the way to a call.
    pub fn conditions_of(&self, index: usize) -> impl Iterator<Item = &Call> {
        let calls = &self.trace.calls;
        let condition = move |branch: &Branch| {
            let fork = branch.fork;
            calls[branch.decided_from.min(index)..index]
                .iter()
                .take(50)
                .take_while(move |call| call.frame.branches.iter().all(|inner| inner.fork != fork))
        };
        calls[index].frame.branches.iter().flat_map(condition)
    }

    /// Whether `earlier` has run whenever `later` runs.
    pub fn precedes(&self, earlier: usize, later: usize) -> bool {
        let branches = |index: usize| &self.trace.calls[index].frame.branches;
        earlier < later && branches(later).starts_with(branches(earlier))
    }

    pub fn answers_in_json(&self) -> bool {
        self.mentions(&[
            "permissionDecision",
            "\"decision",
            "'decision'",
            "decision:",
            "\"continue",
            "continue:",
            "'continue'",
        ])
    }

    /// Whether it is seen to refuse, by exit status or in JSON.
    pub fn refuses(&self) -> bool {
        !self.exits_with(2).is_empty()
            || (self.answers_in_json() && self.mentions(&["deny", "block", "\"ask"]))
    }

    /// Also true if what it runs cannot be seen.
    pub fn may_refuse(&self) -> bool {
        let is_opaque = |(index, call): (usize, &Call)| {
            self.trace.deciding.contains(&index)
                && self
                    .launches
                    .iter()
                    .all(|launch| launch.call != index || launch.script.is_none())
                && !is_everyday(call.name())
        };
        self.refuses() || self.calls().any(is_opaque)
    }

    pub fn sleeps(&self) -> f64 {
        let sleeps = self.calls().filter(|(_, call)| {
            call.name() == "sleep" && call.is_certain && !call.frame.background
        });
        sleeps
            .filter_map(|(_, call)| {
                call.rest().first()?.text.trim_end_matches('s').parse::<f64>().ok()
            })
            .sum()
    }

    /// Whether a call takes in the hook's own standard input.
    pub fn reads_stdin(&self, index: usize) -> bool {
        let call = &self.trace.calls[index];
        matches!(call.input, Stream::Inherited)
            && match call.name() {
                "jq" => jq::Filter::of(call).is_some(),
                "cat" => call.argv("").operands.iter().all(|arg| among(&arg.text, "- /dev/stdin")),
                "read" | "tee" | "tr" | "xargs" | "mapfile" => true,
                "grep" | "egrep" | "sed" | "awk" => {
                    let argv = call.argv("-e -f -F -v -m");
                    argv.operands.len() + usize::from(argv.has("-e -f")) == 1
                        && !argv.has("-r -R -i")
                        && call.args.iter().all(|arg| arg.empty_variable.is_none())
                }
                _ => self.foreign.iter().any(|code| code.call == index && code.reads_stdin()),
            }
    }

    pub fn reads_payload(&self) -> bool {
        let names_it = |line: &str| {
            let is_traced = !self.foreign.is_empty() && line.contains(".stdin");
            !line.trim_start().starts_with('#') && line.contains("stdin") && !is_traced
        };
        let is_fed = |code: &&Foreign| self.trace.calls[code.call].input.origin() == Origin::Input;
        let is_foreign = |unit| self.foreign.iter().any(|code| code.site(0..0).unit == unit);
        let mut others = self.texts().filter(|(unit, _)| *unit == 0 || !is_foreign(*unit));
        self.calls().any(|(index, _)| self.reads_stdin(index))
            || self.foreign.iter().filter(is_fed).any(Foreign::reads_stdin)
            || others.any(|(_, text)| text.lines().any(names_it))
    }
}

/// `uv run hook.py` takes a script by its bare name.
fn is_run_by_name(call: &Call) -> bool {
    call.frame.wrapper.is_some_and(|(name, _)| name == "uv run")
        && call.args.first().is_some_and(|program| program.text.ends_with(".py"))
}

pub fn is_builtin(name: &str) -> bool {
    const BUILTINS: &str = ": . [ [[ (( alias bg break builtin caller cd command compgen \
        continue declare dirs disown echo enable eval exec exit export false fg getopts hash \
        jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly return \
        set shift shopt source test time times trap true type typeset ulimit umask unalias unset \
        wait setopt print";
    among(name, BUILTINS)
}

/// Builtins, and the programs that every system with a POSIX shell has.
pub fn is_everyday(name: &str) -> bool {
    const STANDARD: &str = "awk basename cat chmod cp cut date diff dirname env find grep head \
        ls mkdir mktemp mv rm sed sh sleep sort tail tee touch tr uname uniq wc xargs";
    is_builtin(name) || among(name, STANDARD)
}
