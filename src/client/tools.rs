//! The client's built-in tools, as matchers and payloads see them.

use crate::text::among;

pub struct Tool {
    pub name: &'static str,
    /// The members of a typical `tool_input`. The first is the one that `if` rules look at.
    pub input: &'static str,
    /// Its other fields.
    pub optional: &'static str,
    /// The members of a typical `tool_response`.
    pub response: &'static str,
}

const COMMAND: &str = r#""command": "echo hello""#;
const COMMAND_OPTIONAL: &str =
    "description timeout run_in_background dangerouslyDisableSandbox allowed_domains";
const COMMAND_RESPONSE: &str = r#""stdout": "hello", "stderr": "", "interrupted": false"#;
const FILE_RESPONSE: &str = r#""filePath": "@FILE@""#;

#[rustfmt::skip]
static TOOLS: &[Tool] = &[
    Tool { name: "Bash", input: COMMAND, optional: COMMAND_OPTIONAL, response: COMMAND_RESPONSE },
    Tool { name: "Edit", input: r#""file_path": "@FILE@", "old_string": "hello", "new_string": "hello again""#, optional: "replace_all", response: FILE_RESPONSE },
    Tool { name: "Write", input: r#""file_path": "@FILE@", "content": "hello\n""#, optional: "", response: FILE_RESPONSE },
    Tool { name: "Read", input: r#""file_path": "@FILE@""#, optional: "offset limit pages allow_large", response: r#""type": "text""# },
    Tool { name: "Grep", input: r#""pattern": "hello""#, response: "",
        optional: "path glob output_mode -B -A -C context -n -i -o type head_limit offset multiline" },
    Tool { name: "Glob", input: r#""pattern": "*.txt""#, optional: "path", response: "" },
    Tool { name: "NotebookEdit", input: r#""notebook_path": "@FILE@", "new_source": "hello""#, optional: "cell_id cell_type edit_mode", response: "" },
    Tool { name: "Agent", input: r#""description": "Look around", "prompt": "List the files", "subagent_type": "general-purpose""#,
        optional: "model effort run_in_background name team_name mode isolation", response: "" },
    Tool { name: "WebFetch", input: r#""url": "https://example.com/", "prompt": "Summarise it""#, optional: "offset", response: "" },
    Tool { name: "WebSearch", input: r#""query": "hello""#, optional: "allowed_domains blocked_domains", response: "" },
    Tool { name: "PowerShell", input: COMMAND, optional: COMMAND_OPTIONAL, response: COMMAND_RESPONSE },
    Tool { name: "Monitor", input: r#""command": "echo hello", "description": "Watch", "timeout_ms": 2000"#, optional: "allowed_domains ws", response: "" },
];

/// Tools whose input hookctl does not model.
const OTHERS: &str = "Skill AskUserQuestion TodoWrite EnterPlanMode ExitPlanMode EnterWorktree ExitWorktree \
    TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate ToolSearch LSP Artifact CronCreate CronDelete \
    CronList EndConversation ListAgents ListMcpResourcesTool ReadMcpResourceTool PushNotification RemoteTrigger \
    ReportFindings ScheduleWakeup SendMessage SendUserFile ShareOnboardingGuide WaitForMcpServers Workflow \
    RefreshMcpTools Projects ReadNotifications ProposeSkills ProposeGoal";

/// Earlier names that the client still takes for a tool.
const FORMER_NAMES: &[(&str, &str)] =
    &[("Task", "Agent"), ("KillShell", "TaskStop"), ("BashOutput", "TaskOutput")];

/// Names that match nothing, with the tool that does the job: retired ones and other agents'.
const MISTAKEN_NAMES: &[(&str, &str)] = &[
    (
        "MultiEdit Update StrReplace str_replace_editor str_replace_based_edit replace edit_file FileEdit apply_patch",
        "Edit",
    ),
    ("Create write_file WriteFile FileWrite create_file", "Write"),
    (
        "Shell Terminal Command run_shell_command execute_bash run_terminal_cmd Execute BashTool",
        "Bash",
    ),
    ("View read_file ReadFile FileRead NotebookRead", "Read"),
    ("Fetch web_fetch", "WebFetch"),
    ("Search", "Grep"),
    ("LS", "Glob"),
    ("SlashCommand", "Skill"),
];

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

pub fn names() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().map(|tool| tool.name).chain(OTHERS.split_ascii_whitespace())
}

/// The name that the client uses today.
pub fn current_name(name: &str) -> &str {
    FORMER_NAMES.iter().find(|(former, _)| *former == name).map_or(name, |(_, current)| current)
}

pub fn former_name(name: &str) -> Option<&'static str> {
    FORMER_NAMES.iter().find(|(_, current)| *current == name).map(|(former, _)| *former)
}

pub fn exists(name: &str) -> bool {
    let is_mcp = name
        .strip_prefix("mcp__")
        .is_some_and(|rest| rest.split_once("__").is_some_and(|(_, tool)| !tool.is_empty()));
    is_mcp || names().any(|known| known == current_name(name))
}

/// The tool that an unknown name stands for.
pub fn meant_by(name: &str) -> Option<&'static str> {
    let mistaken = MISTAKEN_NAMES
        .iter()
        .find(|(names, _)| names.split(' ').any(|other| other.eq_ignore_ascii_case(name)));
    mistaken.map(|(_, tool)| *tool).or_else(|| crate::text::closest(name, names().chain(["Task"])))
}

impl Tool {
    pub fn has_field(&self, field: &str) -> bool {
        among(field, self.optional) || self.input.contains(&format!("\"{field}\":"))
    }

    /// The field that holds the tool's command, path or query.
    pub fn main_field(&self) -> &'static str {
        self.input.split('"').nth(1).unwrap_or_default()
    }
}
