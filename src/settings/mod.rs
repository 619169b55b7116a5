//! Finds the files that hold hooks and reads them, keeping bytes and spans.
//! It does not know what makes a hook valid.

pub mod disabled;
mod document;
mod frontmatter;
pub mod json;
pub mod mend;
mod place;
mod plugins;
mod strays;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use document::{Document, Encoding, Fault, Overlay, Planned};
use json_patch::jsonptr::PointerBuf;
pub use place::{LOCAL_SETTINGS, Place, SETTINGS, Scope, in_claude_folder};
pub use plugins::{Plugin, plugin_sources};

use crate::host::files;

/// The order is the client's: of two copies of a hook, the later one wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceKind {
    User,
    Project,
    Local,
    Managed,
    Plugin,
    Skill,
    Subagent,
}

impl SourceKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Project => "project",
            Self::Local => "local",
            Self::Managed => "managed",
            Self::Plugin => "plugin",
            Self::Skill => "skill",
            Self::Subagent => "subagent",
        }
    }

    pub fn scope(self) -> Option<Scope> {
        Scope::ALL.into_iter().find(|scope| Self::from(*scope) == self)
    }

    pub fn is_settings(self) -> bool {
        self <= Self::Managed
    }
}

impl From<Scope> for SourceKind {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::User => Self::User,
            Scope::Project => Self::Project,
            Scope::Local => Self::Local,
        }
    }
}

/// Why the client does not read a file that holds hooks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Unread {
    /// It is read only when the client starts in this folder.
    StartFolder(PathBuf),
    /// `CLAUDE_CONFIG_DIR` points elsewhere.
    ConfigMoved,
    /// The subagent in this file has the same name, and is used instead.
    Overridden(PathBuf),
    Never,
}

#[derive(Debug)]
pub struct Source {
    pub kind: SourceKind,
    pub document: Arc<Document>,
    /// Where in the document the object of events is.
    pub hooks_at: PointerBuf,
    pub unread: Option<Unread>,
    pub plugin: Option<Plugin>,
    /// The name of the skill or subagent.
    pub owner: Option<String>,
}

impl Source {
    pub fn new(kind: SourceKind, document: Document) -> Self {
        Self {
            kind,
            document: Arc::new(document),
            hooks_at: PointerBuf::from_tokens(["hooks"]),
            unread: None,
            plugin: None,
            owner: None,
        }
    }

    pub fn path(&self) -> &Path {
        &self.document.path
    }

    /// "user", or "plugin lint@tools".
    pub fn label(&self) -> String {
        match self.owner.as_ref().or(self.plugin.as_ref().map(|plugin| &plugin.name)) {
            Some(name) => format!("{} {name}", self.kind.name()),
            None => self.kind.name().into(),
        }
    }
}

/// The settings files that the client reads, in its order, whether or not they exist.
pub fn layers(place: &Place, overlay: &Overlay) -> Vec<Source> {
    let mut wanted = vec![(SourceKind::Project, in_claude_folder(&place.start, SETTINGS))];
    if !place.committed_only {
        wanted.insert(0, (SourceKind::User, place.file(Scope::User)));
        wanted.push((SourceKind::Local, in_claude_folder(&place.start, LOCAL_SETTINGS)));
        wanted.push((SourceKind::Local, place.file(Scope::Local)));
        let drop_ins = files::entries(&place.managed.join("managed-settings.d"));
        let drop_ins = drop_ins
            .into_iter()
            .filter(|path| files::extension(path) == "json" && !files::name(path).starts_with('.'));
        let managed = [place.managed.join("managed-settings.json")].into_iter().chain(drop_ins);
        wanted.extend(managed.map(|path| (SourceKind::Managed, path)));
    }
    // Started in the home folder, the project's file is the user's; at a root, both local files are one.
    wanted.dedup_by(|later, earlier| later.1 == earlier.1);
    wanted.into_iter().map(|(kind, path)| Source::new(kind, overlay.document(&path))).collect()
}

/// Skills and subagents with hooks, and files with hooks that the client does not read.
pub fn other_sources(place: &Place, layers: &[Source], overlay: &Overlay) -> Vec<Source> {
    let top = place.repository.as_ref().map_or(&place.start, |repository| &repository.root);
    let upwards = place.start.ancestors().take_while(|folder| folder.starts_with(top));
    let mut folders: Vec<_> = upwards.map(|folder| folder.join(".claude")).collect();
    if !place.committed_only && !folders.contains(&place.config) {
        folders.push(place.config.clone());
    }
    let mut sources = frontmatter::sources(&folders);
    sources.extend(strays::sources(place, layers, overlay));
    sources
}
