//! `lint` and `eslint`.

use std::path::Path;
use std::process::{Command, Output, Stdio};

use serde_json::Value;

use super::format::Job;
use super::tools::{self, Choice, Tool};
use crate::error::Result;
use crate::recipes::Options;
use crate::runtime::{Answer, Run, Shortfall};
use crate::text;

const SHOWN_PROBLEMS: usize = 15;

// An import that the agent has just added, and is about to use, must not be fixed away.
#[rustfmt::skip]
pub static LINTERS: &[Tool] = &[
    Tool { name: "eslint", extensions: "js jsx mjs cjs ts tsx mts cts vue svelte astro",
        args: &["--fix", "--format", "json", "--rule", "unused-imports/no-unused-imports: off"],
        signs: &[("eslint.config.*", ""), (".eslintrc*", ""), ("package.json", "\"eslintConfig\"")] },
    Tool { name: "ruff", extensions: "py pyi",
        args: &["check", "--fix", "--extend-unfixable", "F401", "--force-exclude", "--no-cache", "--quiet", "--output-format", "json"],
        signs: &[("ruff.toml", ""), (".ruff.toml", ""), ("pyproject.toml", "[tool.ruff"), ("pyproject.toml", "\"ruff"), (".pre-commit-config.yaml", "id: ruff")] },
    Tool { name: "shellcheck", extensions: "sh bash bats", args: &["--format=json"], signs: &[] },
];

pub fn run(run: &Run) -> Result<Answer> {
    let Some(path) = super::edited_file(run)? else { return Ok(Answer::Silent) };
    let Some(Choice { tool, folder }) =
        tools::choose(LINTERS, run.name, &path).filter(|_| !super::is_ignored_by_git(&path))
    else {
        return Ok(Answer::Silent);
    };
    let Some(program) = tools::locate(tool.name, path.parent().unwrap_or(&folder)) else {
        return Ok(if tool.signs.is_empty() {
            Answer::Silent
        } else {
            super::tell_once(run, tools::not_installed(tool.name))
        });
    };
    let (_turn, formatted) = super::take_turn(run, &path);
    let before = std::fs::read(&path).ok();
    let output = Command::new(program)
        .args(tool.args)
        .arg(&path)
        .current_dir(folder)
        .stdin(Stdio::null())
        .output();
    if std::fs::read(&path).ok() != before {
        for (recipe, flags) in &formatted.by {
            // The formatter's own run has already reported whatever keeps it from running.
            Job::for_file(recipe, &crate::runtime::options(recipe, flags)?, &path)
                .map(|job| job.run(&path));
        }
    }
    Ok(match output.map_err(|error| error.to_string()).and_then(|output| problems(&output)) {
        Err(cause) => super::tell_once(run, format!("{} failed: {cause}", tool.name)),
        Ok(problems) if problems.is_empty() => Answer::Silent,
        Ok(problems) => {
            let mut lines = vec![format!(
                "{} finds {} in {}:",
                tool.name,
                text::count(problems.len(), "problem"),
                path.display()
            )];
            lines.extend(problems.iter().take(SHOWN_PROBLEMS).cloned());
            lines.extend(
                (problems.len() > SHOWN_PROBLEMS)
                    .then(|| format!("and {} more", problems.len() - SHOWN_PROBLEMS)),
            );
            Answer::Context("PostToolUse", lines.join("\n"))
        }
    })
}

/// Each linter prints a JSON list; eslint's holds files, each with its messages.
fn problems(output: &Output) -> std::result::Result<Vec<String>, String> {
    let Ok(items) = serde_json::from_slice::<Vec<Value>>(&output.stdout) else {
        let said = String::from_utf8_lossy(&output.stderr);
        let cause = said.split_whitespace().collect::<Vec<_>>().join(" ");
        return if output.status.success() {
            Ok(Vec::new())
        } else {
            Err(text::shorten(&cause, 300).into_owned())
        };
    };
    let messages = items.iter().flat_map(|item| {
        item["messages"].as_array().map_or(std::slice::from_ref(item), Vec::as_slice)
    });
    // eslint's remark that a file is ignored has no line.
    let describe = |message: &Value| {
        let line = message["line"].as_u64().or(message["location"]["row"].as_u64())?;
        let rule = match message.get("ruleId").unwrap_or(&message["code"]) {
            Value::Number(code) => format!(" (SC{code})"),
            Value::String(rule) => format!(" ({rule})"),
            _ => String::new(),
        };
        Some(format!("line {line}: {}{rule}", text::shorten(message["message"].as_str()?, 200)))
    };
    Ok(messages.filter_map(describe).collect())
}

pub fn shortfalls(recipe: &str, _: &Options, project: &Path) -> Vec<Shortfall> {
    tools::missing(LINTERS, recipe, project)
}
