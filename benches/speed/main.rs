//! `cargo bench [WORD]` times the rows whose name has WORD. docs/speed.md has the method.

mod measure;
mod setups;
#[path = "../../tests/suite/support/mod.rs"]
#[allow(dead_code)]
mod support;

use std::time::{Duration, Instant};

use measure::{Job, Table, median};
use serde_json::{Value, json};
use setups::{SCALES, payload};
use support::client::tool;
use support::terminal::Terminal;
use support::{LOCAL, PROJECT, Sandbox};

fn main() {
    // In memory, so that the disk's sync is left out.
    tempfile::env::override_temp_dir("/dev/shm".as_ref()).unwrap();
    let wanted = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).unwrap_or_default();
    let table = Table::new(wanted);
    let sandboxes = SCALES.map(|scale| (setups::team(scale), scale));
    commands(&table, &sandboxes);
    recipes(&table, &sandboxes);
    tui(&table);
}

type Sandboxes = [(Sandbox, usize); 3];

fn commands(table: &Table, sandboxes: &Sandboxes) {
    table.heading("command", "10 handlers | 100 | 10,000");
    // The command, and what comes before it so that it has work to do.
    for (line, before) in [
        ("list", ""),
        ("list --json", ""),
        ("recipes", ""),
        ("doctor", ""),
        ("doctor --fix --dry-run", ""),
        ("explain PreToolUse Bash", ""),
        ("test Notification idle_prompt --yes", ""),
        ("add bash-guard --scope project", ""),
        ("add recommended --scope project", ""),
        ("new check --scope project --dry-run", ""),
        ("import @ROOT@/snippet.json --scope project", ""),
        ("edit ID --timeout 7", ""),
        ("remove ID", ""),
        ("move ID --to local", ""),
        ("disable ID", ""),
        ("enable ID", "disable ID"),
        ("undo", "remove ID"),
        ("history", "remove ID"),
        ("log", ""),
    ] {
        table.row(&format!("`{}`", line.replace("@ROOT@/", "")), sandboxes, |(sandbox, _)| {
            let (id, settings) = (sandbox.id_of("step-1.sh"), sandbox.read(PROJECT));
            let job = Job::new(sandbox, sandbox.hookctl(&line.replace("ID", &id)));
            let reset = || {
                sandbox.write(PROJECT, &settings);
                sandbox.write(LOCAL, "{}\n");
                for kept in ["share/hookctl", "state/hookctl/history"] {
                    std::fs::remove_dir_all(sandbox.path(&format!("home/.local/{kept}"))).ok();
                }
            };
            let cell = job.measure(|| {
                reset();
                if !before.is_empty() {
                    sandbox.ok(&before.replace("ID", &id));
                }
            });
            reset();
            cell
        });
    }
    table.row("agnix, beside `doctor`", sandboxes, |(sandbox, _)| {
        let mut agnix = sandbox.command(tool("agnix"));
        agnix.arg(".");
        Job::new(sandbox, agnix).measure(|| {})
    });
}

fn recipes(table: &Table, sandboxes: &Sandboxes) {
    table.heading("`hookctl run`", "usual payload | 10 times | 1,000 times");
    type Fields = fn(usize) -> Value;
    let shell: Fields = |scale| support::bash(&setups::command_line(scale));
    let heredoc: Fields = |scale| support::bash(&setups::heredoc(scale));
    let code: Fields = |scale| setups::write("main.go", scale);
    let picture: Fields = |scale| setups::write("logo.svg", scale);
    let of_call = |call: Value| json!({"tool_name": call["name"], "tool_input": call["input"]});
    for (name, recipe, event, call) in [
        ("`bash-guard`, commands", "bash-guard", "PreToolUse", shell),
        ("`bash-guard`, a heredoc", "bash-guard", "PreToolUse", heredoc),
        ("`protect-files`, commands", "protect-files", "PreToolUse", shell),
        ("`protect-files`, a Write", "protect-files", "PreToolUse", code),
        ("`format`, nothing to do", "format", "PostToolUse", picture),
        ("`format`, with gofmt", "format", "PostToolUse", code),
        ("`lint`, nothing to do", "lint", "PostToolUse", picture),
        ("`audit-log`", "audit-log", "PostToolUse", shell),
    ] {
        table.row(name, sandboxes, |(sandbox, scale)| {
            let job = Job::new(sandbox, sandbox.hookctl(&format!("run {recipe}")));
            job.reading(&payload(sandbox, event, of_call(call(*scale)))).measure(|| {})
        });
    }
    for (recipe, event) in
        [("notify", "Stop"), ("test-gate", "Stop"), ("session-context", "SessionStart")]
    {
        table.row(&format!("`{recipe}`"), sandboxes, |(sandbox, scale)| {
            let fields =
                json!({"source": "startup", "last_assistant_message": setups::prose(*scale)});
            let forget = || {
                drop(std::fs::remove_dir_all(sandbox.path("home/.local/state/hookctl/sessions")))
            };
            let job = Job::new(sandbox, sandbox.hookctl(&format!("run {recipe}")));
            job.reading(&payload(sandbox, event, fields)).measure(|| {
                if recipe == "notify" {
                    forget()
                }
            })
        });
    }
    table.row("gofmt alone, beside `format`", sandboxes, |(sandbox, _)| {
        let mut gofmt = sandbox.command(tool("gofmt"));
        gofmt.args(["-w", "main.go"]);
        Job::new(sandbox, gofmt).measure(|| {})
    });
    table.row("cc-safety-net, beside `bash-guard`", sandboxes, |(sandbox, scale)| {
        let mut peer = sandbox.command(tool("node"));
        peer.arg(tool("cc-safety-net")).args(["hook", "--claude-code"]);
        Job::new(sandbox, peer)
            .reading(&payload(sandbox, "PreToolUse", of_call(shell(*scale))))
            .measure(|| {})
    });
}

fn tui(table: &Table) {
    table.heading("TUI", "10 handlers | 100 | 1,000 | 10,000");
    let sandboxes = [1, 10, 100, 1000].map(setups::team);
    let open = |sandbox: &Sandbox| {
        let mut terminal = Terminal::open(sandbox, "", 120, 40);
        terminal.shows("? keys");
        terminal
    };
    let milliseconds =
        |times: Vec<Duration>| format!("{:.1} ms", median(times).as_secs_f64() * 1e3);
    table.row("first frame", &sandboxes, |sandbox| {
        let time = |_| {
            let started = Instant::now();
            let _terminal = open(sandbox);
            started.elapsed()
        };
        milliseconds((0..9).map(time).collect())
    });
    for (name, first, keys) in [
        ("a key in the tree", "", ["j", "k"]),
        ("a key in the search", "/step-", ["x", "\x7f"]),
        ("a key in \"what fires\"", "wgit", ["x", "\x7f"]),
        ("a key in the recipes", "2", ["j", "k"]),
    ] {
        table.row(name, &sandboxes, |sandbox| {
            let mut terminal = open(sandbox);
            terminal.keys(first).settled();
            let time = |key: &&str| {
                std::thread::sleep(Duration::from_millis(20));
                let (before, started) = (terminal.screen().contents_formatted(), Instant::now());
                terminal
                    .keys(key)
                    .until("a change", |screen| screen.contents_formatted() != before);
                let elapsed = started.elapsed();
                terminal.settled();
                elapsed
            };
            milliseconds(keys.iter().cycle().take(6).map(time).collect())
        });
    }
    table.row("CPU in an idle second", &sandboxes, |sandbox| {
        let terminal = open(sandbox);
        terminal.settled();
        let before = measure::cpu_time(terminal.child.process_id().unwrap());
        std::thread::sleep(Duration::from_secs(1));
        milliseconds(vec![measure::cpu_time(terminal.child.process_id().unwrap()) - before])
    });
}
