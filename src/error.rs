//! The one error type: a cause, and what to do next.

use std::{fmt, io, path::Path};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request was understood and nothing was changed.
    Refused,
    /// The command line is wrong.
    Usage,
    /// A file changed after the plan was made, so the plan must be made again.
    Stale,
}

#[derive(Debug, Clone)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    pub hints: Vec<String>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hints: Vec::new() }
    }

    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, message)
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    #[must_use]
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    /// A failed file operation. `action` completes "cannot …", as in "write".
    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        use io::ErrorKind::*;
        let next_step = match error.kind() {
            StorageFull | QuotaExceeded | FileTooLarge => "free some disk space and try again",
            PermissionDenied => "check who owns it and its folder, and their permissions",
            ReadOnlyFilesystem => "its file system is mounted read-only; make it writable",
            _ => "check the path and try again",
        };
        Self::refused(format!("cannot {action} {}: {error}", path.display())).hint(next_step)
    }

    pub fn exit_code(&self) -> u8 {
        if self.kind == ErrorKind::Usage { 2 } else { 1 }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hints.iter().try_for_each(|hint| write!(f, "\nhint: {hint}"))
    }
}

impl std::error::Error for Error {}

/// Attaches the action and the path to an I/O result.
pub trait IoContext<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Error::io(action, path, &error))
    }
}
