//! What the client makes of a hook's exit status and output.

use serde_json::Value;

use super::events::{Event, ExitTwo};
use super::{Handler, Version};
use crate::host::process::Ending;
use crate::text::among;

/// From the weakest to the strongest: of several hooks, the strongest decides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    GoesAhead,
    FailedAndIgnored,
    Asked,
    Blocked,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::GoesAhead => "goes ahead",
            Self::FailedAndIgnored => "failed and ignored",
            Self::Asked => "asked",
            Self::Blocked => "blocked",
        }
    }
}

/// `ending` is `None` if the hook could not be started. Returns the verdict and why.
pub fn judge(
    event: &Event,
    handler: &Handler,
    client: Version,
    ending: Option<Ending>,
    stdout: &str,
    stderr: &str,
) -> (Verdict, String) {
    if handler.is_async() {
        return (
            Verdict::GoesAhead,
            "it is async, so Claude Code does not wait for its answer".into(),
        );
    }
    let can_block = matches!(event.exit_two, ExitTwo::Blocks(_) | ExitTwo::Continues);
    let failed = |cause: String| {
        let fails_closed = handler.blocks_on_failure(client)
            && (event.fails_closed || matches!(event.exit_two, ExitTwo::Blocks(_)));
        match fails_closed || event.name == "WorktreeCreate" {
            true => (Verdict::Blocked, format!("{cause}, and here a failure blocks")),
            false => (Verdict::FailedAndIgnored, cause),
        }
    };
    let status = match ending {
        None => return failed("it could not be started".into()),
        Some(Ending::TimedOut) => return failed("it ran past its timeout".into()),
        Some(Ending::Signalled) => return failed("it was killed".into()),
        Some(Ending::Exited(status)) => status,
    };
    if status == 2 {
        return match event.exit_two {
            _ if can_block => (
                Verdict::Blocked,
                Some(stderr.trim())
                    .filter(|text| !text.is_empty())
                    .unwrap_or("it exited with 2")
                    .into(),
            ),
            ExitTwo::TellsModel => (
                Verdict::GoesAhead,
                "the tool has already run; the model is shown the hook's standard error".into(),
            ),
            _ => (
                Verdict::FailedAndIgnored,
                format!("exit status 2 blocks nothing on {}", event.name),
            ),
        };
    }
    let Some(answer) = serde_json::from_str::<Value>(stdout).ok().filter(Value::is_object) else {
        return match status {
            0 if stdout.contains("\"hookSpecificOutput\"") || stdout.contains("\"decision\"") => (
                Verdict::GoesAhead,
                "its output is not one JSON object alone, so it is taken for plain text".into(),
            ),
            0 => (Verdict::GoesAhead, "it raised no objection".into()),
            _ => failed(format!("it exited with {status}, and only 2 blocks")),
        };
    };
    match mistake(event, &answer) {
        Some(Mistake::Rejected(cause)) => return failed(cause),
        Some(Mistake::Ignored(cause)) if decision(event, &answer).0 == Verdict::GoesAhead => {
            return (Verdict::GoesAhead, cause);
        }
        _ => {}
    }
    decision(event, &answer)
}

fn decision(event: &Event, answer: &Value) -> (Verdict, String) {
    let specific = &answer["hookSpecificOutput"];
    let because = |reason: &Value| reason.as_str().unwrap_or("it gave no reason").to_owned();
    let permission = specific["permissionDecision"]
        .as_str()
        .filter(|_| among("permissionDecision", event.answers));
    match permission {
        _ if answer["continue"] == false => (
            Verdict::Blocked,
            format!("Claude stops altogether: {}", because(&answer["stopReason"])),
        ),
        Some("deny") => (Verdict::Blocked, because(&specific["permissionDecisionReason"])),
        Some("ask" | "defer") => (Verdict::Asked, because(&specific["permissionDecisionReason"])),
        Some(_) => {
            (Verdict::GoesAhead, "it allows the call, which skips the permission prompt".into())
        }
        None if specific["decision"]["behavior"] == "deny" => {
            (Verdict::Blocked, because(&specific["decision"]["message"]))
        }
        None if answer["decision"] == "block" => match event.exit_two {
            ExitTwo::Blocks(_) | ExitTwo::Continues => {
                (Verdict::Blocked, because(&answer["reason"]))
            }
            ExitTwo::TellsModel => {
                (Verdict::GoesAhead, format!("the model is told: {}", because(&answer["reason"])))
            }
            ExitTwo::Nothing => {
                (Verdict::GoesAhead, format!("`decision` blocks nothing on {}", event.name))
            }
        },
        None if specific["additionalContext"].is_string() => {
            (Verdict::GoesAhead, "it adds context for the model".into())
        }
        None => (Verdict::GoesAhead, "it raised no objection".into()),
    }
}

pub enum Mistake {
    /// The client reports the answer as an error.
    Rejected(String),
    /// The client takes the answer but not what it meant to say.
    Ignored(String),
}

/// What is wrong with a JSON answer. Values that are not strings of a fixed set are not checked.
pub fn mistake(event: &Event, answer: &Value) -> Option<Mistake> {
    let fixed = |value: &'_ Value| {
        value
            .as_str()
            .filter(|text| text.chars().all(|c| c.is_ascii_alphabetic()) && !text.is_empty())
            .map(str::to_owned)
    };
    if let Some(decision) =
        fixed(&answer["decision"]).filter(|decision| !among(decision, "approve block"))
    {
        return Some(Mistake::Rejected(format!(
            "`decision` must be \"approve\" or \"block\", not \"{decision}\""
        )));
    }
    if let Some(specific) = answer.get("hookSpecificOutput").and_then(Value::as_object) {
        let Some(name) = specific.get("hookEventName") else {
            return Some(Mistake::Rejected(format!(
                "`hookSpecificOutput` lacks \"hookEventName\": \"{}\"",
                event.name
            )));
        };
        if let Some(other) = fixed(name).filter(|name| name != event.name) {
            return Some(Mistake::Rejected(format!(
                "`hookEventName` is \"{other}\", but this hook runs on {}",
                event.name
            )));
        }
        if let Some(word) = specific
            .get("permissionDecision")
            .and_then(fixed)
            .filter(|word| !among(word, "allow deny ask defer"))
        {
            return Some(Mistake::Rejected(format!(
                "`permissionDecision` must be allow, deny or ask, not \"{word}\""
            )));
        }
        let unheard = ["permissionDecision", "decision"]
            .into_iter()
            .find(|key| specific.contains_key(*key) && !among(key, event.answers));
        return unheard.map(|key| {
            Mistake::Ignored(format!(
                "{} does not read `{key}` in `hookSpecificOutput`",
                event.name
            ))
        });
    }
    if let Some(key) = ["permissionDecision", "additionalContext", "updatedInput"]
        .into_iter()
        .find(|key| answer.get(key).is_some())
    {
        return Some(Mistake::Ignored(format!(
            "`{key}` counts only inside `hookSpecificOutput`, beside `hookEventName`"
        )));
    }
    let refuses = |(key, value): &(&String, &Value)| match key.as_str() {
        "block" | "blocked" | "deny" => **value == true,
        "allow" | "allowed" | "approved" => **value == false,
        "action" | "permission" | "behavior" | "result" | "status" => {
            value.as_str().is_some_and(|word| among(word, "block deny blocked denied"))
        }
        _ => false,
    };
    let invented = answer
        .as_object()?
        .iter()
        .find(refuses)
        .filter(|_| answer.get("decision").is_none() && answer["continue"] != false);
    invented.map(|(key, _)| {
        Mistake::Ignored(format!(
            "Claude Code does not read `{key}`, so this answer blocks nothing"
        ))
    })
}
