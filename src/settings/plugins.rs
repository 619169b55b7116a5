//! The hook files of installed plugins.

use std::path::{Path, PathBuf};

use json_patch::jsonptr::PointerBuf;
use serde_json::Value;

use super::json::Node;
use super::{Overlay, Place, Source, SourceKind, Unread};
use crate::host::files;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plugin {
    /// `name@marketplace`
    pub name: String,
    /// `CLAUDE_PLUGIN_ROOT`
    pub root: PathBuf,
}

/// The sources of each plugin in `names` that can be found on this machine.
pub fn plugin_sources<'a>(place: &Place, names: impl Iterator<Item = &'a str>) -> Vec<Source> {
    let mut names = names.peekable();
    let given = |root: &PathBuf| {
        sources(Plugin { name: format!("{}@inline", files::name(root)), root: root.clone() }, None)
    };
    let given = place.plugin_folders.iter().flat_map(given);
    if names.peek().is_none() || place.committed_only {
        return given.collect();
    }
    let register = |name| files::json(&place.config.join("plugins").join(name)).unwrap_or_default();
    let (installed, marketplaces) =
        (register("installed_plugins.json"), register("known_marketplaces.json"));
    let sources_of = |name: &str| {
        let (short_name, market) = name.rsplit_once('@')?;
        let market = &marketplaces[market];
        // A marketplace in a local folder is read in place, not from the copy made on installing.
        let local = (market["source"]["source"] == "directory")
            .then(|| in_marketplace(market, short_name))
            .flatten();
        let (root, entry) = match local {
            Some((root, entry)) => (root, Some(entry)),
            None => (installed_copy(&installed["plugins"][name], place)?, None),
        };
        Some(sources(Plugin { name: name.into(), root }, entry))
    };
    names.filter_map(sources_of).flatten().chain(given).collect()
}

/// The plugin's folder, and its entry in the marketplace's catalogue as a source.
fn in_marketplace(market: &Value, name: &str) -> Option<(PathBuf, Source)> {
    let folder = Path::new(market["installLocation"].as_str()?);
    let catalogue = Overlay::default().document(&folder.join(".claude-plugin/marketplace.json"));
    let entries = catalogue.get("plugins")?.items();
    let index =
        entries.iter().position(|entry| entry.get("name").and_then(Node::as_str) == Some(name))?;
    let root = dunce::canonicalize(folder.join(entries[index].get("source")?.as_str()?)).ok()?;
    let hooks_at = PointerBuf::from_tokens(["plugins", &index.to_string(), "hooks"]);
    Some((root, Source { hooks_at, ..Source::new(SourceKind::Plugin, catalogue) }))
}

fn installed_copy(installs: &Value, place: &Place) -> Option<PathBuf> {
    let installs = installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice);
    let is_for_here = |install: &&Value| {
        install["projectPath"].as_str().is_some_and(|project| place.start.starts_with(project))
    };
    installs.iter().find(is_for_here).or(installs.first())?["installPath"]
        .as_str()
        .map(PathBuf::from)
}

fn sources(plugin: Plugin, entry: Option<Source>) -> Vec<Source> {
    let read = |path: &Path| Source::new(SourceKind::Plugin, Overlay::default().document(path));
    let has_events = |source: &Source| {
        source
            .document
            .root
            .as_ref()
            .and_then(|root| root.at(&source.hooks_at))
            .is_some_and(Node::is_object)
    };
    let mut sources = Vec::new();
    if let Some(entry) = entry.filter(has_events) {
        sources.push(entry);
    } else {
        let manifest = read(&plugin.root.join(".claude-plugin/plugin.json"));
        let named = manifest.document.get("hooks").map(|hooks| {
            if hooks.is_array() { hooks.items() } else { std::slice::from_ref(hooks) }
        });
        let named = named
            .unwrap_or_default()
            .iter()
            .filter_map(Node::as_str)
            .map(|path| path.trim_start_matches("./"));
        let paths = ["hooks/hooks.json"]
            .into_iter()
            .chain(named.filter(|path| *path != "hooks/hooks.json"));
        sources.extend(
            paths
                .map(|path| read(&plugin.root.join(path)))
                .filter(|source| source.document.exists()),
        );
        sources.extend(Some(manifest).filter(has_events));
    }
    if sources.is_empty() {
        let misplaced =
            [".claude-plugin/hooks.json", ".claude-plugin/hooks/hooks.json", "hooks.json"];
        let found = misplaced.iter().map(|path| read(&plugin.root.join(path))).filter(has_events);
        sources.extend(found.map(|source| Source { unread: Some(Unread::Never), ..source }));
    }
    sources.extend(
        super::frontmatter::sources(std::slice::from_ref(&plugin.root))
            .into_iter()
            .filter(|source| source.kind == SourceKind::Skill),
    );
    sources.into_iter().map(|source| Source { plugin: Some(plugin.clone()), ..source }).collect()
}
