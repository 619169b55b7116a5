//! Where Claude Code is started, and which settings files follow from that.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::error::{Error, IoContext, Result};
use crate::host::git::Repository;
use crate::host::{self, Platform, files, folders, paths};

pub const SETTINGS: &str = "settings.json";
pub const LOCAL_SETTINGS: &str = "settings.local.json";

/// A layer that hookctl may write to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Scope {
    /// You, in every project (~/.claude/settings.json)
    User,
    /// The whole team, committed (.claude/settings.json)
    Project,
    /// You, in this project (.claude/settings.local.json)
    Local,
}

impl Scope {
    /// From the narrowest to the widest.
    pub const ALL: [Self; 3] = [Self::Local, Self::Project, Self::User];

    pub fn audience(self) -> &'static str {
        match self {
            Self::User => "you, in every project",
            Self::Project => "the team (committed)",
            Self::Local => "you, in this project",
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(super::SourceKind::from(*self).name())
    }
}

#[derive(Debug, Clone)]
pub struct Place {
    pub start: PathBuf,
    pub home: PathBuf,
    /// `~/.claude`, or `CLAUDE_CONFIG_DIR`.
    pub config: PathBuf,
    pub managed: PathBuf,
    pub repository: Option<Repository>,
    /// Plugins that the client is started with, beside the installed ones.
    pub plugin_folders: Vec<PathBuf>,
    /// Look at the files that a team commits, and at nothing of this machine.
    pub committed_only: bool,
}

impl Place {
    pub fn find(start: Option<&Path>) -> Result<Self> {
        let start = match start {
            Some(folder) => dunce::canonicalize(folder).cannot("open the folder", folder)?,
            None => std::env::current_dir().map_err(|error| {
                Error::refused(format!(
                    "cannot open the working folder, which may have been deleted: {error}"
                ))
                .hint("change to a folder that exists, or name one with -C")
            })?,
        };
        if !start.is_dir() {
            return Err(Error::refused(format!("{} is not a folder", start.display()))
                .hint("-C takes the folder that Claude Code starts in"));
        }
        let home = folders::home()?;
        let home = dunce::canonicalize(&home).unwrap_or(home);
        let config = host::variable("CLAUDE_CONFIG_DIR")
            .map_or_else(|| home.join(".claude"), |folder| start.join(folder));
        let managed = host::variable("HOOKCTL_MANAGED_DIR")
            .unwrap_or_else(|| managed_folder(Platform::CURRENT).into());
        Ok(Self {
            repository: Repository::around(&start),
            start,
            home,
            config,
            managed: managed.into(),
            plugin_folders: Vec::new(),
            committed_only: false,
        })
    }

    #[must_use]
    pub fn started_in(&self, folder: &Path) -> Self {
        Self { start: folder.to_owned(), ..self.clone() }
    }

    /// The folder whose `.claude/settings.json` the project scope writes to.
    pub fn project_folder(&self) -> &Path {
        let root = self.repository.as_ref().map(|repository| repository.root.as_path());
        let candidates = self.start.ancestors().take_while(|folder| {
            *folder != self.home && root.is_none_or(|root| folder.starts_with(root))
        });
        let mut with_settings = candidates
            .filter(|folder| in_claude_folder(folder, SETTINGS).symlink_metadata().is_ok());
        with_settings.next().or(root.filter(|root| *root != self.home)).unwrap_or(&self.start)
    }

    /// The folder whose local file is read from anywhere in the repository.
    pub fn local_folder(&self) -> PathBuf {
        let root = self
            .repository
            .as_ref()
            .filter(|_| Platform::CURRENT != Platform::Windows)
            .map(Repository::main_root);
        root.filter(|root| *root != self.home && is_own(root)).unwrap_or_else(|| self.start.clone())
    }

    pub fn file(&self, scope: Scope) -> PathBuf {
        match scope {
            Scope::User => self.config.join(SETTINGS),
            Scope::Project => in_claude_folder(self.project_folder(), SETTINGS),
            Scope::Local => in_claude_folder(&self.local_folder(), LOCAL_SETTINGS),
        }
    }

    /// The client's own state file, which holds the folders that it trusts.
    pub fn client_state_file(&self) -> PathBuf {
        let is_moved = self.config != self.home.join(".claude");
        if is_moved { &self.config } else { &self.home }.join(".claude.json")
    }

    /// Whether the client has recorded trust in the start folder or one above it.
    pub fn is_trusted(&self) -> bool {
        let Some(state) = files::json(&self.client_state_file()) else { return false };
        let main_root = self.repository.as_ref().map(Repository::main_root);
        self.start.ancestors().chain(main_root.as_deref()).any(|folder| {
            let key = folder.to_string_lossy();
            [key.to_string(), key.replace('\\', "/")]
                .iter()
                .any(|key| state["projects"][key]["hasTrustDialogAccepted"] == true)
        })
    }

    /// A path for people to read.
    pub fn show(&self, path: &Path) -> String {
        paths::display(path, &self.start, &self.home)
    }
}

pub fn in_claude_folder(folder: &Path, name: &str) -> PathBuf {
    folder.join(".claude").join(name)
}

fn managed_folder(platform: Platform) -> &'static str {
    match platform {
        Platform::Linux => "/etc/claude-code",
        Platform::MacOs => "/Library/Application Support/ClaudeCode",
        Platform::Windows => r"C:\Program Files\ClaudeCode",
    }
}

#[cfg(unix)]
fn is_own(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    folder.metadata().is_ok_and(|metadata| metadata.uid() == rustix::process::geteuid().as_raw())
}

#[cfg(not(unix))]
fn is_own(_: &Path) -> bool {
    true
}
