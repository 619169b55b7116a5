//! What hookctl changed: one private file for each change, with the bytes before and after.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Change, Plan};
use crate::error::{Error, IoContext, Result};
use crate::host::{files, folders};
use crate::settings::{Place, Planned, Scope};
use crate::text;

const VERSION: u32 = 1;
const ENTRY_LIMIT: usize = 200;
const BYTE_LIMIT: u64 = 64 * 1024 * 1024;
/// The extension of an entry until its files have been written.
const PENDING: &str = "pending";

#[derive(Debug, Serialize, Deserialize)]
pub struct Entry {
    version: u32,
    pub id: u64,
    /// Seconds since 1970.
    time: i64,
    pub summary: String,
    pub undoes: Option<u64>,
    files: Vec<StoredChange>,
    pub new_folders: Vec<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredChange {
    path: PathBuf,
    real: PathBuf,
    before: Option<Content>,
    after: Option<Content>,
    mode_before: Option<u32>,
    mode_after: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Bytes(Vec<u8>),
}

impl Entry {
    pub fn time(&self) -> Timestamp {
        Timestamp::from_second(self.time).unwrap_or_default()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    pub fn changes(&self) -> Vec<Change> {
        let planned = |content: &Option<Content>, mode| Planned {
            bytes: content.clone().map(|content| match content {
                Content::Text(text) => text.into_bytes(),
                Content::Bytes(bytes) => bytes,
            }),
            mode,
        };
        let change = |file: &StoredChange| Change {
            path: file.path.clone(),
            real: file.real.clone(),
            before: planned(&file.before, file.mode_before),
            after: planned(&file.after, file.mode_after),
        };
        self.files.iter().map(change).collect()
    }

    /// Whether a run that was cut short got far enough to count. Half an undo must be finished.
    fn has_landed(&self) -> bool {
        let is_written = |change: &Change| {
            files::read(&change.real).is_ok_and(|bytes| bytes != change.before.bytes)
        };
        let changes = self.changes();
        match self.undoes {
            Some(_) => changes.iter().all(is_written),
            None => changes.iter().any(is_written),
        }
    }
}

/// An entry's name holds its number and a key for whom it concerns, so most need not be opened.
/// Worktrees share the local file, so that has a key of its own.
fn keys(place: &Place) -> [String; 3] {
    let project =
        place.repository.as_ref().map_or(place.project_folder(), |repository| &repository.root);
    [project, &place.file(Scope::Local), &place.config].map(|folder| {
        format!("-{:016x}.", text::fingerprint([folder.as_os_str().as_encoded_bytes()]))
    })
}

/// Every entry's file, the oldest first.
fn all() -> Vec<(u64, PathBuf)> {
    let paths =
        folders::state().map(|state| files::entries(&state.join("history"))).unwrap_or_default();
    paths
        .into_iter()
        .filter_map(|path| Some((files::name(&path).split_once('-')?.0.parse().ok()?, path)))
        .collect()
}

fn counts(path: &Path) -> bool {
    files::extension(path) != PENDING || read(path).is_ok_and(|entry| entry.has_landed())
}

/// Makes a pending entry final.
pub(super) fn confirm(path: &Path) {
    // If this fails, the entry is judged by its files again.
    std::fs::rename(path, path.with_extension("json")).ok();
}

/// Keeps or drops what an interrupted run left pending.
fn settle() {
    for (_, path) in all().iter().filter(|(_, path)| files::extension(path) == PENDING) {
        if counts(path) { confirm(path) } else { drop(std::fs::remove_file(path)) }
    }
}

/// The changes to this project and to the user's settings, the newest first.
pub fn here(place: &Place) -> impl Iterator<Item = Result<Entry>> {
    let keys = keys(place);
    all()
        .into_iter()
        .rev()
        .filter(move |(_, path)| keys.iter().any(|key| files::name(path).contains(key)))
        .filter(|(_, path)| counts(path))
        .map(|(_, path)| read(&path))
}

/// The files, in any project, that hookctl has changed and that still call it.
pub fn files_with_recipes() -> Vec<PathBuf> {
    let entries = all().into_iter().filter_map(|(_, path)| read(&path).ok());
    let changed: std::collections::BTreeSet<_> =
        entries.flat_map(|entry| entry.files).map(|file| file.path).collect();
    let calls_hookctl = |path: &PathBuf| {
        files::name(path).starts_with("settings")
            && files::text(path)
                .is_some_and(|text| text.contains("hookctl run") || text.contains("hookctl.exe"))
    };
    changed.into_iter().filter(calls_hookctl).collect()
}

fn read(path: &Path) -> Result<Entry> {
    let damaged = |error| {
        Error::refused(format!("the history entry {} is damaged: {error}", path.display()))
            .hint("delete that file to carry on without it; your settings are not affected")
    };
    if !path.is_file() {
        return Err(damaged("it is not a file".into()));
    }
    let bytes = std::fs::read(path).cannot("read", path)?;
    let entry: Entry =
        serde_json::from_slice(&bytes).map_err(|error| damaged(error.to_string()))?;
    match entry.version {
        VERSION => Ok(entry),
        _ => Err(Error::refused(format!("{} was written by a newer hookctl", path.display()))
            .hint("upgrade hookctl")),
    }
}

/// Stores a plan that is about to be written, and returns the file of the pending entry.
pub(super) fn record(plan: &Plan, place: &Place, new_folders: &[PathBuf]) -> Result<PathBuf> {
    let content = |planned: &Planned| {
        planned.bytes.clone().map(|bytes| {
            String::from_utf8(bytes)
                .map_or_else(|error| Content::Bytes(error.into_bytes()), Content::Text)
        })
    };
    let stored = |change: &Change| StoredChange {
        path: change.path.clone(),
        real: change.real.clone(),
        before: content(&change.before),
        after: content(&change.after),
        mode_before: change.before.mode,
        mode_after: change.after.mode,
    };
    settle();
    let earlier = all();
    let entry = Entry {
        version: VERSION,
        id: earlier.last().map_or(1, |(id, _)| id + 1),
        time: Timestamp::now().as_second(),
        summary: plan.summary.clone(),
        undoes: plan.undoes,
        files: plan.changes.iter().map(stored).collect(),
        new_folders: new_folders.to_vec(),
    };
    let [project, local, user] = keys(place);
    let undone = earlier.iter().find(|(id, _)| Some(*id) == plan.undoes);
    let concerns = |scope, key: &str| match undone {
        Some((_, path)) => files::name(path).contains(key),
        None => plan.changes.iter().any(|change| change.path == place.file(scope)),
    };
    let key = match () {
        _ if concerns(Scope::User, &user) => user,
        _ if concerns(Scope::Local, &local) && !concerns(Scope::Project, &project) => local,
        _ => project,
    };
    let path = folders::state()?.join("history").join(format!("{:08}{key}{PENDING}", entry.id));
    let json = serde_json::to_vec(&entry).map_err(std::io::Error::other);
    json.and_then(|json| files::write_private(&path, &json))
        .cannot("write the history entry", &path)?;
    Ok(path)
}

/// Forgets the oldest entries past the limits, but never the newest.
pub(super) fn trim() {
    let mut bytes = 0;
    for (age, (_, path)) in all().into_iter().rev().enumerate() {
        bytes += path.metadata().map_or(0, |metadata| metadata.len());
        if age > 0 && (age >= ENTRY_LIMIT || bytes > BYTE_LIMIT) {
            std::fs::remove_file(path).ok();
        }
    }
}
