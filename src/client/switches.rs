//! The settings and variables that stop whole layers of hooks.

use super::version::{self, Version};
use crate::settings::json::Node;
use crate::settings::{Source, SourceKind};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Switch {
    /// The setting or variable.
    pub name: &'static str,
    /// The source that sets it; `None` for the environment.
    pub source: Option<usize>,
    pub spares: Spares,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spares {
    Nothing,
    Managed,
    /// Managed hooks, and those of plugins that the policy enables.
    ManagedPlugins,
    ManagedAndPlugins,
}

/// The switches that are on, given the loaded layers with their indices.
pub fn switches(
    layers: &[(usize, &Source)],
    client: Version,
    variable: impl Fn(&str) -> Option<String>,
) -> Vec<Switch> {
    let is_managed = |source: usize| {
        layers.iter().any(|(index, layer)| *index == source && layer.kind == SourceKind::Managed)
    };
    let policy = |name| {
        layers
            .iter()
            .rev()
            .filter(|(_, layer)| layer.kind == SourceKind::Managed)
            .find_map(|(index, layer)| Some((*index, layer.document.get(name)?)))
    };
    let mut on = Vec::new();

    let mut disabling = None;
    for (index, layer) in layers {
        let cannot_lift =
            layer.kind == SourceKind::Project && client >= version::PROJECT_CANNOT_LIFT_DISABLE;
        match layer.document.get("disableAllHooks").and_then(Node::as_bool) {
            Some(true) => disabling = Some(*index),
            Some(false) if !cannot_lift => disabling = None,
            _ => {}
        }
    }
    if let Some(source) = disabling {
        let spares = if is_managed(source) { Spares::Nothing } else { Spares::Managed };
        on.push(Switch { name: "disableAllHooks", source: Some(source), spares });
    }
    for (name, spares) in [
        ("allowManagedHooksOnly", Spares::ManagedPlugins),
        ("strictPluginOnlyCustomization", Spares::ManagedAndPlugins),
    ] {
        if let Some((source, value)) = policy(name)
            && (value.as_bool() == Some(true)
                || value.items().iter().any(|item| item.as_str() == Some("hooks")))
        {
            on.push(Switch { name, source: Some(source), spares });
        }
    }

    let is_on =
        |value: &str| ["1", "true", "yes", "on"].contains(&value.trim().to_lowercase().as_str());
    let simple_spares = if client >= version::MANAGED_HOOKS_STAND_APART {
        Spares::Managed
    } else {
        Spares::Nothing
    };
    for (name, spares) in
        [("CLAUDE_CODE_SAFE_MODE", Spares::Managed), ("CLAUDE_CODE_SIMPLE", simple_spares)]
    {
        if variable(name).is_some_and(|value| is_on(&value)) {
            on.push(Switch { name, source: None, spares });
        }
    }
    // Safe mode is decided before settings are read, so only simple mode can be set in `env`.
    let name = "CLAUDE_CODE_SIMPLE";
    let may_set = |layer: &Source| {
        client < version::PROJECT_CANNOT_SET_SIMPLE_MODE
            || matches!(layer.kind, SourceKind::User | SourceKind::Managed)
    };
    let in_env =
        layers.iter().rev().filter(|(_, layer)| may_set(layer)).find_map(|(index, layer)| {
            Some((*index, layer.document.get("env")?.get(name)?.as_str()?))
        });
    on.extend(in_env.filter(|(_, value)| is_on(value)).map(|(source, _)| Switch {
        name,
        source: Some(source),
        spares: simple_spares,
    }));
    on
}

impl Switch {
    pub fn stops(&self, source: &Source, is_policy_plugin: bool) -> bool {
        match self.spares {
            Spares::Nothing => true,
            _ if source.kind == SourceKind::Managed => false,
            Spares::Managed => true,
            Spares::ManagedPlugins => !is_policy_plugin,
            Spares::ManagedAndPlugins => source.plugin.is_none(),
        }
    }
}
