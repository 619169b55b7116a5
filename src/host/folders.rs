//! Where hookctl keeps what it stores.

use std::path::PathBuf;

use directories::ProjectDirs;

use crate::error::{Error, Result};

pub fn home() -> Result<PathBuf> {
    let home = if cfg!(windows) {
        std::env::home_dir()
    } else {
        std::env::var_os("HOME").map(PathBuf::from)
    };
    home.filter(|home| home.is_absolute()).ok_or_else(no_home)
}

fn no_home() -> Error {
    Error::refused("HOME is not set to an absolute path, so your settings cannot be found")
        .hint("set HOME to your home folder and try again")
}

fn own() -> Result<ProjectDirs> {
    home()?;
    ProjectDirs::from("", "", "hookctl").ok_or_else(no_home)
}

/// History, logs, locks and the notes that hooks keep during a session.
pub fn state() -> Result<PathBuf> {
    own().map(|own| own.state_dir().unwrap_or(own.data_local_dir()).to_owned())
}

/// The hooks that `disable` took out.
pub fn disabled_hooks() -> Result<PathBuf> {
    own().map(|own| own.data_local_dir().join("disabled.json"))
}

/// The user's own recipes.
pub fn recipes() -> Result<PathBuf> {
    own().map(|own| own.config_dir().join("recipes"))
}
