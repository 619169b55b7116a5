//! Each repaired hook fires in the real client.

use serde_json::json;

use super::end_to_end::write;
use crate::support::client::VERSIONS;
use crate::support::*;

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn the_pasted_tutorial_comes_out_working() {
    let sandbox = Sandbox::new();
    sandbox.provide("node npx");
    sandbox.link("project/node_modules/.bin/eslint", client::tool("eslint"));
    sandbox.write("project/eslint.config.js", super::formatters::ESLINT);
    sandbox.script("bin/terminal-notifier", "mark \"$2\"");
    sandbox.write(PROJECT, fixture("settings/pasted.json"));
    sandbox.ok("doctor --fix --strict");
    sandbox.session(VERSIONS[0], &[write("a b.js", "let a = 1;\n")]);
    assert_eq!(sandbox.read("project/a b.js"), "const a = 1;\n");
    // A headless client sends no notifications.
    sandbox.ok(r#"test Notification --yes --input '{"message": "it is $(me)"}'"#);
    assert_eq!(sandbox.marks(), ["it is $(me)"]);
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn each_kind_of_repair_makes_its_hook_fire() {
    let hook = |matcher: &str, command: &str| one_hook("PreToolUse", matcher, command).to_string();
    let groups = |word: &str| {
        one_hook("PreToolUse", "Bash", &format!("mark {word}"))["hooks"]["PreToolUse"].to_string()
    };
    for settings in [
        json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "command": "mark fired"}]}})
            .to_string(),
        hook("Bash", "mark fired").replace("PreToolUse", "pre_tool_use"),
        hook("bash", "mark fired"),
        hook("Bash(git *)", "mark fired"),
        hook("Bash", ".claude/run.sh"),
        hook("Bash", "$CLAUDE_PROJECT_DIR/.claude/run.sh"),
        hook("Bash", "\"$CLAUDE_PROJECT_DIR\"/.claude/plain.sh"),
        hook("Bash", "[[ -n a ]] && mark fired"),
        hook("Bash", "case $CLAUDE_TOOL_INPUT_COMMAND in git*) mark fired;; esac"),
        hook("Bash", "mark fired").replace("}]}}", "},]}}"),
        format!(
            r#"{{"hooks": {{"PreToolUse": {}}}, "hooks": {{"PreToolUse": []}}}}"#,
            groups("fired")
        ),
        format!(r#"{{"PreToolUse": {}}}"#, groups("fired")),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.write(PROJECT, &settings);
        sandbox.script("project/.claude/run.sh", "case $(cat) in *git*) mark fired;; esac");
        sandbox.write("project/.claude/plain.sh", "#!/bin/sh\r\nmark fired\r\n");
        sandbox.sh("mkdir sub; mv ../project '../my project'");
        sandbox.start = sandbox.path("my project");
        let calls = [bash("cd sub"), bash("git --version")];
        sandbox.session(VERSIONS[0], &calls);
        assert_eq!(sandbox.marks(), [""; 0], "{settings}");
        sandbox.ok("doctor --fix --strict");
        sandbox.session(VERSIONS[0], &calls);
        assert!(sandbox.marks().contains(&"fired".into()), "{settings}");
    }
}
