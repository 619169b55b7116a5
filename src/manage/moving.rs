//! Moving a hook to another layer. The copy is written before the original goes.

use serde_json::Value;

use super::planner::{Planner, add_group, has_handler};
use super::targets::{self, Target};
use super::{install, remove, scripts, survey};
use crate::client::Hook;
use crate::edit::pointer;
use crate::error::{Error, Result};
use crate::host::paths;
use crate::recipes::call::CALL_FIELDS;
use crate::settings::{Scope, SourceKind};
use crate::text::{mentions, secrets};

pub fn move_to(planner: &mut Planner, target: &Target, to: Scope) -> Result<String> {
    let (setup, path) = (planner.setup, planner.file(to)?);
    let indices =
        target.writable(setup, |hook| setup.source_of(hook).path() != path).map_err(|error| {
            let hints = error.hints.iter().map(|hint| hint.replace("--scope", "--from")).collect();
            Error { hints, ..error }
        })?;
    let hooks: Vec<_> = indices.iter().map(|hook| &setup.hooks[*hook]).collect();
    let Some(first) = hooks.first() else {
        planner.plan.note(format!("It is in the {to} settings already."));
        return Ok(String::new());
    };
    hooks.iter().try_for_each(|hook| targets::position(hook).map(drop))?;
    let from = setup.source_of(first);
    if crate::host::files::real_path(from.path()).ok() == crate::host::files::real_path(&path).ok()
    {
        planner.plan.note(format!(
            "The {} and {to} settings are one file, through a link.",
            from.kind.name()
        ));
        return Ok(String::new());
    }
    match survey::recipe_of(first, from.kind) {
        // A recipe is called differently from each layer, so it is written afresh.
        Some((recipe, options)) => {
            let present = survey::installed(setup, &recipe.name)
                .into_iter()
                .map(|(hook, _)| hook)
                .filter(|hook| {
                    setup.source_of(hook).path() == path
                        && hooks.iter().any(|moved| moved.event == hook.event)
                });
            let mut update =
                install::prepare(planner, &recipe, options, None, present.collect(), to)?;
            let fresh = std::mem::take(&mut update.wanted);
            for hook in &hooks {
                let (.., call) =
                    fresh.iter().find(|(event, ..)| *event == hook.event).unwrap_or(&fresh[0]);
                update.wanted.push((
                    &hook.event,
                    hook.matcher.as_deref(),
                    with_call(&hook.handler.0, call),
                ));
            }
            install::write(planner, &path, &[update])?;
        }
        None => hooks.iter().try_for_each(|hook| copy(planner, hook, to))?,
    }
    remove::take_out(planner, &indices)?;
    if from.kind == SourceKind::Project {
        planner
            .plan
            .warn("This changes the team's file: once it is committed, nobody else has the hook.");
    }
    Ok(format!("move {} to {to}", targets::describe(setup, &indices)))
}

/// A handler with its own fields, but another's way of calling hookctl.
fn with_call(handler: &Value, call: &Value) -> Value {
    let mut fields = handler.as_object().cloned().unwrap_or_default();
    for field in CALL_FIELDS {
        match call.get(field) {
            Some(value) => fields.insert(field.into(), value.clone()),
            None => fields.shift_remove(field),
        };
    }
    fields.into()
}

fn copy(planner: &mut Planner, hook: &Hook, to: Scope) -> Result<()> {
    let (setup, path) = (planner.setup, planner.file(to)?);
    let mut handler = hook.handler.0.clone();
    if let Some(command) = hook.handler.command()
        && (setup.source_of(hook).kind, to) == (SourceKind::Local, Scope::Project)
    {
        handler["command"] = scripts::share(planner, command)?.into();
    }
    let (event, matcher, handler) = (&hook.event, hook.matcher.as_deref(), &handler);
    let group_at = targets::position(hook)?
        .parent()
        .and_then(|list| list.parent())
        .filter(|at| at.count() == 3);
    let group = group_at
        .and_then(|at| setup.source_of(hook).document.root.as_ref()?.at(at))
        .map(|group| group.to_value());
    planner.patch(&path, |patch| match group {
        _ if has_handler(patch, event, matcher, handler) => Ok(()),
        // The group may have fields of its own, such as a description.
        Some(mut group) if group.is_object() => {
            group["hooks"] = [handler.clone()].into();
            patch.append(&pointer(["hooks", event]), group)
        }
        _ => add_group(patch, event, matcher, handler.clone()),
    })?;
    planner.expect_to_fire(&path, event, handler);
    warn_if_committed(planner, handler, to);
    let project = setup.place.project_folder();
    let below_home = project.strip_prefix(&setup.place.home).unwrap_or(project);
    let folder = format!("{}/", paths::of(below_home));
    let ways = ["CLAUDE_PROJECT_DIR}/", "CLAUDE_PROJECT_DIR/", "CLAUDE_PROJECT_DIR\"/"];
    let text = hook.handler.text();
    if to == Scope::User && project != setup.place.home && text.contains(&folder) {
        planner
            .plan
            .warn("It names a file of this project, which all your projects will then need.");
    } else if to == Scope::User && mentions(&text, &ways) {
        planner.plan.warn(
            "It names a file of this project, and will fail in projects that lack that file.",
        );
    }
    Ok(())
}

/// Warns of what should not go into the team's file.
pub fn warn_if_committed(planner: &mut Planner, handler: &Value, scope: Scope) {
    if scope != Scope::Project {
        return;
    }
    let text = crate::client::Handler(handler.clone()).text();
    let mut headers = handler["headers"].as_object().into_iter().flatten();
    if secrets::holds_secret(&text)
        || headers.any(|(name, value)| {
            !value.to_string().contains('$') && !name.eq_ignore_ascii_case("content-type")
        })
    {
        planner.plan.warn(
            "This hook seems to hold a secret, which would be committed. Keep it in an \
            environment variable.",
        );
    }
    if mentions(
        &text,
        &[
            "~/",
            "$HOME",
            "${HOME}",
            "/home/",
            "/Users/",
            ":\\",
            &planner.setup.place.home.to_string_lossy(),
            &planner.setup.place.project_folder().to_string_lossy(),
        ],
    ) {
        planner.plan.warn(
            "This hook names a path of your machine, which would be committed and which \
            teammates do not have.",
        );
    }
}
