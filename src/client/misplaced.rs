//! The client rejects a file that may hold a guard which it would not run. These say when.

use super::events;
use crate::settings::json::{Member, Node};

/// For a top-level setting other than `hooks`.
pub fn may_hold_guard(member: &Member) -> bool {
    // The names in these are the user's own, and the client does not search them.
    !crate::text::among(
        &member.key,
        "env mcpServers pluginConfigs enabledPlugins extraKnownMarketplaces",
    ) && searched(member)
}

/// For a key of `hooks` that is no event. A list there is taken for a newer client's event.
pub fn may_hold_guard_in_hooks(member: &Member) -> bool {
    match member.value.is_array() {
        true if member.key == "hooks" => false,
        true => names_guard_event(&member.value),
        false => searched(member),
    }
}

pub fn is_guard_event(member: &Member) -> bool {
    let is_empty = member.value.type_name() == "null"
        || (member.value.is_array() && member.value.items().is_empty());
    !is_empty && events::named(&member.key).is_some_and(|event| event.fails_closed)
}

/// Whether a guard's event is a key anywhere below `node`.
pub fn names_guard_event(node: &Node) -> bool {
    node.items().iter().any(names_guard_event)
        || node
            .members()
            .iter()
            .any(|member| is_guard_event(member) || names_guard_event(&member.value))
}

fn searched(member: &Member) -> bool {
    match events::named(&member.key) {
        Some(_) => is_guard_event(member) || names_guard_event(&member.value),
        None => holds_group(&member.value),
    }
}

/// A group that stands under no known event might be a guard.
fn holds_group(node: &Node) -> bool {
    let is_group = node
        .get("hooks")
        .is_some_and(|hooks| !hooks.items().is_empty() || hooks.get("type").is_some());
    is_group || node.items().iter().any(holds_group) || node.members().iter().any(searched)
}
