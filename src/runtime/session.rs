//! Notes that hooks leave for each other during one session. They are scratch, kept for a week.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::host::{files, folders};
use crate::text;

const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

/// A note, locked for as long as it is held.
pub struct Note<T> {
    file: File,
    holds: PhantomData<T>,
}

fn path(session: &str, name: &str) -> Option<PathBuf> {
    let [session, name] = [session, name].map(|text| format!("{:016x}", text::fingerprint([text])));
    Some(folders::state().ok()?.join("sessions").join(session).join(name))
}

pub fn has_note(session: &str, name: &str) -> bool {
    path(session, name).is_some_and(|path| path.exists())
}

impl<T: Default + Serialize + DeserializeOwned> Note<T> {
    /// Waits for the note. `None` where nothing can be stored, which no hook may fail for.
    pub fn open(session: &str, name: &str) -> Option<Self> {
        let path = path(session, name)?;
        let folder = path.parent()?;
        if !folder.exists() {
            forget_old_sessions(folder.parent()?);
        }
        Some(Self { file: files::lock(&path).ok()?, holds: PhantomData })
    }

    pub fn read(&mut self) -> T {
        let mut text = String::new();
        let read = self.file.rewind().and_then(|()| self.file.read_to_string(&mut text));
        read.ok().and_then(|_| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    /// Returns whether it was stored.
    pub fn write(&mut self, value: &T) -> bool {
        let json = serde_json::to_vec(value).unwrap_or_default();
        self.file
            .rewind()
            .and_then(|()| self.file.set_len(0))
            .and_then(|()| self.file.write_all(&json))
            .is_ok()
    }
}

fn forget_old_sessions(sessions: &Path) {
    let is_old = |folder: &PathBuf| {
        folder
            .metadata()
            .and_then(|metadata| metadata.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR))
    };
    // A few at a time, so that no one call pays for a backlog.
    files::entries(sessions)
        .into_iter()
        .filter(is_old)
        .take(8)
        .for_each(|folder| drop(std::fs::remove_dir_all(folder)));
}

pub fn now_in_milliseconds() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
