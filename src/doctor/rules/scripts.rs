//! Scripts and folders that are missing, or cannot be started.

use super::launches::{PROJECT, call, not_found, owner, site, spot};
use super::{Check, Rule, rule};
use crate::doctor::program::Launch;
use crate::doctor::{Action, Exam, Finding, Severity};
use crate::host::git::Repository;
use crate::host::{files, paths};
use crate::settings::Encoding;
use crate::shell::trace::{BranchKind, Call, Site};
use crate::shell::{self, Interpreter};
use crate::text::{self, among, mentions};

pub static RULES: &[Rule] = &[
    rule(
        "missing-script",
        Check::Command(missing),
        "A script that is not there, such as one in someone else's home folder.",
    ),
    rule(
        "missing-folder",
        Check::Command(missing_folder),
        "Output sent to a file in a folder that does not exist.",
    ),
    rule(
        "script-encoding",
        Check::Command(encoding),
        "A script with Windows line ends or a byte order mark.",
    ),
    rule("not-executable", Check::Command(not_executable), "A script without its run bit."),
    rule(
        "missing-interpreter",
        Check::Command(interpreter),
        "A first line that is absent or names a program that is not installed.",
    ),
];

/// Whether the hook first tests for the file, or has another way if it fails.
fn is_optional(exam: &Exam, launch: &Launch) -> bool {
    let program = &exam.program;
    let earlier = program.trace.calls[..launch.call].iter().rev().take(200);
    let names_it = |earlier: &Call| {
        earlier.rest().iter().any(|arg| {
            !arg.text.is_empty()
                && earlier.resolve(&arg.text).iter().any(|path| {
                    launch.path == *path
                        || (path.len() > 1
                            && arg.text != "."
                            && paths::below(&launch.path, path).is_some()
                            && !exam.shared.disk.exists(path))
                })
        })
    };
    let mut tests =
        earlier.filter(|earlier| among(earlier.name(), "test [ [[ command which type mkdir"));
    let is_made_here = program.trace.calls[..launch.call]
        .iter()
        .flat_map(|call| call.redirections.iter().map(move |file| (call, file)))
        .any(|(call, file)| call.resolve(&file.target.text).contains(&launch.path));
    tests.any(names_it)
        || is_made_here
        || super::programs::is_by_platform(exam, launch.call)
        || super::programs::has_fallback(exam, launch.call)
}

fn missing(exam: &Exam) -> Vec<Finding> {
    let (disk, place) = (&exam.shared.disk, &exam.setup.place);
    let start = paths::of(&place.start);
    let finding = |launch: &Launch| {
        let native = paths::native(&launch.path);
        let is_there = disk.exists(&launch.path)
            && (!native.is_dir()
                || launch.runner.as_deref().is_some_and(|name| Interpreter::named(name).is_some()));
        let is_resolved_by_node = launch
            .runner
            .as_deref()
            .is_some_and(|name| Interpreter::named(name) == Some(Interpreter::JavaScript))
            && disk.exists(&format!("{}.js", launch.path));
        let is_this_machines = paths::below(&launch.path, &start)
            .is_none_or(|inside| mentions(inside, &["node_modules/", "venv/", "target/", "dist/"]));
        let is_cascade = launch.arg.empty_variable.is_some()
            || launch.arg.text.starts_with(['$', '~'])
            || call(exam, launch)
                .frame
                .wrapper
                .is_some_and(|(name, _)| name == "npx" && launch.runner.is_none());
        let is_out_of_scope =
            place.committed_only && is_this_machines && owner(&launch.path).is_none();
        let is_unshared =
            |repository: &Repository| repository.ignores(&native) && !repository.tracks(&native);
        if is_there
            && place.committed_only
            && !is_this_machines
            && place.repository.as_ref().is_some_and(is_unshared)
            && !is_optional(exam, launch)
        {
            let message = format!("git ignores {}, so a fresh clone lacks it", place.show(&native));
            let finding = Finding::new(Severity::Error, spot(exam, launch), message);
            return Some(
                finding.so(not_found(exam, launch.runner.as_deref())).fix("commit the script"),
            );
        }
        if is_there
            || is_resolved_by_node
            || is_out_of_scope
            || is_cascade
            || is_optional(exam, launch)
        {
            return None;
        }
        let is_quiet_source = launch.runner.as_deref() == Some("source")
            && exam.program.source(call(exam, launch).site.unit).contains("2>/dev/null");
        let is_guarded = exam.program.calls().any(|(_, later)| {
            later.frame.branches.last().is_some_and(|branch| {
                branch.kind == BranchKind::Or && branch.decided_from == launch.call
            })
        });
        (!(is_quiet_source && is_guarded)).then_some(())?;
        let shown = place.show(&native);
        let error = |message: String| {
            Finding::new(Severity::Error, spot(exam, launch), message)
                .so(not_found(exam, launch.runner.as_deref()))
        };
        let in_project = launch
            .path
            .find("/.claude/")
            .map(|at| &launch.path[at..])
            .filter(|rest| disk.exists(&format!("{start}{rest}")));
        let plugin = exam.setup.source_of(exam.hook).plugin.as_ref();
        let bases = plugin.map(|plugin| (&plugin.root, "\"${CLAUDE_PLUGIN_ROOT}\""));
        let mut bases = bases.into_iter().chain([(&place.home, "\"$HOME\"")]);
        let elsewhere = paths::below(&launch.path, &start).and_then(|rest| {
            let (_, word) = bases.find(|(base, _)| base.join(rest).is_file())?;
            Some(format!("{word}/{}", shell::quote(rest)))
        });
        let anchored =
            in_project.map(|rest| format!("{PROJECT}{}", shell::quote(rest))).or(elsewhere);
        let repair = anchored
            .as_ref()
            .and_then(|new| exam.new_word(&site(exam, launch), launch.arg.raw(), new));
        Some(match (owner(&launch.path).filter(|_| !native.starts_with(&place.home)), anchored) {
            _ if native.is_dir() => {
                error(format!("{shown} is a folder, not a script")).fix("name the script inside it")
            }
            (Some(owner), _) => {
                error(format!("{shown} does not exist: it is a path on {owner}'s machine"))
                    .fix(format!("name it by {PROJECT} or \"$HOME\""))
                    .repaired(true, repair)
            }
            (None, Some(anchored)) => error(format!("{shown} does not exist"))
                .fix(format!("write {anchored}"))
                .repaired(false, repair),
            (None, None) => {
                let siblings = files::entries(native.parent().unwrap_or(&native));
                let near = text::closest(
                    files::name(&native),
                    siblings.iter().map(|path| files::name(path)),
                );
                let link = std::fs::read_link(&native)
                    .map(|target| format!(": it is a link to {}, which is gone", target.display()))
                    .unwrap_or_default();
                error(format!("{shown} does not exist{link}")).fix(
                    near.filter(|_| link.is_empty())
                        .map_or("create the script, or correct the path".into(), |near| {
                            format!("did you mean {near}?")
                        }),
                )
            }
        })
    };
    exam.program.launches.iter().filter_map(finding).collect()
}

fn missing_folder(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    let may_make_it = || {
        let at_start =
            exam.setup.hooks.iter().take(200).filter(|hook| hook.event == "SessionStart");
        program.mentions(&["mkdir", "install -d", "[ -d "])
            || at_start.into_iter().any(|hook| hook.handler.text().contains("mkdir"))
    };
    let finding = |(_, call): (usize, &Call)| {
        let written = call
            .redirections
            .iter()
            .filter(|file| {
                file.writes && file.target.is_known() && file.target.empty_variable.is_none()
            })
            .map(|file| &file.target);
        let is_lost = |path: &String| {
            !path.starts_with("/dev/")
                && !path.contains(crate::shell::trace::UNKNOWN)
                && !exam.shared.disk.exists(paths::split(path).0)
        };
        let target =
            written.into_iter().find(|target| call.resolve(&target.text).iter().all(is_lost))?;
        let folder =
            exam.setup.place.show(&paths::native(paths::split(&call.resolve(&target.text)[0]).0));
        let finding = Finding::new(
            Severity::Error,
            exam.site_spot(&program.site_of(call, target)),
            format!("the folder {folder} does not exist"),
        );
        Some(
            finding
                .so("the file cannot be opened, so this step fails each time")
                .fix("make it first, with mkdir -p"),
        )
    };
    let is_knowable = !exam.setup.place.committed_only && !program.trace.has_unknown_definitions;
    program
        .calls()
        .find_map(finding)
        .filter(|_| is_knowable && !may_make_it())
        .into_iter()
        .collect()
}

fn encoding(exam: &Exam) -> Vec<Finding> {
    let finding = |launch: &Launch| {
        let script = launch.script.as_ref().filter(|_| !cfg!(windows))?;
        let document = &script.document;
        let is_shell = launch
            .runner
            .as_deref()
            .is_none_or(|name| shell::is_shell(name) || among(name, "source ."));
        let (what, at) = match document.encoding {
            _ if !is_shell => return None,
            Encoding::Utf16 => ("is saved as UTF-16", 0),
            Encoding::Utf8WithMark if launch.runner.is_none() => {
                ("starts with a byte order mark, which hides its #! line", 0)
            }
            _ => ("has Windows (CRLF) line ends", document.text.find("\r\n")?),
        };
        let spot = exam.site_spot(&Site { unit: script.unit, at: at.saturating_sub(1)..at.max(1) });
        let finding = Finding::new(
            Severity::Error,
            spot,
            format!("{} {what}", exam.setup.place.show(&document.path)),
        )
        .so("the shell cannot run it");
        let repair = document
            .undecodable_line()
            .is_none()
            .then(|| Action::Rewrite(document.text.replace("\r\n", "\n")));
        Some(finding.fix("save it as plain UTF-8 with LF line ends").repaired(true, repair))
    };
    exam.program.launches.iter().filter_map(finding).collect()
}

fn not_executable(exam: &Exam) -> Vec<Finding> {
    let finding = |launch: &Launch| {
        let lacks_bit = exam.shared.disk.mode(&launch.path).is_some_and(|mode| mode & 0o111 == 0)
            && launch.runner.is_none();
        let is_made_so =
            exam.program.calls().any(|(index, call)| index < launch.call && call.name() == "chmod");
        let (path, shown) =
            (paths::native(&launch.path), exam.setup.place.show(&paths::native(&launch.path)));
        let finding =
            Finding::new(Severity::Error, spot(exam, launch), format!("{shown} is not executable"))
                .so(not_found(exam, None));
        (lacks_bit && !is_made_so).then(|| {
            finding
                .fix(match shown.strip_prefix("~/") {
                    Some(rest) => format!("chmod +x ~/{}", shell::quote(rest)),
                    None => format!("chmod +x {}", shell::quote(&shown)),
                })
                .repaired(true, launch.script.as_ref().map(|_| Action::MakeExecutable(path)))
        })
    };
    exam.program.launches.iter().filter_map(finding).collect()
}

fn interpreter(exam: &Exam) -> Vec<Finding> {
    let disk = &exam.shared.disk;
    let finding = |launch: &Launch| {
        let script = launch
            .script
            .as_ref()
            .filter(|script| !script.has_crlf() || launch.runner.is_some())?;
        let (path, first_line) = (&script.document.path, script.document.line_range(1));
        let error = |message: String| {
            Finding::new(
                Severity::Error,
                exam.site_spot(&Site { unit: script.unit, at: first_line.clone() }),
                message,
            )
            .so(not_found(exam, None))
        };
        let shown = exam.setup.place.show(path);
        let language =
            [("py", "python3"), ("js", "node"), ("mjs", "node"), ("cjs", "node"), ("rb", "ruby")]
                .into_iter()
                .find(|(ending, _)| *ending == files::extension(path));
        if let Some(runner) = &launch.runner {
            let is_shell_script =
                script.interpreter().is_some_and(|name| shell::is_shell(shell::program_name(name)));
            let is_wrong = if shell::is_shell(runner) {
                language.is_some()
            } else {
                is_shell_script && Interpreter::named(runner).is_some()
            };
            return is_wrong.then(|| {
                error(format!("{shown} is given to {runner}, which does not speak its language"))
                    .fix("run it by its path, or with its own interpreter")
            });
        }
        let Some((words, name)) = script.shebang().zip(script.interpreter()) else {
            let finding = error(format!("{shown} has no #! line, so nothing says how to run it"));
            // The shell then reads it, and meets a syntax error.
            let finding = match exam.program.is_exec_form {
                true => finding,
                false => finding.so(super::shell_syntax::status_two(exam)),
            };
            let needs_one =
                language.map(|(_, name)| name).or(exam.program.is_exec_form.then_some("sh"));
            return needs_one
                .map(|name| finding.fix(format!("start it with #!/usr/bin/env {name}")));
        };
        if words.len() > 2
            && shell::program_name(words[0]) == "env"
            && !words[1].starts_with('-')
            && cfg!(target_os = "linux")
        {
            return Some(
                error(format!("env takes `{}` for one program's name", words[1..].join(" ")))
                    .fix("write #!/usr/bin/env -S …"),
            );
        }
        let is_found = if name.contains('/') {
            disk.exists(name) || cfg!(windows)
        } else {
            disk.program(name, call(exam, launch).search_path.as_deref()).is_some()
        };
        let advice = if name.contains('/') {
            format!("write #!/usr/bin/env {}", shell::program_name(name))
        } else {
            super::programs::advice(exam, name)
        };
        (!is_found && !exam.setup.place.committed_only).then(|| {
            error(format!(
                "{shown} needs the interpreter {name}, which is not installed or not on PATH"
            ))
            .fix(advice)
        })
    };
    exam.program.launches.iter().filter_map(finding).collect()
}
