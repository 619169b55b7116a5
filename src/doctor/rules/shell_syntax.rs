//! Text that the shell which gets it cannot read.

use std::ops::Range;

use super::{Check, Rule, rule};
use crate::doctor::{Action, Edit, Exam, Finding, Severity};
use crate::shell::syntax::{Command, Node, Part};
use crate::shell::trace::{self, Site, UNKNOWN};
use crate::shell::{self, ParseError};
use crate::text::{self, among};

pub static RULES: &[Rule] = &[
    rule(
        "exec-form",
        Check::Command(exec_form),
        "Shell syntax in exec form (`args`), where no shell reads it.",
    ),
    rule("shell-syntax", Check::Command(syntax), "A command or script that is not valid shell."),
    rule(
        "bash-under-sh",
        Check::Command(bash_under_sh),
        "bash's own syntax in text that /bin/sh runs.",
    ),
];

/// What a failure with exit status 2 does on this hook's event.
pub(super) fn status_two(exam: &Exam) -> &'static str {
    match exam.event.exit_two {
        crate::client::events::ExitTwo::Blocks(_) => "it exits with 2, which blocks every time",
        crate::client::events::ExitTwo::Continues => {
            "it exits with 2, which keeps the agent from stopping"
        }
        _ => "the hook fails each time",
    }
}

fn exec_form(exam: &Exam) -> Vec<Finding> {
    let Some(args) = exam.hook.handler.args().filter(|_| exam.program.is_exec_form) else {
        return Vec::new();
    };
    let (command, at) = (exam.command(), exam.pointer());
    let error = |field, message: String| {
        vec![
            Finding::new(Severity::Error, exam.field_spot(field), message)
                .so("the hook cannot run as meant"),
        ]
    };
    let with = |findings: Vec<Finding>, advice: &str, repair: Option<Action>| {
        findings
            .into_iter()
            .map(|finding| finding.fix(advice).repaired(true, repair.clone()))
            .collect()
    };
    // What follows `-c` is read by a shell after all.
    let plain = args
        .iter()
        .position(|arg| among(arg, "-c -lc -ec -e -Command"))
        .map_or(&args[..], |code| &args[..code]);
    let words = || [("command", command)].into_iter().chain(plain.iter().map(|arg| ("args", *arg)));
    if let Some((field, _)) = words().find(|(_, word)| {
        word.contains("$CLAUDE_PROJECT_DIR") || word.contains("\"${CLAUDE_PROJECT_DIR}")
    }) {
        let braced = |word: &str| {
            word.replace("$CLAUDE_PROJECT_DIR", "${CLAUDE_PROJECT_DIR}").replace('"', "")
        };
        let new_args: Vec<_> = args
            .iter()
            .enumerate()
            .map(|(index, arg)| {
                if index < plain.len() && arg.contains("CLAUDE_PROJECT_DIR") {
                    braced(arg)
                } else {
                    arg.to_string()
                }
            })
            .collect();
        let edits = [
            Edit::Set(at.with_trailing_token("command"), braced(command).into()),
            Edit::Set(at.with_trailing_token("args"), new_args.into()),
        ];
        let message = "with `args` no shell runs, so only ${CLAUDE_PROJECT_DIR}, in braces and \
            without quotes, is expanded"
            .into();
        return with(
            error(field, message),
            "write ${CLAUDE_PROJECT_DIR}",
            Some(Action::at(&at, edits)),
        );
    }
    if let Some((field, word)) = words().find(|(_, word)| {
        word.starts_with("~/") || word.starts_with("$HOME") || word.starts_with("${HOME}")
    }) {
        return with(
            error(field, format!("with `args` no shell runs, so `{word}` is not expanded")),
            "write the whole path, or drop `args` for shell form",
            None,
        );
    }
    if let Some((field, word)) =
        words().find(|(_, word)| among(word, "| && || > >> 2>&1 ; 2>/dev/null"))
    {
        return with(
            error(
                field,
                format!("with `args` no shell runs, so `{word}` is passed as a plain argument"),
            ),
            "drop `args` for shell form",
            None,
        );
    }
    let is_a_file =
        exam.program.launches.first().is_some_and(|launch| exam.shared.disk.exists(&launch.path));
    let first_word = command.split(' ').next().unwrap_or_default();
    if command.contains(' ')
        && !is_a_file
        && (!first_word.contains(['/', '\\']) || first_word.contains('.'))
    {
        let repair = shlex::split(command)
            .filter(|_| !command.contains(['|', '&', ';', '>']))
            .and_then(|words| {
                let (program, first) = words.split_first()?;
                let all: Vec<_> =
                    first.iter().map(String::as_str).chain(args.iter().copied()).collect();
                Some(Action::at(
                    &at,
                    [
                        Edit::Set(at.with_trailing_token("command"), program.as_str().into()),
                        Edit::Set(at.with_trailing_token("args"), all.into()),
                    ],
                ))
            });
        return with(
            error(
                "command",
                format!("with `args`, all of `{command}` is taken for the program's name"),
            ),
            "leave only the program in `command`, and put the rest in `args`",
            repair,
        );
    }
    Vec::new()
}

fn syntax(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    let in_command = program.trace.failure.iter().filter(|(_, site)| {
        !program
            .source(site.unit)
            .get(site.at.clone())
            .is_some_and(|text| text.contains("eval") || text.contains(UNKNOWN))
    });
    let is_shell = |launch: &&crate::doctor::program::Launch| {
        let runner = launch
            .runner
            .as_deref()
            .or(launch.script.as_ref().and_then(|script| script.interpreter()));
        runner.is_some_and(|name| among(shell::program_name(name), "sh bash dash . source"))
    };
    let scripts = program
        .launches
        .iter()
        .filter(is_shell)
        .filter_map(|launch| launch.script.as_ref())
        .filter(|script| !script.has_crlf());
    let in_scripts = scripts.filter_map(|script| match script.tree() {
        Err(error @ ParseError::Syntax { at, .. }) => {
            Some((error.clone(), Site { unit: script.unit, at: *at..*at + 1 }))
        }
        _ => None,
    });
    let finding = |(error, site): (ParseError, Site)| {
        if let Some(at) = indented_delimiter(program.source(site.unit)) {
            let spot = exam.site_spot(&Site { at, ..site });
            let cause = "this line is indented, so it does not end the here-document";
            let finding = Finding::new(Severity::Error, spot, cause).so(status_two(exam));
            return Some(finding.fix("move it to the start of the line"));
        }
        let finding = Finding::new(
            Severity::Error,
            exam.site_spot(&site),
            format!("this is not valid shell: {error}"),
        );
        (error != ParseError::TooComplex).then(|| {
            finding.so(status_two(exam)).fix("look for an unclosed quote, bracket, `if` or `case`")
        })
    };
    in_command.cloned().chain(in_scripts).filter_map(finding).collect()
}

/// The closing word of a here-document, if it stands only after spaces.
fn indented_delimiter(text: &str) -> Option<Range<usize>> {
    text.match_indices("<<").take(50).find_map(|(at, _)| {
        let word = text[at + 2..].trim_start_matches(['-', ' ', '"', '\'']);
        let word = word.split(|c: char| !c.is_alphanumeric() && c != '_').next()?;
        let line = text[at..].lines().find(|line| !word.is_empty() && line.trim() == word)?;
        let end = at + text[at..].find(&format!("\n{line}"))? + 1 + line.len();
        line.starts_with(' ').then(|| end - line.trim_start().len()..end)
    })
}

/// The first piece of bash's own syntax in a tree.
fn bashism(tree: &Node, text: &str) -> Option<(String, Range<usize>)> {
    let mut found = None;
    tree.visit(&mut |node| {
        let in_redirects = node
            .redirects()
            .iter()
            .find(|redirect| among(&redirect.operator, "<<< &> &>>"))
            .map(|redirect| (redirect.operator.clone(), redirect.target.at.clone()));
        let in_words = node.words().find_map(|word| {
            let in_part = |part: &Part| match part {
                Part::Process(_) => Some("<( )".to_owned()),
                Part::Variable { name, .. }
                    if name.contains('[')
                        || among(name, "BASH_SOURCE BASH_REMATCH")
                        || name == "PIPESTATUS" =>
                {
                    Some(format!("${{{name}}}"))
                }
                Part::Variable { name, operator: Some(operator), .. }
                    if among(operator, "/ // /# /% : ^ ^^ , ,,") =>
                {
                    Some(format!("${{{name}{operator}…}}"))
                }
                _ => None,
            };
            let is_array = word
                .raw
                .split_once('=')
                .is_some_and(|(name, value)| shell::is_bare(name) && value.starts_with('('));
            word.parts
                .iter()
                .find_map(in_part)
                .or(is_array.then(|| "an array".into()))
                .map(|what| (what, word.at.clone()))
        });
        let in_command = match node {
            Node::Command(command) => bash_command(command).map(|what| (what, command.at.clone())),
            Node::Function { name, .. } => {
                text.find(&format!("function {name}")).map(|at| ("function".into(), at..at + 8))
            }
            _ => None,
        };
        found = found.take().or(in_command).or(in_redirects).or(in_words);
    });
    found
}

fn bash_command(command: &Command) -> Option<String> {
    let words: Vec<_> = command.words.iter().map(|word| word.raw.as_str()).collect();
    match words.as_slice() {
        [name, ..]
            if among(
                name,
                "[[ (( source declare typeset let shopt pushd popd mapfile readarray",
            ) =>
        {
            Some(name.to_string())
        }
        ["[" | "test", rest @ ..] if rest.contains(&"==") => Some("== in [ ]".into()),
        ["set", rest @ ..] if rest.contains(&"pipefail") => Some("set -o pipefail".into()),
        ["read", rest @ ..] => rest
            .iter()
            .find(|flag| flag.starts_with('-') && flag.contains(['a', 'd', 'n', 't', 's']))
            .map(|flag| format!("read {flag}")),
        _ => None,
    }
}

fn bash_under_sh(exam: &Exam) -> Vec<Finding> {
    let under_sh = exam.program.trace.programs.iter().filter(|program| {
        let source = exam.program.source(program.unit);
        let switches_to_bash = source
            .lines()
            .any(|line| line.contains("exec ") && line.contains("bash") && line.contains("$0"));
        among(&program.shell, "sh dash")
            && !switches_to_bash
            && !(exam.program.is_exec_form && program.inside.is_none() && program.unit == 0)
    });
    let finding = |program: &trace::Program| {
        let (what, at) = bashism(
            &program.tree,
            if program.inside.is_some() { "" } else { exam.program.source(program.unit) },
        )?;
        // Under dash, `&>` runs the command in the background and so reports success.
        let is_only_noise = what.starts_with("&>")
            && !exam.program.mentions(&["command -v", "which ", "type ", "if ", "&&", "||"]);
        let is_broken =
            (!exam.shared.disk.sh_is_bash() || exam.setup.place.committed_only) && !is_only_noise;
        let site = Site { unit: program.unit, at: program.inside.clone().unwrap_or(at) };
        let finding = Finding::new(
            Severity::error_if(is_broken),
            exam.site_spot(&site),
            format!("`{what}` is bash syntax, but this runs under /bin/sh"),
        );
        let is_fatal = text::mentions(&what, &["<<<", "<( )", "an array", "pipefail"]);
        let effect = if is_fatal { status_two(exam) } else { "it fails" };
        let finding = finding.so(match is_broken {
            true => format!("/bin/sh is dash on Debian and Ubuntu, where {effect}"),
            false => format!("where /bin/sh is dash, as on Debian and Ubuntu, {effect}"),
        });
        Some(match (program.unit, &program.inside) {
            (0, None) => finding
                .fix("wrap the command in bash -c '…' (\"shell\": \"bash\" does not do it)")
                .repaired(
                    true,
                    exam.new_command(format!("bash -c {}", shell::quote(exam.command()))),
                ),
            (_, None) => finding.fix(
                "start the script with #!/usr/bin/env bash, and run it by its path or with bash",
            ),
            _ => finding.fix("use bash -c in place of sh -c"),
        })
    };
    under_sh.filter_map(finding).collect()
}
