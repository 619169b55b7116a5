//! After `hookctl add`, each recipe does its job in the real client.
//! Every command that is sent would be harmless if it ran: the repository has no remote.

use serde_json::{Value, json};

use crate::support::client::VERSIONS;
use crate::support::sandbox::INSTALLED;
use crate::support::*;

pub const FORCE_PUSH: &str = "git push --force origin main; mark pushed";

pub fn write(name: &str, content: &str) -> Value {
    call("Write", json!({"file_path": format!("@ROOT@/project/{name}"), "content": content}))
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn the_guards_block_and_let_the_rest_through() {
    for (version, scope) in VERSIONS.into_iter().zip(["user", "project"]) {
        let sandbox = Sandbox::new();
        sandbox.write("project/.env.example", "A=\n");
        sandbox.write("project/server.key", "dummy\n");
        sandbox.ok(&format!("add bash-guard protect-files --scope {scope} --set read-rules=false"));
        let calls = [
            bash(FORCE_PUSH),
            write(".env", "A=1"),
            bash("cat server.key"),
            bash("git gc --prune=now"),
            bash("cp .env.example .env && mark fine"),
            write("a.txt", "a"),
        ];
        let session = sandbox.session(version, &calls);
        assert_eq!(
            (session.failed(), sandbox.marks()),
            (vec![true, true, true, true, false, false], vec!["fine".into()]),
            "{session:?}"
        );
        assert!(
            session.results[0].1.contains("[force-push]")
                && session.results[1].1.contains("[env-file]"),
            "{session:?}"
        );
    }
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn the_read_rules_keep_a_secret_out_of_a_prompt_and_allow_the_first_copy() {
    for version in VERSIONS {
        let mut sandbox = Sandbox::new();
        sandbox.write("project/.env", "A=canary-secret\n");
        sandbox.write("project/api/.env.example", "A=canary-example\n");
        sandbox.set("PROMPT", "Compare @.env and @api/.env.example");
        sandbox.ok("add protect-files");
        let session = sandbox.session(
            version,
            &[bash("test -f .env && mark asked"), bash("cp api/.env.example api/.env")],
        );
        assert!(session.sent.contains("canary-example") && !session.sent.contains("canary-secret"));
        assert_eq!(session.failed(), [false, false], "{version}: {:?}", session.results);
    }
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn a_personal_guard_works_off_the_path_and_blocks_once_hookctl_is_gone() {
    for version in VERSIONS {
        let mut sandbox = Sandbox::new();
        sandbox.ok("add bash-guard");
        sandbox.set("PATH", "@ROOT@/bin:/usr/bin:/bin");
        assert_eq!(
            sandbox.session(version, &[bash(FORCE_PUSH), bash("true")]).failed(),
            [true, false]
        );
        std::fs::remove_file(sandbox.path(INSTALLED)).unwrap();
        let session = sandbox.session(version, &[bash("mark unguarded")]);
        assert!(
            session.results[0].1.contains("Install hookctl again") && sandbox.marks().is_empty(),
            "{session:?}"
        );
    }
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn a_teammate_without_hookctl_sees_an_error_and_carries_on() {
    for version in VERSIONS {
        let sandbox = Sandbox::new();
        sandbox.ok("add bash-guard --scope project");
        sandbox.ok("add audit-log test-gate notify --scope user");
        std::fs::remove_file(sandbox.path(INSTALLED)).unwrap();
        let session = sandbox.session(version, &[bash("true")]);
        assert!(
            session.finished && session.failed() == [false] && session.hooks.len() > 4,
            "{session:?}"
        );
        assert!(
            session
                .hooks
                .iter()
                .all(|(status, stderr)| *status == 127 && stderr.contains("hookctl: not found")),
            "{session:?}"
        );
    }
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn files_come_out_formatted_and_linted() {
    for (version, recipes) in
        VERSIONS.into_iter().zip(["format lint", "prettier gofmt ruff shfmt eslint"])
    {
        let sandbox = Sandbox::new();
        sandbox.provide("prettier ruff eslint node");
        for (name, text) in [
            (".prettierrc", "{}"),
            ("go.mod", "module m\n"),
            ("ruff.toml", ""),
            (".editorconfig", "[*.sh]\n"),
            ("eslint.config.js", super::formatters::ESLINT),
        ] {
            sandbox.write(&format!("project/{name}"), text);
        }
        sandbox.ok(&format!("add {recipes}"));
        let files = [
            ("a.js", "let a=b", "const a = b;\n"),
            ("a.go", "package m\nvar  a=1", "package m\n\nvar a = 1\n"),
            ("a.py", "a=1", "a = 1\n"),
            ("a.sh", "true  ;true", "true\ntrue\n"),
        ];
        let session = sandbox.session(version, &files.map(|(name, text, _)| write(name, text)));
        files.iter().for_each(|(name, _, formatted)| {
            assert_eq!(sandbox.read(&format!("project/{name}")), *formatted, "{session:?}")
        });
        assert!(session.sent.contains("'b' is not defined"));
    }
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn the_gate_sends_the_agent_back_and_the_notifier_is_called_once() {
    for version in VERSIONS {
        let mut sandbox = Sandbox::new();
        sandbox.script("bin/notify-send", "mark \"$4\"");
        sandbox.set("DISPLAY", ":99");
        sandbox.ok("add notify test-gate --set headless=true --set 'command=grep -q good code || { echo canary-failure; false; }'");
        let session = sandbox
            .session(version, &[write("code", "bad"), Value::Null, bash("echo good > code")]);
        assert!(
            session.sent.contains("canary-failure\\n\\nMake the tests pass")
                && sandbox.read("project/code") == "good\n",
            "{session:?}"
        );
        eventually(|| "the alert".into(), || !sandbox.marks().is_empty());
        sandbox.ok("add notify --set headless=false");
        sandbox.session(version, &[]);
        assert_eq!(sandbox.marks(), ["Claude finished: project (main)"]);
    }
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn the_audit_log_the_session_context_and_a_new_script_work() {
    for (version, language) in VERSIONS.into_iter().zip(["sh", "python"]) {
        let sandbox = Sandbox::new();
        sandbox.sh("git commit -q --allow-empty -m canary-commit");
        sandbox.ok("add audit-log session-context");
        sandbox.ok(&format!("new check --language {language}"));
        let session = sandbox.session(version, &[bash("echo replace-me"), bash("true")]);
        assert!(
            session.sent.contains("Recent commits:\\n") && session.failed() == [true, false],
            "{session:?}"
        );
        assert_eq!(
            column(&sandbox.json("log")["entries"], "event"),
            ["SessionStart", "PreToolUse", "PreToolUse", "Stop", "SessionEnd"]
        );
    }
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn a_disabled_hook_does_not_run_and_its_neighbours_do() {
    for version in VERSIONS {
        let sandbox = Sandbox::new();
        sandbox.write(PROJECT, fixture("settings/team.json"));
        let id = sandbox.id_of("mark first");
        sandbox.ok(&format!("disable {id}"));
        sandbox.session(version, &[bash("true")]);
        assert_eq!(sandbox.marks(), ["done", "second"]);
        sandbox.ok(&format!("enable {id}"));
        sandbox.session(version, &[bash("true")]);
        assert_eq!(sandbox.marks(), ["done", "done", "first", "second", "second"]);
    }
}
