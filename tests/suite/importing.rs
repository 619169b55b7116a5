//! `import`

use crate::support::*;

const GROUPS: &str = r#"[{"hooks": [{"type": "command", "command": "mark pasted"}]}]"#;

fn import(sandbox: &Sandbox, flags: &str, text: &str) -> sandbox::Ran {
    sandbox
        .finish(&mut sandbox.hookctl(&format!("import - --scope project {flags}")), text.as_bytes())
}

#[test]
fn whatever_people_copy_merges_under_the_existing_key() {
    for text in [
        format!(r#"{{"hooks": {{"Stop": {GROUPS}}}}}"#),
        format!(r#"{{"Stop": {GROUPS},}}"#),
        format!(r#""hooks": {{"Stop": {GROUPS}}}"#),
        format!("\u{feff}\"Stop\": {GROUPS},\r\n"),
        format!(
            "Add this:\n\n```json\n// .claude/settings.json\n\"Stop\": {GROUPS}\n```\nThen run:\n```sh\nclaude\n```\n"
        ),
        r#"{“stop”: [{“command”: “mark pasted”}]}"#.into(),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(PROJECT, fixture("settings/team.json"));
        let ran = import(&sandbox, "", &text);
        let stop = &sandbox.read_json(PROJECT)["hooks"]["Stop"];
        assert_eq!(
            stop[1].to_string(),
            GROUPS.replace(": ", ":").replace(", ", ",").trim_matches(['[', ']']),
            "{text}: {ran:?}"
        );
        assert!(import(&sandbox, "", &text).stdout.contains("Skipped 1 hook"));
    }
}

#[test]
fn what_is_left_out_is_named() {
    let sandbox = Sandbox::new();
    let text = fixture("settings/team.json").replace("\"Stop\"", "\"Whenever\"");
    let shown = import(&sandbox, "", &text).stdout;
    assert!(
        shown.contains("only hooks are imported: permissions, env, model")
            && shown.contains("Left out `mark done`"),
        "{shown}"
    );
    assert_eq!(sandbox.read_json(PROJECT).as_object().unwrap().len(), 1);
}

#[test]
fn the_doctors_repairs_are_offered() {
    let sandbox = Sandbox::new();
    assert!(
        import(&sandbox, "--dry-run", &fixture("settings/pasted.json"))
            .stdout
            .contains("The doctor can repair 2 faults")
    );
    import(&sandbox, "--fix", &fixture("settings/pasted.json"));
    assert!(sandbox.read(PROJECT).contains("eslint --fix \\\"$file_path"));
}

#[test]
fn text_without_hooks_or_an_event_says_what_is_missing() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("{\"env\": {}}", "no hooks"),
        ("{\"hooks\": {\n\"Stop\": [", "line 2"),
        (GROUPS, "--event"),
        ("", "no hooks"),
    ] {
        let ran = import(&sandbox, "", text);
        assert!(ran.code != 0 && ran.stderr.contains(cause), "{ran:?}");
    }
    assert_eq!(import(&sandbox, "--event Stop", GROUPS).code, 0);
}
