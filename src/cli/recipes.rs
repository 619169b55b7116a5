//! `hookctl recipes`

use serde_json::{Value, json};

use super::{Context, Out, Outcome, Page, Paint};
use crate::client::Setup;
use crate::error::Result;
use crate::recipes::call::{self, Target};
use crate::recipes::{self, Options, Recipe};
use crate::settings::Scope;
use crate::{manage, runtime, text};

pub fn recipes(context: &Context, name: Option<&str>) -> Result<Outcome> {
    let setup = context.setup();
    let out = match name.filter(|name| *name != "recommended").map(recipes::find).transpose()? {
        Some(recipe) if context.json => Out::json(&as_json(&setup, &recipe)),
        Some(recipe) => one(&setup, &recipe),
        None if context.json => {
            let entries = recipes::catalogue().into_iter().map(|entry| {
                entry.map_or_else(
                    |error| json!({"error": error.message}),
                    |recipe| as_json(&setup, &recipe),
                )
            });
            Out::json(&json!({"recipes": entries.collect::<Vec<_>>()}))
        }
        None => catalogue(&setup),
    };
    out.print().map(|()| Outcome::Done)
}

fn catalogue(setup: &Setup) -> Out {
    let mut out = Out::default();
    for entry in recipes::catalogue() {
        match entry {
            Ok(recipe) => {
                let layers = manage::layers_of(setup, &recipe.name).join(", ");
                let installed = if layers.is_empty() { layers } else { format!("  ✓ {layers}") };
                out.line([
                    (Paint::Strong, &*format!("{:16} ", recipe.name)),
                    (Paint::Plain, &recipe.summary),
                    (Paint::Good, &installed),
                ]);
            }
            Err(error) => out.line([(Paint::Bad, "✗ "), (Paint::Plain, &error.message)]),
        }
    }
    let fitting: Vec<_> = manage::recommended(setup).into_iter().map(|(name, _)| name).collect();
    out.line([
        (Paint::Strong, &*format!("{:16} ", "recommended")),
        (Paint::Plain, &format!("For this project: {}", fitting.join(", "))),
    ]);
    out.blank();
    out.say(
        Paint::Faint,
        "`hookctl recipes NAME` shows its options; `hookctl add NAME` installs it.",
    );
    out
}

/// What it adds to the project's settings with its default options.
fn installs(setup: &Setup, recipe: &Recipe) -> Value {
    let (options, target) = (Options::defaults(recipe), Target::here(Scope::Project, &setup.place));
    let scripts = format!("\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/{}", recipe.name);
    let mut settings = json!({"hooks": {}});
    for hook in recipe.hooks.iter().filter(|hook| options.satisfy(recipe, hook.when.as_deref())) {
        let group = manage::group(
            hook.matcher.as_deref(),
            call::handler(recipe, hook, &options, &target, &scripts),
        );
        let groups = &mut settings["hooks"][hook.event()];
        *groups = groups.as_array().into_iter().flatten().cloned().chain([group]).collect();
    }
    let rules = manage::deny_rules(recipe, &options);
    if !rules.is_empty() {
        settings["permissions"]["deny"] = rules.into();
    }
    settings
}

fn as_json(setup: &Setup, recipe: &Recipe) -> Value {
    let option = |option: &recipes::OptionSpec| {
        json!({
            "name": option.name(),
            "type": option.kind,
            "default": option.default_values(),
            "choices": option.choices,
            "help": option.help,
        })
    };
    json!({
        "name": recipe.name,
        "summary": recipe.summary,
        "description": recipe.description,
        "installed": manage::layers_of(setup, &recipe.name),
        "options": recipe.options.iter().map(option).collect::<Vec<_>>(),
        "installs": installs(setup, recipe),
    })
}

fn one(setup: &Setup, recipe: &Recipe) -> Out {
    let mut out = Out::default();
    out.line([(Paint::Strong, &*recipe.name), (Paint::Plain, &format!(": {}", recipe.summary))]);
    out.blank();
    recipe.description.lines().for_each(|line| out.say(Paint::Plain, line));
    let heading = |out: &mut Out, text: &str| {
        out.blank();
        out.say(Paint::Strong, text);
    };
    if !recipe.options.is_empty() {
        heading(&mut out, "Options (--set KEY=VALUE)");
    }
    for option in &recipe.options {
        let default = Some(option.default_values().join(","))
            .filter(|default| !default.is_empty())
            .map_or(String::new(), |default| format!("; default {default}"));
        out.line([
            (Paint::Accent, &*format!("  {}", option.name())),
            (Paint::Faint, &format!("  {}{default}", option.takes())),
        ]);
        out.say(Paint::Plain, &format!("      {}", option.help));
    }
    if let Some(rules) = runtime::guard::rules_of(&recipe.name) {
        heading(&mut out, "Rules");
        rules.iter().for_each(|rule| {
            out.line([
                (Paint::Accent, &*format!("  {}", text::fit(rule.name, 16))),
                (Paint::Plain, &format!("{:5} {}", rule.level.name(), rule.stops)),
            ])
        });
    }
    heading(&mut out, "In the project layer it installs");
    format!("{:#}", installs(setup, recipe)).lines().for_each(|line| out.say(Paint::Plain, line));
    out
}
