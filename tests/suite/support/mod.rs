pub mod client;
pub mod sandbox;
pub mod terminal;

use std::time::{Duration, Instant};

pub use sandbox::Sandbox;
use serde_json::{Value, json};

pub const USER: &str = "home/.claude/settings.json";
pub const PROJECT: &str = "project/.claude/settings.json";
pub const LOCAL: &str = "project/.claude/settings.local.json";
pub const MANAGED: &str = "managed/managed-settings.json";

pub fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

pub fn cases(name: &str) -> Vec<Value> {
    fixture(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Settings with one command hook.
pub fn one_hook(event: &str, matcher: &str, command: &str) -> Value {
    json!({"hooks": {event: [{"matcher": matcher, "hooks": [{"type": "command", "command": command}]}]}})
}

/// A tool call, as the scripted model makes it.
pub fn call(tool: &str, input: Value) -> Value {
    json!({"name": tool, "input": input})
}

pub fn bash(command: &str) -> Value {
    call("Bash", json!({"command": command}))
}

pub fn calls_of(case: &Value) -> Vec<Value> {
    case["calls"].as_array().cloned().unwrap_or_else(|| vec![bash("mark tool-ran")])
}

pub fn column(rows: &Value, name: &str) -> Vec<String> {
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| row[name].as_str().unwrap_or("-").to_owned())
        .collect()
}

/// Waits for something that another process does.
#[track_caller]
pub fn eventually(what: impl Fn() -> String, mut is_done: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_done() {
        assert!(started.elapsed() < Duration::from_secs(30), "gave up waiting for {}", what());
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// Compares a generated file with the committed one. `UPDATE_DOCS=1` writes it instead.
pub fn assert_current(path: &str, generated: &str) {
    let file = format!("{}/{path}", env!("CARGO_MANIFEST_DIR"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&file, generated).unwrap();
    }
    assert!(
        std::fs::read_to_string(file).unwrap() == generated,
        "{path} is stale: run `UPDATE_DOCS=1 cargo test docs`"
    );
}
