//! Which recipes a set-up has, and which would suit it.

use crate::client::{Hook, Setup};
use crate::recipes::call::{self, Invocation};
use crate::recipes::{self, Options, Recipe};
use crate::runtime::edited::{format::FORMATTERS, lint::LINTERS, tools};
use crate::runtime::test_gate;
use crate::settings::SourceKind;

/// The recipes that suit the project, each with the reason.
pub fn recommended(setup: &Setup) -> Vec<(&'static str, String)> {
    let project = setup.place.project_folder();
    let uses = |tools| {
        let names: Vec<_> = tools::in_use(tools, project).iter().map(|tool| tool.name).collect();
        (!names.is_empty()).then(|| format!("the project uses {}", names.join(", ")))
    };
    let reasons = [
        ("bash-guard", Some("stops destructive commands".into())),
        ("protect-files", Some("keeps secrets unread".into())),
        ("format", uses(FORMATTERS)),
        ("lint", uses(LINTERS)),
        (
            "test-gate",
            test_gate::detect(project).map(|command| format!("its tests run with `{command}`")),
        ),
        ("notify", Some("tells you when Claude is done or waiting".into())),
    ];
    reasons.into_iter().filter_map(|(name, reason)| Some((name, reason?))).collect()
}

/// Each hook of a recipe, wherever it is installed.
pub fn installed<'a>(setup: &'a Setup, name: &str) -> Vec<(&'a Hook, Invocation)> {
    let mentioning = setup.hooks.iter().filter(|hook| {
        hook.handler.command().is_some_and(|command| command.contains("hookctl"))
            && hook.handler.text().contains(name)
    });
    mentioning
        .filter_map(|hook| {
            Some((hook, call::recognise(&hook.handler).filter(|recipe| recipe.name == name)?))
        })
        .collect()
}

/// The layers that have a recipe: "user", "local (disabled)".
pub fn layers_of(setup: &Setup, name: &str) -> Vec<String> {
    let layer = |(hook, _): (&Hook, _)| {
        format!(
            "{}{}",
            setup.source_of(hook).kind.name(),
            if hook.is_disabled() { " (disabled)" } else { "" }
        )
    };
    let mut layers: Vec<_> = installed(setup, name).into_iter().map(layer).collect();
    layers.dedup();
    layers
}

/// A recipe and the options that a hook of it was installed with.
pub fn recipe_of(hook: &Hook, kind: SourceKind) -> Option<(Recipe, Options)> {
    let invocation = call::recognise(&hook.handler)?;
    let recipe = recipes::find(&invocation.name)
        .ok()
        .filter(|recipe| recipe.is_built_in() == invocation.is_built_in)?;
    invocation.options(&recipe, kind.scope()).ok().map(|options| (recipe, options))
}
