//! `doctor` and its repairs.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::support::*;

/// The doctor runs nothing, so stand-ins make its findings the same on every machine.
fn with_usual_programs() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let usual = "awk basename bash cat chmod cp curl cut date dirname env find git grep head jq ls mkdir mktemp mv python3 rm sed sh sleep \
        sort tail tee timeout touch tr uname uniq wc which xargs flock perl readlink realpath logger nohup sha256sum cmp stat";
    sandbox.write("usual/program", "");
    sandbox.chmod("usual/program", 0o755);
    usual.split_whitespace().for_each(|name| sandbox.link(&format!("usual/{name}"), "program"));
    sandbox.set("PATH", "@ROOT@/bin:@ROOT@/usual");
    sandbox
}

fn findings(sandbox: &Sandbox, flags: &str) -> Vec<Value> {
    sandbox.json(&format!("doctor {flags}"))["findings"].as_array().unwrap().clone()
}

fn errors(sandbox: &Sandbox) -> Vec<String> {
    // Where /bin/sh is bash, bash's syntax under it is only a warning.
    let is_error =
        |finding: &&Value| finding["severity"] == "error" || finding["rule"] == "bash-under-sh";
    findings(sandbox, "")
        .iter()
        .filter(is_error)
        .map(|finding| finding["rule"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn broken_set_ups_get_their_cause_and_healthy_ones_no_error() {
    let wrong = |case: Value| {
        let mut errors = errors(&with_usual_programs().lay_out(&case));
        errors.dedup();
        (errors != Vec::from_iter(case["rule"].as_str()))
            .then(|| format!("{}: {errors:?}", case["name"]))
    };
    assert_eq!(
        cases("doctor-cases.jsonl").into_iter().filter_map(wrong).collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn a_case_arm_that_checks_stop_hook_active_is_no_comment() {
    let sandbox = with_usual_programs();
    let body = "case $(cat) in\n  *'\"stop_hook_active\":true'*) exit 0 ;;\nesac\nexit 2";
    sandbox.script("project/stop.sh", body);
    sandbox.write_json(PROJECT, &one_hook("Stop", "", "\"$CLAUDE_PROJECT_DIR\"/stop.sh"));
    let found = findings(&sandbox, "");
    assert!(found.iter().all(|finding| finding["rule"] != "stop-loop"), "{found:?}");
}

#[test]
fn every_repair_settles_and_can_be_undone() {
    let mut repaired = 0;
    for case in cases("doctor-cases.jsonl").into_iter().chain(
        cases("client-cases/2.1.358.jsonl").into_iter().filter(|case| case["setup"].is_null()),
    ) {
        let sandbox = with_usual_programs().lay_out(&case);
        let before = findings(&sandbox, "");
        if before.iter().all(|finding| finding["repair"].is_null()) {
            continue;
        }
        let ran = sandbox.run("doctor --fix --unsafe-fixes");
        let left: Vec<_> = findings(&sandbox, "")
            .into_iter()
            .filter(|finding| !finding["repair"].is_null() || finding["rule"] == "invalid-json")
            .collect();
        assert!(ran.stderr.is_empty() && left.is_empty(), "{}: {left:?} {ran:?}", case["name"]);
        sandbox.ok("undo");
        assert_eq!(findings(&sandbox, ""), before, "{}", case["name"]);
        repaired += 1;
    }
    assert!(repaired > 100, "{repaired}");
}

#[test]
fn findings_read_like_a_compilers() {
    let sandbox = with_usual_programs();
    sandbox.write(PROJECT, fixture("settings/pasted.json"));
    sandbox.write_json(LOCAL, &json!({"model": 5, "env": {"KEY": "hunter2"}, "hooks": one_hook("Stop", "", "mark done")["hooks"]}));
    sandbox.script("bin/npx", "");
    let ran = sandbox.run("doctor");
    assert_eq!(ran.code, 1);
    assert_snapshot!(ran.stdout + &sandbox.run("doctor --format github --committed").stdout);
}

#[test]
fn with_nothing_wrong_it_says_what_it_checked() {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT, fixture("settings/team.json"));
    assert_snapshot!(sandbox.ok("doctor"));
}

#[test]
fn warnings_fail_only_when_strict_and_a_target_narrows_the_findings() {
    let sandbox = Sandbox::new();
    sandbox.script("project/check.sh", "true");
    sandbox.write_json(PROJECT, &one_hook("Stop", "", "./check.sh"));
    assert_eq!([sandbox.run("doctor").code, sandbox.run("doctor --strict").code], [0, 1]);
    sandbox.write_json(USER, &one_hook("Stop", "", "no-such-program"));
    assert_eq!(
        column(&findings(&sandbox, &sandbox.id_of("check.sh")).into(), "rule"),
        ["relative-path"]
    );
    assert_eq!(sandbox.run("doctor --committed").code, 0);
}

#[test]
fn a_repair_that_drops_text_is_shown_but_waits() {
    let sandbox = Sandbox::new();
    let commented = format!("// ours\n{}", fixture("settings/team.json"));
    sandbox.write(PROJECT, &commented);
    assert!(sandbox.run("doctor --fix").stdout.contains("-// ours"));
    assert_eq!(sandbox.read(PROJECT), commented);
    sandbox.ok("doctor --fix --unsafe-fixes");
    assert_eq!(sandbox.read(PROJECT), fixture("settings/team.json"));
}

#[test]
fn what_someone_switched_off_stays_off() {
    let guard = &one_hook("PreToolUse", "Bash", "mark parked")["hooks"];
    for settings in [
        json!({"disableAllHooks": true, "hooks": guard}),
        json!({"disabledHooks": guard}),
        json!({"hooks": {"_PreToolUse": guard["PreToolUse"]}}),
        json!({"hooks": {"PreToolUse": [{"command": "mark parked", "enabled": false}]}}),
        json!({"model": "x", "cleanupPeriodDays": "3", "hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "mark parked", "enabled": false}]}]}}),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_json(PROJECT, &settings);
        sandbox.run("doctor --fix --unsafe-fixes");
        assert_eq!(
            sandbox.json("explain PreToolUse Bash")["hooks"][0]["runs"],
            false,
            "{settings}"
        );
    }
}

#[test]
fn a_vanished_recipe_and_an_untrusted_folder_are_notes() {
    let sandbox = Sandbox::new();
    sandbox.ok("add bash-guard session-context");
    sandbox.ok("remove session-context");
    sandbox.write_json(LOCAL, &one_hook("Stop", "", "mark other"));
    sandbox.write("home/.claude.json", "{}");
    assert_eq!(
        column(&findings(&sandbox, "").into(), "rule"),
        ["untrusted-folder", "vanished-hook"]
    );
    sandbox.ok("doctor --strict");
}

#[test]
fn a_missing_formatter_is_reported_by_add_and_doctor() {
    let mut sandbox = with_usual_programs();
    sandbox.set("PATH", "@ROOT@/home/.local/bin");
    sandbox.write("project/.prettierrc", "{}");
    assert!(sandbox.ok("add format").contains("format needs prettier here"));
    assert_eq!(errors(&sandbox), ["recipe-needs"]);
}

#[test]
fn a_repaired_guard_still_sees_a_command_of_several_lines() {
    let sandbox = Sandbox::new();
    let guard =
        r#"echo "$CLAUDE_TOOL_INPUT" | hookctl run field command | grep -q x && exit 2; true"#;
    sandbox.write_json(USER, &one_hook("PreToolUse", "Bash", guard));
    sandbox.ok("doctor --fix");
    let tried = sandbox.json(r#"test PreToolUse Bash --input '{"command": "a\nx"}'"#);
    assert_eq!(tried["verdict"], "blocked", "{tried}");
}

#[test]
fn a_committed_hook_needs_a_committed_script() {
    let sandbox = Sandbox::new();
    sandbox.script("project/check.sh", "");
    sandbox.write_json(PROJECT, &one_hook("Stop", "", "\"$CLAUDE_PROJECT_DIR\"/check.sh"));
    sandbox.write_json(LOCAL, &one_hook("Stop", "", "true"));
    assert_eq!(findings(&sandbox, "--committed"), [json!(null); 0]);
    sandbox.write("project/.gitignore", "check.sh\n");
    assert_eq!(findings(&sandbox, "--committed")[0]["rule"], "missing-script");
}

#[test]
fn a_secret_in_a_comment_is_masked() {
    let sandbox = Sandbox::new();
    sandbox.write(USER, "{\"env\": {\n  // \"OLD\": \"hunter2\",\n  \"A\": \"hunter3\"\n}}");
    let shown = sandbox.run("doctor").stdout + &sandbox.ok("doctor --unsafe-fixes");
    assert!(shown.contains("OLD") && !shown.contains("hunter"), "{shown}");
}
