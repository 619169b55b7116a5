//! The recipes that work on the file that was just edited.

pub mod format;
pub mod lint;
mod quirks;
pub mod tools;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::session::Note;
use super::{Answer, Run};
use crate::error::Result;
use crate::host::files;
use crate::host::git::Repository;

/// The edited file, unless the options leave its kind alone.
fn edited_file(run: &Run) -> Result<Option<PathBuf>> {
    // An absolute path can never be taken for a flag.
    let path = run.payload.input()?.file_path.map(|path| run.payload.folder().join(path));
    let is_skipped =
        |path: &Path| run.options.list("skip").iter().any(|ending| has_ending(path, ending));
    Ok(path.filter(|path| !is_skipped(path) && path.is_file()))
}

fn has_ending(path: &Path, ending: &str) -> bool {
    files::name(path)
        .to_lowercase()
        .ends_with(&format!(".{}", ending.trim_start_matches(['*', '.']).to_lowercase()))
}

fn is_ignored_by_git(path: &Path) -> bool {
    Repository::around(path).is_some_and(|repository| repository.ignores(path))
}

/// Hooks start together. Whoever holds this note has the file to itself, and a linter that comes
/// second learns from it which formatters to run again.
#[derive(Default, Serialize, Deserialize)]
struct Formatted {
    tool_use_id: Option<String>,
    /// Each recipe's name and flags.
    by: Vec<(String, Vec<String>)>,
}

fn take_turn(run: &Run, path: &Path) -> (Option<Note<Formatted>>, Formatted) {
    let mut note = Note::<Formatted>::open(&run.payload.session_id, &path.to_string_lossy());
    let tool_use_id = run.payload.tool_use_id.clone();
    let earlier =
        note.as_mut().map(Note::read).filter(|earlier| earlier.tool_use_id == tool_use_id);
    (note, earlier.unwrap_or(Formatted { tool_use_id, by: Vec::new() }))
}

/// Tells the user of a tool that cannot run, once in a session.
fn tell_once(run: &Run, message: String) -> Answer {
    let Some(mut told) = Note::<bool>::open(&run.payload.session_id, &message) else {
        return Answer::Silent;
    };
    if !told.read() && told.write(&true) {
        Answer::TellUser(format!("hookctl {}: {message}", run.name))
    } else {
        Answer::Silent
    }
}
