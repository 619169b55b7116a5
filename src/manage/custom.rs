//! Adding and editing a hook of the user's own.

use serde_json::{Map, Value, json};

use super::planner::{Planner, add_group, has_handler, plain_matcher};
use super::targets::{self, Target};
use crate::client::{events, handler};
use crate::error::{Error, Result};
use crate::settings::Scope;

/// A new hook, or the changes to one.
#[derive(Debug, Clone, Default)]
pub struct HookDraft {
    pub event: Option<String>,
    /// Empty removes it.
    pub matcher: Option<String>,
    /// The handler's fields. Null removes one. Headers are changed one by one in the same way.
    pub fields: Map<String, Value>,
}

/// `old` with the draft's fields, if that makes a handler.
fn merged(old: Map<String, Value>, draft: &HookDraft) -> Result<Value> {
    let implied = handler::TYPES.into_iter().find(|kind| {
        handler::fields_of(kind).any(|field| {
            field.required && draft.fields.get(field.name).is_some_and(Value::is_string)
        })
    });
    let named = |fields: &'_ Map<String, Value>| {
        fields
            .get("type")
            .and_then(Value::as_str)
            .filter(|kind| handler::TYPES.contains(kind))
            .map(str::to_owned)
    };
    let kept = named(&old).filter(|kind| {
        implied.is_none_or(|implied| implied == kind || (implied == "prompt" && kind == "agent"))
    });
    let kind =
        named(&draft.fields).or(kept).or(implied.map(str::to_owned)).unwrap_or("command".into());
    let is_foreign = |name: &str| {
        handler::FIELDS.iter().any(|field| field.name == name)
            && handler::fields_of(&kind).all(|field| field.name != name)
    };
    if let Some((name, _)) =
        draft.fields.iter().find(|(name, value)| is_foreign(name) && !value.is_null())
    {
        return Err(Error::usage(format!("a hook of type {kind} has no `{name}`")));
    }
    let is_unknown = |name: &&String| {
        !old.contains_key(*name) && handler::FIELDS.iter().all(|field| field.name != *name)
    };
    if let Some(name) = draft.fields.keys().filter(|name| *name != "type").find(is_unknown) {
        return Err(Error::usage(format!("this hook has no field called `{name}`")));
    }
    let is_retyped = named(&old).is_some_and(|old| old != kind);
    let mut fields = old;
    fields.retain(|name, _| !(is_retyped && is_foreign(name)));
    fields.insert("type".into(), json!(kind));
    for (name, value) in draft.fields.iter().filter(|(name, _)| *name != "type") {
        let field = fields.entry(name).or_insert(Value::Null);
        if name == "headers" { json_patch::merge(field, value) } else { field.clone_from(value) }
    }
    fields.retain(|name, _| !draft.fields.get(name).is_some_and(Value::is_null) || name == "type");
    if draft.fields.contains_key("headers") && !draft.fields.contains_key("allowedEnvVars") {
        allow_header_variables(&mut fields);
    }
    match handler::fields_of(&kind)
        .find(|field| field.required && fields.get(field.name).is_none_or(|value| value == ""))
    {
        Some(field) => Err(Error::usage(format!("a hook of type {kind} needs a {}", field.name))
            .hint(format!("give it with --{}", field.name))),
        None => Ok(fields.into()),
    }
}

/// The client expands a variable in a header only if `allowedEnvVars` lists it.
fn allow_header_variables(fields: &mut Map<String, Value>) {
    let values = fields
        .get("headers")
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(Map::values)
        .filter_map(Value::as_str);
    let name = |rest: &str| {
        rest.trim_start_matches('{')
            .chars()
            .take_while(|c| c.is_ascii_alphanumeric() || *c == '_')
            .collect::<String>()
    };
    let names: Vec<_> = values
        .flat_map(|value| value.split('$').skip(1))
        .map(name)
        .filter(|name| !name.is_empty())
        .collect();
    fields.extend((!names.is_empty()).then(|| ("allowedEnvVars".into(), names.into())));
}

pub fn add(planner: &mut Planner, draft: &HookDraft, scope: Scope) -> Result<String> {
    let missing = || {
        Error::usage("a hook needs an event").hint("give it with --event, as in --event PreToolUse")
    };
    let event = events::typed(draft.event.as_deref().ok_or_else(missing)?)?.name;
    let (handler, matcher) = (
        merged(Map::new(), draft)?,
        draft.matcher.as_deref().filter(|matcher| !matcher.is_empty()),
    );
    let path = planner.file(scope)?;
    planner.expect_to_fire(&path, event, &handler);
    super::moving::warn_if_committed(planner, &handler, scope);
    planner.patch(&path, |patch| {
        if has_handler(patch, event, matcher, &handler) {
            Ok(())
        } else {
            add_group(patch, event, matcher, handler)
        }
    })?;
    Ok(format!("add a {event} hook ({scope})"))
}

pub fn edit(planner: &mut Planner, target: &Target, draft: &HookDraft) -> Result<String> {
    let setup = planner.setup;
    let hooks = target.writable(setup, |_| true)?;
    let [index] = hooks[..] else {
        return Err(Error::refused(format!("{} has several hooks", target.name)).hint(format!(
            "edit one by its id, or set its options with `hookctl add {} --set …`",
            target.name
        )));
    };
    let hook = &setup.hooks[index];
    let (at, source) = (targets::position(hook)?, setup.source_of(hook));
    let handler = merged(hook.handler.0.as_object().cloned().unwrap_or_default(), draft)?;
    let event = draft
        .event
        .as_deref()
        .filter(|event| *event != hook.event)
        .map_or(Ok(hook.event.as_str()), |event| events::typed(event).map(|event| event.name))?;
    let matcher =
        draft.matcher.as_deref().or(hook.matcher.as_deref()).filter(|matcher| !matcher.is_empty());
    planner.patch(source.path(), |patch| {
        let is_nested = at.count() == 5;
        let is_alone = patch.extent(at) != at;
        let matcher_at =
            at.parent().and_then(|list| list.parent()).unwrap_or(at).with_trailing_token("matcher");
        match matcher {
            _ if !is_nested || event != hook.event => {}
            _ if plain_matcher(matcher) == plain_matcher(hook.matcher.as_deref()) => {
                return patch.set(at, handler.clone());
            }
            Some(matcher) if is_alone => {
                return patch
                    .set(at, handler.clone())
                    .and_then(|()| patch.set(&matcher_at, matcher.into()));
            }
            None if is_alone => {
                return patch.set(at, handler.clone()).and_then(|()| patch.remove(&matcher_at));
            }
            _ => {}
        }
        let mut moved = handler.clone();
        moved.as_object_mut().map(|fields| fields.shift_remove("matcher"));
        add_group(patch, event, matcher, moved)?;
        patch.prune(at)
    })?;
    planner.expect_to_fire(source.path(), event, &handler);
    source
        .kind
        .scope()
        .into_iter()
        .for_each(|scope| super::moving::warn_if_committed(planner, &handler, scope));
    Ok(format!("edit {}", targets::describe(setup, &hooks)))
}
