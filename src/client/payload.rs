//! What the client gives a hook: its JSON payload and its environment.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::events::{Event, Subject};
use super::{Hook, Occasion, Setup, tools};

/// A realistic payload. Files that it names by default are in `scratch`.
pub fn payload(occasion: &Occasion, start: &Path, scratch: &Path, session: &str) -> Value {
    let event = occasion.event;
    let transcript = scratch.join("transcript.jsonl");
    let given = occasion.input.as_ref().and_then(Value::as_object).cloned().unwrap_or_default();
    let file =
        given.get("file_path").cloned().unwrap_or_else(|| json!(scratch.join("example.txt")));
    let members = |text: &str| -> Map<String, Value> {
        let text = [
            ("\"@FILE@\"", &file),
            ("\"@FOLDER@\"", &json!(scratch)),
            ("\"@TRANSCRIPT@\"", &json!(transcript)),
        ]
        .iter()
        .fold(text.to_owned(), |text, (mark, path)| text.replace(mark, &path.to_string()));
        serde_json::from_str(&format!("{{{text}}}")).expect("the tables hold valid JSON")
    };
    let mut payload = json!({
        "session_id": session,
        "transcript_path": transcript,
        "cwd": start,
        "prompt_id": session,
        "permission_mode": "default",
        "hook_event_name": event.name,
    });
    let mut fields = members(event.payload);
    let subject = tools::current_name(occasion.subject.as_deref().unwrap_or_default());
    if event.name == "Notification" && subject != "permission_prompt" {
        fields.insert("message".into(), "Claude is waiting for your input".into());
    }
    match event.subject {
        Subject::Tool => {
            let tool = tools::named(subject);
            let mut input = members(tool.map_or("", |tool| tool.input));
            input.extend(given);
            if let Some(response) = fields.get_mut("tool_response") {
                *response = members(tool.map_or("", |tool| tool.response)).into();
            }
            fields.extend([
                ("tool_name".into(), subject.into()),
                ("tool_input".into(), input.into()),
                ("tool_use_id".into(), "toolu_test".into()),
            ]);
        }
        Subject::OneOf(field, _) | Subject::Open(field, _) => {
            fields.extend([(field.into(), subject.into())].into_iter().chain(given))
        }
        Subject::Nothing => fields.extend(given),
    }
    fields.into_iter().for_each(|(name, value)| payload[name] = value);
    payload
}

/// The variables that the client sets for a hook, beside its own environment and `env`.
pub fn variables(setup: &Setup, hook: &Hook) -> Vec<(&'static str, String)> {
    let text = |path: &Path| path.to_string_lossy().into_owned();
    let source = setup.source_of(hook);
    let mut variables = vec![
        ("CLAUDE_PROJECT_DIR", text(&setup.place.start)),
        ("CLAUDECODE", "1".into()),
        ("CLAUDE_CODE_ENTRYPOINT", "cli".into()),
    ];
    if let Some(plugin) = &source.plugin {
        let data = setup
            .place
            .config
            .join("plugins")
            .join("data")
            .join(plugin.name.replace(|c: char| !c.is_alphanumeric() && c != '_', "-"));
        variables.extend([
            ("CLAUDE_PLUGIN_ROOT", text(&plugin.root)),
            ("CLAUDE_PLUGIN_DATA", text(&data)),
        ]);
    } else if let (Some(_), Some(folder)) = (&source.owner, source.path().parent()) {
        variables.push(("CLAUDE_PLUGIN_ROOT", text(folder)));
    }
    variables
}

/// Whether the client may set this variable, with a value that only a session knows.
pub fn is_session_variable(name: &str, event: &Event) -> bool {
    match name {
        "CLAUDE_ENV_FILE" => {
            matches!(event.name, "SessionStart" | "Setup" | "CwdChanged" | "FileChanged")
        }
        "CLAUDE_EFFORT" | "CLAUDE_PID" | "CLAUDE_CONFIG_DIR" | "AI_AGENT" => true,
        _ => name.starts_with("CLAUDE_CODE_") || name.starts_with("CLAUDE_PLUGIN_OPTION_"),
    }
}

/// The program and arguments of exec form, with the placeholders that the client expands.
pub fn exec_words(setup: &Setup, hook: &Hook) -> Option<Vec<String>> {
    let args = hook.handler.args().filter(|_| setup.client >= super::version::ARGS_FIELD)?;
    let variables = variables(setup, hook);
    let placeholders =
        variables.iter().filter(|(name, _)| name.ends_with("_DIR") || name.contains("PLUGIN"));
    let expand = |word: &str| {
        placeholders.clone().fold(word.to_owned(), |word, (name, value)| {
            word.replace(&format!("${{{name}}}"), value)
        })
    };
    Some([hook.handler.command()?].into_iter().chain(args).map(expand).collect())
}
