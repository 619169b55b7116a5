//! Matchers that match nothing, or more than was meant.

use super::conditions::{alternatives, single_rules, with_condition};
use super::{Check, Rule, rule};
use crate::client::condition::{Condition, Looks};
use crate::client::events::Subject;
use crate::client::{Matcher, tools, version};
use crate::doctor::{Action, Exam, Finding, Severity};
use crate::text::{self, among};

pub static RULES: &[Rule] = &[
    rule(
        "rule-as-matcher",
        Check::Entry(rule_as_matcher),
        "A permission rule such as `Bash(git *)` where only a tool's name is compared.",
    ),
    rule(
        "dead-matcher",
        Check::Entry(dead_matcher),
        "A matcher, or a name in it, that can never match.",
    ),
    rule(
        "loose-matcher",
        Check::Entry(loose_matcher),
        "A matcher that matches more than it seems to, or that its event ignores.",
    ),
];

pub(super) const NEVER: &str = "the hook never runs";

const CHOOSE_FILES_WITH_IF: &str = r#"a matcher sees only the tool's name: write "Edit|Write", and choose files with "if": "Edit(*.py)""#;

pub(super) fn new_matcher(exam: &Exam, matcher: &str) -> Option<Action> {
    exam.group().map(|(group, _)| Action::set(group.with_trailing_token("matcher"), matcher))
}

fn rule_as_matcher(exam: &Exam) -> Vec<Finding> {
    let written = exam
        .hook
        .matcher
        .as_deref()
        .filter(|text| exam.event.is_about_a_tool() && text.contains('('))
        .unwrap_or_default();
    let pieces = alternatives(written);
    let is_dead_rule = |piece: &&&str| {
        let Condition { tool, pattern } = Condition::parse(piece);
        piece.contains('(')
            && tools::exists(tool)
            && (pattern.is_none()
                || Matcher::new(Some(piece), exam.event, exam.setup.client).matches(tool)
                    == Some(false))
            && !piece.ends_with("(.*)")
    };
    let Some(dead) = pieces.iter().find(is_dead_rule) else { return Vec::new() };
    let rules: Vec<_> = pieces.iter().flat_map(|piece| single_rules(piece)).collect();
    let repair = exam.group().and_then(|(at, group)| {
        let mut group = group.to_value();
        let handlers = group["hooks"]
            .as_array()
            .filter(|handlers| handlers.iter().all(|handler| handler.get("if").is_none()))?;
        let mut names: Vec<_> = rules.iter().map(|rule| Condition::parse(rule).tool).collect();
        names.dedup();
        names.iter().all(|name| tools::exists(name)).then_some(())?;
        let spelt = |rule: &String| {
            if rule.contains('(') || rules.len() == 1 { rule.clone() } else { format!("{rule}(*)") }
        };
        group["hooks"] = handlers
            .iter()
            .flat_map(|handler| rules.iter().map(|rule| with_condition(handler, &spelt(rule))))
            .collect();
        group["matcher"] = names.join("|").into();
        Some(Action::set(at, group))
    });
    let tool = Condition::parse(dead).tool;
    let is_plain_rule = rules.iter().map(|rule| Condition::parse(rule)).all(|rule| {
        rule.pattern.is_none_or(|pattern| {
            !pattern.contains(".*") && !pattern.contains('\\') && rule.looks() != Looks::AtNothing
        })
    });
    let finding = Finding::new(
        Severity::Error,
        exam.matcher_spot(),
        format!(
            "the matcher `{dead}` is a permission rule, but a matcher sees only the tool's name"
        ),
    );
    vec![
        finding
            .so(format!("the hook never runs for {tool}"))
            .fix(format!("write \"matcher\": \"{tool}\", and \"if\": \"{dead}\" on the handler"))
            .repaired(is_plain_rule, repair),
    ]
}

fn dead_matcher(exam: &Exam) -> Vec<Finding> {
    let written = exam.hook.matcher.as_deref().unwrap_or_default();
    let error =
        |message: String| Finding::new(Severity::Error, exam.matcher_spot(), message).so(NEVER);
    let by_path = || {
        if exam.event.is_about_a_tool() && written.contains('.') {
            return CHOOSE_FILES_WITH_IF.to_owned();
        }
        let subjects: Vec<_> = exam.event.subjects().into_iter().take(7).collect();
        format!("write one of {}, or leave it out", subjects.join(", "))
    };
    if exam.hook.inactive.is_some()
        && exam.group().is_some_and(|(_, group)| {
            group.get("matcher").is_some_and(|matcher| matcher.as_str().is_none())
        })
    {
        return Vec::new();
    }
    match exam.matcher() {
        Matcher::Names(names) if names.is_empty() => vec![
            error(format!("the matcher `{written}` names nothing"))
                .fix("leave it out to match everything"),
        ],
        Matcher::Names(names) => dead_names(exam, names).into_iter().collect(),
        Matcher::Invalid(cause) => vec![
            error(format!(
                "the matcher `{written}` is not a valid JavaScript regular expression ({cause})"
            ))
            .fix(by_path()),
        ],
        Matcher::Pattern(_) | Matcher::Linear(_)
            if exam.subjects().is_empty() && !may_match_unknown(exam, written) =>
        {
            let needs_newer = written.contains(',') && exam.setup.client < version::COMMA_LISTS;
            let finding = error(format!(
                "the matcher `{written}` matches no {}",
                if exam.event.is_about_a_tool() { "tool's name" } else { "value of its event" }
            ));
            match written.replace("\\|", "|").replace(", ", "|").replace(',', "|") {
                list if needs_newer => vec![
                    finding
                        .fix(format!(
                            "commas need Claude Code {}; write `{list}`",
                            version::COMMA_LISTS
                        ))
                        .repaired(true, new_matcher(exam, &list)),
                ],
                list if written.contains("\\|") => vec![
                    finding.fix(format!("write `{list}`")).repaired(true, new_matcher(exam, &list)),
                ],
                _ => vec![finding.fix(by_path())],
            }
        }
        _ => Vec::new(),
    }
}

/// Whether a pattern that matches nothing known could be meant for an MCP tool or a name of the user's own.
fn may_match_unknown(exam: &Exam, pattern: &str) -> bool {
    match exam.event.subject {
        Subject::OneOf(..) => false,
        Subject::Tool => {
            let first_word = pattern
                .trim_start_matches(['^', '('])
                .split(|c: char| !c.is_ascii_alphanumeric())
                .next()
                .unwrap_or("");
            let is_about_content =
                text::mentions(pattern, &["\\.", " ", ":", "/", "\"", "\\s", "\\|", ","])
                    || pattern.starts_with(['.', '*'])
                        && !pattern.starts_with(".*")
                        && !pattern.starts_with(".+");
            pattern.contains("mcp__")
                || !(is_about_content
                    || tools::names().any(|tool| tool.eq_ignore_ascii_case(first_word))
                    || first_word == "MultiEdit")
        }
        _ => true,
    }
}

fn dead_names(exam: &Exam, names: &[String]) -> Option<Finding> {
    let (event, known) = (exam.event, exam.event.subjects());
    let is_tool_event = event.is_about_a_tool();
    let exists =
        |name: &str| if is_tool_event { tools::exists(name) } else { known.contains(&name) };
    let meant = |name: &str| match name.strip_prefix("mcp__") {
        _ if !is_tool_event => text::closest(name, known.iter().copied())
            .or(known.iter().copied().find(|value| value.starts_with(&format!("{name}_"))))
            .map(str::to_owned),
        Some(server) => Some(format!("mcp__{}__.*", server.trim_end_matches('_'))),
        None if name.contains(' ') && name.split(' ').all(tools::exists) => {
            Some(name.replace(' ', "|"))
        }
        None => tools::meant_by(name).map(str::to_owned),
    };
    let is_covered = |name: &str| {
        meant(name).is_some_and(|meant| names.contains(&meant))
            || (name == "MultiEdit" && names.iter().any(|other| exists(other)))
    };
    let is_own_name = |name: &str| {
        matches!(event.subject, Subject::Open(..))
            && event.name != "Notification"
            && !tools::exists(name)
            && !known.iter().any(|value| value.eq_ignore_ascii_case(name))
    };
    let dead: Vec<_> = names
        .iter()
        .filter(|name| !exists(name) && !is_covered(name) && !is_own_name(name))
        .collect();
    let name = dead.first()?;
    let is_all_dead = names.iter().all(|name| !exists(name) && !is_own_name(name));
    let is_misspelt = meant(name).is_some_and(|meant| {
        text::closest(name, [meant.as_str()]).is_some()
            || name.starts_with("mcp__")
            || name.contains(' ')
    });
    // A client can have tools and notifications that hookctl has not heard of.
    let may_be_new = meant(name).is_none()
        && match event.subject {
            Subject::Tool => {
                name.starts_with(char::is_uppercase)
                    && name.chars().filter(|c| c.is_uppercase()).count() > 1
                    && !name.contains(' ')
            }
            Subject::Open(..) => name.contains('_'),
            _ => exam.setup.client > version::NEWEST_KNOWN,
        };
    let message = match is_tool_event {
        true => format!(
            "the matcher names `{name}`, but no tool is called that (names are exact and \
             case-sensitive)"
        ),
        false => format!(
            "the matcher names `{name}`, but on {} it is compared with {}",
            event.name,
            known.join(", ")
        ),
    };
    let finding = Finding::new(
        Severity::error_if((is_all_dead || is_misspelt) && !may_be_new),
        exam.matcher_spot(),
        message,
    );
    let finding = finding.so(if is_all_dead { NEVER } else { "that part of it never matches" });
    let Some(corrected) = names
        .iter()
        .map(|name| if dead.contains(&name) { meant(name) } else { Some(name.clone()) })
        .collect::<Option<Vec<_>>>()
    else {
        return Some(finding.fix(if is_tool_event {
            "name a tool such as Bash, Edit or Write; `if` on the handler chooses among its calls"
        } else {
            "use one of those, or leave the matcher out"
        }));
    };
    // A list that gains a pattern becomes one, and a pattern matches anywhere in a name.
    let only_case_differs =
        dead.iter().all(|name| meant(name).is_some_and(|meant| meant.eq_ignore_ascii_case(name)));
    let is_safe = only_case_differs
        || is_misspelt && dead.len() == 1 && (names.len() == 1 || !name.starts_with("mcp__"))
        || **name == "MultiEdit";
    let corrected = corrected.join("|");
    Some(
        finding
            .fix(format!("write `{corrected}`"))
            .repaired(is_safe, new_matcher(exam, &corrected)),
    )
}

fn loose_matcher(exam: &Exam) -> Vec<Finding> {
    let Some(written) = exam
        .hook
        .matcher
        .as_deref()
        .filter(|text| !among(text, "* .* .+ ^.*$ . ^.* (.*)") && !text.is_empty())
    else {
        return Vec::new();
    };
    let finding = |severity, message: String| Finding::new(severity, exam.matcher_spot(), message);
    if exam.event.subject == Subject::Nothing {
        let is_filter = exam.program.refuses()
            && exam
                .program
                .calls()
                .any(|(_, call)| call.is_certain && call.name() == "exit" && call.line() == "2");
        let finding = finding(
            Severity::error_if(is_filter),
            format!("{} takes no matcher, so `{written}` is ignored", exam.event.name),
        );
        return vec![
            finding
                .so("the hook runs every time")
                .fix("remove the matcher, and test the payload in the hook"),
        ];
    }
    if exam.matcher().matches_everything() && !written.contains("(?!") {
        let message = format!(
            "the matcher `{written}` is read as a regular expression with an empty alternative, \
             which matches everything"
        );
        let finding = finding(
            Severity::error_if(
                written.contains("==") || written.contains("&&") || written.contains("||"),
            ),
            message,
        )
        .so("the hook runs for every call");
        return vec![finding.fix("list names with one bar between them, such as `Edit|Write`")];
    }
    let Some(tool) = written.strip_suffix(":*").filter(|tool| tools::exists(tool)) else {
        return Vec::new();
    };
    let message = format!(
        "the matcher `{written}` is read as a regular expression, and `:*` means nothing in it"
    );
    let finding = finding(Severity::Warning, message);
    vec![finding.so(format!("the hook runs for every {tool} call")).fix(format!("write `{tool}`"))]
}
