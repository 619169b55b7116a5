//! Writes lose nothing.

use std::os::unix::fs::MetadataExt;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::*;

fn layouts() -> Vec<Vec<u8>> {
    let text = fixture("settings/team.json");
    let minified = serde_json::from_str::<Value>(&text).unwrap().to_string();
    let others = [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace("    ", "\t").trim_end().into(),
        minified,
        text,
        "{}".into(),
        String::new(),
    ];
    others.map(String::into_bytes).into()
}

#[test]
fn remove_and_undo_restore_the_exact_bytes() {
    for original in layouts() {
        let sandbox = Sandbox::new();
        sandbox.write(PROJECT, &original);
        for back in ["undo", "remove protect-files notify"] {
            sandbox.ok("add protect-files notify --scope project");
            sandbox.ok(back);
            assert_eq!(sandbox.read(PROJECT).as_bytes(), original, "{back}");
        }
    }
}

#[test]
fn remove_and_undo_restore_the_absence_of_the_file() {
    let sandbox = Sandbox::new();
    for back in ["undo", "remove notify"] {
        sandbox.ok("add notify");
        sandbox.ok(back);
        assert!(!sandbox.path("project/.claude").exists(), "{back}");
    }
}

#[test]
fn undo_walks_back_and_history_shows_it() {
    let sandbox = Sandbox::new();
    for args in ["add notify", "add format --scope user", "undo", "undo"] {
        sandbox.ok(args);
    }
    sandbox.refused("undo", "nothing to undo");
    let history = &sandbox.json("history")["history"];
    assert_eq!(
        column(history, "summary"),
        [
            "undo: add notify (local)",
            "undo: add format (user)",
            "add format (user)",
            "add notify (local)"
        ]
    );
    assert!(!sandbox.path(USER).exists());
}

#[test]
fn undo_keeps_what_the_client_has_written_since() {
    let sandbox = Sandbox::new();
    sandbox.write(LOCAL, fixture("settings/team.json"));
    let mut expected = sandbox.read_json(LOCAL);
    let change_by_client = |settings: &mut Value| {
        settings["permissions"]["allow"].as_array_mut().unwrap().push("Bash(ls)".into());
        settings["hooks"]["PreToolUse"]
            .as_array_mut()
            .unwrap()
            .insert(0, json!({"hooks": [{"type": "command", "command": "mark new"}]}));
    };
    for ours in [
        "add protect-files notify".to_owned(),
        format!("remove {}", sandbox.id_of("mark second")),
        format!("edit {} --timeout 9", sandbox.id_of("mark first")),
    ] {
        sandbox.ok(&ours);
        let mut now = sandbox.read_json(LOCAL);
        change_by_client(&mut now);
        change_by_client(&mut expected);
        sandbox.write_json(LOCAL, &now);
        assert!(sandbox.ok("undo").contains("those changes are kept"));
        assert_eq!(sandbox.read_json(LOCAL), expected, "{ours}");
    }
}

#[test]
fn utf16_is_saved_as_utf8_and_undecodable_bytes_are_refused() {
    let sandbox = Sandbox::new();
    let utf16: Vec<_> =
        "\u{feff}{\"note\": \"café\"}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write(LOCAL, &utf16);
    assert!(sandbox.ok("add notify").contains("is UTF-16 and will be saved as UTF-8"));
    assert_eq!(sandbox.read_json(LOCAL)["note"], "café");
    sandbox.ok("undo");
    assert_eq!(std::fs::read(sandbox.path(LOCAL)).unwrap(), utf16);
    sandbox.write(LOCAL, b"{\n\"note\": \"caf\xe9\"}");
    sandbox.refused("add notify", "line 2 of");
}

#[test]
fn links_mode_and_owner_are_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("home/dotfiles/claude.json", "{}");
    sandbox.chmod("home/dotfiles/claude.json", 0o640);
    sandbox.link(USER, "../dotfiles/claude.json");
    // Only root can give a file away; anyone else keeps their own.
    std::os::unix::fs::chown(sandbox.path(USER), Some(4321), Some(4321)).ok();
    let owner = || sandbox.path(USER).metadata().map(|file| (file.uid(), file.gid())).unwrap();
    let before = owner();
    assert!(sandbox.ok("add notify --scope user").contains("(a link to ~/dotfiles/claude.json)"));
    assert!(sandbox.path(USER).is_symlink() && sandbox.read(USER).contains("notify"));
    assert_eq!((sandbox.mode(USER), owner()), (0o640, before));
}

#[test]
fn thirty_two_adds_at_once_all_land() {
    let sandbox = Sandbox::new();
    let add = |n| {
        sandbox
            .hookctl(&format!("add --event Stop --command 'mark {n}'"))
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in (0..32).map(add).collect::<Vec<_>>() {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(sandbox.read_json(LOCAL)["hooks"]["Stop"].as_array().unwrap().len(), 32);
}

#[test]
fn a_killed_move_never_loses_the_hook_or_breaks_a_file() {
    let sandbox = Sandbox::new();
    let rng = &mut fastrand::Rng::with_seed(7);
    let start = || {
        sandbox.write(PROJECT, fixture("settings/team.json"));
        sandbox.write(USER, "{}");
        sandbox
            .hookctl(&format!("move {} --scope user", sandbox.id_of("mark done")))
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let (mut whole, began) = (start(), std::time::Instant::now());
    assert!(whole.wait().unwrap().success());
    let duration = began.elapsed();
    for _ in 0..60 {
        let mut child = start();
        std::thread::sleep(duration.mul_f32(rng.f32() * 1.2));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(
            [PROJECT, USER]
                .map(|file| sandbox.read_json(file).to_string())
                .concat()
                .contains("mark done")
        );
    }
}

#[test]
fn after_a_kill_history_agrees_with_the_files() {
    let sandbox = Sandbox::new();
    sandbox.write(USER, "{}");
    let interrupt = || {
        sandbox.sh("cd ~/.local/state/hookctl/history; for entry in *; do mv $entry ${entry%.*}.pending; done")
    };
    sandbox.ok("add notify --scope user");
    interrupt();
    assert!(sandbox.ok("history").contains("add notify"));
    sandbox.write(USER, "{}");
    assert!(!sandbox.ok("history").contains("add notify"));
    sandbox.ok("add audit-log --scope user");
    interrupt();
    sandbox.ok("undo");
    assert_eq!(sandbox.read(USER), "{}");
    sandbox.refused("undo", "nothing to undo");
}

#[test]
fn undo_refuses_to_drop_or_leave_a_hook_that_was_edited_since() {
    let sandbox = Sandbox::new();
    sandbox.ok("add --event Stop --command 'mark a'");
    sandbox.write(LOCAL, sandbox.read(LOCAL).replace("\"mark a\"", "\"mark a\", \"timeout\": 5"));
    sandbox.refused("undo", "was edited after hookctl changed it");
    sandbox.ok("add format --set skip=json");
    sandbox.write(LOCAL, sandbox.read(LOCAL).replace("=json", "=md"));
    sandbox.refused("undo", "was edited after hookctl changed it");
}

#[test]
fn history_is_private_and_bounded_and_diffs_mask_secrets() {
    let sandbox = Sandbox::new();
    sandbox.write(LOCAL, r#"{"env": {"A": "hunter2"}}"#);
    let shown = sandbox.ok("add --event Stop --url http://127.0.0.1:9/ --header X-Key=hunter3")
        + &sandbox.ok("history --diff");
    assert!(!shown.contains("hunter") && shown.contains("••••"), "{shown}");

    let folder = "home/.local/state/hookctl/history";
    let entries = || {
        std::fs::read_dir(sandbox.path(folder))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        (sandbox.mode(folder), sandbox.mode(entries()[0].to_str().unwrap())),
        (0o700, 0o600)
    );
    (2..300).for_each(|id| sandbox.write(&format!("{folder}/{id:08}-0.json"), "{}"));
    sandbox.ok("add notify");
    assert_eq!(entries().len(), 200);
}

/// What release 0.1 stored must open in every later one.
#[test]
fn stored_formats_of_version_one_open() {
    let sandbox = Sandbox::new();
    sandbox.write(LOCAL, "{\"hooks\": {}}");
    let disabled = json!({"version": 1, "hooks": [{
        "file": format!("@ROOT@/{LOCAL}"), "event": "Stop", "group": {"hooks": []}, "handler": {"type": "command", "command": "mark a"},
        "positions": [0, 0, 0], "cut_level": 0, "text": r#"[{"hooks": [{"type": "command", "command": "mark a"}]}]"#,
    }]});
    sandbox.write_json("home/.local/share/hookctl/disabled.json", &disabled);
    sandbox.ok(&format!("enable {}", sandbox.id_of("mark a")));
    assert_eq!(
        sandbox.read(LOCAL),
        r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "mark a"}]}]}}"#
    );

    let entry = std::fs::read_dir(sandbox.path("home/.local/state/hookctl/history"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let file = json!({"path": format!("@ROOT@/{LOCAL}"), "real": format!("@ROOT@/{LOCAL}"), "before": [123, 125], "after": sandbox.read(LOCAL), "mode_before": 420, "mode_after": 420});
    sandbox.write_json(entry.to_str().unwrap(), &json!({"version": 1, "id": 1, "time": 1_800_000_000, "summary": "add", "undoes": null, "files": [file], "new_folders": []}));
    sandbox.ok("undo");
    assert_eq!(sandbox.read(LOCAL), "{}");

    let line = json!({"version": 1, "time": "2027-01-02T03:04:05.678Z", "session_id": "s", "recipe": "bash-guard", "event": "PreToolUse", "cwd": "/", "tool": "Bash", "detail": "x", "verdict": "deny", "rule": "disk"});
    sandbox.write("home/.local/state/hookctl/logs/guard.1.jsonl", format!("{line}\n"));
    assert_eq!(sandbox.json("log")["entries"], json!([line]));
}
