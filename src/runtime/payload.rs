//! The parts of a hook's payload that the built-in hooks read. The rest is skipped, not stored.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Answer;
use crate::error::{Error, Result};
use crate::host;
use crate::host::git::Repository;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Payload<'a> {
    pub session_id: String,
    pub prompt_id: Option<String>,
    pub hook_event_name: String,
    cwd: Option<PathBuf>,
    pub permission_mode: Option<String>,
    pub tool_name: Option<String>,
    pub tool_use_id: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    pub stop_hook_active: bool,
    pub background_tasks: Vec<Value>,
    pub notification_type: Option<String>,
    // Conversation text can hold half a character, which must not make the payload unreadable.
    #[serde(borrow, alias = "last_assistant_message")]
    message: Option<&'a RawValue>,
    /// Why a session started or ended, or a turn failed.
    pub source: Option<Value>,
    pub reason: Option<Value>,
    pub error: Option<Value>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct ToolInput {
    pub command: Option<String>,
    #[serde(alias = "notebook_path")]
    pub file_path: Option<String>,
    pub path: Option<String>,
    pub glob: Option<String>,
    pub pattern: Option<String>,
    pub url: Option<String>,
    pub query: Option<String>,
    pub description: Option<String>,
}

fn unreadable(error: serde_json::Error) -> Error {
    Error::refused(format!("the payload is not the JSON that Claude Code sends: {error}"))
}

impl<'a> Payload<'a> {
    pub fn parse(input: &'a [u8]) -> Result<Self> {
        // PowerShell puts a byte order mark before what it pipes.
        let input = input.strip_prefix(b"\xef\xbb\xbf").unwrap_or(input);
        serde_json::from_slice(input).map_err(unreadable)
    }

    pub fn input(&self) -> Result<ToolInput> {
        self.tool_input.map_or(Ok(ToolInput::default()), |raw| {
            serde_json::from_str(raw.get()).map_err(unreadable)
        })
    }

    /// The notification's text, or the assistant's last words.
    pub fn message(&self) -> Option<String> {
        serde_json::from_str(self.message?.get()).ok()
    }

    /// The folder that the agent is in.
    pub fn folder(&self) -> PathBuf {
        self.cwd.clone().or_else(|| std::env::current_dir().ok()).unwrap_or_default()
    }

    /// The folder that Claude Code was started in.
    pub fn project(&self) -> PathBuf {
        host::variable("CLAUDE_PROJECT_DIR").map_or_else(|| self.folder(), PathBuf::from)
    }

    /// The project's folder in the worktree that the agent has entered, if it has entered one.
    pub fn checkout(&self) -> PathBuf {
        let project = self.project();
        let in_worktree = || {
            let (own, current) =
                (Repository::around(&project)?, Repository::around(&self.folder())?);
            let inside = project.strip_prefix(&own.root).ok()?;
            let real = |repository: &Repository| dunce::canonicalize(repository.common_dir()).ok();
            (current.root != own.root && real(&current) == real(&own))
                .then(|| current.root.join(inside))
        };
        in_worktree().unwrap_or(project)
    }
}

impl ToolInput {
    /// The one field that says most about a call.
    pub fn gist(&self) -> &str {
        let fields = [
            &self.command,
            &self.file_path,
            &self.url,
            &self.query,
            &self.pattern,
            &self.path,
            &self.description,
        ];
        fields.into_iter().find_map(Option::as_deref).unwrap_or_default()
    }
}

/// `hookctl run field tool_input.file_path` prints one field, for hooks on machines without jq.
pub fn field(args: &[String], input: &[u8]) -> Result<Answer> {
    let [path] = args else {
        return Err(Error::refused("it takes one field, such as tool_input.file_path"));
    };
    let payload: Value = serde_json::from_slice(input).map_err(unreadable)?;
    Ok(
        match path.split('.').filter(|key| !key.is_empty()).fold(&payload, |value, key| &value[key])
        {
            Value::Null => Answer::Silent,
            Value::String(text) => Answer::Plain(text.clone()),
            other => Answer::Plain(other.to_string()),
        },
    )
}
