//! Every operation on any hook.

use serde_json::json;

use crate::support::*;

fn team() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(PROJECT, fixture("settings/team.json"));
    sandbox
}

#[test]
fn all_five_types_of_handler_can_be_added() {
    let sandbox = Sandbox::new();
    for fields in [
        "--command mark --arg 'a b' --if 'Bash(git *)'",
        "--url https://example.com/h --header 'Authorization=Bearer $TOKEN'",
        "--prompt Safe?",
        "--type agent --prompt Tested?",
        "--server s --tool t --input '{\"a\": 1}'",
    ] {
        sandbox.ok(&format!("add --event PreToolUse --matcher Bash {fields}"));
    }
    let hooks = &sandbox.json("list")["hooks"];
    assert_eq!(
        (column(hooks, "type"), column(hooks, "status")),
        (
            ["command", "http", "prompt", "agent", "mcp_tool"].map(String::from).into(),
            vec!["ok".to_owned(); 5]
        )
    );
    assert_eq!(
        sandbox.read_json(LOCAL)["hooks"]["PreToolUse"][1]["hooks"][0]["allowedEnvVars"],
        json!(["TOKEN"])
    );
    assert_eq!(sandbox.run("add --event Stop --server s").code, 2);
    sandbox.refused("add --event Stop --url nowhere", "must be a whole URL");
}

#[test]
fn an_edit_changes_only_what_was_asked() {
    let sandbox = team();
    sandbox.ok(&format!("edit {} --command 'mark 1st' --timeout 8", sandbox.id_of("mark first")));
    assert_eq!(
        sandbox.read(PROJECT),
        fixture("settings/team.json").replace("first\", \"timeout\": 5", "1st\", \"timeout\": 8")
    );
    sandbox.ok(&format!("edit {} --matcher Write --unset timeout", sandbox.id_of("mark 1st")));
    let groups = &sandbox.read_json(PROJECT)["hooks"]["PreToolUse"];
    assert_eq!(
        (column(groups, "matcher"), &groups[1]["hooks"]),
        (vec!["Bash".into(), "Write".into()], &json!([{"type": "command", "command": "mark 1st"}]))
    );
}

#[test]
fn a_disabled_hook_stays_in_the_tree_and_comes_back_as_it_was() {
    let sandbox = team();
    let [first, second, done] = ["first", "second", "done"].map(|word| sandbox.id_of(word));
    for id in [&first, &second, &done] {
        assert!(sandbox.ok(&format!("disable {id}")).contains("the team's file"));
        assert_eq!(sandbox.json("list")["hooks"][2]["status"], "disabled");
        sandbox.ok(&format!("enable {id}"));
        assert_eq!(sandbox.read(PROJECT), fixture("settings/team.json"));
    }
    let original = sandbox.read_json(PROJECT);
    for args in [
        format!("disable {first} {done}"),
        format!("disable {second}"),
        format!("enable {first}"),
        format!("enable {second} {done}"),
    ] {
        sandbox.ok(&args);
    }
    let mut handlers = column(&sandbox.json("list")["hooks"], "command");
    handlers.sort();
    assert_eq!(
        (handlers, &sandbox.read_json(PROJECT)["env"]),
        (["mark done", "mark first", "mark second"].map(String::from).into(), &original["env"])
    );
    assert_eq!(sandbox.mode("home/.local/share/hookctl/disabled.json"), 0o600);
}

#[test]
fn a_recipe_is_disabled_whole_and_undo_brings_it_back() {
    let sandbox = Sandbox::new();
    sandbox.ok("add notify");
    let installed = sandbox.read(LOCAL);
    for back in ["undo", "enable notify"] {
        sandbox.ok("disable notify");
        assert!(!sandbox.read(LOCAL).contains("notify"));
        sandbox.refused("add notify", "but disabled");
        sandbox.ok(back);
        assert_eq!(
            (sandbox.read(LOCAL), column(&sandbox.json("list")["hooks"], "status")),
            (installed.clone(), vec!["ok".into(); 3])
        );
    }
}

#[test]
fn a_moved_recipe_is_written_for_its_new_layer() {
    let sandbox = Sandbox::new();
    sandbox.ok("add protect-files --set allow=.env.test");
    sandbox.ok("move protect-files --to project");
    let settings = sandbox.read_json(PROJECT);
    assert_eq!(
        settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"],
        "hookctl run protect-files --allow=.env.test"
    );
    assert!(settings["permissions"]["deny"].is_array() && !sandbox.path(LOCAL).exists());
}

#[test]
fn a_move_warns_of_what_would_be_committed() {
    let sandbox = Sandbox::new();
    sandbox.write_json(USER, &one_hook("Stop", "", "API_TOKEN=abc123 ~/bin/report"));
    let shown = sandbox.ok(&format!("move {} --scope project", sandbox.id_of("report")));
    assert!(
        shown.contains("seems to hold a secret")
            && shown.contains("a path of your machine")
            && !shown.contains("abc123"),
        "{shown}"
    );
}

#[test]
fn managed_and_plugin_hooks_say_why_they_are_read_only() {
    let sandbox = Sandbox::new();
    sandbox.write_json(MANAGED, &one_hook("Stop", "", "mark policy"));
    sandbox.write_json(USER, &json!({"enabledPlugins": {"p@m": true}}));
    sandbox.write_json(
        "home/.claude/plugins/installed_plugins.json",
        &json!({"version": 2, "plugins": {"p@m": [{"installPath": "@ROOT@/home/p"}]}}),
    );
    sandbox.write_json("home/p/hooks/hooks.json", &one_hook("Stop", "", "mark plugin"));
    for verb in ["remove", "disable", "move --scope user", "edit --timeout 3"] {
        sandbox.refused(&format!("{verb} {}", sandbox.id_of("policy")), "managed policy");
        sandbox
            .refused(&format!("{verb} {}", sandbox.id_of("plugin")), "claude plugin disable p@m");
    }
}

#[test]
fn all_recipes_go_and_nothing_else() {
    let sandbox = team();
    for args in [
        "add recommended --scope project",
        "add notify audit-log --scope user",
        "add format",
        "disable format",
    ] {
        sandbox.ok(args);
    }
    sandbox.refused("remove notify", "the user and the project settings");
    sandbox.ok("remove --all-recipes");
    assert_eq!(sandbox.read(PROJECT), fixture("settings/team.json"));
    assert_eq!(column(&sandbox.json("list")["hooks"], "recipe"), ["-"; 3]);
}
