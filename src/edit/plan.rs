//! Everything that one command would change, before any of it is written.

use std::path::{Path, PathBuf};

use super::Patch;
use crate::error::{Error, IoContext, Result};
use crate::host::files;
use crate::settings::{Document, Encoding, Overlay, Planned};

#[derive(Debug, Clone)]
pub struct Change {
    /// The path as the client knows it.
    pub path: PathBuf,
    /// Where the write lands, behind any symlink.
    pub real: PathBuf,
    pub before: Planned,
    pub after: Planned,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Warning,
    Note,
}

#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Note {
    pub level: Level,
    pub text: String,
}

#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// What it does, as history shows it: "add notify (local)".
    pub summary: String,
    /// In the order of writing. What gains a hook comes before what loses it.
    pub changes: Vec<Change>,
    pub notes: Vec<Note>,
    /// The history entry that it takes back.
    pub undoes: Option<u64>,
    /// Folders to remove afterwards if they are empty.
    pub spare_folders: Vec<PathBuf>,
}

impl Plan {
    pub fn new(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.undoes.is_none()
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.remark(Note { level: Level::Warning, text: text.into() });
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.remark(Note { level: Level::Note, text: text.into() });
    }

    fn remark(&mut self, note: Note) {
        if !self.notes.iter().rev().take(100).any(|earlier| *earlier == note) {
            self.notes.push(note);
        }
    }

    /// The disk as this plan would leave it.
    pub fn overlay(&self) -> Overlay {
        Overlay(
            self.changes.iter().map(|change| (change.real.clone(), change.after.clone())).collect(),
        )
    }

    /// Takes in a patch of a document that was read through this plan's overlay.
    pub fn apply(&mut self, patch: Patch) -> Result<()> {
        if patch.is_empty() {
            return Ok(());
        }
        let document = patch.document;
        self.rewrite(document, &patch.finish()?)
    }

    /// Gives a document new text, keeping its byte order mark.
    pub fn rewrite(&mut self, document: &Document, text: &str) -> Result<()> {
        let path = document.path.display();
        if let Some(line) = document.undecodable_line() {
            return Err(Error::refused(format!(
                "line {line} of {path} has bytes that are not valid UTF-8 or UTF-16, and \
                saving would change them"
            ))
            .hint("save the file as UTF-8 in your editor and try again"));
        }
        if document.encoding == Encoding::Utf16 {
            self.note(format!("{path} is UTF-16 and will be saved as UTF-8."));
        }
        let mark = if document.encoding == Encoding::Utf8WithMark { "\u{feff}" } else { "" };
        self.put(document, Planned { bytes: Some(format!("{mark}{text}").into()), mode: None })
    }

    /// Gives a file new content, or removes it. Without a mode, it keeps its own.
    pub fn put(&mut self, document: &Document, after: Planned) -> Result<()> {
        let path = &document.path;
        let real = files::real_path(path).cannot("follow the link at", path)?;
        let index =
            self.changes.iter().position(|change| change.real == real).unwrap_or_else(|| {
                let before = Planned { bytes: document.bytes.clone(), mode: files::mode(&real) };
                self.changes.push(Change {
                    path: path.clone(),
                    real: real.clone(),
                    after: before.clone(),
                    before,
                });
                self.changes.len() - 1
            });
        let change = &mut self.changes[index];
        if change.after.bytes != document.bytes {
            return Err(Error::refused(format!(
                "{} and {} are one file",
                change.path.display(),
                path.display()
            ))
            .hint("they are linked, so change only one of them"));
        }
        let mode = after.bytes.as_ref().and(after.mode.or(change.after.mode));
        change.after = Planned { bytes: after.bytes, mode };
        if change.after == change.before {
            self.changes.remove(index);
            return Ok(());
        }
        if change.before.mode.is_some_and(|mode| mode & 0o222 == 0)
            || real.metadata().is_ok_and(|file| file.permissions().readonly())
        {
            return Err(Error::refused(format!("{} is read-only", real.display()))
                .hint("make it writable (chmod u+w), or choose another --scope"));
        }
        if link_count(&real) > 1 {
            self.warn(format!(
                "{} has other hard links, which will keep the old content.",
                real.display()
            ));
        }
        Ok(())
    }
}

#[cfg(unix)]
fn link_count(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| std::os::unix::fs::MetadataExt::nlink(&metadata))
}

#[cfg(not(unix))]
fn link_count(_: &Path) -> u64 {
    1
}
