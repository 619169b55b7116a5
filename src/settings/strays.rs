//! Files that hold hooks but that the client does not read from this start folder.

use std::path::{Path, PathBuf};

use json_patch::jsonptr::PointerBuf;

use super::{
    Document, LOCAL_SETTINGS, Overlay, Place, SETTINGS, Scope, Source, SourceKind, Unread,
    in_claude_folder,
};
use crate::host::files;
use crate::text::mentions;

/// Names that say a file is kept on purpose without being read.
const KEPT_ASIDE: &[&str] = &[
    "example", "sample", "template", "backup", ".bak", "old", "orig", "disabled", "schema", "copy",
];

pub fn sources(place: &Place, layers: &[Source], overlay: &Overlay) -> Vec<Source> {
    let mut candidates: Vec<(SourceKind, PathBuf, Unread)> = Vec::new();
    let top =
        place.repository.as_ref().map_or(place.project_folder(), |repository| &repository.root);
    for folder in place
        .start
        .ancestors()
        .skip(1)
        .take_while(|folder| folder.starts_with(top) && *folder != place.home)
    {
        for (kind, name) in [(SourceKind::Project, SETTINGS), (SourceKind::Local, LOCAL_SETTINGS)] {
            candidates.push((
                kind,
                in_claude_folder(folder, name),
                Unread::StartFolder(folder.to_owned()),
            ));
        }
    }
    let never = |kind: SourceKind| move |path| (kind, path, Unread::Never);
    let beside_project = ["claude/settings.json", ".claude.json", ".claude/hooks/settings.json"]
        .map(|name| place.start.join(name));
    if place.start != place.home {
        candidates.extend(
            misnamed(&place.start.join(".claude"))
                .chain(beside_project)
                .map(never(SourceKind::Project)),
        );
    }
    if !place.committed_only {
        let elsewhere =
            [".claude.json", ".config/claude/settings.json", ".config/claude-code/settings.json"];
        candidates.extend(
            misnamed(&place.config)
                .chain(elsewhere.map(|name| place.home.join(name)))
                .map(never(SourceKind::User)),
        );
        candidates.push((
            SourceKind::User,
            place.config.join(LOCAL_SETTINGS),
            Unread::StartFolder(place.home.clone()),
        ));
        candidates.push((
            SourceKind::User,
            in_claude_folder(&place.home, SETTINGS),
            Unread::ConfigMoved,
        ));
    }
    let project_file = place.file(Scope::Project);
    let stray = |(kind, path, unread): (SourceKind, PathBuf, Unread)| {
        // The project scope writes to this file, so it is a source even while it has no hooks.
        let document = if path == project_file {
            overlay.document(&path)
        } else {
            with_hooks(&path, overlay)?
        };
        let is_bare = unread == Unread::Never && document.get("hooks").is_none();
        let source = Source { unread: Some(unread), ..Source::new(kind, document) };
        Some(if is_bare { Source { hooks_at: PointerBuf::root(), ..source } } else { source })
    };
    candidates
        .into_iter()
        .filter(|(_, path, _)| layers.iter().all(|layer| layer.path() != path))
        .filter(|(_, path, _)| !(place.committed_only && files::name(path) == LOCAL_SETTINGS))
        .filter_map(stray)
        .collect()
}

fn misnamed(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let is_misnamed = |path: &PathBuf| {
        let name = files::name(path);
        let lower = name.to_lowercase();
        let looks_like_settings =
            lower.contains(".json") && mentions(&lower, &["set", "hook", "config", "claude"]);
        let has_plain_ending =
            ["json", "jsonc", "json5", "txt", "local"].contains(&files::extension(path));
        looks_like_settings
            && has_plain_ending
            && !name.starts_with('.')
            && ![SETTINGS, LOCAL_SETTINGS].contains(&name)
            && !mentions(&lower, KEPT_ASIDE)
    };
    let mut paths: Vec<_> = files::entries(folder).into_iter().filter(is_misnamed).collect();
    paths.push(folder.join("hooks").join("hooks.json"));
    paths.into_iter()
}

/// Parses a file only if it shows a sign of hooks: `~/.claude.json` can be very large.
fn with_hooks(path: &Path, overlay: &Overlay) -> Option<Document> {
    let bytes = overlay.read(path).ok()??;
    let opens = |at: usize| {
        bytes[at + 7..]
            .iter()
            .find(|byte| !b": \t\r\n".contains(byte))
            .is_some_and(|byte| b"{[".contains(byte))
    };
    let is_utf16 = bytes.starts_with(&[0xff, 0xfe]);
    (is_utf16 || memchr::memmem::find_iter(&bytes, b"\"hooks\"").any(opens))
        .then(|| Document::new(path, Some(bytes)))
}
