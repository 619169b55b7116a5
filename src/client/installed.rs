//! The client that is installed on this machine.

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use super::Version;
use crate::host::{self, files, folders, process};
use crate::settings::Place;

/// The `claude` on the `PATH`, unless it is the project's own file: looking runs none of those.
pub fn program(place: &Place) -> Option<PathBuf> {
    let project = place
        .repository
        .as_ref()
        .map(|repository| repository.root.as_path())
        .filter(|root| !place.home.starts_with(root));
    host::find_program("claude")
        .filter(|path| path.is_absolute() && project.is_none_or(|root| !path.starts_with(root)))
}

/// Its version, asked once for each build of it.
pub fn version(place: &Place) -> Option<Version> {
    let program = dunce::canonicalize(program(place)?).ok()?;
    let metadata = program.metadata().ok()?;
    let build = format!("{program:?} {:?} {}\n", metadata.modified().ok(), metadata.len());
    let cache = folders::state().ok()?.join("client-version");
    if let Some(known) = files::text(&cache).as_deref().and_then(|text| text.strip_prefix(&build)) {
        return known.parse().ok();
    }
    let mut ask = Command::new(&program);
    ask.arg("--version").current_dir(&place.home);
    let answer =
        process::run(ask, b"", Duration::from_secs(5), &AtomicBool::new(false)).ok()?.stdout;
    // Without the cache the next run asks again.
    files::write_private(&cache, (build + &answer).as_bytes()).ok();
    answer.parse().ok()
}
