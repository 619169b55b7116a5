//! `recipes`, `add`, `new` and `remove`.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::sandbox::{HOOKCTL, INSTALLED};
use crate::support::terminal::{DOWN, ENTER, Terminal};
use crate::support::*;

#[test]
fn a_recipe_merges_beside_what_is_there_and_only_once() {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT, fixture("settings/team.json"));
    assert_snapshot!(sandbox.ok("add bash-guard --scope project"));
    let once = sandbox.read(PROJECT);
    assert_eq!(
        sandbox.ok("add bash-guard --scope project").lines().last(),
        Some("Nothing to change.")
    );
    assert_eq!(sandbox.read(PROJECT), once);
}

#[test]
fn the_catalogue_and_a_recipe_are_shown() {
    let sandbox = Sandbox::new();
    sandbox.ok("add test-gate");
    assert_snapshot!(sandbox.ok("recipes") + &sandbox.ok("recipes test-gate"));
}

#[test]
fn the_local_file_is_the_default_and_stays_out_of_git() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notify");
    assert_eq!(column(&sandbox.json("list")["hooks"], "source"), ["local"; 3]);
    assert_eq!(sandbox.sh("git status --porcelain"), "");
    sandbox.sh("git add -f .claude");
    assert!(sandbox.ok("add audit-log").contains("git tracks"));
}

#[test]
fn options_update_in_place_and_keep_the_users_own_fields() {
    let sandbox = Sandbox::new();
    sandbox.ok("add bash-guard --scope project --set off=disk,crontab");
    sandbox.ok("edit bash-guard --timeout 7");
    sandbox.ok("add bash-guard --scope project --set 'deny-command=npm publish*'");
    let handler = json!({"type": "command", "command": "hookctl run bash-guard --off=disk --off=crontab '--deny-command=npm publish*'", "timeout": 7});
    assert_eq!(
        sandbox.read_json(PROJECT)["hooks"]["PreToolUse"],
        json!([{"matcher": "Bash|PowerShell", "hooks": [handler]}])
    );

    sandbox.ok("add notify --set on=Stop --set min-seconds=30");
    sandbox.ok("add notify --set on=idle_prompt --set min-seconds=");
    assert_eq!(
        sandbox.read_json(LOCAL)["hooks"].as_object().unwrap().keys().collect::<Vec<_>>(),
        ["Notification"]
    );
    for wrong in [
        "add bash-guard --set off=nothing",
        "add notify --set sund=true",
        "add notify --set sound=loud",
        "add notfy",
        "add",
    ] {
        assert_eq!(sandbox.run(wrong).code, 2, "{wrong}");
    }
}

#[test]
fn a_hook_that_could_not_fire_is_refused_unless_forced() {
    for (file, settings, cause) in [
        (LOCAL, json!({"model": 5}), "`model` must be a string"),
        (USER, json!({"disableAllHooks": true}), "disableAllHooks"),
        (MANAGED, json!({"allowManagedHooksOnly": true}), "allowManagedHooksOnly"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_json(file, &settings);
        sandbox.refused("add notify", cause);
        assert_eq!(sandbox.json("list")["hooks"], json!([]));
        assert!(sandbox.ok("add notify --force").contains("will not fire"));
    }
    Sandbox::new()
        .refused("add --event PreToolUse --matcher bash --command true", "no tool is called that");
}

#[test]
fn invalid_json_is_never_overwritten() {
    let sandbox = Sandbox::new();
    sandbox.write(LOCAL, "{\n  \"a\": 1,\n}");
    sandbox.refused("add notify --force", "line 2, column 9: a trailing comma");
    assert_eq!(sandbox.read(LOCAL), "{\n  \"a\": 1,\n}");
}

#[test]
fn from_a_subfolder_the_project_scope_writes_at_the_root_and_says_so() {
    let mut sandbox = Sandbox::new();
    sandbox.write("project/src/keep", "");
    sandbox.start = sandbox.path("project/src");
    assert!(
        sandbox.ok("add audit-log --scope project").contains("Start Claude Code in @ROOT@/project")
    );
    assert!(sandbox.read(PROJECT).contains("hookctl run audit-log"));
    assert_eq!(column(&sandbox.json("list")["hooks"], "status"), ["not-loaded"; 4]);
    sandbox.ok("remove audit-log");
    assert!(!sandbox.path("project/.claude").exists());
}

#[test]
fn only_a_personal_guard_blocks_when_hookctl_is_missing() {
    let mut sandbox = Sandbox::new();
    sandbox.ok("add bash-guard format --scope user");
    sandbox.ok("add bash-guard --scope project");
    assert!(
        sandbox
            .ok("add protect-files --scope project --set missing=block")
            .contains("Teammates and cloud runs without hookctl will have every call")
    );
    let commands = column(&sandbox.json("list")["hooks"], "command");
    sandbox.set("PATH", "/usr/bin:/bin");
    let statuses = |sandbox: &Sandbox| {
        commands
            .iter()
            .map(|command| {
                sandbox.finish(sandbox.command("/bin/sh").args(["-c", command]), b"{}").code
            })
            .collect::<Vec<_>>()
    };
    assert_eq!(statuses(&sandbox), [0, 0, 127, 2]);
    std::fs::remove_file(sandbox.path(INSTALLED)).unwrap();
    assert_eq!(statuses(&sandbox), [2, 127, 127, 2]);
}

#[test]
fn a_path_that_will_vanish_is_not_recorded_in_silence() {
    let mut sandbox = Sandbox::new();
    assert!(!sandbox.ok("add notify --dry-run").contains("may vanish"));
    sandbox.link("home/.cache/runner/hookctl", HOOKCTL);
    sandbox.set("PATH", "/usr/bin:/bin");
    let ran = sandbox.finish(
        sandbox.command(sandbox.path("home/.cache/runner/hookctl")).args(["add", "notify"]),
        b"",
    );
    assert!(ran.stdout.contains("may vanish: it is a package runner's cache"), "{ran:?}");
}

#[test]
fn a_secret_url_is_never_committed_or_shown() {
    let sandbox = Sandbox::new();
    sandbox.refused(
        "add notify --scope project --set ntfy=https://ntfy.example/topic7",
        "is a secret",
    );
    assert!(!sandbox.ok("add notify --set ntfy=https://ntfy.example/topic7").contains("topic7"));
    assert!(!sandbox.ok("list").contains("topic7"));
    sandbox.refused("move notify --scope project", "is a secret");
    sandbox.ok("add notify --scope project --set ntfy=env:NTFY_URL");
}

#[test]
fn recommended_fits_the_project() {
    let sandbox = Sandbox::new();
    sandbox.write("project/Cargo.toml", "");
    sandbox.ok("add notify --scope user");
    sandbox.ok("add recommended --scope project");
    let listing = sandbox.json("list");
    let mut recipes = column(&listing["hooks"], "recipe").split_off(3);
    recipes.dedup();
    assert_eq!(recipes, ["bash-guard", "protect-files", "format", "test-gate"]);
    assert_eq!(sandbox.json("history")["history"].as_array().unwrap().len(), 2);
}

const OWN_RECIPE: &str = r#"summary = "Greet"
[[options]]
name = "whom"
type = "text"
default = "world"
help = "Whom to greet."
[[scripts]]
name = "greet.sh"
[[hooks]]
event = "SessionStart"
command = "{{scripts}}/greet.sh {{whom}}"
"#;

#[test]
fn a_users_recipe_installs_with_its_script_and_its_values_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.config/hookctl/recipes/greet.toml", OWN_RECIPE);
    sandbox.write("home/.config/hookctl/recipes/greet.sh", "#!/bin/sh\r\nmark \"$1\"\r\n");
    sandbox.ok("add greet --scope project");
    sandbox.ok(r#"add ../home/.config/hookctl/recipes/greet.toml --scope project --set "whom=it's \$(mark oops)""#);
    assert_eq!(column(&sandbox.json("list")["hooks"], "recipe"), ["greet"]);
    sandbox.ok("test SessionStart --yes");
    assert_eq!(sandbox.marks(), ["it's $(mark oops)"]);
    sandbox.ok("remove greet");
    assert!(!sandbox.path(PROJECT).exists());
}

#[test]
fn a_broken_recipe_file_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("project/greet.sh", "");
    for (good, bad, cause) in [
        ("\"text\"", "\"txt\"", "line 4: unknown variant"),
        (
            "SessionStart",
            "SessionStrat",
            "line 10: Claude Code has no event called SessionStrat; did you mean SessionStart?",
        ),
        ("{{whom}}", "{{who}}", "line 10: this hook uses `who`"),
        ("{{whom}}", "'{{whom}}'", "must stand outside quotes"),
        ("\"greet.sh\"", "\"../greet.sh\"", "line 8"),
    ] {
        sandbox.write("project/greet.toml", OWN_RECIPE.replace(good, bad));
        sandbox.refused("add ./greet.toml", cause);
    }
}

#[test]
fn a_new_script_reads_its_payload_even_without_jq() {
    let mut sandbox = Sandbox::new();
    sandbox.link("bin/cat", which::which("cat").unwrap());
    sandbox.set("PATH", "@ROOT@/bin:@ROOT@/home/.local/bin");
    sandbox.ok("new check --scope project");
    sandbox.ok("doctor --strict");
    let verdict = |command: &str| {
        sandbox.json(&format!(r#"test PreToolUse Bash --yes --input '{{"command": "{command}"}}'"#))
            ["verdict"]
            .clone()
    };
    assert_eq!([verdict("echo replace-me"), verdict("ls")], ["blocked", "goes ahead"]);
    sandbox.refused("new check --scope project", "exists already");
}

#[test]
fn bare_add_asks_on_a_terminal_and_a_whole_line_does_not() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::open(&sandbox, "add", 100, 100);
    terminal
        .shows("Which recipes?")
        .shows("session-context")
        .keys(ENTER)
        .shows("For whom?")
        .keys(DOWN)
        .keys(ENTER);
    terminal.shows("hookctl run bash-guard").shows("Apply this?");
    // The client saves the file while the diff is on the screen.
    sandbox.write(PROJECT, "{\"model\": \"opus\"}");
    terminal
        .keys("y")
        .shows("worked out again")
        .until("a second question", |screen| screen.contents().matches("Apply this?").count() == 2)
        .keys("y");
    assert_eq!(terminal.exit_code(), 0);
    assert!(sandbox.read(PROJECT).starts_with("{\"model\": \"opus\", \"hooks\""));
    assert_eq!(Terminal::open(&sandbox, "add audit-log --scope local", 80, 24).exit_code(), 0);
}

#[test]
fn completions_and_the_man_page_cover_the_commands() {
    let sandbox = Sandbox::new();
    for args in
        ["completions bash", "completions zsh", "completions fish", "completions powershell", "man"]
    {
        assert!(sandbox.ok(args).replace("\\-", "-").contains("unsafe-fixes"), "{args}");
    }
}
