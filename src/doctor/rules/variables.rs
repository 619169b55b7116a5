//! Variables and placeholders that nothing fills in.

use std::collections::HashSet;

use super::variable_repair::read_from_stdin;
use super::{Check, Rule, rule};
use crate::client::payload;
use crate::doctor::program::Launch;
use crate::doctor::{Exam, Finding, Severity};
use crate::shell::trace::{Lookup, Site};
use crate::text::{self, among, mentions};

pub static RULES: &[Rule] = &[
    rule(
        "invented-variable",
        Check::Command(invented),
        "`$CLAUDE_FILE_PATH` and other variables that Claude Code never sets.",
    ),
    rule(
        "invented-placeholder",
        Check::Command(placeholder),
        "`{{file}}`, `$1` and other placeholders that nothing fills in.",
    ),
    rule(
        "unset-variable",
        Check::Command(unset),
        "Any other variable that is set neither here, nor in `env`, nor by the hook.",
    ),
];

/// Names that people expect, without `CLAUDE_` or `HOOK_`, and the payload field that holds the data.
const EXPECTED: &[(&str, &str)] = &[
    (
        "FILE_PATH FILE_PATHS FILE FILES FILEPATH FILENAME FILE_NAME TOOL_FILE_PATH EDITED_FILE \
         EDITED_FILES CHANGED_FILE CHANGED_FILES MODIFIED_FILE MODIFIED_FILES TOOL_INPUT_PATH",
        "tool_input.file_path",
    ),
    ("COMMAND BASH_COMMAND TOOL_COMMAND", "tool_input.command"),
    ("TOOL_INPUT TOOL_ARGS TOOL_ARGUMENTS TOOL_PARAMS TOOL_PARAMETERS", "tool_input"),
    ("TOOL_OUTPUT TOOL_RESULT TOOL_RESPONSE", "tool_response"),
    ("TOOL_NAME TOOL", "tool_name"),
    ("NOTIFICATION NOTIFICATION_MESSAGE MESSAGE", "message"),
    ("NOTIFICATION_TYPE", "notification_type"),
    ("NOTIFICATION_TITLE", "title"),
    ("PROMPT USER_PROMPT USER_MESSAGE USER_INPUT", "prompt"),
    ("SESSION_ID", "session_id"),
    ("TRANSCRIPT_PATH TRANSCRIPT", "transcript_path"),
    ("EVENT EVENT_NAME EVENT_TYPE HOOK_EVENT_NAME", "hook_event_name"),
    ("STOP_HOOK_ACTIVE", "stop_hook_active"),
    ("CWD WORKING_DIRECTORY WORKING_DIR", "cwd"),
    ("INPUT PAYLOAD ARGUMENTS DATA", ""),
];
const PROJECT_NAMES: &str = "PROJECT_DIR PROJECT_ROOT PROJECT_PATH PROJECT_DIRECTORY WORKSPACE \
    WORKSPACE_DIR WORKSPACE_ROOT WORKSPACEFOLDER REPO_ROOT";
/// Variables that a session may well have although this process does not.
const AMBIENT: &str = "HOME USER LOGNAME PATH SHELL LANG TERM TMPDIR TMP TEMP EDITOR DISPLAY \
    WAYLAND_DISPLAY TMUX TMUX_PANE CI DEBUG USERPROFILE APPDATA LOCALAPPDATA VIRTUAL_ENV \
    PYTHONPATH NODE_PATH COLUMNS TERM_PROGRAM SSH_TTY SSH_CONNECTION";

pub(super) enum Meaning {
    /// With its path in the payload.
    Data(String),
    ProjectFolder,
}

pub(super) fn meaning(name: &str) -> Option<Meaning> {
    let upper = name.to_uppercase();
    let bare = ["CLAUDE_CODE_", "CLAUDE_HOOK_", "CLAUDE_", "HOOK_", "CC_"]
        .iter()
        .find_map(|prefix| upper.strip_prefix(prefix))
        .unwrap_or(&upper);
    if among(bare, PROJECT_NAMES) || text::closest(&upper, ["CLAUDE_PROJECT_DIR"]).is_some() {
        return Some(Meaning::ProjectFolder);
    }
    let known =
        EXPECTED.iter().find(|(names, _)| among(bare, names)).map(|(_, field)| field.to_string());
    known
        .or_else(|| {
            bare.strip_prefix("TOOL_INPUT_")
                .map(|field| format!("tool_input.{}", field.to_lowercase()))
        })
        .map(Meaning::Data)
}

/// The first use of each variable that nothing sets.
pub(super) fn unset_lookups<'a>(exam: &'a Exam) -> impl Iterator<Item = &'a Lookup> {
    let mut seen = HashSet::new();
    let is_set_somewhere = |name: &str| {
        exam.program.mentions(&[&format!("{name}=")])
            && !exam.program.text.contains(&format!("{name}=\"${name}"))
            && !name.starts_with("CLAUDE_")
    };
    let lookups = exam.program.trace.lookups.iter().filter(|lookup| !lookup.is_set);
    lookups.filter(move |lookup| {
        seen.insert((&lookup.name, lookup.has_default))
            && !is_set_somewhere(&lookup.name)
            && !is_spare_argument(exam, lookup)
    })
}

/// Whether the variable is only handed to a script that reads the same data from the payload.
fn is_spare_argument(exam: &Exam, lookup: &Lookup) -> bool {
    let (program, Some(Meaning::Data(field))) = (&exam.program, meaning(&lookup.name)) else {
        return false;
    };
    let reads_it = |launch: &Launch| {
        let Some(script) = &launch.script else { return false };
        program.trace.calls[launch.call].site.at.contains(&lookup.site.at.start)
            && field.split('.').all(|key| script.document.text.contains(key))
    };
    lookup.site.unit == 0 && program.reads_payload() && program.launches.iter().any(reads_it)
}

fn invented(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    let is_real = |name: &str| {
        exam.setup.env.contains_key(name)
            || program.mentions(&[&format!("{name}=")])
            || crate::host::variable(name).is_some()
            || payload::variables(exam.setup, exam.hook).iter().any(|(known, _)| *known == name)
            || (payload::is_session_variable(name, exam.event) && meaning(name).is_none())
            || name == "CLAUDE_CODE_SESSION_ID"
    };
    let in_shell = unset_lookups(exam)
        .map(|lookup| (lookup.name.clone(), lookup.site.clone(), lookup.has_default));
    let in_foreign = program.foreign.iter().flat_map(|code| {
        code.variables()
            .into_iter()
            .filter(|(_, name)| {
                name.starts_with("CLAUDE_")
                    || name.starts_with("TOOL_")
                    || name.starts_with("HOOK_")
            })
            .map(|(at, name)| (name.to_owned(), code.site(at), true))
    });
    let in_powershell = exam.command().split("$env:").skip(1).map(|rest| {
        (
            rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect(),
            Site::default(),
            false,
        )
    });
    let uses = in_shell.chain(in_foreign.chain(in_powershell).filter(|(name, ..)| !is_real(name)));
    let finding = |(name, site, has_default): (String, Site, bool)| {
        let is_claudes = name.starts_with("CLAUDE_") || name.starts_with("TOOL_");
        (is_claudes || !program.trace.has_unknown_definitions).then_some(())?;
        let is_optional = has_default || is_tested(exam, &name);
        let finding = |severity| {
            Finding::new(
                severity,
                exam.site_spot(&site),
                format!("${name} is always empty: Claude Code does not set it"),
            )
        };
        Some(match meaning(&name) {
            Some(Meaning::Data(field)) if field == "cwd" && is_optional => return None,
            // With a fallback on the payload, the variable is only dead weight.
            Some(Meaning::Data(_))
                if is_optional && program.reads_payload() && !is_only_source(exam, &name) =>
            {
                return None;
            }
            Some(Meaning::Data(field))
                if is_claudes || !is_optional || field.starts_with("tool_input") =>
            {
                let is_decoration = has_default && among(&field, "session_id hook_event_name");
                let finding = finding(Severity::error_if(!is_decoration))
                    .so("the hook never gets the data, which arrives as JSON on stdin");
                finding
                    .fix(format!("read it from stdin: jq -r '.{field}'"))
                    .repaired(true, read_from_stdin(exam))
            }
            Some(Meaning::ProjectFolder) if !is_optional => {
                let command = exam
                    .command()
                    .replace(&format!("${name}"), "$CLAUDE_PROJECT_DIR")
                    .replace(&format!("${{{name}}}"), "${CLAUDE_PROJECT_DIR}");
                finding(Severity::Error)
                    .so("the path starts at / instead of at the project")
                    .fix("write $CLAUDE_PROJECT_DIR")
                    .repaired(true, exam.new_command(command))
            }
            None if !is_optional && among(&name, "CLAUDE_PLUGIN_ROOT CLAUDE_PLUGIN_DATA") => {
                finding(Severity::Error)
                    .so("only a plugin's hooks get it")
                    .fix("name the script by \"$CLAUDE_PROJECT_DIR\" or \"$HOME\"")
            }
            None if name == "CLAUDE_ENV_FILE" => {
                let finding = Finding::new(
                    Severity::Error,
                    exam.site_spot(&site),
                    format!("$CLAUDE_ENV_FILE is not set on {}", exam.event.name),
                );
                exam.twins().all(|twin| twin.event != "SessionStart").then(|| {
                    finding
                        .so("nothing is saved for the session")
                        .fix("move the hook to SessionStart")
                })?
            }
            _ => return None,
        })
    };
    uses.filter_map(finding).collect()
}

/// Whether a test looks at the variable, so that the hook expects it may be empty.
fn is_tested(exam: &Exam, name: &str) -> bool {
    let mut tests = exam.program.calls().filter(|(_, call)| among(call.name(), "test [ [["));
    tests.any(|(_, call)| call.rest().iter().any(|arg| arg.raw().contains(name)))
        || exam.program.mentions(&[&format!("case \"${name}"), &format!("case ${name}")])
}

/// Whether the hook never reads from the payload what it expects in the variable.
fn is_only_source(exam: &Exam, name: &str) -> bool {
    let Some(Meaning::Data(field)) = meaning(name) else { return false };
    field.starts_with("tool_input.") && !exam.program.mentions(&["tool_input"])
}

fn placeholder(exam: &Exam) -> Vec<Finding> {
    let (program, text) = (&exam.program, exam.hook.handler.text());
    let finding = |site: &Site, what: &str| {
        let finding = Finding::new(
            Severity::Error,
            exam.site_spot(site),
            format!("nothing fills in `{what}`"),
        );
        finding
            .so("the hook never gets the data, which arrives as JSON on stdin")
            .fix("read it from stdin, as in file=$(jq -r '.tool_input.file_path')")
    };
    let is_data = |name: &str| {
        let name = name.trim().trim_start_matches('.').replace('.', "_");
        let spaced: String = name
            .chars()
            .flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain([c]))
            .collect();
        name.starts_with("tool_")
            || name == "path"
            || [&name, &spaced].iter().any(|name| meaning(name).is_some())
    };
    let braced = text.match_indices('{').find_map(|(start, _)| {
        let (name, _) = text[start + 1..text.ceil_char_boundary(start + 60)].split_once('}')?;
        let (is_variable, is_double) = (text[..start].ends_with('$'), text[..start].ends_with('{'));
        let is_code = !is_double
            && !is_variable
            && (!program.foreign.is_empty()
                || mentions(&text, &["jq ", "awk ", "-I", "python", "node "]));
        let is_shells =
            is_variable && !name.contains('.') || name.contains([':', '%', '#', '/', ',', '$']);
        let is_in_code = is_variable && !program.foreign.is_empty();
        let at = start - usize::from(is_variable || is_double)
            ..(start + name.len() + 2 + usize::from(is_double)).min(text.len());
        (is_data(name) && !is_code && !is_shells && !is_in_code && text.get(at.clone()).is_some())
            .then_some(at)
    });
    let mut findings =
        Vec::from_iter(braced.map(|at| finding(&Site { unit: 0, at: at.clone() }, &text[at])));
    if !program.reads_payload() {
        // A script that takes flags is ready for none.
        let is_data = |site: &&Site| {
            let script = program.source(site.unit);
            !mentions(script, &["= \"-", "= '-", "= -", "getopts"])
                && !script
                    .lines()
                    .any(|line| line.trim_start().starts_with('-') && line.contains(')'))
        };
        let missing = program.trace.missing_arguments.first().filter(is_data);
        findings.extend(missing.map(|site| finding(site, "$1")));
        let given_none =
            program.foreign.iter().filter(|code| program.ends_with_its_file(code.call));
        let wanted = |code: &crate::doctor::program::foreign::Foreign| {
            ["sys.argv[1]", "process.argv[2]"].into_iter().find_map(|form| {
                Some(finding(&code.site(code.code.find(form).map(|at| at..at + form.len())?), form))
            })
        };
        findings.extend(given_none.filter_map(wanted));
    }
    findings
}

fn unset(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    if program.trace.has_unknown_definitions || exam.setup.place.committed_only {
        return Vec::new();
    }
    let is_plain = |lookup: &&Lookup| {
        !lookup.has_default
            && !among(&lookup.name, AMBIENT)
            && !lookup.name.starts_with("XDG_")
            && !is_tested(exam, &lookup.name)
    };
    let finding = |lookup: &Lookup| {
        let is_needed = |call: &crate::shell::trace::Call| {
            !among(call.name(), "echo printf")
                && call.args.iter().any(|arg| arg.empty_variable.as_ref() == Some(&lookup.name))
        };
        let is_broken =
            program.calls().any(|(_, call)| is_needed(call)) || lookup.name.starts_with("CLAUDE_");
        let name = &lookup.name;
        let reads_it = |(_, call): (usize, &crate::shell::trace::Call)| {
            call.name() == "read" && call.rest().iter().any(|arg| arg.text == *name)
        };
        let (cause, advice) = match program.calls().any(reads_it) {
            true => (
                format!("${name} is gone here: `read` set it in a pipeline or another subshell"),
                format!("write {name}=$(…)"),
            ),
            false => (
                format!("${name} is not set here, in the settings' `env`, or by the hook"),
                "set it in the settings' `env`, or correct its name".into(),
            ),
        };
        Finding::new(Severity::error_if(is_broken), exam.site_spot(&lookup.site), cause)
            .so("it expands to nothing")
            .fix(advice)
    };
    unset_lookups(exam).filter(is_plain).map(finding).collect()
}
