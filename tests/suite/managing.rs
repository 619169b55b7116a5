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
    assert_eq!(sandbox.mode("home/.local/share/hookctl/disabled.json"), 0o600);
}

#[test]
fn hooks_disabled_and_enabled_in_any_order_leave_the_same_bytes() {
    let group = |words: &str| {
        let hook = |word| json!({"type": "command", "command": format!("mark {word}")});
        json!({"hooks": words.split(' ').map(hook).collect::<Vec<_>>()})
    };
    let hooks = json!({"Stop": [group("a b c"), group("d"), group("e")], "SessionEnd": [group("f g")], "Setup": [group("h")]});
    for seed in 0..6 {
        let (sandbox, rng) = (Sandbox::new(), &mut fastrand::Rng::with_seed(seed));
        sandbox.write_json(LOCAL, &json!({"hooks": hooks}));
        let (original, mut off) = (sandbox.read(LOCAL), Vec::new());
        let ids = column(&sandbox.json("list")["hooks"], "id");
        for _ in 0..20 {
            let id = rng.choice(&ids).unwrap();
            let was_off = off.iter().position(|other| *other == id).map(|at| off.remove(at));
            sandbox.ok(&format!("{} {id}", if was_off.is_some() { "enable" } else { "disable" }));
            off.extend(was_off.is_none().then_some(id));
        }
        rng.shuffle(&mut off);
        off.iter().for_each(|id| drop(sandbox.ok(&format!("enable {id}"))));
        assert_eq!(sandbox.read(LOCAL), original, "seed {seed}");
    }
}

#[test]
fn a_disabled_hook_follows_a_checkout_and_a_renamed_project() {
    let mut sandbox = team();
    let id = sandbox.id_of("mark done");
    let statuses = |sandbox: &Sandbox| column(&sandbox.json("list")["hooks"], "status");
    for _ in 0..2 {
        sandbox.write(PROJECT, fixture("settings/team.json"));
        assert_eq!(statuses(&sandbox), ["ok"; 3]);
        sandbox.ok(&format!("disable {id}"));
        assert_eq!(statuses(&sandbox), ["ok", "ok", "disabled"]);
    }
    sandbox.sh("mv ../project ../renamed");
    sandbox.start = sandbox.path("renamed");
    sandbox.ok(&format!("enable {id}"));
    assert_eq!(sandbox.read("renamed/.claude/settings.json"), fixture("settings/team.json"));
}

#[test]
fn headers_are_changed_one_by_one() {
    let sandbox = Sandbox::new();
    sandbox.ok("add --event Stop --url https://example.com --header A=1 --header B=2");
    sandbox.ok(&format!("edit {} --header B=3", sandbox.id_of("example")));
    let hook = &sandbox.read_json(LOCAL)["hooks"]["Stop"][0]["hooks"][0];
    assert_eq!(hook["headers"], json!({"A": "1", "B": "3"}));
    assert_eq!(sandbox.run(&format!("edit {} --unset nothing", sandbox.id_of("example"))).code, 2);
}

#[test]
fn read_rules_follow_the_options() {
    let sandbox = Sandbox::new();
    let rules = || sandbox.read_json(LOCAL)["permissions"]["deny"].to_string();
    sandbox.ok("add protect-files");
    sandbox.ok("add protect-files --set allow=web/.env.local");
    assert!(rules().matches("/.env)").count() == 1 && !rules().contains("/.env.local"));
    assert!(sandbox.ok("disable protect-files --dry-run").contains("stay in force"));
    sandbox.ok("add protect-files --set off=env-file");
    assert_eq!(rules(), "null");
}

#[test]
fn the_manuals_recipe_works_keeps_an_edit_and_moves_to_the_team() {
    let sandbox = Sandbox::new();
    let page = include_str!("../../docs/writing-recipes.md");
    sandbox.write("no-todo.toml", &page.split("```").nth(1).unwrap()["toml".len()..]);
    sandbox.script("bin/jq", "cat");
    sandbox.ok("add @ROOT@/no-todo.toml");
    sandbox.sh("echo '# mine' >> .claude/hooks/no-todo/no-todo.sh");
    assert!(sandbox.ok("add @ROOT@/no-todo.toml --set word=FIXME").contains("is kept"));
    sandbox.ok("move no-todo --to project");
    assert!(sandbox.read("project/.claude/hooks/no-todo/no-todo.sh").ends_with("# mine\n"));
    assert!(sandbox.read(PROJECT).contains("$CLAUDE_PROJECT_DIR"));
    assert!(sandbox.sh("git status --short --untracked-files=all").contains("no-todo.sh"));
    let tried = sandbox.json(r#"test PreToolUse Write --yes --input '{"content": "FIXME"}'"#);
    assert_eq!(tried["verdict"], "blocked");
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
