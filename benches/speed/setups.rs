//! The projects and payloads that are timed. Each grows in step with its `scale`.

use serde_json::{Value, json};

use crate::support::sandbox::INSTALLED;
use crate::support::{PROJECT, Sandbox, USER, call, one_hook};

pub const SCALES: [usize; 3] = [1, 10, 1000];

/// A Go project with ten handlers for each step of `scale`, all different.
pub fn team(scale: usize) -> Sandbox {
    let mut sandbox = Sandbox::new();
    if let Some(binary) = std::env::var_os("HOOKCTL_BINARY") {
        std::fs::remove_file(sandbox.path(INSTALLED)).unwrap();
        sandbox.link(INSTALLED, binary);
    }
    let (mut user, mut project) = (json!({"model": "opus"}), json!({"env": {"STAGE": "dev"}}));
    for number in 0..scale * 10 {
        let script = format!(".claude/hooks/step-{}.sh", number % 200);
        let (event, matcher, command) = match number % 5 {
            0 => (
                "PreToolUse",
                "Bash".into(),
                format!("jq -r .tool_input.command | grep -q 'deploy-{number}' && exit 2; exit 0"),
            ),
            1 => (
                "PostToolUse",
                "Edit|Write".into(),
                format!("\"$CLAUDE_PROJECT_DIR\"/{script} {number}"),
            ),
            2 => (
                "PreToolUse",
                format!("mcp__server{number}__.*"),
                format!("cat >> ~/calls-{number}.log"),
            ),
            3 => ("SessionStart", "startup".into(), format!("git log -n {number} --oneline")),
            _ => ("Stop", String::new(), format!("echo finished {number} >> \"$HOME/turns.log\"")),
        };
        if number % 5 == 1 {
            let body = "file=$(jq -r '.tool_input.file_path // empty')\n[ -f \"$file\" ] || exit 0\nwc -l \"$file\"";
            sandbox.script(&format!("project/{script}"), body);
        }
        let groups = &mut if number % 10 < 7 { &mut project } else { &mut user }["hooks"][event];
        let group = json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]});
        match groups.as_array_mut() {
            Some(groups) => groups.push(group),
            None => *groups = json!([group]),
        }
    }
    user["hooks"]["Notification"] =
        one_hook("Notification", "", "true")["hooks"]["Notification"].take();
    sandbox.write_json(USER, &user);
    sandbox.write_json(PROJECT, &project);
    sandbox.write_json("snippet.json", &one_hook("SessionEnd", "", "date >> ~/ends.log"));
    sandbox.write("project/go.mod", "module example.com/acme\n");
    sandbox.write("project/main.go", source(scale));
    sandbox.write("project/logo.svg", "<svg/>");
    sandbox.script("bin/notify-send", "");
    sandbox.set("DISPLAY", ":99");
    sandbox.provide("gofmt");
    sandbox.sh("git add . && git commit -qm start");
    sandbox.hook(
        "audit-log",
        "PostToolUse",
        json!({"tool_name": "Bash", "tool_input": {"command": command_line(1)}}),
    );
    let log = "home/.local/state/hookctl/logs/audit.jsonl";
    sandbox.write(log, sandbox.read(log).repeat(scale * 10));
    sandbox.hook("test-gate", "UserPromptSubmit", json!({}));
    sandbox
}

pub fn payload(sandbox: &Sandbox, event: &str, mut fields: Value) -> Value {
    let common = json!({"session_id": "s1", "cwd": sandbox.start, "hook_event_name": event, "permission_mode": "default", "tool_use_id": "t1"});
    fields.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
    serde_json::from_str(&sandbox.rooted(&fields.to_string())).unwrap()
}

pub fn command_line(scale: usize) -> String {
    let line = |step| format!("git status --short && go test ./pkg{step}/... 2>&1 | tail -n 20\n");
    (0..scale).map(line).collect()
}

/// 100 bytes for each step of `scale`.
pub fn prose(scale: usize) -> String {
    "The cache is rebuilt on each start, so `rm -rf $DIR` isn't needed; see \"notes\" (part two) for more.\n".repeat(scale)
}

pub fn heredoc(scale: usize) -> String {
    format!("cat > NOTES.md <<'EOF'\n{}EOF", prose(scale))
}

fn source(scale: usize) -> String {
    let function = |number| format!("\nfunc add{number}(a, b int) int {{\n\treturn a + b\n}}\n");
    format!("package main\n{}", (0..scale * 10).map(function).collect::<String>())
}

pub fn write(name: &str, scale: usize) -> Value {
    call("Write", json!({"file_path": format!("@ROOT@/project/{name}"), "content": source(scale)}))
}
