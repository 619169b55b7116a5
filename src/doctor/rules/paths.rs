//! Paths that do not lead to the script, and scripts that cannot start.

use super::shell_syntax::status_two;
use super::{Check, Rule, rule};
use crate::doctor::program::Launch;
use crate::doctor::{Action, Exam, Finding, Severity, Spot};
use crate::host::{files, paths};
use crate::settings::{Encoding, SourceKind};
use crate::shell::syntax::{Part, Word};
use crate::shell::trace::{BranchKind, Call, Site};
use crate::shell::{self, Interpreter};
use crate::text::{self, among, mentions};

pub static RULES: &[Rule] = &[
    rule(
        "backslash-path",
        Check::Command(backslashes),
        "A Windows path whose backslashes the shell eats, or `%VARIABLE%`.",
    ),
    rule(
        "unexpanded-path",
        Check::Command(unexpanded),
        "`~` or a variable in quotes that keep it from being expanded.",
    ),
    rule("unquoted-path", Check::Command(unquoted), "A path that a space splits in two."),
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
    rule(
        "relative-path",
        Check::Command(relative),
        "A relative path, which breaks once the agent changes folder.",
    ),
    rule(
        "personal-path",
        Check::Command(personal),
        "A committed hook that names a folder of one machine.",
    ),
];

const PROJECT: &str = "\"$CLAUDE_PROJECT_DIR\"";

fn site(exam: &Exam, launch: &Launch) -> Site {
    exam.program.site_of(call(exam, launch), &launch.arg)
}

fn call<'a>(exam: &'a Exam, launch: &Launch) -> &'a Call {
    &exam.program.trace.calls[launch.call]
}

fn spot(exam: &Exam, launch: &Launch) -> Spot {
    exam.site_spot(&site(exam, launch))
}

/// What comes of a script that is not found.
fn not_found(exam: &Exam, runner: Option<&str>) -> &'static str {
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
fn leading_words<'a>(exam: &'a Exam) -> impl Iterator<Item = (&'a Word, Site, &'a Call)> {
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

fn backslashes(exam: &Exam) -> Vec<Finding> {
    let finding = |(word, site, _): (&Word, Site, &Call)| {
        let raw = word.raw.as_str();
        let error = |message: String| {
            Finding::new(Severity::Error, exam.site_spot(&site), message)
                .so("the script is not found")
        };
        if let Some(name) = raw.split('%').nth(1).filter(|name| {
            raw.matches('%').count() == 2
                && name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
        }) {
            let variable = if name == "USERPROFILE" { "HOME" } else { name };
            let new = format!(
                "\"{}\"",
                raw.replace('"', "")
                    .replace(&format!("%{name}%"), &format!("${variable}"))
                    .replace('\\', "/")
            );
            return Some(
                error(format!("%{name}% is cmd's syntax, but hooks run in a POSIX shell"))
                    .fix(format!("write {new}"))
                    .repaired(true, exam.new_word(&site, raw, &new)),
            );
        }
        let has_separator =
            raw.as_bytes().windows(2).skip(1).any(|pair| {
                pair[0] == b'\\' && (pair[1].is_ascii_alphanumeric() || pair[1] == b'.')
            });
        let is_kept = cfg!(windows)
            && word
                .parts
                .iter()
                .any(|part| matches!(part, Part::Text { text, .. } if text.contains('\\')));
        let new = raw.replace("\\\\", "/").replace('\\', "/");
        let finding = error(format!(
            "the backslashes in `{raw}` do not separate folders in the shell that runs hooks"
        ))
        .fix("use forward slashes, which work on Windows too");
        (has_separator && !is_kept).then(|| finding.repaired(true, exam.new_word(&site, raw, &new)))
    };
    leading_words(exam).filter_map(finding).collect()
}

fn unexpanded(exam: &Exam) -> Vec<Finding> {
    let finding = |launch: &Launch| {
        let text = launch.arg.text.as_str();
        let new = match text.strip_prefix("~/") {
            Some(rest) => format!("\"$HOME/{}\"", shell::escape_in_quotes(rest)),
            None => text.starts_with('$').then(|| format!("\"{text}\""))?,
        };
        let finding = Finding::new(
            Severity::Error,
            spot(exam, launch),
            format!("the quotes in {} keep the shell from expanding it", launch.arg.raw()),
        );
        Some(
            finding
                .so(not_found(exam, launch.runner.as_deref()))
                .fix(format!("write {new}"))
                .repaired(true, exam.new_word(&site(exam, launch), launch.arg.raw(), &new)),
        )
    };
    exam.program
        .launches
        .iter()
        .filter(|_| !exam.program.is_exec_form)
        .filter_map(finding)
        .collect()
}

fn unquoted(exam: &Exam) -> Vec<Finding> {
    let folders = crate::client::payload::variables(exam.setup, exam.hook);
    let value = |name: &str| {
        folders
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value.clone())
            .or(exam.setup.variable(name).filter(|_| name == "HOME"))
    };
    let bare = exam.program.trace.lookups.iter().filter(|lookup| {
        !lookup.quoted && among(&lookup.name, "CLAUDE_PROJECT_DIR CLAUDE_PLUGIN_ROOT HOME")
    });
    let finding = |lookup: &crate::shell::trace::Lookup| {
        let (name, has_space) = (&lookup.name, value(&lookup.name)?.contains(' '));
        let written = exam.program.source(lookup.site.unit).get(lookup.site.at.clone())?;
        let in_test = exam.program.source(lookup.site.unit)[..lookup.site.at.start]
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.contains("[["));
        (!in_test
            && !written.starts_with("[[")
            && (has_space || (name != "HOME" && lookup.site.unit == 0)))
            .then_some(())?;
        let quoted = [format!("${{{name}}}"), format!("${name}")]
            .iter()
            .find(|form| written.contains(*form))
            .map(|form| written.replacen(form, &format!("\"{form}\""), 1));
        let repair = quoted
            .filter(|_| !written.contains(['"', '\'', ' ']))
            .and_then(|quoted| exam.new_word(&lookup.site, written, &quoted));
        let finding = Finding::new(
            Severity::error_if(has_space),
            exam.site_spot(&lookup.site),
            format!("${name} is not quoted"),
        );
        let consequence = if has_space {
            "this folder's path has a space, so the shell splits it in two"
        } else {
            "it breaks in a folder whose path has a space"
        };
        Some(finding.so(consequence).fix(format!("write \"${name}\"")).repaired(true, repair))
    };
    let split = |launch: &Launch| {
        let next =
            call(exam, launch).args.iter().skip_while(|arg| arg.text != launch.arg.text).nth(1)?;
        let is_split = !exam.shared.disk.exists(&launch.path)
            && exam.shared.disk.exists(&format!("{} {}", launch.path, next.text));
        let finding = Finding::new(
            Severity::Error,
            spot(exam, launch),
            format!("the space after `{}` splits the path in two", launch.arg.raw()),
        );
        is_split.then(|| {
            finding
                .so(not_found(exam, launch.runner.as_deref()))
                .fix("put the whole path in double quotes")
        })
    };
    bare.filter_map(finding).chain(exam.program.launches.iter().filter_map(split)).collect()
}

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
        let anchored = in_project.map(|rest| format!("{PROJECT}{}", shell::quote(rest)));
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

/// Whose home folder a path is in.
fn owner(path: &str) -> Option<&str> {
    ["/home/", "/Users/", "/c/Users/"]
        .iter()
        .find_map(|homes| path.strip_prefix(homes))?
        .split('/')
        .next()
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
                .fix(format!("chmod +x {}", shell::quote(&shown)))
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

fn relative(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    // These fire before the agent can have moved.
    if among(exam.event.name, "Setup")
        || (exam.event.name == "SessionStart" && exam.hook.matcher.as_deref() == Some("startup"))
    {
        return Vec::new();
    }
    let finding = |launch: &Launch| {
        let text = launch.arg.text.as_str();
        let has_moved = program
            .calls()
            .any(|(index, call)| index < launch.call && among(call.name(), "cd pushd"));
        let is_relative =
            !text.starts_with('/') && !paths::has_drive(text) && !launch.arg.raw().contains('$');
        (is_relative
            && !has_moved
            && call(exam, launch).site.unit == 0
            && exam.shared.disk.exists(&launch.path))
        .then_some(())?;
        let rest = text.trim_start_matches("./");
        let (new, repair) = match exam.hook.handler.args().filter(|_| program.is_exec_form) {
            None => {
                let new = format!("{PROJECT}/{}", shell::quote(rest));
                (new.clone(), exam.new_word(&site(exam, launch), launch.arg.raw(), &new))
            }
            Some(args) => {
                let (new, at) = (format!("${{CLAUDE_PROJECT_DIR}}/{rest}"), exam.pointer());
                let at = args
                    .iter()
                    .position(|arg| *arg == text)
                    .map_or(at.with_trailing_token("command"), |index| {
                        at.with_trailing_token("args").with_trailing_token(index)
                    });
                (new.clone(), Some(Action::set(at, new)))
            }
        };
        let finding = Finding::new(
            Severity::Warning,
            spot(exam, launch),
            format!(
                "`{text}` is relative, and hooks run in whatever folder the agent has moved to"
            ),
        );
        let consequence = format!(
            "after a cd the script is not found: {}",
            not_found(exam, launch.runner.as_deref())
        );
        Some(finding.so(consequence).fix(format!("write {new}")).repaired(true, repair))
    };
    program.launches.iter().filter_map(finding).collect()
}

fn personal(exam: &Exam) -> Vec<Finding> {
    let place = &exam.setup.place;
    let finding = |launch: &Launch| {
        let is_spelt_out = launch.arg.raw().trim_start_matches(['"', '\'']).starts_with('/')
            && call(exam, launch).site.unit == 0
            && exam.command().contains(&launch.arg.text);
        let inside = paths::below(&launch.path, &paths::of(&place.start));
        (is_spelt_out
            && (inside.is_some() || paths::native(&launch.path).starts_with(&place.home)))
        .then_some(())?;
        let repair = inside.and_then(|rest| {
            exam.new_word(
                &site(exam, launch),
                launch.arg.raw(),
                &format!("{PROJECT}/{}", shell::quote(rest)),
            )
        });
        let finding = Finding::new(
            Severity::Warning,
            spot(exam, launch),
            "this committed hook names a folder of this one machine",
        );
        Some(
            finding
                .so("it fails for everyone else")
                .fix(format!("name it by {PROJECT} or \"$HOME\""))
                .repaired(true, repair),
        )
    };
    exam.program
        .launches
        .iter()
        .filter(|_| exam.setup.source_of(exam.hook).kind == SourceKind::Project)
        .filter_map(finding)
        .collect()
}
