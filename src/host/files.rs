//! Reading files that may be anything, and creating files that only their owner may read.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// The largest file that hookctl reads.
pub const SIZE_LIMIT: u64 = 16 * 1024 * 1024;

/// A file's bytes, or `None` if it does not exist. Pipes, devices and huge files are refused unread.
pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let metadata = match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        other => other?,
    };
    if !metadata.is_file() {
        let what = if metadata.is_dir() { "a folder" } else { "a pipe or device" };
        return Err(io::Error::other(format!("it is {what}, not a regular file")));
    }
    if metadata.len() > SIZE_LIMIT {
        return Err(io::Error::new(ErrorKind::InvalidData, "it is over hookctl's limit of 16 MB"));
    }
    fs::read(path).map(Some)
}

/// The text of a file whose absence or failure to read needs no report.
pub fn text(path: &Path) -> Option<String> {
    read(path).ok()?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

/// A JSON file whose absence or failure to read needs no report.
pub fn json(path: &Path) -> Option<serde_json::Value> {
    serde_json::from_str(text(path)?.trim_start_matches('\u{feff}')).ok()
}

/// A folder's entries in order of name; none if it cannot be listed.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listing.map(|entry| entry.path()).collect();
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    paths
}

pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

/// Where a write to `path` lands: symlinks are followed even if their target does not exist yet.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    match dunce::canonicalize(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
                return Err(error);
            };
            match fs::read_link(path) {
                Ok(target) => real_path(&folder.join(target)),
                Err(_) => Ok(real_path(folder)?.join(name)),
            }
        }
        other => other,
    }
}

/// The permission bits of a file; Windows has none.
pub fn mode(path: &Path) -> Option<u32> {
    let metadata = fs::metadata(path).ok()?;
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::mode(&metadata) & 0o7777);
    #[cfg(not(unix))]
    metadata.is_file().then_some(0o755)
}

/// What tells a file from others even after a rename: its inode, and the time of its making.
pub type Identity = (u64, Option<std::time::SystemTime>);

pub fn identity(path: &Path) -> Option<Identity> {
    let metadata = fs::metadata(path).ok()?;
    #[cfg(unix)]
    return Some((std::os::unix::fs::MetadataExt::ino(&metadata), metadata.created().ok()));
    #[cfg(not(unix))]
    Some((0, Some(metadata.created().ok()?)))
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens a file for reading and writing, creating it and its folder for the owner alone.
pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match (options.open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            create_private_folder(folder)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

/// Replaces a file of hookctl's own in one step, for the owner alone.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    create_private_folder(folder)?;
    let mut staged = tempfile::NamedTempFile::new_in(folder)?;
    io::Write::write_all(&mut staged, bytes)?;
    staged.persist(path).map(drop).map_err(|failure| failure.error)
}

/// Waits for an exclusive lock, which lasts until the file is dropped or the process ends.
pub fn lock(path: &Path) -> io::Result<File> {
    let file = open_private(path)?;
    file.lock()?;
    Ok(file)
}
