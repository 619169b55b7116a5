//! Installing recipes, and updating them in place.

use std::path::Path;

use serde_json::Value;

use super::permissions::{self, deny_rules};
use super::planner::{Planner, add_group};
use super::scripts;
use super::survey::{installed, recommended};
use crate::client::Hook;
use crate::edit::Patch;
use crate::error::{Error, Result};
use crate::host::git::Repository;
use crate::recipes::call::{self, CALL_FIELDS, Target};
use crate::recipes::launcher::Launcher;
use crate::recipes::{self, Options, Recipe};
use crate::runtime;
use crate::settings::Scope;

pub fn install(
    planner: &mut Planner,
    names: &[String],
    settings: &[(String, String)],
    scope: Scope,
) -> Result<String> {
    let recipes = chosen(planner, names, scope)?;
    let applies = |recipe: &Recipe, key: &str| {
        key.strip_prefix(&format!("{}.", recipe.name))
            .or(recipe.option(key).map(|_| key))
            .map(str::to_owned)
    };
    if let Some(stray) =
        settings.iter().find(|(key, _)| recipes.iter().all(|recipe| applies(recipe, key).is_none()))
    {
        return match recipes.as_slice() {
            [only] => {
                Options::default().with(only, std::slice::from_ref(stray)).map(|_| String::new())
            }
            _ => Err(Error::usage(format!("none of these recipes has an option `{}`", stray.0))
                .hint("`hookctl recipes NAME` lists a recipe's options")),
        };
    }
    let (setup, path) = (planner.setup, planner.file(scope)?);
    let mut updates = Vec::new();
    for recipe in &recipes {
        let present: Vec<_> = installed(setup, &recipe.name)
            .into_iter()
            .filter(|(hook, _)| setup.source_of(hook).path() == path)
            .collect();
        if present.iter().any(|(hook, _)| hook.is_disabled()) {
            return Err(Error::refused(format!(
                "{} is in the {scope} settings already, but disabled",
                recipe.name
            ))
            .hint(format!("run `hookctl enable {} --scope {scope}`", recipe.name)));
        }
        // Options that cannot be read any more are what a new `add` is there to replace.
        let old = present
            .first()
            .and_then(|(_, invocation)| invocation.options(recipe, Some(scope)).ok());
        let own: Vec<_> = settings
            .iter()
            .filter_map(|(key, value)| Some((applies(recipe, key)?, value.clone())))
            .collect();
        let options =
            old.clone().unwrap_or_else(|| Options::defaults(recipe)).with(recipe, &own)?;
        let present: Vec<_> = present.into_iter().map(|(hook, _)| hook).collect();
        updates.push(prepare(planner, recipe, options, old, present, scope)?);
    }
    write(planner, &path, &updates)?;
    let names: Vec<_> = recipes.iter().map(|recipe| recipe.name.as_str()).collect();
    Ok(format!("add {} ({scope})", names.join(", ")))
}

fn chosen(planner: &mut Planner, names: &[String], scope: Scope) -> Result<Vec<Recipe>> {
    let setup = planner.setup;
    let mut recipes: Vec<Recipe> = Vec::new();
    for name in names {
        let mut wanted = vec![name.as_str()];
        if name == "recommended" {
            wanted.clear();
            for (name, reason) in recommended(setup) {
                match installed(setup, name).iter().find(|(hook, _)| {
                    hook.is_disabled()
                        || (hook.inactive.is_none() && setup.source_of(hook).kind != scope.into())
                }) {
                    Some((hook, _)) => planner.plan.note(format!(
                        "{name} is left out: it is in the {} settings already.",
                        setup.source_of(hook).label()
                    )),
                    None => {
                        planner.plan.note(format!("{name}: {reason}."));
                        wanted.push(name);
                    }
                }
            }
        }
        for recipe in wanted.into_iter().map(recipes::find) {
            recipes.extend(
                Some(recipe?)
                    .filter(|recipe| recipes.iter().all(|earlier| earlier.name != recipe.name)),
            );
        }
    }
    Ok(recipes)
}

/// One recipe as it should stand in a file.
pub(super) struct Update<'a> {
    recipe: &'a Recipe,
    options: Options,
    old: Option<Options>,
    /// Its hooks that are in the file now.
    present: Vec<&'a Hook>,
    /// Event, matcher and handler.
    pub wanted: Vec<(&'a str, Option<&'a str>, Value)>,
}

pub(super) fn prepare<'a>(
    planner: &mut Planner,
    recipe: &'a Recipe,
    options: Options,
    old: Option<Options>,
    present: Vec<&'a Hook>,
    scope: Scope,
) -> Result<Update<'a>> {
    let place = &planner.setup.place;
    if recipe.is_built_in() {
        runtime::check_options(&recipe.name, &options)?;
    }
    let is_exposed = |option: &&recipes::OptionSpec| {
        option.secret && options.text(option.name()).is_some_and(|value| !value.starts_with("env:"))
    };
    let path = place.file(scope);
    let is_committed = || {
        scope == Scope::Project
            || (scope == Scope::Local
                && Repository::around(&path).is_some_and(|repository| repository.tracks(&path)))
    };
    if let Some(option) = recipe.options.iter().find(is_exposed).filter(|_| is_committed()) {
        return Err(Error::refused(format!(
            "`{}` is a secret, and {} is committed",
            option.name(),
            place.show(&path)
        ))
        .hint(format!(
            "use a personal layer, or keep it in a variable: --set {}=env:NAME",
            option.name()
        )));
    }
    let target = Target::here(scope, place);
    let scripts = scripts::install(planner, recipe, &target)?;
    let hooks = recipe.hooks.iter().filter(|hook| options.satisfy(recipe, hook.when.as_deref()));
    let wanted: Vec<_> = hooks
        .map(|hook| {
            (
                hook.event(),
                hook.matcher.as_deref(),
                call::handler(recipe, hook, &options, &target, &scripts),
            )
        })
        .collect();
    if wanted.is_empty() {
        return Err(Error::usage(format!("with these options {} has nothing to do", recipe.name))
            .hint(format!("to take it out, run `hookctl remove {}`", recipe.name)));
    }
    if recipe.is_built_in()
        && wanted.iter().any(|(_, _, handler)| {
            present.iter().all(|hook| hook.handler.0["command"] != handler["command"])
        })
    {
        remark_on_finding_hookctl(planner, recipe, &options, &target);
    }
    Ok(Update { recipe, options, old, present, wanted })
}

fn remark_on_finding_hookctl(
    planner: &mut Planner,
    recipe: &Recipe,
    options: &Options,
    target: &Target,
) {
    let name = &recipe.name;
    const OTHERS: &str = "Teammates and cloud runs without hookctl";
    let plan = &mut planner.plan;
    match target.scope {
        Scope::Project if target.blocks_if_missing(recipe, options) => plan.warn(format!(
            "{OTHERS} will have every call that {name} guards blocked until they install it."
        )),
        Scope::Project if recipe.guard => plan.note(format!(
            "{OTHERS} will see a non-blocking hook error, and {name} will not protect them. \
             `--set missing=block` blocks them instead."
        )),
        Scope::Project => plan.note(format!("{OTHERS} will see a non-blocking hook error.")),
        _ if let Some(doubt) = Launcher::find().doubt => plan.warn(format!(
            "The hook falls back on hookctl in {}, which may vanish: {doubt}. \
             Install hookctl for good, then add the recipe again.",
            planner.setup.place.show(&target.launcher)
        )),
        _ => {}
    }
}

pub(super) fn write(planner: &mut Planner, path: &Path, updates: &[Update]) -> Result<()> {
    let mut written = Vec::new();
    planner.patch(path, |patch| {
        let mut spare = Vec::new();
        for Update { recipe, options, old, present, wanted } in updates {
            let mut present = present.clone();
            for (event, matcher, handler) in wanted {
                let is_it = |hook: &&Hook| {
                    hook.event == *event
                        && hook.pointer.is_some()
                        && (recipe.is_built_in() || hook.matcher.as_deref() == *matcher)
                };
                let handler =
                    match present.iter().position(is_it).map(|index| present.remove(index)) {
                        Some(hook) => update_in_place(patch, hook, handler, recipe)?,
                        None => add_group(patch, event, *matcher, handler.clone())
                            .map(|()| handler.clone())?,
                    };
                written.push((*event, handler));
            }
            spare.extend(present.into_iter().filter(|hook| hook.pointer.is_some()));
            let old = old.as_ref().map_or(Vec::new(), |old| deny_rules(recipe, old));
            permissions::replace(patch, &old, &deny_rules(recipe, options))?;
        }
        spare.sort_by_key(|hook| hook.span.start);
        spare
            .iter()
            .rev()
            .filter_map(|hook| hook.pointer.as_ref())
            .try_for_each(|at| patch.prune(at))
    })?;
    written.iter().for_each(|(event, handler)| planner.expect_to_fire(path, event, handler));
    Ok(())
}

/// Changes how the recipe is called, and keeps what the user has added to its handler.
fn update_in_place(
    patch: &mut Patch,
    hook: &Hook,
    wanted: &Value,
    recipe: &Recipe,
) -> Result<Value> {
    let mut handler =
        hook.handler.0.as_object().filter(|_| recipe.is_built_in()).cloned().unwrap_or_default();
    for field in CALL_FIELDS.into_iter().filter(|field| {
        wanted.get(field).is_none() && (*field != "onFailure" || hook.handler.args().is_some())
    }) {
        handler.shift_remove(field);
    }
    let is_taken = |field: &str| CALL_FIELDS.contains(&field) || !recipe.is_built_in();
    handler.extend(
        wanted
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(field, _)| is_taken(field))
            .map(|(field, value)| (field.clone(), value.clone())),
    );
    patch.set(super::targets::position(hook)?, handler.clone().into()).map(|()| handler.into())
}
