//! The client's events. A new event is one row of [`EVENTS`].

use super::version::{AFTER_OLDEST_PROBED, ALWAYS, Version, v};
use crate::text::{self, among};

/// What an event's matcher is compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// The event takes no matcher; one that is written is ignored.
    Nothing,
    Tool,
    /// A payload field and every value that it takes.
    OneOf(&'static str, &'static str),
    /// A payload field and some of the values that it takes.
    Open(&'static str, &'static str),
}

/// What exit status 2 does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExitTwo {
    /// Stops what the text names.
    Blocks(&'static str),
    /// Sends the agent back to work.
    Continues,
    /// Too late to block, but standard error reaches the model.
    TellsModel,
    Nothing,
}

/// Completes "exit status 2 …".
impl std::fmt::Display for ExitTwo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Blocks(what) => write!(f, "blocks {what}"),
            Self::Continues => f.write_str("sends the agent back to work"),
            Self::TellsModel => f.write_str("shows stderr to the model"),
            Self::Nothing => f.write_str("blocks nothing on this event"),
        }
    }
}

#[derive(Debug)]
pub struct Event {
    pub name: &'static str,
    pub summary: &'static str,
    pub subject: Subject,
    pub exit_two: ExitTwo,
    /// The members of a typical payload, beside the common ones and those of a tool call.
    pub payload: &'static str,
    /// Payload fields that are only sometimes there.
    pub optional: &'static str,
    /// The fields of its `hookSpecificOutput`.
    pub answers: &'static str,
    /// The handler types that it runs.
    pub types: &'static str,
    /// Seconds that a command gets by default.
    pub timeout: u32,
    /// Its hooks are taken for guards: a malformed one voids the file.
    pub fails_closed: bool,
    pub since: Version,
    /// What other agents and mistaken tutorials call it.
    pub aliases: &'static str,
}

pub const COMMON_FIELDS: &str = "session_id transcript_path cwd prompt_id permission_mode agent_id agent_type \
    effort model context_window hook_event_name";
const TOOL_FIELDS: &str = "tool_name tool_input tool_use_id mcp_server";

const ANY_TYPE: &str = "command http mcp_tool prompt agent";
const NO_MODEL: &str = "command http mcp_tool";
const AGENTS: Subject = Subject::Open("agent_type", "general-purpose Explore Plan");
const SERVERS: Subject = Subject::Open("mcp_server_name", "example");
const MODELS: Subject = Subject::Open("to_model", "claude-sonnet-5");
const TRIGGERS: Subject = Subject::OneOf("trigger", "auto manual");
const SWITCH: &str = r#""from_model": "claude-opus-5", "requested_model": null, "source": "command", "context_tokens": 1000,
    "prompt_cache_warm": false, "cache_ttl": "5m", "estimated_cache_write_usd": 0, "pricing": "catalog""#;
const TASK: &str = r#""task_id": "1", "task_subject": "Try a hook""#;
const TASK_OPTIONAL: &str = "task_description teammate_name team_name";

const PLAIN: Event = Event {
    name: "",
    summary: "",
    subject: Subject::Nothing,
    exit_two: ExitTwo::Nothing,
    payload: "",
    optional: "",
    answers: "",
    types: NO_MODEL,
    timeout: 600,
    fails_closed: false,
    since: ALWAYS,
    aliases: "",
};
const TOOL: Event = Event { subject: Subject::Tool, types: ANY_TYPE, ..PLAIN };

use ExitTwo::{Blocks, Continues, TellsModel};
use Subject::{OneOf, Open};

/// In the order in which the tree shows them.
#[rustfmt::skip]
pub static EVENTS: &[Event] = &[
    Event { name: "SessionStart", summary: "A session starts or resumes",
        subject: OneOf("source", "startup resume clear compact fork"), types: "command mcp_tool",
        optional: "session_title seconds_since_last_response context_tokens prompt_cache_likely_expired estimated_cache_write_usd",
        answers: "additionalContext initialUserMessage sessionTitle watchPaths reloadSkills",
        aliases: "OnStart Start Startup SessionBegin OnSessionStart AgentSpawn", ..PLAIN },
    Event { name: "Setup", summary: "Claude Code runs with --init or --maintenance",
        subject: OneOf("trigger", "init maintenance"), types: "command mcp_tool", answers: "additionalContext", since: v(10), ..PLAIN },
    Event { name: "InstructionsLoaded", summary: "A CLAUDE.md or rule file is loaded",
        subject: OneOf("load_reason", "session_start nested_traversal path_glob_match include compact"),
        payload: r#""file_path": "@FILE@", "memory_type": "Project""#, optional: "globs trigger_file_path parent_file_path", since: v(69), ..PLAIN },
    Event { name: "UserPromptSubmit", summary: "You send a prompt", exit_two: Blocks("the prompt"),
        payload: r#""prompt": "Say hello""#, optional: "source session_title attachments", types: ANY_TYPE, timeout: 30,
        answers: "additionalContext sessionTitle suppressOriginalPrompt",
        aliases: "BeforeSubmitPrompt UserPromptSubmitted BeforeAgent PromptSubmit PrePrompt OnPrompt PreUserPrompt UserPrompt", ..PLAIN },
    Event { name: "UserPromptExpansion", summary: "A slash command expands into a prompt",
        subject: Open("command_name", "review"), exit_two: Blocks("the expansion"), types: ANY_TYPE,
        payload: r#""expansion_type": "slash_command", "command_args": "", "prompt": "/review""#, optional: "command_source",
        answers: "additionalContext suppressOriginalPrompt", ..PLAIN },
    Event { name: "PreSkillShellCommand", summary: "Before a skill's inline shell command", exit_two: Blocks("the command"),
        payload: r#""command_name": "example", "invoked_by": "user""#, optional: "command_source",
        answers: "permissionDecision permissionDecisionReason updatedInput", fails_closed: true, since: AFTER_OLDEST_PROBED, ..TOOL },
    Event { name: "PreToolUse", summary: "Before a tool runs", exit_two: Blocks("the tool call"), fails_closed: true,
        answers: "permissionDecision permissionDecisionReason updatedInput additionalContext",
        aliases: "BeforeTool BeforeToolUse BeforeToolCall PreTool PreToolCall ToolExecuteBefore", ..TOOL },
    Event { name: "PermissionRequest", summary: "You are about to be asked for permission",
        optional: "permission_suggestions", answers: "decision", fails_closed: true, since: Version(2, 0, 45), ..TOOL },
    Event { name: "PermissionDenied", summary: "Auto mode denied a tool call",
        payload: r#""reason": "Denied in auto mode""#, answers: "retry", since: v(89), ..TOOL },
    Event { name: "PostToolUse", summary: "After a tool succeeds", exit_two: TellsModel,
        payload: r#""tool_response": {}, "duration_ms": 12"#, answers: "additionalContext updatedToolOutput updatedMCPToolOutput classifierContext",
        aliases: "AfterTool AfterToolUse AfterToolCall PostTool PostToolCall ToolExecuteAfter", ..TOOL },
    Event { name: "PostToolUseFailure", summary: "After a tool fails", exit_two: TellsModel,
        payload: r#""error": "Exit code 1", "is_interrupt": false, "duration_ms": 12"#, answers: "additionalContext",
        aliases: "ToolError OnToolError PostToolUseError", ..TOOL },
    Event { name: "PostToolBatch", summary: "After a batch of tool calls", exit_two: Blocks("the next model call"),
        payload: r#""tool_calls": []"#, answers: "additionalContext", types: ANY_TYPE, ..PLAIN },
    Event { name: "Notification", summary: "Claude Code wants your attention",
        subject: Open("notification_type", "permission_prompt idle_prompt auth_success elicitation_dialog elicitation_url_dialog \
            elicitation_complete elicitation_response agent_needs_input agent_completed"),
        payload: r#""message": "Claude needs your permission to use Bash""#, optional: "title", answers: "additionalContext",
        aliases: "Notify OnNotification", ..PLAIN },
    Event { name: "MessageDisplay", summary: "The assistant's text is shown", timeout: 10, answers: "displayContent", since: v(152),
        payload: r#""turn_id": "1", "message_id": "1", "index": 0, "final": true, "delta": "Hello""#, ..PLAIN },
    Event { name: "SubagentStart", summary: "A subagent starts", subject: AGENTS,
        payload: r#""agent_id": "a1""#, answers: "additionalContext", since: Version(2, 0, 43), ..PLAIN },
    Event { name: "SubagentStop", summary: "A subagent is about to finish", subject: AGENTS, exit_two: Continues, types: ANY_TYPE,
        payload: r#""agent_id": "a1", "agent_transcript_path": "@TRANSCRIPT@", "stop_hook_active": false,
            "last_assistant_message": "Done.", "background_tasks": [], "session_crons": []"#,
        answers: "additionalContext", aliases: "SubagentEnd SubagentComplete", ..PLAIN },
    Event { name: "TaskCreated", summary: "A task is being created", exit_two: Blocks("the new task"),
        payload: TASK, optional: TASK_OPTIONAL, types: ANY_TYPE, since: v(84), ..PLAIN },
    Event { name: "TaskCompleted", summary: "A task is being marked as done", exit_two: Blocks("the task's completion"),
        payload: TASK, optional: TASK_OPTIONAL, types: ANY_TYPE, since: v(33), ..PLAIN },
    Event { name: "TeammateIdle", summary: "A teammate agent is about to go idle", exit_two: Blocks("going idle"),
        payload: r#""teammate_name": "helper", "team_name": "team""#, types: ANY_TYPE, since: v(33), ..PLAIN },
    Event { name: "Stop", summary: "Claude is about to finish its turn", exit_two: Continues, types: ANY_TYPE,
        payload: r#""stop_hook_active": false, "last_assistant_message": "Done.", "background_tasks": [], "session_crons": []"#,
        answers: "additionalContext", aliases: "AfterAgent AgentStop OnStop OnComplete AfterResponse PostResponse AgentTurnComplete", ..PLAIN },
    Event { name: "StopFailure", summary: "The turn ends on an API error",
        subject: OneOf("error", "rate_limit overloaded authentication_failed oauth_org_not_allowed account_on_hold verification_required \
            billing_error invalid_request model_not_found server_error max_output_tokens cloud_credential_error unknown"),
        optional: "error_details last_assistant_message", since: v(78), aliases: "ErrorOccurred OnError", ..PLAIN },
    Event { name: "Interrupt", summary: "The turn is interrupted", subject: Open("source", "user session system"),
        payload: r#""reason": "stop""#, optional: "via", since: AFTER_OLDEST_PROBED, ..PLAIN },
    Event { name: "PreCompact", summary: "Before the conversation is compacted", subject: TRIGGERS, exit_two: Blocks("the compaction"),
        payload: r#""custom_instructions": null"#, aliases: "PreCompress BeforeCompact", ..PLAIN },
    Event { name: "PostCompact", summary: "After the conversation is compacted", subject: TRIGGERS,
        payload: r#""compact_summary": "A summary.""#, since: v(76), ..PLAIN },
    Event { name: "PreModelSwitch", summary: "Before the model is changed", subject: MODELS, exit_two: Blocks("the switch"),
        payload: SWITCH, answers: "permissionDecision permissionDecisionReason", since: AFTER_OLDEST_PROBED, ..PLAIN },
    Event { name: "PostModelSwitch", summary: "After the model has changed", subject: MODELS,
        payload: SWITCH, answers: "additionalContext", since: AFTER_OLDEST_PROBED, ..PLAIN },
    Event { name: "Elicitation", summary: "An MCP server asks you for input", subject: SERVERS, exit_two: Blocks("the request"),
        payload: r#""message": "Choose one""#, optional: "mode url elicitation_id requested_schema", answers: "action content", since: v(76), ..PLAIN },
    Event { name: "ElicitationResult", summary: "You answered an MCP server", subject: SERVERS, exit_two: Blocks("your answer"),
        payload: r#""action": "accept""#, optional: "elicitation_id mode content", answers: "action content", since: v(76), ..PLAIN },
    Event { name: "ConfigChange", summary: "A settings file changes", exit_two: Blocks("the change"), optional: "file_path", since: v(49),
        subject: OneOf("source", "project_settings user_settings local_settings policy_settings skills"), ..PLAIN },
    Event { name: "CwdChanged", summary: "The working folder changes",
        payload: r#""old_cwd": "@FOLDER@", "new_cwd": "@FOLDER@""#, answers: "watchPaths", since: v(83), ..PLAIN },
    Event { name: "DirectoryAdded", summary: "A working folder is added", subject: OneOf("source", "slash_command register_repo_root"),
        payload: r#""directory": "@FOLDER@""#, since: v(219), ..PLAIN },
    Event { name: "FileChanged", summary: "A watched file changes", subject: Open("file_path", ".envrc"),
        payload: r#""event": "change""#, answers: "watchPaths", since: v(83), ..PLAIN },
    Event { name: "WorktreeCreate", summary: "A worktree is to be made", exit_two: Blocks("the worktree"),
        payload: r#""name": "example""#, answers: "worktreePath", since: v(50), ..PLAIN },
    Event { name: "WorktreeRemove", summary: "A worktree is to be removed",
        payload: r#""worktree_path": "@FOLDER@""#, since: v(50), ..PLAIN },
    Event { name: "SessionEnd", summary: "A session ends", subject: OneOf("reason", "other clear resume logout prompt_input_exit bypass_permissions_disabled"),
        timeout: 2, aliases: "OnExit SessionStop OnSessionEnd", ..PLAIN },
];

/// Events of other agents that here are an event with a matcher.
const NARROWER_ALIASES: &[(&str, &str, &str)] = &[
    (
        "AfterFileEdit PostEdit AfterEdit PostWriteCode PostFileEdit PostWrite OnFileSave",
        "PostToolUse",
        "Edit|Write",
    ),
    ("BeforeShellExecution PreRunCommand PreBash PreCommand PreCommit", "PreToolUse", "Bash"),
    ("AfterShellExecution PostRunCommand PostBash PostCommand PostCommit", "PostToolUse", "Bash"),
    ("BeforeFileEdit PreEdit PreWriteCode PreWrite", "PreToolUse", "Edit|Write"),
    ("BeforeReadFile PreReadCode", "PreToolUse", "Read"),
    ("BeforeMCPExecution", "PreToolUse", "mcp__.*"),
];

pub fn named(name: &str) -> Option<&'static Event> {
    EVENTS.iter().find(|event| event.name == name)
}

/// The names, with those that most hooks use first.
pub fn by_popularity() -> impl Iterator<Item = &'static str> {
    const USUAL: &str = "PreToolUse PostToolUse Stop Notification SessionStart UserPromptSubmit";
    USUAL.split(' ').chain(EVENTS.iter().map(|event| event.name).filter(|name| !among(name, USUAL)))
}

/// The place of an event in the tree; unknown ones come last.
pub fn rank(name: &str) -> usize {
    EVENTS.iter().position(|event| event.name == name).unwrap_or(EVENTS.len())
}

/// The event that an unknown name stands for, with the matcher that it then needs.
pub fn meant_by(name: &str) -> Option<(&'static Event, Option<&'static str>)> {
    let letters = text::letters(name);
    let lists = |aliases: &str| {
        aliases.split(' ').any(|alias| !alias.is_empty() && alias.eq_ignore_ascii_case(&letters))
    };
    if let Some((_, event, matcher)) = NARROWER_ALIASES.iter().find(|row| lists(row.0)) {
        return Some((named(event)?, Some(matcher)));
    }
    let alias = EVENTS.iter().find(|event| lists(event.aliases));
    alias
        .or_else(|| named(text::closest(name, EVENTS.iter().map(|event| event.name))?))
        .map(|event| (event, None))
}

/// Finds an event that a person typed, or says what they may have meant.
pub fn typed(name: &str) -> crate::error::Result<&'static Event> {
    EVENTS.iter().find(|event| event.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let all = || EVENTS.iter().map(|event| event.name).collect::<Vec<_>>().join(", ");
        let hint = meant_by(name).map_or_else(
            || format!("the events are {}", all()),
            |(event, _)| format!("did you mean {}?", event.name),
        );
        crate::error::Error::usage(format!("Claude Code has no event called {name}")).hint(hint)
    })
}

impl Event {
    pub fn is_about_a_tool(&self) -> bool {
        self.subject == Subject::Tool
    }

    /// The subjects that are known to occur, the most usual first.
    pub fn subjects(&self) -> Vec<&'static str> {
        match self.subject {
            Subject::Nothing => Vec::new(),
            Subject::Tool => super::tools::names().collect(),
            OneOf(_, values) | Open(_, values) => values.split_ascii_whitespace().collect(),
        }
    }

    /// Whether its payload can have this top-level field.
    pub fn has_field(&self, field: &str) -> bool {
        among(field, COMMON_FIELDS)
            || among(field, self.optional)
            || (self.is_about_a_tool() && among(field, TOOL_FIELDS))
            || matches!(self.subject, OneOf(name, _) | Open(name, _) if name == field)
            || self.payload.contains(&format!("\"{field}\":"))
    }
}
