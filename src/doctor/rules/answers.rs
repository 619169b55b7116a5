//! JSON answers that the client does not take as they were meant.

use serde_json::Value;

use super::{Check, Rule, rule};
use crate::client::answer::{self, Mistake};
use crate::doctor::program::foreign::Foreign;
use crate::doctor::program::jq::Filter;
use crate::doctor::{Exam, Finding, Severity};
use crate::settings::json::Node;
use crate::shell::trace::{Call, Site, UNKNOWN};
use crate::text::{among, mentions};

pub static RULES: &[Rule] = &[rule(
    "wrong-answer",
    Check::Command(wrong_answer),
    "JSON of the wrong shape, on the wrong stream, or after other output.",
)];

const ANSWER_WORDS: &[&str] = &[
    "ecision",
    "hookSpecificOutput",
    "additionalContext",
    "\"block",
    "\"deny",
    "\"allow",
    "\"continue",
    "systemMessage",
];

/// What a call prints, if that is written out.
pub(super) fn printed(call: &Call) -> Option<String> {
    match call.name() {
        // Braces outside quotes, which the trace has expanded as bash would.
        "echo"
            if let Some(word) = call.rest().first().filter(|arg| arg.raw().starts_with("{\"")) =>
        {
            Some(word.raw().replace('"', ""))
        }
        "echo" | "printf" | "cat" => Some(crate::shell::trace::printed_by(call)?.text),
        // A jq program that builds an object is JSON but for its bare keys and its variables.
        "jq" => {
            let filter = &Filter::program(call)?.text;
            let words = filter
                .get(filter.find('{')?..=filter.rfind('}')?)?
                .split_inclusive([':', ',', '}'])
                .map(|piece| match piece.trim_start().starts_with(['$', '(', '.']) {
                    true => format!("\"{UNKNOWN}\"{}", &piece[piece.len() - 1..]),
                    false => piece.to_owned(),
                });
            Node::parse(&words.collect::<String>()).map(|node| node.to_value().to_string())
        }
        _ => None,
    }
}

fn right_shape(event: &str) -> String {
    let specific = |fields: &str| {
        format!(r#"{{"hookSpecificOutput": {{"hookEventName": "{event}", {fields}}}}}"#)
    };
    let shape = match event {
        "PreToolUse" => {
            specific(r#""permissionDecision": "deny", "permissionDecisionReason": "…""#)
        }
        "PermissionRequest" => specific(r#""decision": {"behavior": "deny"}"#),
        _ => format!(
            r#"{{"decision": "block", "reason": "…"}}, or {}"#,
            specific(r#""additionalContext": "…""#)
        ),
    };
    format!("print {shape}")
}

fn wrong_answer(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    let finding = |site: &Site, is_broken: bool, cause: String, advice: &str| {
        let consequence = if is_broken {
            "Claude Code does not act on the answer"
        } else {
            "only the exit status counts"
        };
        Finding::new(Severity::error_if(is_broken), exam.site_spot(site), cause)
            .so(consequence)
            .fix(advice)
    };
    let shape = right_shape(exam.event.name);
    let exits_two = program.exits_with(2);
    let to_client = |call: &Call| !call.frame.captured && !call.frame.to_stderr;
    let in_shell =
        program.calls().filter(|(_, call)| !call.frame.captured).filter_map(|(index, call)| {
            let text = printed(call).filter(|text| {
                text.trim_start().starts_with('{') && mentions(text, ANSWER_WORDS)
            })?;
            let is_broken = !exits_two.iter().any(|exit| {
                program.precedes(index, *exit)
                    && program.trace.calls[*exit].frame.branches == call.frame.branches
            });
            let Ok(answer) = serde_json::from_str::<Value>(
                &text.replace(&format!(": {UNKNOWN}"), ": 0").replace(&format!(":{UNKNOWN}"), ":0"),
            ) else {
                let is_whole = text.trim_end().ends_with('}')
                    && !text.contains(UNKNOWN)
                    && !text.contains('%')
                    && to_client(call);
                return is_whole.then(|| {
                    finding(
                        &call.site,
                        is_broken,
                        "this answer is not valid JSON once the shell has removed its quotes"
                            .into(),
                        "put the JSON in single quotes, or build it with jq -n",
                    )
                });
            };
            if call.frame.to_stderr {
                return is_broken.then(|| {
                    finding(
                        &call.site,
                        true,
                        "this JSON answer goes to stderr, but only stdout is read as JSON".into(),
                        "print it to stdout",
                    )
                });
            }
            let is_noise = |(earlier, other): &(usize, &Call)| {
                among(other.name(), "echo printf")
                    && to_client(other)
                    && program.precedes(*earlier, index)
                    && !other.line().trim().is_empty()
            };
            let moves_stdout =
                program.calls().any(|(_, call)| call.name() == "exec" && call.rest().is_empty());
            if let Some((_, noise)) = program.calls().find(is_noise).filter(|_| !moves_stdout) {
                return Some(finding(
                    &noise.site,
                    is_broken,
                    "this is printed before the JSON answer, so the output is taken for plain text"
                        .into(),
                    "send it to stderr with >&2",
                ));
            }
            let (Mistake::Rejected(cause) | Mistake::Ignored(cause)) =
                answer::mistake(exam.event, &answer).filter(|_| !serves_other_events(exam))?;
            Some(finding(&call.site, is_broken && !only_allows(&answer), cause, &shape))
        });
    let in_foreign = program
        .foreign
        .iter()
        .filter(|code| to_client(&program.trace.calls[code.call]))
        .filter_map(|code| {
            let (at, cause) = foreign_mistake(exam, code)?;
            Some(finding(&code.site(at..at + 8), code.exit(2).is_none(), cause, &shape))
        });
    in_shell.chain(in_foreign).collect()
}

fn serves_other_events(exam: &Exam) -> bool {
    exam.twins().any(|twin| twin.event != exam.hook.event)
        && exam.program.mentions(&["hook_event_name", "$1"])
}

/// A wrong way of saying "go ahead" still ends in going ahead.
fn only_allows(answer: &Value) -> bool {
    answer["decision"].as_str().is_some_and(|word| among(word, "allow continue proceed"))
        && answer.get("hookSpecificOutput").is_none()
}

/// Gathers the keys and fixed values that the code names into the answer that they suggest.
fn foreign_mistake(exam: &Exam, code: &Foreign) -> Option<(usize, String)> {
    let text = &code.code;
    let value_of = |key: &str| {
        text.match_indices(key).find_map(|(at, _)| {
            let is_whole = !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
            let after = text[at + key.len()..].trim_start_matches(['"', '\'']);
            let is_argument =
                || text[..at].rsplit('\n').next().is_some_and(|line| line.contains("dict("));
            let rest = (after.strip_prefix(':').or(after.strip_prefix("] = ")))
                .or(after.strip_prefix('=').filter(|_| is_argument()))
                .filter(|_| is_whole)?
                .trim_start();
            let word =
                rest.strip_prefix(['"', '\'']).and_then(|rest| rest.split(['"', '\'']).next());
            Some((at, Value::from(word.unwrap_or(UNKNOWN))))
                // Elsewhere, a wrong way of allowing still ends in going ahead.
                .filter(|(_, word)| {
                    word != "allow" && word != "approve" || exam.event.name == "PermissionRequest"
                })
        })
    };
    let (mut answer, mut specific) = (serde_json::json!({}), serde_json::json!({}));
    let is_nested = text.contains("hookSpecificOutput");
    let mut first = None;
    for key in ["permissionDecision", "additionalContext", "decision", "hookEventName"] {
        let Some((at, value)) = value_of(key) else { continue };
        let is_inside = is_nested && (key != "decision" || exam.event.name == "PermissionRequest");
        *if is_inside { &mut specific[key] } else { &mut answer[key] } = value;
        first = first.or(Some(at));
    }
    if is_nested {
        specific["hookEventName"] = specific
            .get("hookEventName")
            .cloned()
            .or(text.contains("hookEventName").then(|| UNKNOWN.into()))
            .unwrap_or(Value::Null);
        specific.as_object_mut()?.retain(|_, value| !value.is_null());
        answer["hookSpecificOutput"] = specific;
    }
    let first = first.filter(|_| mentions(text, &["print", "stdout", "stderr", "console."]))?;
    let prints_object = |(at, form): (usize, &str)| {
        let argument = text[at + form.len()..].split(')').next()?;
        let is_named = text.contains(&format!("{argument} = {{"))
            && !argument.is_empty()
            && !mentions(text, &["dump", "stringify"]);
        (argument.starts_with('{') || is_named).then_some(at)
    };
    let prints = ["print(", "console.log("].iter().flat_map(|form| text.match_indices(form));
    if let Some(at) = prints.take(200).find_map(prints_object) {
        return Some((
            at,
            "this prints the language's own notation for an object, which is not JSON".into(),
        ));
    }
    let on_stderr = text.lines().find(|line| {
        mentions(line, &["json.dumps", "JSON.stringify"])
            && mentions(line, &["stderr", "console.error"])
    });
    let prints_elsewhere = text.lines().any(|line| {
        mentions(line, &["json.dump", "JSON.stringify"])
            && !mentions(line, &["stderr", "console.error"])
    });
    if let Some(line) = on_stderr.filter(|_| !prints_elsewhere && code.exit(2).is_none()) {
        return Some((
            text.find(line.trim())?,
            "this JSON answer goes to stderr, but only stdout is read as JSON".into(),
        ));
    }
    match answer::mistake(exam.event, &answer).filter(|_| !serves_other_events(exam)) {
        Some(Mistake::Rejected(cause) | Mistake::Ignored(cause)) => Some((first, cause)),
        None => foreign_noise(text).map(|at| {
            (
                at,
                "this is printed before the JSON answer, so the output is taken for plain text"
                    .into(),
            )
        }),
    }
}

/// A plain print that stands before the answer's, no deeper than it and in the same function.
fn foreign_noise(text: &str) -> Option<usize> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let prints = |line: &str| {
        ["print(", "console.log("].iter().any(|form| line.trim_start().starts_with(form))
            && line.trim_end().trim_end_matches(';').ends_with(')')
    };
    let answer_at = ["print(json.dumps", "console.log(JSON.stringify", "json.dump("]
        .iter()
        .filter_map(|form| text.find(form))
        .min()?;
    let mut before = text[..answer_at].rsplit('\n');
    let mut depth = before.next()?.len();
    let mut on_the_way = before
        .filter(|line| !line.trim().is_empty())
        .take_while(|line| !mentions(line, &["def ", "function "]))
        .filter(|line| {
            depth = depth.min(indent(line));
            indent(line) == depth
        });
    text.find(on_the_way.find(|line| prints(line) && !line.contains("stderr"))?.trim())
}
