//! The TUI, driven through a pseudo-terminal.

use insta::assert_snapshot;
use serde_json::json;

use crate::support::terminal::{DOWN, ENTER, Terminal};
use crate::support::*;

const TEAM: &str = "home/acme/.claude/settings.json";
const OWN: &str = "home/acme/.claude/settings.local.json";

fn acme() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.sh("git init -q -b main --template= ~/acme");
    sandbox.start = sandbox.path("home/acme");
    ["npx", "jq"].iter().for_each(|name| sandbox.script(&format!("bin/{name}"), ""));
    sandbox
}

/// A set-up with a little of everything. The README's picture shows it.
pub fn busy() -> Sandbox {
    let sandbox = acme();
    sandbox.ok("add bash-guard format notify --scope user --set on=Stop");
    let command = |command: &str| json!({"type": "command", "command": command});
    sandbox.script(
        "home/acme/.claude/hooks/no-main.sh",
        "git branch --show-current | grep -qx main || exit 0\necho 'Work on a branch.' >&2\nexit 2",
    );
    sandbox.write_json(TEAM, &json!({"hooks": {
        "PreToolUse": [{"matcher": "Edit|Write", "hooks": [command("\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/no-main.sh")]}],
        "PostToolUse": [{"matcher": "Edit|Write", "hooks": [
            command("npx prettier --write \"$(jq -r .tool_input.file_path)\""),
            command("npx eslint --fix $CLAUDE_FILE_PATH"),
        ]}],
    }}));
    sandbox.ok("add audit-log");
    sandbox.ok("disable audit-log");
    sandbox.ok("undo");
    sandbox.ok("undo");
    sandbox.ok("add session-context");
    sandbox.ok("disable session-context");
    sandbox
}

fn open(sandbox: &Sandbox) -> Terminal {
    let mut terminal = Terminal::open(sandbox, "", 80, 24);
    terminal.shows("? keys");
    terminal
}

fn snapshot(name: &str, terminal: &Terminal) {
    let times = regex_lite::Regex::new(r"\d\d[-:]\d\d([-:]\d\d)?").unwrap();
    assert_snapshot!(
        name,
        times
            .replace_all(&terminal.settled(), |time: &regex_lite::Captures| time[0]
                .replace(|c: char| c.is_ascii_digit(), "0"))
            .replace("2000-00-00", "0000-00-00")
    );
}

#[test]
fn a_newcomer_installs_in_two_keys_and_can_undo() {
    let sandbox = acme();
    let mut terminal = open(&sandbox);
    snapshot("welcome", &terminal);
    snapshot("preview", terminal.keys(ENTER).shows("+++"));
    terminal.keys(ENTER).shows("u undoes it");
    assert!(sandbox.read(OWN).contains("bash-guard"));
    terminal.keys("u").shows("╭ undo: add").keys(ENTER).shows("No hooks yet");
    assert!(!sandbox.path(OWN).exists());
}

#[test]
fn each_screen() {
    let sandbox = busy();
    let mut terminal = open(&sandbox);
    snapshot("hooks", terminal.keys("jjjjj").shows("Work on a branch"));
    snapshot("recipes", terminal.keys("2jjjs").shows("[project]").shows("runs twice"));
    snapshot("options", terminal.keys("ojson").shows("Options of format").shows("runs twice"));
    snapshot("doctor", terminal.escape_from("Options of").keys("3").shows("@@"));
    snapshot("history", terminal.keys("4").shows("@@"));
    snapshot("help", terminal.keys("1?").shows("Everywhere"));
    snapshot("hook_form", terminal.keys("qnPo\t\tEdit|Wr").shows("Matches Edit, Write"));
    snapshot(
        "what_fires",
        terminal.escape_from("New hook").keys("wgit push").shows("git push").shows("would run"),
    );
}

#[test]
fn a_recipe_is_installed_with_options_in_another_scope_and_removed() {
    let sandbox = acme();
    let mut terminal = open(&sandbox);
    terminal
        .keys("aj")
        .keys("odis")
        .keys(ENTER)
        .shows("enter apply")
        .keys("s")
        .shows("(project)")
        .keys(ENTER)
        .shows("u undoes it");
    assert!(sandbox.read(TEAM).contains("\"hookctl run bash-guard --off=disk\""));
    terminal.keys("d").shows("╭ remove bash-guard").keys(ENTER).shows("✓ remove");
    assert!(!sandbox.path(TEAM).exists());
}

#[test]
fn a_hook_is_fixed_disabled_moved_and_put_back() {
    let sandbox = busy();
    let original = sandbox.read(TEAM);
    let mut terminal = open(&sandbox);
    terminal
        .keys("/eslint")
        .keys(ENTER)
        .shows("always empty")
        .keys("f")
        .shows("+++")
        .keys(ENTER)
        .shows("✓ fix");
    assert!(sandbox.read(TEAM).contains("$file_path"));
    terminal.keys(" ").shows("the team's file").keys(ENTER).shows("disabled project");
    assert!(!sandbox.read(TEAM).contains("eslint"));
    terminal.keys("m").shows("this hook is disabled").escape_from("this hook is disabled");
    terminal
        .keys(" ")
        .shows("╭ enable")
        .keys(ENTER)
        .shows("✓ enable")
        .keys("m")
        .shows("╭ move")
        .keys(ENTER)
        .shows("✓ move");
    assert!(sandbox.read(USER).contains("eslint"));
    for undone in ["move", "enable", "disable", "fix"] {
        terminal
            .keys("u")
            .shows(&format!("╭ undo: {undone}"))
            .keys(ENTER)
            .shows(&format!("✓ undo: {undone}"));
    }
    assert_eq!(sandbox.read(TEAM), original);
}

#[test]
fn the_form_adds_and_changes_a_hook_and_a_paste_imports() {
    let sandbox = acme();
    let mut terminal = open(&sandbox);
    terminal
        .keys("nSto")
        .keys(&DOWN.repeat(3))
        .keys("\x1b[200~mark 日本語\x1b[201~")
        .keys(ENTER)
        .shows("enter apply")
        .keys(ENTER)
        .shows("✓ mark 日本語");
    terminal
        .keys(ENTER)
        .shows("Change the hook")
        .keys("!")
        .keys(ENTER)
        .shows("enter apply")
        .keys(ENTER)
        .shows("✓ edit");
    assert_eq!(
        sandbox.read_json(OWN),
        json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "mark 日本語!"}]}]}})
    );
    let screen = terminal.screen();
    assert!(
        (3..20).all(|row| screen.cell(row, 79).unwrap().contents() == "│"),
        "{}",
        terminal.text()
    );
    terminal
        .keys("\x1b[200~\"Notification\": [{\"command\": \"mark pasted\"}],\x1b[201~")
        .shows("╭ import 1 hook")
        .keys(ENTER)
        .shows("✓ mark pasted");
}

#[test]
fn a_test_runs_beside_the_screen_after_consent() {
    let sandbox = acme();
    sandbox.write_json(
        TEAM,
        &one_hook(
            "PreToolUse",
            "Bash",
            "until [ -e go ]; do sleep 0.02; done; echo no >&2; exit 2",
        ),
    );
    let mut terminal = open(&sandbox);
    terminal
        .keys("t")
        .keys(ENTER)
        .shows("does not trust")
        .keys(ENTER)
        .shows("Running…")
        .resize(100, 30)
        .until("a wider screen", |screen| screen.cell(5, 99).unwrap().contents() == "│");
    sandbox.write("home/acme/go", "");
    terminal.shows("Verdict: blocked");
}

#[test]
fn it_follows_the_disk_and_keeps_the_selection() {
    let sandbox = acme();
    sandbox.write_json(USER, &one_hook("Stop", "", "mark kept"));
    let mut terminal = open(&sandbox);
    terminal.shows("›  ✓ mark kept").settled();
    for word in ["one", "two"] {
        sandbox.write_json(
            "home/acme/.claude/new",
            &one_hook("SessionStart", "", &format!("mark {word}")),
        );
        std::fs::rename(sandbox.path("home/acme/.claude/new"), sandbox.path(TEAM)).unwrap();
        terminal.shows(&format!("mark {word}")).shows("›  ✓ mark kept");
    }
}

#[test]
fn the_mouse_the_layer_filter_and_the_editor_work() {
    let mut sandbox = busy();
    sandbox.script("bin/my-editor", "mark \"$@\"");
    sandbox.set("EDITOR", "my-editor --wait");
    let mut terminal = open(&sandbox);
    terminal.keys("LL").shows("project layer").lacks("bash-guard");
    terminal.keys("\x1b[<0;10;6M").shows("Work on a branch").keys("e");
    eventually(|| "the editor".into(), || !sandbox.marks().is_empty());
    assert_eq!(sandbox.marks(), [format!("--wait +7 @ROOT@/{TEAM}")]);
    terminal.settled();
    terminal.keys("\x1b[<0;15;2M").shows("[2 Recipes]");
}

#[test]
fn without_colour_and_at_any_size_it_stays_usable() {
    let mut sandbox = busy();
    sandbox.set("NO_COLOR", "1");
    let mut terminal = open(&sandbox);
    let screen = terminal.screen();
    assert!((0..24).all(|row| {
        (0..80).all(|column| screen.cell(row, column).unwrap().fgcolor() == vt100::Color::Default)
    }));
    for (columns, rows) in [(2, 2), (30, 8), (31, 9), (50, 12), (72, 8)] {
        terminal.resize(columns, rows).keys("2j3j4j1?qwx").settled();
        terminal.keys("\x1b").settled();
    }
    terminal.resize(80, 24).shows("✗ npx eslint").keys("q");
    assert_eq!(terminal.exit_code(), 0);
}

#[test]
fn the_terminal_is_given_back_however_it_ends() {
    let sandbox = acme();
    for ending in ["q", "\x03", "-TERM", "-INT", "-HUP"] {
        let mut terminal = open(&sandbox);
        let raw = terminal.master.get_termios().unwrap().local_flags;
        match ending.starts_with('-') {
            true => {
                drop(sandbox.sh(&format!("kill {ending} {}", terminal.child.process_id().unwrap())))
            }
            false => drop(terminal.keys(ending)),
        }
        terminal.until("the ordinary screen", |screen| {
            !screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste()
        });
        terminal.exit_code();
        assert_eq!(terminal.screen().mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert_ne!(terminal.master.get_termios().unwrap().local_flags, raw);
    }
}
