//! `explain` against what the real client was recorded doing.

use serde_json::Value;

use crate::support::client::VERSIONS;
use crate::support::{Sandbox, calls_of, cases};

/// The first word of each mark, without the tool call's own.
pub fn first_words<'a>(marks: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let words = marks
        .into_iter()
        .filter_map(|mark| mark.split_whitespace().next())
        .filter(|word| *word != "tool-ran");
    let mut words: Vec<_> = words.map(str::to_owned).collect();
    words.sort();
    words
}

/// The marks that `explain` predicts for a headless session with these calls.
pub fn predicted(sandbox: &Sandbox, flags: &str, calls: &[Value], failed: &[bool]) -> Vec<String> {
    let mut occasions: Vec<_> =
        ["SessionStart startup", "UserPromptSubmit", "Stop", "SessionEnd other"]
            .map(str::to_owned)
            .into();
    for (call, failed) in calls.iter().zip(failed) {
        let about = format!(
            "{} --input {}",
            call["name"].as_str().unwrap(),
            shlex::try_quote(&call["input"].to_string()).unwrap()
        );
        occasions.extend([
            format!("PreToolUse {about}"),
            format!("PostToolUse{} {about}", if *failed { "Failure" } else { "" }),
        ]);
    }
    let rows = occasions.iter().flat_map(|occasion| {
        sandbox.json(&format!("explain {occasion} {flags}"))["hooks"].as_array().unwrap().clone()
    });
    let commands: Vec<_> = rows
        .filter(|row| row["runs"] == true)
        .map(|row| row["command"].as_str().unwrap().to_owned())
        .collect();
    first_words(commands.iter().filter_map(|command| command.strip_prefix("mark ")))
}

pub fn recorded_failures(case: &Value) -> Vec<bool> {
    serde_json::from_value(case["observed"]["call_failed"].clone()).unwrap()
}

pub fn recorded_marks(case: &Value) -> impl Iterator<Item = &str> {
    case["observed"]["marks"].as_array().unwrap().iter().map(|mark| mark.as_str().unwrap())
}

pub fn assert_explained(sandbox: &Sandbox, case: &Value, version: &str) {
    let args = case["args"].as_array().into_iter().flatten().map(|arg| arg.as_str().unwrap());
    let flags = format!("--client-version {version} {}", args.collect::<Vec<_>>().join(" "));
    let marks = predicted(sandbox, &flags, &calls_of(case), &recorded_failures(case));
    assert_eq!(marks, first_words(recorded_marks(case)), "{} on {version}", case["name"]);
}

pub fn installs_a_plugin(case: &Value) -> bool {
    case["setup"].as_str().is_some_and(|setup| setup.contains("CLAUDE_BIN"))
}

pub fn is_about_running(case: &Value) -> bool {
    case["name"].as_str().unwrap().starts_with("run/")
}

/// `real::recordings` has the cases that need the client or that run their hooks.
fn explain_agrees(version: &str) {
    let cases: Vec<_> = cases(&format!("client-cases/{version}.jsonl"))
        .into_iter()
        .filter(|case| !installs_a_plugin(case) && !is_about_running(case))
        .collect();
    assert!(cases.len() > 200);
    cases.iter().for_each(|case| assert_explained(&Sandbox::new().lay_out(case), case, version));
}

#[test]
fn explain_agrees_with_the_newest_client() {
    explain_agrees(VERSIONS[0]);
}

#[test]
fn explain_agrees_with_the_oldest_client() {
    explain_agrees(VERSIONS[1]);
}
