//! Random stacks of layers: what `explain` predicts against what the real client starts.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::client_cases::{first_words, predicted};
use crate::support::client::{VERSIONS, binary};
use crate::support::*;

/// `DIFFERENTIAL_SEEDS=500` tries more.
fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("DIFFERENTIAL_SEEDS").map_or(30, |count| count.parse().unwrap())
}

fn pick(rng: &mut Rng, choices: Value) -> Value {
    rng.choice(choices.as_array().unwrap()).unwrap().clone()
}

fn handler(rng: &mut Rng, event: &str) -> Value {
    let word = format!("{event}-{}", rng.u8(0..4));
    let mut handler = match rng.u8(0..8) {
        0 => json!({"type": "command", "command": "mark", "args": [word]}),
        _ => json!({"type": "command", "command": format!("mark {word}")}),
    };
    match rng.u8(0..60) {
        0..10 => {
            handler["if"] = pick(
                rng,
                json!([
                    "Bash(mark *)",
                    "Bash(git *)",
                    "Bash(true)",
                    "Write(*.py)",
                    "Write(lib/**)",
                    "Edit(*.py)",
                    "Write",
                    "mark"
                ]),
            )
        }
        10..16 => handler["timeout"] = rng.u8(20..23).into(),
        16 => handler["timeout"] = pick(rng, json!(["30", 0, null])),
        17 => handler["type"] = pick(rng, json!(["shell", null])),
        18 => handler["onFailure"] = pick(rng, json!(["continue", "stop"])),
        19 => handler["shell"] = "bash".into(),
        20 => handler["enabled"] = false.into(),
        _ => {}
    }
    handler
}

fn settings(rng: &mut Rng, is_managed: bool) -> Value {
    let mut settings = json!({"hooks": {}});
    for event in
        ["PreToolUse", "PostToolUse", "SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"]
    {
        let group = |rng: &mut Rng| {
            let mut group =
                json!({"hooks": (0..rng.u8(1..3)).map(|_| handler(rng, event)).collect::<Value>()});
            match rng.u8(0..70) {
                0 => group = handler(rng, event),
                1 => group["matcher"] = json!(["Bash"]),
                2..50 => {
                    group["matcher"] = pick(
                        rng,
                        json!([
                            "",
                            "*",
                            "Bash",
                            "Write",
                            "Edit|Write",
                            "Bash, Write",
                            "bash",
                            "^W",
                            ".*",
                            "*.py",
                            "Bash(mark *)",
                            "startup",
                            "resume|other",
                            "start.*"
                        ]),
                    )
                }
                _ => {}
            }
            group
        };
        if rng.bool() {
            settings["hooks"][event] = (0..rng.u8(1..3)).map(|_| group(rng)).collect();
        }
    }
    let parked =
        one_hook(rng.choice(["PreToolUse", "Stop"]).unwrap(), "", "mark parked")["hooks"].clone();
    match rng.u8(0..40) {
        0..3 => settings["disableAllHooks"] = true.into(),
        3..6 => settings["disableAllHooks"] = false.into(),
        6 => settings["model"] = 5.into(),
        7 => settings["effortLevel"] = "utmost".into(),
        8 => settings["permissions"] = json!({"defaultMode": "yolo"}),
        9 => settings["parked"] = parked,
        10 => settings["hooks"]["PreCommit"] = json!([{"hooks": [handler(rng, "PreCommit")]}]),
        11..15 if is_managed => {
            settings
                [rng.choice(["allowManagedHooksOnly", "strictPluginOnlyCustomization"]).unwrap()] =
                true.into()
        }
        _ => {}
    }
    settings
}

fn agrees_on_random_stacks(version: &str) {
    let calls = [
        bash("true && mark tool-ran"),
        call("Write", json!({"file_path": "@ROOT@/project/sub/a.py", "content": "x"})),
    ];
    let differences = seeds().filter_map(|seed| {
        let (rng, mut sandbox) = (&mut Rng::with_seed(seed), Sandbox::new());
        let mut stack = json!({});
        for file in [
            USER,
            PROJECT,
            LOCAL,
            MANAGED,
            "managed/managed-settings.d/a.json",
            "project/sub/.claude/settings.local.json",
            "home/plugin/hooks/hooks.json",
        ] {
            if rng.u8(0..10) < if file.starts_with("managed") { 2 } else { 7 } {
                stack[file] = settings(rng, file.starts_with("managed"));
                sandbox.write_json(file, &stack[file]);
            }
        }
        sandbox.write("project/sub/keep", "");
        sandbox.write("home/plugin/.claude-plugin/plugin.json", r#"{"name": "plugin"}"#);
        sandbox.start = sandbox.path(if rng.u8(0..4) == 0 { "project/sub" } else { "project" });
        let plugin = sandbox.rooted("@ROOT@/home/plugin");
        let session = sandbox.session_with(&binary(version), &calls, &["--plugin-dir", &plugin]);
        let started = first_words(sandbox.marks().iter().map(String::as_str));
        let expected = predicted(
            &sandbox,
            &format!("--client-version {version} --plugin-dir {plugin}"),
            &calls,
            &session.failed(),
        );
        (started != expected).then(|| {
            format!(
                "seed {seed} in {:?}\n{stack}\nstarted   {started:?}\npredicted {expected:?}\n",
                sandbox.start.file_name()
            )
        })
    });
    assert_eq!(differences.inspect(|difference| println!("{difference}")).count(), 0);
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn the_newest_client_agrees() {
    agrees_on_random_stacks(VERSIONS[0]);
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn the_oldest_client_agrees() {
    agrees_on_random_stacks(VERSIONS[1]);
}
