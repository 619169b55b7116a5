//! Programs that a hook needs, and programs that it uses wastefully.

use std::collections::HashSet;

use super::{Check, Rule, rule};
use crate::doctor::program::{is_builtin, is_everyday};
use crate::doctor::{Exam, Finding, Severity};
use crate::host::{Platform, files, paths};
use crate::shell::trace::{BranchKind, Call, Site, UNKNOWN};
use crate::shell::wrappers::Reach;
use crate::text::{among, mentions};

pub static RULES: &[Rule] = &[
    rule(
        "missing-program",
        Check::Command(missing),
        "A program such as jq that is not on the hook's PATH, and is not tested for.",
    ),
    rule(
        "login-path",
        Check::Command(login_path),
        "A program that only a login shell's PATH has, as with nvm.",
    ),
    rule(
        "missing-npm-script",
        Check::Command(npm_script),
        "`npm run` of a script that package.json does not have.",
    ),
    rule("no-terminal", Check::Command(no_terminal), "Use of /dev/tty, which hooks do not have."),
    rule(
        "formats-everything",
        Check::Command(formats_everything),
        "A formatter run on the whole repository after each edit.",
    ),
];

/// The calls that the shell looks up on `PATH`, one for each name.
fn looked_up<'a>(exam: &'a Exam) -> impl Iterator<Item = (usize, &'a Call)> {
    let is_looked_up = |call: &Call| {
        let name = call.args.first().map_or("", |program| program.text.as_str());
        let is_plain = !name.is_empty()
            && name.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c))
            && call.args[0].empty_variable.is_none();
        let has_own_way = call.frame.wrapper.is_some_and(|(_, reach)| reach != Reach::Direct)
            || call.search_path.as_ref().is_some_and(|path| path.contains(UNKNOWN));
        // Git Bash brings the standard programs with it.
        is_plain
            && !has_own_way
            && !is_builtin(name)
            && !(cfg!(windows) && (is_everyday(name) || crate::shell::is_shell(name)))
    };
    let is_unknowable = exam.setup.place.committed_only;
    exam.program.calls().filter(move |(_, call)| !is_unknowable && is_looked_up(call))
}

fn is_installed(exam: &Exam, call: &Call) -> bool {
    exam.shared.disk.program(call.name(), call.search_path.as_deref()).is_some()
}

/// Whether a call is on a branch that the operating system or the surroundings choose.
pub(super) fn is_by_platform(exam: &Exam, index: usize) -> bool {
    let call = &exam.program.trace.calls[index];
    let asks_system = exam.program.mentions(&[
        "uname",
        "OSTYPE",
        "/proc/version",
        "WSL_",
        "MSYSTEM",
        "CLAUDE_CODE_REMOTE",
        "$OS\"",
    ]);
    let asks_variable = |test: &Call| {
        among(test.name(), "test [ [[")
            && test.rest().iter().any(|arg| {
                arg.empty_variable.is_some()
                    || (arg.text.starts_with('-')
                        && among(&arg.text, "-f -d -e -x")
                        && !arg_exists(exam, test))
            })
    };
    // Of the branches for several systems, the one for Linux is told by its notifier.
    let is_this_systems = Platform::CURRENT == Platform::Linux
        && call.name() == "notify-send"
        && !exam.program.mentions(&["/proc/version", "WSL_", "icrosoft", "CLAUDE_CODE_REMOTE"]);
    (asks_system && !call.is_certain && !is_this_systems)
        || exam.program.conditions_of(index).any(asks_variable)
}

fn arg_exists(exam: &Exam, test: &Call) -> bool {
    let paths = test.rest().iter().filter(|arg| !arg.text.starts_with(['-', ']', '!']));
    paths.into_iter().any(|arg| {
        !arg.is_known() || test.resolve(&arg.text).iter().any(|path| exam.shared.disk.exists(path))
    })
}

/// Whether a call is one of several tried with `||`, of which another can run.
pub(super) fn has_fallback(exam: &Exam, index: usize) -> bool {
    let calls = &exam.program.trace.calls;
    let or_of = |call: &Call| {
        call.frame
            .branches
            .last()
            .filter(|branch| branch.kind == BranchKind::Or)
            .map(|branch| branch.decided_from)
    };
    let first = or_of(&calls[index]).unwrap_or(index);
    let works = |call: &Call| match call.name() {
        "printf" | "echo" => {
            call.args.iter().any(|arg| mentions(&arg.text, &["\\a", "\\007", "\x07"]))
                || call.frame.captured
        }
        name => {
            !is_builtin(name)
                && (is_installed(exam, call)
                    || exam.shared.disk.exists(&paths::join(&call.folders[0], &call.args[0].text)))
        }
    };
    let mut alternatives = calls.iter().enumerate().skip(first).take(50).filter(|(other, call)| {
        *other != index
            && !call.args.is_empty()
            && or_of(call).map_or(*other == first, |from| from <= index && from + 8 > index)
    });
    let is_fallback = or_of(&calls[index]).is_some();
    alternatives.any(|(other, call)| {
        works(call) && (other > index || (is_fallback && !is_everyday(call.name())))
    })
}

pub(super) fn advice(exam: &Exam, name: &str) -> String {
    match exam.shared.disk.program_elsewhere(name) {
        Some(path)
            if path.starts_with(&exam.setup.place.start)
                && !exam.setup.place.home.starts_with(&exam.setup.place.start) =>
        {
            format!(
                "it is the project's own: write \"$CLAUDE_PROJECT_DIR\"/{}",
                exam.setup.place.show(&path)
            )
        }
        Some(path) => format!(
            "it is at {}, which only a login shell has on its PATH; name it by that path",
            exam.setup.place.show(&path)
        ),
        None if name == "python" => "write python3".into(),
        None if among(
            name,
            "osascript afplay say terminal-notifier pbcopy notify-send powershell.exe",
        ) =>
        {
            format!(
                "install {name} if this system can have it, or use `hookctl add notify`, which \
                 suits every system"
            )
        }
        None => format!("install {name}, or test for it with `command -v {name}`"),
    }
}

fn missing(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    let probes = || {
        program.calls().map(|(_, call)| call).filter(|call| {
            among(call.name(), "command which type hash") || call.line() == "--version"
        })
    };
    let is_tested = |name: &str| {
        probes().any(|probe| {
            probe
                .args
                .iter()
                .any(|arg| arg.text == name || (!arg.is_known() && probe.name() != name))
        })
    };
    let is_function = |name: &str| {
        program.mentions(&[
            &format!("{name}()"),
            &format!("{name} ()"),
            &format!("function {name}"),
        ])
    };
    let mut seen = HashSet::new();
    let finding = |(index, call): (usize, &Call)| {
        let name = call.name();
        let may_be_defined = program.trace.has_unknown_definitions
            && (name.contains('_')
                || exam.shared.disk.program_elsewhere(name).is_some()
                || call.site.unit != 0 && !among(name, "jq"));
        let is_excused = is_tested(name)
            || is_function(name)
            || may_be_defined
            || is_by_platform(exam, index)
            || has_fallback(exam, index);
        (!is_excused && seen.insert(name.to_owned())).then_some(())?;
        // One arm of a dispatch by file type may never be needed in this project.
        let arm = call
            .frame
            .branches
            .iter()
            .rfind(|branch| matches!(branch.kind, BranchKind::Case | BranchKind::If));
        let is_other_arm = |other: &Call| {
            arm.is_some_and(|arm| {
                other
                    .frame
                    .branches
                    .iter()
                    .any(|branch| branch.fork == arm.fork && branch.arm != arm.arm)
            })
        };
        let is_one_of_several = looked_up(exam).any(|(_, other)| {
            is_other_arm(other)
                && !is_everyday(other.name())
                && other.name() != "jq"
                && is_installed(exam, other)
        });
        Some(not_installed(
            exam,
            &program.site_of(call, &call.args[0]),
            name,
            Severity::error_if(!is_one_of_several),
        ))
    };
    let started = program
        .foreign
        .iter()
        .flat_map(|code| code.programs().into_iter().map(move |(at, name)| (code, at, name)));
    let in_foreign = started.filter(|(code, _, name)| {
        let call = &program.trace.calls[code.call];
        !exam.setup.place.committed_only
            && call.frame.wrapper.is_none()
            && !is_builtin(name)
            && exam.shared.disk.program(name, call.search_path.as_deref()).is_none()
    });
    let in_foreign: Vec<_> = in_foreign
        .map(|(code, at, name)| not_installed(exam, &code.site(at), name, Severity::Error))
        .collect();
    looked_up(exam)
        .filter(|(_, call)| !is_installed(exam, call))
        .filter_map(finding)
        .chain(in_foreign)
        .collect()
}

fn not_installed(exam: &Exam, site: &Site, name: &str, severity: Severity) -> Finding {
    let consequence = if exam.event.fails_closed {
        "the hook cannot do its check, and the call goes ahead"
    } else {
        "this step fails whenever it is reached"
    };
    Finding::new(
        severity,
        exam.site_spot(site),
        format!("{name} is not installed, or not on the hook's PATH"),
    )
    .so(consequence)
    .fix(advice(exam, name))
}

fn login_path(exam: &Exam) -> Vec<Finding> {
    let finding = |(_, call): (usize, &Call)| {
        let path = exam
            .shared
            .disk
            .program(call.name(), None)
            .filter(|_| call.search_path.is_none() && !exam.setup.env.contains_key("PATH"))?;
        let manager = [".nvm/", "fnm_multishells", ".pyenv/", ".asdf/", "/mise/"]
            .into_iter()
            .find(|folder| paths::of(&path).contains(folder))?;
        let message = format!(
            "{} is on PATH only through {}, which a login shell sets up",
            call.name(),
            manager.trim_matches(['.', '/'])
        );
        let finding = Finding::new(
            Severity::Warning,
            exam.site_spot(&exam.program.site_of(call, &call.args[0])),
            message,
        );
        Some(
            finding
                .so("it is not found when Claude Code is started from a desktop or an editor")
                .fix("set PATH in the settings' `env`, or name the program by its path"),
        )
    };
    looked_up(exam)
        .find_map(finding)
        .into_iter()
        .filter(|_| !exam.program.trace.has_unknown_definitions)
        .collect()
}

fn npm_script(exam: &Exam) -> Vec<Finding> {
    let finding = |(_, call): (usize, &Call)| {
        let argv = (call.name() == "npm").then(|| call.argv(""))?;
        let script = argv.operands.get(1).filter(|script| {
            script.is_known()
                && argv.operand(0) == "run"
                && !argv.has("--if-present --prefix -w --workspace --workspaces -C")
        })?;
        let folder =
            paths::native(call.folders.first().filter(|folder| !folder.contains(UNKNOWN))?);
        let package =
            folder.ancestors().find_map(|folder| files::json(&folder.join("package.json")))?;
        let is_own_project = exam.setup.source_of(exam.hook).kind
            != crate::settings::SourceKind::User
            && !exam.program.mentions(&["package.json"]);
        let finding = Finding::new(
            Severity::Error,
            exam.site_spot(&exam.program.site_of(call, script)),
            format!("package.json has no script called {}", script.text),
        );
        (is_own_project && package["scripts"].get(&script.text).is_none()).then(|| {
            finding.so("this step fails each time").fix("add the script, or correct its name")
        })
    };
    exam.program.calls().filter_map(finding).collect()
}

fn no_terminal(exam: &Exam) -> Vec<Finding> {
    let finding = |(_, call): (usize, &Call)| {
        let redirection =
            call.redirections.iter().find(|redirection| redirection.target.text == "/dev/tty")?;
        let finding = Finding::new(
            Severity::error_if(call.is_certain && !exam.program.mentions(&["||"])),
            exam.site_spot(&call.site),
            "hooks have no terminal, so /dev/tty cannot be opened",
        );
        let advice = if redirection.writes {
            "return the sequence as `terminalSequence` in a JSON answer"
        } else {
            "answer with permissionDecision \"ask\""
        };
        Some(finding.so("this step fails each time").fix(advice))
    };
    exam.program.calls().find_map(finding).into_iter().collect()
}

fn formats_everything(exam: &Exam) -> Vec<Finding> {
    let is_after_edit = exam.event.name == "PostToolUse"
        && exam.subjects().iter().any(|tool| among(tool, "Edit Write"));
    let finding = |(_, call): (usize, &Call)| {
        let argv = call.argv("");
        let is_everything = argv.operands.iter().any(|path| {
            among(&path.text, ". ./ ./... src src/")
                || path.text.contains("**")
                || path.raw().trim_matches('"') == "$CLAUDE_PROJECT_DIR"
        });
        let rewrites_all = match call.name() {
            "prettier" | "eslint" | "biome" | "gofmt" | "goimports" | "shfmt" => {
                is_everything && argv.has("-w --write --fix")
            }
            "black" | "isort" => is_everything && !argv.has("--check"),
            "ruff" => {
                (argv.operand(0) == "format" || argv.has("--fix"))
                    && (is_everything || call.rest().len() == 1)
                    && !argv.has("--check")
            }
            "cargo" | "go" => {
                argv.operand(0) == "fmt"
                    && (is_everything || argv.operands.len() == 1)
                    && !argv.has("--check")
            }
            _ => false,
        };
        let finding = Finding::new(
            Severity::Warning,
            exam.site_spot(&call.site),
            format!("{} formats the whole repository after each edit", call.name()),
        );
        rewrites_all.then(|| {
            finding
                .so("every edit is slow, and files that the agent never touched change")
                .fix("pass only the edited file, or use `hookctl add format`")
        })
    };
    exam.program.calls().filter(|_| is_after_edit).filter_map(finding).collect()
}
