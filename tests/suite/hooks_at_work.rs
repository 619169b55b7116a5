//! `notify`, `test-gate`, `audit-log` and `session-context`, through `hookctl run`.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

/// The alert, as a machine with no desktop shows it.
fn alert(sandbox: &Sandbox, flags: &str, event: &str, fields: Value) -> Option<String> {
    sandbox.hook(&format!("notify --channel=terminal {flags}"), event, fields)["terminalSequence"]
        .as_str()
        .map(str::to_owned)
}

fn notification(kind: &str) -> Value {
    json!({"notification_type": kind, "message": "Come\u{1b}]0;x\u{7} here"})
}

#[test]
fn each_occasion_has_its_own_words_and_text_stays_text() {
    let sandbox = Sandbox::new();
    let alerts = [
        alert(&sandbox, "", "Notification", notification("idle_prompt")),
        alert(&sandbox, "", "Notification", notification("permission_prompt")),
        alert(&sandbox, "", "Stop", json!({"last_assistant_message": "Done.\nReally."})),
        alert(&sandbox, "", "StopFailure", json!({"error": "rate_limit"})),
    ];
    let expected = [
        "needs your input: project (main) - Come ]0;x here",
        "needs your permission: project (main) - Come ]0;x here",
        "finished: project (main) - Done. Really.",
        "failed: project (main) - rate limit",
    ];
    assert_eq!(alerts, expected.map(|words| Some(format!("\u{1b}]9;Claude {words}\u{7}"))));
}

#[test]
fn one_occasion_gets_one_alert() {
    let mut sandbox = Sandbox::new();
    assert_eq!(
        alert(&sandbox, "", "Stop", json!({"background_tasks": [{"status": "running"}]})),
        None
    );
    assert_eq!(alert(&sandbox, "", "SubagentStop", json!({})), None);
    assert!(alert(&sandbox, "", "Stop", json!({"prompt_id": "p"})).is_some());
    assert_eq!(alert(&sandbox, "", "Notification", notification("idle_prompt")), None);

    alert(&sandbox, "--min-seconds=600", "UserPromptSubmit", json!({}));
    assert_eq!(alert(&sandbox, "--min-seconds=600", "Stop", json!({})), None);
    assert!(
        alert(&sandbox, "--min-seconds=600", "Notification", notification("idle_prompt")).is_some()
    );

    sandbox.set("CLAUDE_CODE_ENTRYPOINT", "sdk-cli");
    assert_eq!(alert(&sandbox, "", "Stop", json!({})), None);
    assert!(alert(&sandbox, "--headless", "Stop", json!({})).is_some());
}

#[test]
fn the_gate_skips_idle_turns_sends_back_a_few_times_and_keeps_notify_quiet() {
    let sandbox = Sandbox::new();
    let gate = |event, is_active: bool| {
        sandbox.hook(
            "test-gate --tries=2 '--command=mark tested; seq 100; test -e fixed'",
            event,
            json!({"stop_hook_active": is_active}),
        )
    };
    gate("UserPromptSubmit", false);
    assert_eq!((gate("Stop", false), sandbox.marks().len()), (Value::Null, 0));

    gate("UserPromptSubmit", false);
    sandbox.write("project/code", "changed");
    let reason = gate("Stop", false)["reason"].as_str().unwrap().to_owned();
    assert!(reason.contains("\n100\n") && !reason.contains("\n50\n"), "{reason}");
    assert_eq!(alert(&sandbox, "", "Stop", json!({})), None);
    assert_eq!(gate("Stop", true)["decision"], "block");
    assert!(gate("Stop", true)["systemMessage"].as_str().unwrap().contains("still fail"));
    assert!(alert(&sandbox, "", "Stop", json!({})).unwrap().contains("Claude failed"));

    gate("UserPromptSubmit", false);
    sandbox.write("project/fixed", "");
    assert_eq!(gate("Stop", false), Value::Null);
    assert!(alert(&sandbox, "", "Stop", json!({})).unwrap().contains("Claude finished"));
}

#[test]
fn the_gate_can_run_after_edits_instead() {
    let sandbox = Sandbox::new();
    sandbox.ok("add test-gate --set when=edit");
    assert_eq!(column(&sandbox.json("list")["hooks"], "event"), ["PostToolUse"]);
    let answer = sandbox.edited("test-gate --when=edit '--command=echo broken; false'", "code");
    assert!(
        answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().ends_with("broken")
    );
}

#[test]
fn the_audit_log_takes_parallel_writers_rotates_and_can_be_followed() {
    let sandbox = Sandbox::new();
    let record = |command: String| {
        sandbox.hook(
            "audit-log",
            "PreToolUse",
            json!({"tool_name": "Bash", "tool_input": {"command": command}}),
        )
    };
    sandbox
        .write("home/.local/state/hookctl/logs/audit.jsonl", "\n".repeat(5 * 1024 * 1024 - 2000));
    std::thread::scope(|scope| {
        (0..40).for_each(|n| drop(scope.spawn(move || record(format!("TOKEN=hunter2 job {n}")))))
    });
    sandbox.hook("audit-log", "SessionEnd", json!({"session_id": "other", "reason": "logout"}));
    assert!(sandbox.path("home/.local/state/hookctl/logs/audit.1.jsonl").exists());
    assert_eq!(
        sandbox.ok("log --tool bash --since 1h --here").matches("TOKEN=•••• job").count(),
        40
    );
    assert_eq!(column(&sandbox.json("log --session oth")["entries"], "detail"), ["logout"]);

    let mut follower =
        sandbox.hookctl("log --follow --last 1").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(follower.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().ends_with("logout"));
    record("later".into());
    assert!(lines.next().unwrap().ends_with("later"));
    follower.kill().and_then(|()| follower.wait()).unwrap();
}

#[test]
fn session_context_tells_the_branch_status_commits_and_files() {
    let sandbox = Sandbox::new();
    sandbox.write("project/PLAN.md", "Ship it.\n");
    sandbox.sh("git commit -q --allow-empty -m 'Lay the keel'");
    let answer = sandbox.hook(
        "session-context --files=PLAN.md",
        "SessionStart",
        json!({"source": "compact"}),
    );
    let hash = sandbox.sh("git log --format=%h");
    let expected = format!(
        "Git branch: main\nUncommitted changes:\n?? PLAN.md\n\nRecent commits:\n{} Lay the keel\n\nContents of PLAN.md:\nShip it.",
        hash.trim()
    );
    assert_eq!(answer["hookSpecificOutput"]["additionalContext"], expected);
}
