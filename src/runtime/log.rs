//! The two logs: what the guards stopped, and what `audit-log` recorded.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Payload;
use crate::error::{IoContext, Result};
use crate::host::{files, folders};
use crate::text::{self, secrets};

const VERSION: u32 = 1;
const ROTATE_AT: u64 = 5 * 1024 * 1024;
const OLD_FILES: usize = 3;
const DETAIL_LIMIT: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Log {
    Guard,
    Audit,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    /// RFC 3339, in UTC, to the millisecond.
    pub time: String,
    pub session_id: String,
    pub recipe: String,
    pub event: String,
    pub cwd: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The command, path or query; for a session, why it started or ended.
    #[serde(default)]
    pub detail: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
}

impl Record {
    pub fn new(recipe: &str, payload: &Payload, detail: &str) -> Self {
        // Masking sees past the cut, so that it recognises a secret that the cut runs through.
        let masked = secrets::mask(&detail[..detail.floor_char_boundary(2 * DETAIL_LIMIT)]);
        Self {
            version: VERSION,
            time: format!("{:.3}", jiff::Timestamp::now()),
            session_id: payload.session_id.clone(),
            recipe: recipe.into(),
            event: payload.hook_event_name.clone(),
            cwd: payload.folder().to_string_lossy().into_owned(),
            tool: payload.tool_name.clone(),
            detail: text::shorten(&masked, DETAIL_LIMIT).into_owned(),
            verdict: None,
            rule: None,
        }
    }
}

impl Log {
    /// The file being written, then the rotated ones from the newest to the oldest.
    pub fn files(self) -> Result<Vec<PathBuf>> {
        let folder = folders::state()?.join("logs");
        let name = if self == Self::Guard { "guard" } else { "audit" };
        let file = |age| {
            folder.join(if age == 0 {
                format!("{name}.jsonl")
            } else {
                format!("{name}.{age}.jsonl")
            })
        };
        Ok((0..=OLD_FILES).map(file).collect())
    }

    pub fn append(self, record: &Record) -> Result<()> {
        let files = self.files()?;
        append(&files, record).cannot("write", &files[0])
    }
}

fn append(paths: &[PathBuf], record: &Record) -> io::Result<()> {
    let _lock = files::lock(&paths[0].with_extension("lock"))?;
    if paths[0].metadata().is_ok_and(|metadata| metadata.len() >= ROTATE_AT) {
        for pair in paths.windows(2).rev().filter(|pair| pair[0].exists()) {
            std::fs::rename(&pair[0], &pair[1])?;
        }
    }
    let mut file = files::open_private(&paths[0])?;
    let end = io::Seek::seek(&mut file, io::SeekFrom::End(0))?;
    let line = serde_json::to_string(record)? + "\n";
    // Half a line, left by a full disk, would spoil the next one too.
    file.write_all(line.as_bytes()).inspect_err(|_| drop(file.set_len(end)))
}
