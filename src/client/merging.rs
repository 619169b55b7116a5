//! Which copies of a hook the client runs only once.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::handler::{Handler, fields_of};
use super::{Hook, Setup, version};
use crate::settings::SourceKind;

/// Of the hooks with one key that match a call, only the last runs.
#[derive(PartialEq, Eq, Hash, Clone)]
pub struct Key<'a> {
    /// The plugin, skill or subagent.
    owner: Option<&'a str>,
    is_policy: bool,
    handler: String,
}

pub fn key<'a>(setup: &'a Setup, hook: &Hook) -> Key<'a> {
    let source = setup.source_of(hook);
    let plugin = source.plugin.as_ref().map(|plugin| plugin.name.as_str());
    Key {
        owner: source.owner.as_deref().or(plugin),
        is_policy: hook.is_policy,
        handler: hook.handler.identity(),
    }
}

/// Managed hooks merge only with each other, and with a group that repeats one of theirs whole.
pub(super) fn mark_policy(setup: &mut Setup) {
    let kind = |hook: &Hook| setup.source_of(hook).kind;
    let is_managed = |hook: &Hook| kind(hook) == SourceKind::Managed;
    if setup.client < version::MANAGED_HOOKS_STAND_APART || !setup.hooks.iter().any(is_managed) {
        return;
    }
    let groups = || setup.hooks.chunk_by(are_in_one_group);
    let managed: HashSet<_> = groups().filter(|hooks| is_managed(&hooks[0])).map(content).collect();
    let marks = groups().flat_map(|hooks| {
        let is_policy = kind(&hooks[0]).is_settings() && managed.contains(&content(hooks));
        std::iter::repeat_n(is_policy, hooks.len())
    });
    let marks: Vec<_> = marks.collect();
    setup.hooks.iter_mut().zip(marks).for_each(|(hook, is_policy)| hook.is_policy = is_policy);
}

fn are_in_one_group(a: &Hook, b: &Hook) -> bool {
    let [first, second] = [a, b].map(|hook| hook.pointer.as_ref().and_then(|at| at.parent()));
    a.source == b.source && first == second
}

/// A group as the client keeps it: without malformed handlers and unknown fields.
fn content(group: &[Hook]) -> Value {
    let known = |handler: &Handler| -> Value {
        let fields = fields_of(handler.kind()).map(|field| json!(handler.0.get(field.name)));
        fields.chain([handler.kind().into()]).collect()
    };
    let kept = group.iter().filter(|hook| !hook.is_dropped());
    let handlers: Value = kept.map(|hook| known(&hook.handler)).collect();
    json!([group[0].event, group[0].matcher, handlers])
}
