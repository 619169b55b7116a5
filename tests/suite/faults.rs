//! Each fault gets a clear message, and nothing is lost.

use std::process::Stdio;

use crate::support::*;

#[test]
fn what_is_not_an_ordinary_file_is_refused() {
    for (make, cause) in [
        ("mkfifo settings.local.json", "a pipe or device"),
        ("ln -s /dev/zero settings.local.json", "a pipe or device"),
        ("mkdir settings.local.json", "a folder"),
        ("ln -s settings.local.json settings.local.json", "symbolic links"),
        ("dd if=/dev/null of=settings.local.json bs=1048576 seek=17 2>/dev/null", "limit of 16 MB"),
        ("yes [ | head -n 5000 > settings.local.json", "limit of 100 levels"),
        ("echo {} > settings.local.json; chmod 444 settings.local.json", "read-only"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_json(USER, &one_hook("Stop", "", "mark fine"));
        sandbox.sh(&format!("mkdir .claude; cd .claude; {make}"));
        sandbox.refused("add notify", cause);
        assert!(sandbox.ok("list").contains("mark fine"), "{make}");
    }
}

#[test]
fn a_dangling_link_is_reported_and_written_through() {
    let sandbox = Sandbox::new();
    sandbox.link(USER, "../dotfiles/claude.json");
    assert!(
        sandbox
            .run("doctor")
            .stdout
            .contains("a link to ../dotfiles/claude.json, which does not exist")
    );
    sandbox.ok("add notify --scope user");
    assert!(
        sandbox.path(USER).is_symlink()
            && sandbox.read("home/dotfiles/claude.json").contains("notify")
    );
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_old_file() {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT, fixture("settings/team.json"));
    let ran = sandbox.finish(
        sandbox
            .command("/bin/sh")
            .args(["-c", "trap '' XFSZ; ulimit -f 1; hookctl add notify --scope project"]),
        b"",
    );
    assert!(ran.code == 1 && ran.stderr.contains("free some disk space"), "{ran:?}");
    assert_eq!(
        (sandbox.read(PROJECT), sandbox.sh("ls -A .claude")),
        (fixture("settings/team.json"), "settings.json\n".into())
    );
}

#[test]
fn a_corrupt_store_is_named_and_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notify");
    sandbox.sh("for entry in ~/.local/state/hookctl/history/*; do echo '{' > $entry; done");
    sandbox.refused("undo", "is damaged");
    sandbox.ok("add format");
    sandbox.ok("undo");
    sandbox.write("home/.local/share/hookctl/disabled.json", "{\"version\": 1, \"hooks\": [");
    sandbox.refused("disable notify", "disabled.json cannot be read");
    assert!(sandbox.ok("list").contains("notify"));
}

#[test]
fn no_home_no_folder_and_no_reader_are_met_calmly() {
    let mut sandbox = Sandbox::new();
    let ran = sandbox.finish(
        sandbox.command("/bin/sh").args(["-c", "mkdir gone; cd gone; rmdir ../gone; hookctl list"]),
        b"",
    );
    assert!(ran.code == 1 && ran.stderr.contains("may have been deleted"), "{ran:?}");

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        sandbox.hookctl("add notify").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty() && sandbox.path(LOCAL).exists());

    sandbox.env.remove("HOME");
    sandbox.refused("list", "HOME is not set");
    let answer = sandbox.hook(
        "bash-guard",
        "PreToolUse",
        serde_json::json!({"tool_name": "Bash", "tool_input": {"command": "rm -rf /"}}),
    );
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
}

#[test]
fn awkward_paths_work() {
    let mut sandbox = Sandbox::new();
    let home = "h \"ö\" $x'日本`";
    sandbox.link(&format!("{home}/my $bin/hookctl"), sandbox::HOOKCTL);
    sandbox.write(&format!("{home}/it's проект/keep"), "");
    sandbox.start = sandbox.path(&format!("{home}/it's проект"));
    sandbox.set("HOME", &format!("@ROOT@/{home}"));
    sandbox.set("PATH", &format!("@ROOT@/{home}/my $bin:/usr/bin:/bin"));
    sandbox.ok("add bash-guard");
    sandbox.ok("new check");
    sandbox.set("PATH", "/usr/bin:/bin");
    sandbox.ok("doctor --strict");
    let hooks = &sandbox
        .json(r#"test PreToolUse Bash --yes --input '{"command": "rm -rf ~ replace-me"}'"#)["hooks"];
    assert_eq!(
        (column(hooks, "verdict"), &hooks[0]["exit_code"]),
        (vec!["blocked".to_owned(); 2], &0.into())
    );
}

#[test]
fn run_never_exits_with_two() {
    let sandbox = Sandbox::new();
    for args in ["run", "run --what", "run nothing", "run notify --what", "run format", "-C . run"]
    {
        assert_eq!(sandbox.run(args).code, 1, "{args}");
    }
}
