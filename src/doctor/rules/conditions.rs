//! `if` rules that never hold, and handlers that their event never starts.

use serde_json::{Value, json};

use super::matching::NEVER;
use super::{Check, Rule, rule};
use crate::client::condition::{Condition, Looks};
use crate::client::{Matcher, dispatch, tools, version};
use crate::doctor::{Action, Edit, Exam, Finding, Severity};
use crate::text::{self, among};

pub static RULES: &[Rule] = &[
    rule(
        "dead-condition",
        Check::Entry(dead_condition),
        "An `if` rule that can never match, or that misses one of the matcher's tools.",
    ),
    rule(
        "never-starts",
        Check::Entry(never_starts),
        "A handler that its event does not run: by type, by `if`, or for a plugin's placeholder.",
    ),
];

/// Splits `A(x|y)|B(z)` at the bars outside parentheses.
pub(super) fn alternatives(text: &str) -> Vec<&str> {
    let mut depth = 0;
    let is_bar = |c: char| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0 && "|,".contains(c)
    };
    text.split(is_bar).map(str::trim).filter(|piece| !piece.is_empty()).collect()
}

/// One rule for each choice in `Edit(*.{js,ts})` or `Bash(git *|npm *)`.
pub(super) fn single_rules(rule: &str) -> Vec<String> {
    let Condition { tool, pattern: Some(pattern) } = Condition::parse(rule) else {
        return vec![rule.into()];
    };
    let braces = pattern
        .split_once('{')
        .and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        .filter(|(_, (choices, _))| choices.contains(','));
    match braces {
        Some((before, (choices, after))) => {
            choices.split(',').map(|choice| format!("{tool}({before}{choice}{after})")).collect()
        }
        None => pattern.split('|').map(|choice| format!("{tool}({})", choice.trim())).collect(),
    }
}

pub(super) fn with_condition(handler: &Value, rule: &str) -> Value {
    let mut handler = handler.clone();
    if let Some(fields) = handler.as_object_mut().filter(|_| rule.contains('(')) {
        fields.insert("if".into(), rule.into());
    }
    handler
}

fn dead_condition(exam: &Exam) -> Vec<Finding> {
    let rule = exam
        .hook
        .handler
        .condition()
        .filter(|_| exam.event.is_about_a_tool() && exam.setup.client >= version::IF_FIELD);
    let Some(rule) = rule else { return Vec::new() };
    let condition = Condition::parse(rule);
    let error =
        |message: String| Finding::new(Severity::Error, exam.field_spot("if"), message).so(NEVER);
    let copies = |rules: &[String]| {
        let (pointer, handler) = (exam.pointer(), &exam.hook.handler.0);
        let list = exam.group()?.0.with_trailing_token("hooks");
        let more =
            rules[1..].iter().map(|rule| Edit::Append(list.clone(), with_condition(handler, rule)));
        Some(Action::at(
            &pointer,
            [Edit::Set(pointer.with_trailing_token("if"), json!(rules[0]))].into_iter().chain(more),
        ))
    };
    let rules: Vec<_> = alternatives(rule).into_iter().flat_map(single_rules).collect();
    if rules.len() > 1 && !rule.contains(" | ") || alternatives(rule).len() > 1 {
        let is_clear = rules
            .iter()
            .all(|rule| rule.contains('(') && tools::exists(Condition::parse(rule).tool));
        let finding =
            error(format!("`if` holds one permission rule, and `{rule}` has several choices"))
                .fix("write one handler for each choice");
        return vec![finding.repaired(true, is_clear.then(|| copies(&rules)).flatten())];
    }
    if !tools::exists(condition.tool) && !condition.tool.starts_with("mcp__") {
        let lone_tool = exam
            .subjects()
            .first()
            .filter(|_| exam.subjects().len() == 1 && !rule.contains(['(', '=']));
        let respelt = tools::meant_by(condition.tool.trim())
            .map(|tool| format!("{tool}{}", &rule[condition.tool.len().min(rule.len())..]));
        let finding = error(format!(
            "`if` must be a permission rule such as Bash(git *), and `{rule}` names no tool"
        ));
        return vec![match respelt.clone().or(lone_tool.map(|tool| format!("{tool}({rule})"))) {
            Some(meant) => finding
                .fix(format!("write `{meant}`"))
                .repaired(respelt.is_some(), copies(&[meant])),
            None => finding.fix("write Tool(pattern)"),
        }];
    }
    if exam.matcher().matches(condition.tool) == Some(false) && !exam.subjects().is_empty() {
        let message = format!(
            "`if` is about {}, which the matcher `{}` never lets through",
            condition.tool,
            exam.hook.matcher.as_deref().unwrap_or("")
        );
        return vec![error(message).fix("name the same tool in both")];
    }
    let Some(pattern) = condition.pattern else { return Vec::new() };
    let is_regex = text::mentions(pattern, &["\\.", "\\s", "\\b"])
        || pattern.starts_with('^')
        || pattern.ends_with('$')
        || (condition.looks() == Looks::AtCommand
            && (pattern.starts_with(".*") || pattern.ends_with(" .*")));
    if is_regex {
        return vec![
            error(format!(
                "`{pattern}` is written as a regular expression, but an `if` rule knows only `*`"
            ))
            .fix("write it with * for any text"),
        ];
    }
    if among(condition.tool, "Agent WebFetch") && exam.setup.client <= version::NEWEST_KNOWN {
        return vec![
            error(format!("an `if` pattern for {} matches no call", condition.tool))
                .fix("remove the `if`, and test the payload in the hook"),
        ];
    }
    let other = [("Edit", "Write"), ("Write", "Edit")].into_iter().find(|(tool, other)| {
        *tool == condition.tool && exam.subjects().iter().any(|subject| subject == other)
    });
    let has_sibling = |other: &str| {
        exam.twins().any(|twin| {
            twin.handler.condition().is_some_and(|rule| Condition::parse(rule).tool == other)
        })
    };
    let Some((_, other)) = other
        .filter(|(_, other)| !has_sibling(other) && matches!(exam.matcher(), Matcher::Names(_)))
    else {
        return Vec::new();
    };
    let finding = Finding::new(
        Severity::Error,
        exam.field_spot("if"),
        format!("the matcher names {other} too, but `{rule}` does not cover it"),
    );
    let added = format!("{other}({pattern})");
    vec![
        finding
            .so(format!("the hook never runs for {other}"))
            .fix(format!("add a copy of the handler with `{added}`"))
            .repaired(true, copies(&[rule.into(), added])),
    ]
}

fn never_starts(exam: &Exam) -> Vec<Finding> {
    let Some(reason) = dispatch::never_starts(exam.setup, exam.hook, exam.event)
        .filter(|_| crate::client::handler::TYPES.contains(&exam.hook.handler.kind()))
    else {
        return Vec::new();
    };
    let (field, advice) = match () {
        _ if reason.contains("PLUGIN") => {
            ("command", "name the script by \"$CLAUDE_PROJECT_DIR\" or \"$HOME\"")
        }
        _ if reason.contains("`if`") => ("if", "remove the `if`"),
        _ => ("type", "use a handler of type command"),
    };
    vec![Finding::new(Severity::Error, exam.field_spot(field), reason).so(NEVER).fix(advice)]
}
