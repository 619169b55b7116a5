//! Fields that the client ignores, or reads otherwise than their author thinks.

use super::{Check, Rule, rule};
use crate::client::{handler, version};
use crate::doctor::{Action, Edit, Exam, Finding, Severity};
use crate::settings::SourceKind;
use crate::settings::json::Member;
use crate::text::{self, among};

pub static RULES: &[Rule] = &[
    rule(
        "ignored-field",
        Check::Entry(ignored),
        "A field that does nothing where it stands, such as `enabled`, or `if` on a group.",
    ),
    rule(
        "newer-field",
        Check::Entry(newer),
        "A field that the installed Claude Code does not have yet.",
    ),
    rule(
        "timeout",
        Check::Entry(timeout),
        "A timeout written in milliseconds, or too short for the hook.",
    ),
    rule("empty-command", Check::Command(empty_command), "A command with nothing in it."),
];

/// Fields that people expect to choose the calls that a hook sees.
const FILTERS: &str = "matchers match tool tools toolName tool_name pattern patterns filter when \
    condition conditions file_paths filePattern file_pattern files paths glob include exclude";
/// Fields that people expect to change how a hook runs.
const WISHES: &str = "env cwd workingDirectory working_directory blocking background \
    run_in_background continueOnError continue_on_error failOnError priority order parallel \
    timeoutMs timeout_ms timeoutSec retries";

fn ignored(exam: &Exam) -> Vec<Finding> {
    let Some(((group_at, group), handler)) = exam.group().zip(exam.node_at(&exam.pointer())) else {
        return Vec::new();
    };
    if exam.hook.is_dropped() {
        return Vec::new();
    }
    let kind = exam.hook.handler.kind();
    let is_field =
        |key: &str| key == "type" || handler::fields_of(kind).any(|field| field.name == key);
    let on_handler = handler
        .members()
        .iter()
        .filter(|member| !is_field(&member.key) || member.key == "once")
        .map(|member| (member, false));
    let on_group = group
        .members()
        .iter()
        .filter(|member| member.key != "matcher" && member.key != "hooks")
        .map(|member| (member, true));
    let finding = |(Member { key, key_span, value }, is_on_group): (&Member, bool)| {
        let at =
            if is_on_group { group_at.clone() } else { exam.pointer() }.with_trailing_token(key);
        let finding = |severity, message: String| {
            Finding::new(severity, exam.spot(key_span.start..value.span.end), message)
        };
        let has_matcher = !exam.matcher().matches_everything();
        Some(match key.as_str() {
            "enabled" | "disabled" | "active" if value.as_bool() == Some(key == "disabled") => {
                let finding = finding(
                    Severity::Error,
                    format!("`{key}` is ignored: Claude Code cannot switch off one hook"),
                )
                .so("the hook still runs");
                finding.fix(format!("run `hookctl disable {}`", exam.hook.id))
            }
            "once"
                if exam.setup.source_of(exam.hook).kind == SourceKind::Skill
                    || value.as_bool() != Some(true) =>
            {
                return None;
            }
            "once" if !is_on_group => {
                finding(Severity::Warning, "`once` counts only in a skill's frontmatter".into())
                    .so("the hook runs every time")
                    .fix("remove it")
            }
            _ if is_on_group && is_field(key) && key != "type" => {
                let handlers = group
                    .get("hooks")?
                    .items()
                    .iter()
                    .enumerate()
                    .filter(|(_, handler)| handler.get(key).is_none());
                let copies = handlers.map(|(index, _)| {
                    Edit::Set(
                        group_at
                            .with_trailing_token("hooks")
                            .with_trailing_token(index)
                            .with_trailing_token(key),
                        value.to_value(),
                    )
                });
                let repair = Action::at(&group_at, copies.chain([Edit::Remove(at)]));
                let consequence = if key == "if" {
                    "the hook runs for every call that the matcher lets through"
                } else {
                    "the hook runs as if it were not there"
                };
                let finding = finding(
                    Severity::error_if(key == "if"),
                    format!("`{key}` is ignored on a group"),
                )
                .so(consequence);
                finding
                    .fix("move it onto the handler")
                    .repaired(among(key, "if timeout statusMessage"), repair)
            }
            "matcher" => {
                let is_alone = group.get("hooks")?.items().len() == 1 && !has_matcher;
                let repair = is_alone.then(|| {
                    Action::at(
                        &group_at,
                        [
                            Edit::Set(group_at.with_trailing_token("matcher"), value.to_value()),
                            Edit::Remove(at),
                        ],
                    )
                });
                let finding = finding(
                    Severity::error_if(!has_matcher),
                    "`matcher` is ignored on a handler".into(),
                )
                .so("the group's matcher alone decides when it runs");
                finding.fix("move it onto the group").repaired(true, repair)
            }
            _ if among(key, FILTERS) || text::closest(key, ["matcher"]).is_some() => {
                let is_the_matcher = is_on_group
                    && group.get("matcher").is_none()
                    && value.as_str().is_some()
                    && text::closest(key, ["matcher", "match", "tool", "tools"]).is_some();
                let finding = finding(
                    Severity::Error,
                    format!("Claude Code has no field called `{key}`, so it narrows nothing"),
                )
                .so("the hook runs for more calls than was meant");
                let repair = is_the_matcher
                    .then(|| Action::at(&group_at, [Edit::Rename(at, "matcher".into())]));
                finding
                    .fix(
                        "choose tools with `matcher` on the group, and calls with `if` on \
                    the handler",
                    )
                    .repaired(true, repair)
            }
            _ if let Some(meant) =
                text::closest(key, handler::fields_of(kind).map(|field| field.name))
                    .filter(|meant| !is_on_group && handler.get(meant).is_none()) =>
            {
                let finding =
                    finding(Severity::Warning, format!("Claude Code has no field called `{key}`"))
                        .so("it is ignored")
                        .fix(format!("write `{meant}`"));
                finding.repaired(
                    text::letters(key) == text::letters(meant),
                    Action::at(&exam.pointer(), [Edit::Rename(at, meant.into())]),
                )
            }
            _ if among(key, WISHES) || handler::FIELDS.iter().any(|field| field.name == key) => {
                finding(Severity::Warning, format!("`{key}` is not a field of a {kind} hook"))
                    .so("it is ignored")
                    .fix("remove it, or do the same inside the hook")
            }
            _ => return None,
        })
    };
    on_handler.chain(on_group).filter_map(finding).collect()
}

fn newer(exam: &Exam) -> Vec<Finding> {
    let client = exam.setup.client;
    let newer = handler::fields_of(exam.hook.handler.kind())
        .filter(|field| field.since > client && exam.hook.handler.0.get(field.name).is_some());
    let finding = |field: &handler::Field| {
        let (is_broken, consequence) = match field.name {
            "args" => (true, "the command runs without its arguments"),
            "if" => (true, "the hook runs for every call that the matcher lets through"),
            _ => (false, "if the hook fails, the call goes ahead"),
        };
        let message =
            format!("`{}` needs Claude Code {}, and {client} ignores it", field.name, field.since);
        Finding::new(Severity::error_if(is_broken), exam.field_spot(field.name), message)
            .so(consequence)
            .fix("update Claude Code")
    };
    let mut findings: Vec<_> = newer.map(finding).collect();
    if client < version::TERMINAL_SEQUENCE && exam.program.mentions(&["terminalSequence"]) {
        let message =
            format!("`terminalSequence` needs Claude Code {}", version::TERMINAL_SEQUENCE);
        findings.push(
            Finding::new(Severity::Error, exam.field_spot("command"), message)
                .so("nothing reaches the terminal")
                .fix("update Claude Code"),
        );
    }
    findings
}

fn timeout(exam: &Exam) -> Vec<Finding> {
    let Some(seconds) = exam.hook.handler.timeout().filter(|seconds| *seconds > 0.0) else {
        return Vec::new();
    };
    let finding =
        |severity, message: String| Finding::new(severity, exam.field_spot("timeout"), message);
    let sleeps = exam.program.sleeps();
    if sleeps >= seconds && !exam.hook.handler.is_async() {
        let finding = finding(
            Severity::Error,
            format!("the timeout is {seconds} s, but the hook sleeps for {sleeps} s"),
        );
        return vec![
            finding
                .so("it is killed before it answers, and the call goes ahead")
                .fix("raise the timeout"),
        ];
    }
    if seconds < 1000.0 || (seconds < 5000.0 && seconds % 500.0 != 0.0) {
        return Vec::new();
    }
    let meant = (seconds / 1000.0).ceil() as u64;
    let finding = finding(
        Severity::Warning,
        format!(
            "`timeout` is in seconds, not milliseconds: {seconds} is {:.0} minutes",
            seconds / 60.0
        ),
    );
    let repair = Action::set(exam.pointer().with_trailing_token("timeout"), meant);
    vec![
        finding
            .so("a hook that hangs holds the agent up for that long")
            .fix(format!("write {meant}"))
            .repaired(false, repair),
    ]
}

fn empty_command(exam: &Exam) -> Vec<Finding> {
    let finding = || {
        Finding::new(Severity::Error, exam.field_spot("command"), "the command is empty")
            .so("the hook does nothing")
            .fix("write a command, or remove the hook")
    };
    exam.command().trim().is_empty().then(finding).into_iter().collect()
}
