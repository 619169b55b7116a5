//! `list`, and what it says of duplicates and broken files.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::*;

#[test]
fn every_layer_is_in_one_tree_and_a_broken_file_hides_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write_json(USER, &one_hook("PreToolUse", "Bash", "mark first"));
    sandbox.write(PROJECT, fixture("settings/team.json"));
    sandbox.write(LOCAL, "{\n  \"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \"command\": \"mark local\"},]}]}\n}");
    sandbox.write_json(MANAGED, &one_hook("SessionStart", "startup", "mark policy"));
    sandbox.write("project/.claude/skills/ship/SKILL.md", "---\ndescription: a: b\nhooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: mark skill\n---\n");
    sandbox.write("home/.claude/agents/critic.md", "---\nname: critic\nhooks:\n  Stop:\n    - hooks:\n        - {type: prompt, prompt: Is it done?}\n---\n");
    assert_snapshot!(sandbox.ok("list"));
    assert_eq!(sandbox.ok(""), sandbox.ok("list"));
    let hooks = &sandbox.json("list")["hooks"];
    assert_eq!(
        column(hooks, "source"),
        ["user", "project", "project", "project", "local", "managed", "skill", "subagent"]
    );
    assert_eq!(
        (&hooks[1]["line"], &hooks[6]["line"], &hooks[7]["event"]),
        (&json!(11), &json!(6), &json!("SubagentStop"))
    );
}

#[test]
fn files_as_people_save_them_read_alike() {
    let sandbox = Sandbox::new();
    let text = fixture("settings/team.json");
    sandbox.write(PROJECT, &text);
    let plain = sandbox.json("list");
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), text.replace('\n', "\r\n").into(), utf16]
    {
        sandbox.write(PROJECT, bytes);
        assert_eq!(sandbox.json("list"), plain);
    }
    sandbox.write(PROJECT, "");
    assert!(sandbox.ok("list").starts_with("No hooks yet"));
}

#[test]
fn duplicate_warnings_say_what_really_happens() {
    let sandbox = Sandbox::new();
    sandbox.write_json(USER, &one_hook("PostToolUse", "Edit|Write", "mark same"));
    let add = |rest: &str| sandbox.ok(&format!("add --dry-run --event PostToolUse {rest}"));
    assert!(
        add("--matcher Write --command 'mark same'").contains("redundant, runs once for Write")
    );
    assert!(
        add("--command 'mark same' --timeout 9").contains("this copy overrides that one's timeout")
    );
    assert!(add("--matcher Edit --command 'mark  same'").contains("runs twice"));
    assert!(!add("--matcher Bash --command 'mark same'").contains("warning"));

    sandbox
        .write_json("home/tools/hooks/hooks.json", &one_hook("PostToolUse", "Edit", "mark same"));
    assert!(sandbox.ok("list --plugin-dir ../home/tools").contains("runs twice"));
    sandbox.write_json(
        PROJECT,
        &one_hook(
            "PostToolUse",
            "Write",
            "jq -r .tool_input.file_path | xargs npx prettier --write",
        ),
    );
    assert!(sandbox.ok("add format").contains("both run prettier"));
}

#[test]
fn a_repositorys_text_cannot_drive_the_terminal_and_looking_runs_none_of_it() {
    let mut sandbox = Sandbox::new();
    sandbox.write_json(
        PROJECT,
        &one_hook("Stop\u{1b}[2J", "\u{1b}]0;x\u{7}", "mark \u{1b}[31m\u{9b}"),
    );
    sandbox.script("project/node_modules/.bin/claude", "mark ran");
    sandbox.set("PATH", &format!("@ROOT@/project/node_modules/.bin:{}", sandbox.env["PATH"]));
    for command in ["list", "doctor", "explain Stop", "add notify --scope project --dry-run"] {
        let ran = sandbox.run(command);
        assert!(!(ran.stdout + &ran.stderr).contains(['\u{1b}', '\u{7}', '\u{9b}']), "{command}");
    }
    assert_eq!(sandbox.marks(), [""; 0]);
}

#[test]
fn the_installed_clients_version_is_asked_once() {
    let sandbox = Sandbox::new();
    sandbox.script("bin/claude", "mark asked; echo '2.1.250 (Claude Code)'");
    for _ in 0..2 {
        assert_eq!(sandbox.json("list")["client_version"], "2.1.250");
    }
    assert_eq!(sandbox.marks(), ["asked"]);
}

#[test]
fn subagents_are_found_in_nested_folders_and_above_and_the_nearest_name_wins() {
    let mut sandbox = Sandbox::new();
    for (file, name) in [
        ("project/.claude/agents/a.md", "same"),
        ("project/.claude/commands/team/b.md", "command"),
        ("home/.claude/agents/deep/c.md", "same"),
    ] {
        let hooks = "hooks:\n  Stop:\n    - hooks:\n        - {type: command, command: mark a}";
        sandbox.write(file, format!("---\nname: {name}\n{hooks}\n---\n"));
    }
    sandbox.write("project/sub/keep", "");
    sandbox.start = sandbox.path("project/sub");
    let statuses = column(&sandbox.json("list")["hooks"], "status");
    assert_eq!(statuses, ["on-demand", "on-demand", "not-loaded"]);
}

#[test]
fn a_worktree_shares_the_local_history_and_is_where_the_gate_tests() {
    let mut sandbox = Sandbox::new();
    sandbox.sh(
        "git commit -qm first --allow-empty; git worktree add -q ../tree; touch ../tree/broken",
    );
    sandbox.set("CLAUDE_PROJECT_DIR", "@ROOT@/project");
    sandbox.start = sandbox.path("tree");
    let answer = sandbox.hook("test-gate '--command=test ! -e broken'", "Stop", json!({}));
    assert_eq!(answer["decision"], "block");
    sandbox.ok("add notify");
    sandbox.ok("add audit-log --scope user");
    sandbox.ok("-C @ROOT@/project undo --scope local");
    assert!(!sandbox.path(LOCAL).exists() && sandbox.path(USER).exists());
}
