//! Writes a plan so that a failure or a kill leaves each file old or new, never half of either.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{Change, Plan, history};
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::host::{files, folders};
use crate::settings::Place;

const STAGED: &str = "new";

/// The right to write: while it is held, no other hookctl of this user changes a file.
pub struct Lock(#[expect(dead_code, reason = "held for its lock")] File);

impl Lock {
    pub fn acquire() -> Result<Self> {
        let path = folders::state()?.join("lock");
        let explain = |error: Error| {
            error.hint(
                "hookctl keeps its history there, and changes nothing without it; \
                XDG_STATE_HOME can move it",
            )
        };
        files::lock(&path).cannot("write", &path).map(Self).map_err(explain)
    }

    pub fn commit(&self, plan: &Plan, place: &Place) -> Result<()> {
        let mut new_folders = Vec::new();
        let written = write(plan, place, &mut new_folders);
        let spare = if written.is_ok() { &plan.spare_folders } else { &new_folders };
        // This fails, as it should, for a folder that is not empty.
        spare.iter().for_each(|folder| drop(fs::remove_dir(folder)));
        written
    }
}

fn write(plan: &Plan, place: &Place, new_folders: &mut Vec<PathBuf>) -> Result<()> {
    // Everything that needs disk space happens before the first file is replaced.
    let stage = |change: &Change| stage(change, new_folders).cannot("write", &change.real);
    let staged = plan.changes.iter().map(stage).collect::<Result<Vec<_>>>()?;
    let entry = history::record(plan, place, new_folders)?;
    if let Err(stale) = plan.changes.iter().try_for_each(unchanged) {
        fs::remove_file(entry).ok();
        return Err(stale);
    }
    for (index, (change, staged)) in plan.changes.iter().zip(staged).enumerate() {
        let replaced = match staged {
            Some(staged) => fs::rename(staged.path().join(STAGED), &change.real),
            None => fs::remove_file(&change.real),
        };
        if let Err(error) = replaced {
            let error = Error::io("replace", &change.real, &error);
            if index > 0 {
                return Err(error.hint("`hookctl undo` takes back the part that was written"));
            }
            fs::remove_file(entry).ok();
            return Err(error);
        }
    }
    history::confirm(&entry);
    history::trim();
    Ok(())
}

fn unchanged(change: &Change) -> Result<()> {
    let is_same_file = files::real_path(&change.path).is_ok_and(|real| real == change.real);
    if is_same_file
        && files::read(&change.real).cannot("read", &change.real)? == change.before.bytes
    {
        return Ok(());
    }
    let message = format!(
        "{} changed after the preview was made, so nothing was written",
        change.path.display()
    );
    Err(Error::new(ErrorKind::Stale, message).hint("run the command again"))
}

/// Writes the new content in a folder beside the file, with the file's mode and owner.
fn stage(change: &Change, new_folders: &mut Vec<PathBuf>) -> io::Result<Option<TempDir>> {
    let (Some(bytes), Some(folder)) = (&change.after.bytes, change.real.parent()) else {
        return Ok(None);
    };
    if change.before.bytes.is_some() {
        // Renaming needs only the folder's permission, but the file's must be respected too.
        File::options().append(true).open(&change.real)?;
    }
    let missing: Vec<_> =
        folder.ancestors().take_while(|folder| !folder.exists()).map(Path::to_owned).collect();
    if !missing.is_empty() {
        let is_own_store = folders::disabled_hooks().is_ok_and(|store| store == change.path);
        if is_own_store {
            files::create_private_folder(folder)?
        } else {
            fs::create_dir_all(folder)?
        }
        new_folders.splice(0..0, missing);
    }
    // What a killed run leaves behind is hidden from git, and with its fixed name cleared by the next.
    let name = format!(".{}.hookctl-new", files::name(&change.real));
    fs::remove_dir_all(folder.join(&name)).ok();
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let staging = builder.prefix(&name).rand_bytes(0).tempdir_in(folder)?;
    fs::write(staging.path().join(".gitignore"), "*\n")?;
    let mut staged = File::create_new(staging.path().join(STAGED))?;
    staged.write_all(bytes)?;
    #[cfg(unix)]
    take_identity(&staged, change)?;
    staged.sync_all().map(|()| Some(staging))
}

#[cfg(unix)]
fn take_identity(staged: &File, change: &Change) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    if let Ok(old) = change.real.metadata() {
        let new = staged.metadata()?;
        if (old.uid(), old.gid()) != (new.uid(), new.gid()) {
            let explain = |error: io::Error| {
                io::Error::new(
                    error.kind(),
                    "it belongs to another user or group, and that could not be kept",
                )
            };
            fchown(staged, Some(old.uid()), Some(old.gid())).map_err(explain)?;
        }
    }
    change
        .after
        .mode
        .map_or(Ok(()), |mode| staged.set_permissions(fs::Permissions::from_mode(mode)))
}
