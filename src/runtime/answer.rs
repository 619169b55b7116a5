//! What a built-in hook can say. None of it allows a call, and all of it goes with exit status 0.

use serde_json::json;

use super::guard::Level;

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Silent,
    Plain(String),
    /// Stops a tool call.
    Permission(Level, String),
    /// Text for the model, on the named event.
    Context(&'static str, String),
    /// Sends the agent back to work.
    SendBack(String),
    TellUser(String),
    TerminalSequence(String),
}

impl Answer {
    pub fn to_text(&self) -> String {
        let json = match self {
            Self::Silent => return String::new(),
            Self::Plain(text) => return format!("{text}\n"),
            Self::Permission(level, reason) => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": level.name(),
                "permissionDecisionReason": reason,
            }}),
            Self::Context(event, text) => {
                json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}})
            }
            Self::SendBack(reason) => json!({"decision": "block", "reason": reason}),
            Self::TellUser(text) => json!({"systemMessage": text}),
            Self::TerminalSequence(sequence) => json!({"terminalSequence": sequence}),
        };
        format!("{json}\n")
    }
}
