//! `format`, `lint` and `test-gate` with the real tools.

use serde_json::{Value, json};

use crate::support::*;

pub const ESLINT: &str =
    "module.exports = [{rules: {'prefer-const': 'error', 'no-undef': 'error', curly: 'error'}}];\n";

/// What a file holds after it is written and the recipes have run, in this order.
fn after(sandbox: &Sandbox, recipes: &[&str], name: &str, text: &str) -> String {
    sandbox.write(&format!("project/{name}"), text);
    recipes.iter().for_each(|recipe| drop(sandbox.edited(recipe, name)));
    sandbox.read(&format!("project/{name}"))
}

#[test]
#[ignore = "needs the real tools; .ci/run installs them"]
fn each_formatter_runs_only_where_the_project_shows_a_sign_of_it() {
    let rustfmt =
        std::process::Command::new("rustup").args(["which", "rustfmt"]).output().unwrap().stdout;
    for (sign, content, name, text, formatted) in [
        ("package.json", r#"{"prettier": {"semi": false}}"#, "a.ts", "let  a=1;", "let a = 1\n"),
        (
            "biome.json",
            "{}",
            "a.ts",
            "import b from 'b'\nif(a){c()}",
            "import b from \"b\";\nif (a) {\n\tc();\n}\n",
        ),
        (
            "go.mod",
            "module m\n",
            "a.go",
            "package m\nimport \"os\"",
            "package m\n\nimport \"os\"\n",
        ),
        (
            "pyproject.toml",
            "[tool.ruff.format]\nquote-style = 'single'\n",
            "a.py",
            "import os\na=\"b\"",
            "import os\n\na = 'b'\n",
        ),
        (
            "pyproject.toml",
            "[tool.ruff]\n[tool.black]\nskip-string-normalization = true\n",
            "a.py",
            "a='b'",
            "a = 'b'\n",
        ),
        (
            ".editorconfig",
            "[*.sh]\nindent_style = space\nindent_size = 2\n",
            "a.sh",
            "if a; then\nb\nfi",
            "if a; then\n  b\nfi\n",
        ),
        (
            "Cargo.toml",
            "[package]\nedition = '2021'\n",
            "a.rs",
            "mod b;async fn a(){}",
            "mod b;\nasync fn a() {}\n",
        ),
        (".clang-format", "BasedOnStyle: LLVM\n", "a.c", "int  a ;\n", "int a;\n"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.provide("node prettier biome ruff black");
        sandbox.link("bin/rustfmt", String::from_utf8_lossy(&rustfmt).trim());
        sandbox.write("project/b.rs", "fn  b(){}");
        assert_eq!(after(&sandbox, &["format"], name, text), text);
        sandbox.write(&format!("project/{sign}"), content);
        assert_eq!(
            after(&sandbox, &["format"], &format!("-it's \"a\" [b] {name}"), text),
            formatted,
            "{sign}"
        );
        if sign != ".clang-format" {
            assert_eq!(after(&sandbox, &["format"], name, "if  ( {"), "if  ( {", "{sign}");
        }
        assert_eq!(sandbox.read("project/b.rs"), "fn  b(){}");
    }
}

#[test]
#[ignore = "needs the real tools; .ci/run installs them"]
fn the_nearest_config_the_projects_own_tool_and_its_ignore_files_count() {
    let sandbox = Sandbox::new();
    sandbox.provide("node");
    sandbox.script("bin/prettier", "mark global");
    sandbox.link("project/node_modules/.bin/prettier", client::tool("prettier"));
    for (name, text) in [
        (".prettierrc", "{}"),
        ("web/.prettierrc", "semi: false"),
        (".prettierignore", "legacy/"),
        (".gitignore", "dist"),
    ] {
        sandbox.write(&format!("project/{name}"), text);
    }
    let results = ["a.js", "web/a.js", "web/legacy/a.js", "web/dist/a.js"]
        .map(|name| after(&sandbox, &["format"], name, "a( )"));
    assert_eq!(
        (results, sandbox.marks().len()),
        (["a();\n", "a()\n", "a( )", "a( )"].map(String::from), 0)
    );
    assert_eq!(after(&sandbox, &["format --skip=json"], "a.json", "[1,2]"), "[1,2]");
    assert_eq!(after(&sandbox, &["format '--map=txt=sed -i s/a/b/'"], "a.txt", "a"), "b");

    sandbox.link("project/.venv/bin/ruff", client::tool("ruff"));
    assert_eq!(after(&sandbox, &["ruff"], "a.py", "a=1"), "a = 1\n");
}

#[test]
#[ignore = "needs the real tools; .ci/run installs them"]
fn a_file_ends_up_fixed_and_formatted_whichever_starts_first() {
    for order in [["format", "lint"], ["lint", "format"]] {
        let sandbox = Sandbox::new();
        sandbox.provide("node prettier eslint");
        sandbox.write("project/.prettierrc", "{}");
        sandbox.write("project/eslint.config.js", ESLINT);
        assert_eq!(
            after(&sandbox, &order, "a.js", "let a=1;if(a)a.b()"),
            "const a = 1;\nif (a) {\n  a.b();\n}\n"
        );
    }
}

#[test]
#[ignore = "needs the real tools; .ci/run installs them"]
fn what_remains_goes_to_the_model_and_an_unused_import_stays() {
    let sandbox = Sandbox::new();
    sandbox.provide("ruff");
    sandbox.write("project/ruff.toml", "lint.select = ['F']");
    assert_eq!(
        after(&sandbox, &["lint"], "a.py", "import os\nprint(f'a', b)\n"),
        "import os\nprint('a', b)\n"
    );
    let told = |name: &str| {
        sandbox.edited("lint", name)["hookSpecificOutput"]["additionalContext"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert!(told("a.py").contains("line 2: Undefined name `b` (F821)"));
    sandbox.write("project/a.sh", "#!/bin/sh\nls $1\n");
    assert!(told("a.sh").contains("(SC2086)"));
}

#[test]
#[ignore = "needs the real tools; .ci/run installs them"]
fn the_gate_finds_and_runs_each_kind_of_project_tests() {
    let cargo = std::path::Path::new(env!("CARGO"));
    for files in [
        json!({"Cargo.toml": "[package]\nname = 'a'\nedition = '2021'\n", "src/lib.rs": "#[test] fn canary() { panic!() }"}),
        json!({"go.mod": "module a\n", "a_test.go": "package a\nimport \"testing\"\nfunc TestA(t *testing.T) { t.Fatal(\"canary\") }\n"}),
        json!({"package.json": r#"{"scripts": {"test": "echo canary; exit 1"}}"#}),
        json!({"tests/test_a.py": "def test_canary():\n    assert False\n"}),
    ] {
        let mut sandbox = Sandbox::new();
        sandbox.provide("node npm pytest");
        sandbox
            .set("PATH", &format!("{}:{}", cargo.parent().unwrap().display(), sandbox.env["PATH"]));
        files.as_object().unwrap().iter().for_each(|(name, text)| {
            sandbox.write(&format!("project/{name}"), text.as_str().unwrap())
        });
        let answer: Value = sandbox.hook("test-gate", "Stop", json!({}));
        assert!(
            answer["reason"].as_str().is_some_and(|reason| reason.contains("canary")),
            "{answer}"
        );
    }
}

#[test]
#[ignore = "needs the real tools; .ci/run installs them"]
fn a_formatter_is_kept_from_what_it_should_leave_and_a_broken_config_is_told() {
    let sandbox = Sandbox::new();
    ["black", "clang-format", "shfmt", "prettier", "node"]
        .iter()
        .for_each(|tool| sandbox.provide(tool));
    sandbox.write(
        "project/pyproject.toml",
        "[tool.black]\nextend-exclude = '''\n^/gen/ # made\n'''\nforce-exclude = 'old'\n",
    );
    sandbox.write("project/.clang-format", "BasedOnStyle: LLVM\n");
    sandbox.write("project/.editorconfig", "[*.sh]\n");
    for (name, text, expected) in [
        ("gen/a.py", "a=1", "a=1"),
        ("old.py", "a=1", "a=1"),
        ("a.py", "a=1", "a = 1\n"),
        ("a.c", "int  f( ){return 0;", "int  f( ){return 0;"),
        ("b.c", "char  c='{'; // (\n", "char c = '{'; // (\n"),
        ("deploy", "#!/usr/bin/env bash\na  b", "#!/usr/bin/env bash\na b\n"),
    ] {
        assert_eq!(after(&sandbox, &["format"], name, text), expected, "{name}");
    }
    sandbox.write("project/.prettierrc", "{}");
    sandbox.write("project/configuration.js", "let (");
    assert_eq!(sandbox.edited("format", "configuration.js"), Value::Null);
    sandbox.write("project/.prettierrc", "{bad");
    let told = sandbox.edited("format", "configuration.js");
    assert!(told["systemMessage"].as_str().unwrap().contains("prettier failed"), "{told}");
}
