//! `explain` and `test`.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::*;

#[test]
fn each_hook_has_its_reason() {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT, fixture("settings/team.json"));
    sandbox.write_json(USER, &one_hook("PreToolUse", "*", "mark second"));
    sandbox
        .ok("add --event PreToolUse --matcher Bash --if 'Bash(git push *)' --command 'mark push'");
    sandbox.ok("add --event PreToolUse --matcher 'Edit|Write' --command 'mark edit'");
    assert_snapshot!(
        sandbox.ok("explain PreToolUse Bash")
            + &sandbox.ok(r#"explain PreToolUse Bash --input '{"command": "ls && git push -f"}'"#)
    );
}

#[test]
fn the_hooks_of_an_untrusted_folder_are_listed_and_not_run() {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT, fixture("settings/team.json"));
    sandbox.refused("test Stop", "  mark done");
    sandbox.write_json(PROJECT, &one_hook("Stop", "", "PATH=. hookctl run notify"));
    sandbox.refused("test Stop", "--yes");
    sandbox.refused("doctor --live", "--yes");
    assert_eq!(sandbox.marks(), [""; 0]);

    sandbox.write(PROJECT, fixture("settings/team.json"));
    sandbox.write_json(
        "home/.claude.json",
        &json!({"projects": {"@ROOT@/project": {"hasTrustDialogAccepted": true}}}),
    );
    sandbox.ok("test Stop");
    assert_eq!(sandbox.marks(), ["done"]);
}

#[test]
fn a_guards_verdict_is_shown_and_the_call_never_happens() {
    let sandbox = Sandbox::new();
    sandbox.ok("add bash-guard");
    let verdict = |command: &str| {
        sandbox.json(&format!(r#"test PreToolUse Bash --input '{{"command": "{command}"}}'"#))["verdict"].clone()
    };
    assert_eq!(
        [verdict("mark ran"), verdict("git push -f origin main"), verdict("terraform destroy")],
        ["goes ahead", "blocked", "asked"]
    );
    assert_eq!(sandbox.marks(), [""; 0]);
}

#[test]
fn every_event_has_a_payload_that_names_only_scratch_files() {
    let sandbox = Sandbox::new();
    for event in hookctl::client::events::EVENTS {
        let payload = sandbox.json(&format!(
            "test {} {} --payload",
            event.name,
            if event.is_about_a_tool() { "Edit" } else { "" }
        ));
        assert_eq!(payload["hook_event_name"], event.name);
        assert!(
            payload.as_object().unwrap().keys().all(|field| event.has_field(field)),
            "{payload}"
        );
        assert!(
            payload["tool_input"]["file_path"]
                .as_str()
                .is_none_or(|path| path.starts_with("@ROOT@/tmp/"))
        );
    }
    assert_eq!(sandbox.sh("ls $TMPDIR"), "");
}

#[test]
fn what_a_hook_started_is_killed() {
    let sandbox = Sandbox::new();
    sandbox.ok("add --event Stop --timeout 1 --command 'sleep 600 & echo $! > pid; wait'");
    let hook = &sandbox.json("test Stop --yes")["hooks"][0];
    assert_eq!(
        (&hook["verdict"], &hook["reason"]),
        (&json!("failed and ignored"), &json!("it ran past its timeout"))
    );
    eventually(
        || "the child to die".into(),
        || !sandbox.sh("ps -o stat= -p $(cat pid) || true").contains(['S', 'R']),
    );
}

#[test]
fn a_pasted_payload_is_tested_and_a_misnamed_field_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.ok("add bash-guard --scope user");
    let pasted = r#"{"tool_input": {"command": "git push -f origin main"}}"#;
    assert_eq!(
        sandbox.json(&format!("test PreToolUse Bash --input '{pasted}'"))["verdict"],
        "blocked"
    );
    let ran = sandbox.run(r#"test PreToolUse Bash --input '{"cmd": "ls"}'"#);
    assert!(ran.code == 2 && ran.stderr.contains("did you mean `command`"), "{ran:?}");
}
