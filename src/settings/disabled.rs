//! The hooks that `disable` took out. The client has no way to keep them in the file itself.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Document, Overlay};
use crate::error::{Error, Result};
use crate::host::{files, folders};

pub const VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DisabledHook {
    /// The settings file that it came from.
    pub file: PathBuf,
    /// That file's project folder, by which it is known after a rename.
    pub project: Option<files::Identity>,
    pub event: String,
    /// The group's own fields, such as its matcher.
    pub group: Map<String, Value>,
    pub handler: Value,
    /// Where the event, the group and the handler each stood among their siblings.
    pub positions: [usize; 3],
    /// Which of those three was cut out: an emptied group or event goes with its handler.
    pub cut_level: u8,
    /// The text that was cut out.
    pub text: String,
    /// How many copies of it stayed in the file. With more, someone else has put it back.
    #[serde(default)]
    pub copies_left: usize,
}

pub fn project_of(file: &Path) -> Option<files::Identity> {
    files::identity(file.parent()?.parent()?)
}

impl DisabledHook {
    pub fn matcher(&self) -> Option<&str> {
        self.group.get("matcher")?.as_str()
    }

    pub fn is_from(&self, file: &Path) -> bool {
        let is_renamed = || {
            self.file.file_name() == file.file_name()
                && self.project.is_some_and(|project| project_of(file) == Some(project))
                && !self.file.exists()
        };
        self.file == file || is_renamed()
    }
}

#[derive(Deserialize)]
struct Stored {
    version: u32,
    #[serde(default)]
    hooks: Value,
}

#[derive(Debug)]
pub struct DisabledHooks {
    pub document: Document,
    pub hooks: Vec<DisabledHook>,
}

impl DisabledHooks {
    pub fn load(overlay: &Overlay) -> Result<Self> {
        let document = overlay.document(&folders::disabled_hooks()?);
        if !document.exists() {
            return Ok(Self { document, hooks: Vec::new() });
        }
        let path = document.path.display();
        let damaged = |error: serde_json::Error| {
            Error::refused(format!("the list of disabled hooks in {path} cannot be read: {error}"))
                .hint("repair that file or move it away; hookctl never overwrites it")
        };
        let stored: Stored = serde_json::from_str(&document.text).map_err(damaged)?;
        if stored.version > VERSION {
            return Err(Error::refused(format!("{path} was written by a newer hookctl"))
                .hint("upgrade hookctl"));
        }
        let hooks =
            serde_json::from_value::<Option<_>>(stored.hooks).map_err(damaged)?.unwrap_or_default();
        Ok(Self { document, hooks })
    }
}
