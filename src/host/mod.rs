//! The machine that hookctl runs on: folders, files, git and child processes.
//! Nothing here knows about hooks.

pub mod editor;
pub mod files;
pub mod folders;
pub mod git;
pub mod paths;
pub mod process;

use std::path::{Path, PathBuf};

/// Platform choices take this as an argument, so that each can be tested on any platform.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Platform {
    Linux,
    MacOs,
    Windows,
}

impl Platform {
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };

    /// Whether the usual file system ignores letter case.
    pub fn ignores_case(self) -> bool {
        self != Self::Linux
    }
}

/// An environment variable that is set and not empty.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// A program on this process's `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    which::which_global(name).ok()
}

/// A program in one of the folders of a `PATH`-like list.
pub fn find_program_in(name: &str, search_path: &str, start: &Path) -> Option<PathBuf> {
    which::which_in(name, Some(search_path), start).ok()
}
