//! The recorded cases that need the client, or that run their hooks.

use crate::client_cases::*;
use crate::support::client::{VERSIONS, binary};
use crate::support::*;

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn explain_agrees_on_installed_plugins() {
    for version in VERSIONS {
        for case in cases(&format!("client-cases/{version}.jsonl"))
            .iter()
            .filter(|case| installs_a_plugin(case))
        {
            let mut sandbox = Sandbox::new();
            sandbox.install_client(&binary(version));
            assert_explained(&sandbox.lay_out(case), case, version);
        }
    }
}

#[test]
#[ignore = "needs python3, and dash as /bin/sh"]
fn test_agrees_on_what_running_hooks_comes_to() {
    for version in VERSIONS {
        // Two cases take several rounds, which one trial does not.
        let takes_one_round = |case: &&serde_json::Value| {
            is_about_running(case)
                && !["run/relative-after-cd", "run/stop-loop"]
                    .contains(&case["name"].as_str().unwrap())
        };
        for case in cases(&format!("client-cases/{version}.jsonl")).iter().filter(takes_one_round) {
            let (sandbox, call) = (Sandbox::new().lay_out(case), &calls_of(case)[0]);
            let about = format!(
                "{} --yes --client-version {version} --input {}",
                call["name"].as_str().unwrap(),
                shlex::try_quote(&call["input"].to_string()).unwrap()
            );
            let verdict = sandbox.json(&format!("test PreToolUse {about}"))["verdict"].clone();
            sandbox.json(&format!("test PostToolUse {about}"));
            assert_eq!(
                [verdict == "blocked" || verdict == "asked"],
                recorded_failures(case)[..],
                "{} on {version}",
                case["name"]
            );
            assert_eq!(
                sandbox.marks(),
                recorded_marks(case).filter(|mark| *mark != "tool-ran").collect::<Vec<_>>(),
                "{} on {version}",
                case["name"]
            );
        }
    }
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn the_live_client_loads_what_the_model_says() {
    let cases = cases("client-cases/2.1.358.jsonl");
    for case in cases
        .iter()
        .filter(|case| case["observed"]["started"] == true && case["args"].is_null())
        .step_by(4)
    {
        let mut sandbox = Sandbox::new();
        sandbox.install_client(&binary(VERSIONS[0]));
        let sandbox = sandbox.lay_out(case);
        let report = sandbox.json("doctor --live --yes");
        assert!(
            report["findings"].as_array().is_some_and(|findings| findings
                .iter()
                .all(|finding| finding["rule"] != "model-differs")),
            "{}: {report}",
            case["name"]
        );
    }
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn live_reports_a_difference_a_newer_event_and_a_client_too_old() {
    let mut sandbox = Sandbox::new();
    sandbox.install_client(&binary(VERSIONS[0]));
    let mut settings = one_hook("Stop", "", "mark fine");
    settings["hooks"]["PostToolUse"] = serde_json::json!([{"command": "mark flat"}]);
    sandbox.write_json(PROJECT, &settings);
    // Told that the client is the old one, the model expects the whole file to be rejected.
    assert!(
        sandbox
            .run("doctor --live --yes --client-version 2.1.242")
            .stdout
            .contains("loaded the Stop hook `mark fine`, although")
    );

    sandbox.install_client(&binary(VERSIONS[1]));
    sandbox.refused("doctor --live --yes", "Claude Code 2.1.242 is too old");

    // No published client is newer than the model, so this one is a stand-in.
    let listing = r#"{"type":"control_response","response":{"response":{"hooks":[],"eventCatalog":[{"name":"Daybreak"}]}}}"#;
    sandbox.script(
        "bin/claude",
        &format!("case $1 in --version) echo 2.2.0;; *) echo '{listing}';; esac"),
    );
    sandbox.write_json(PROJECT, &one_hook("Daybreak", "", "mark new"));
    assert!(sandbox.ok("doctor --live --yes --strict").contains("has the event Daybreak"));
}
