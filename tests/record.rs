//! `cargo test --test record -- CLIENT > FILE` records what that Claude Code binary does with
//! the set-ups of the newest recording.

#[path = "suite/support/mod.rs"]
#[allow(dead_code)]
mod support;

use serde_json::json;
use support::client::VERSIONS;
use support::{Sandbox, calls_of, cases};

fn main() {
    let client = std::env::args_os().nth(1).expect("give the path of a Claude Code binary");
    let client = std::fs::canonicalize(client).unwrap();
    for mut case in cases(&format!("client-cases/{}.jsonl", VERSIONS[0])) {
        let mut sandbox = Sandbox::new();
        sandbox.install_client(&client);
        let sandbox = sandbox.lay_out(&case);
        let args = case["args"].as_array().into_iter().flatten();
        let args: Vec<_> = args.map(|arg| sandbox.rooted(arg.as_str().unwrap())).collect();
        let args: Vec<_> = args.iter().map(String::as_str).collect();
        let session = sandbox.session_with(&client, &calls_of(&case), &args);
        case["observed"] = json!({"started": session.finished, "marks": sandbox.marks(), "call_failed": session.failed()});
        println!("{case}");
    }
}
