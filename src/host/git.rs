//! A git repository, read from its files wherever that avoids starting git.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gix_glob::pattern::Case;
use gix_glob::wildmatch::Mode;

use super::{files, paths};

#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of the working tree.
    pub root: PathBuf,
    git_dir: PathBuf,
}

impl Repository {
    /// The repository that `folder` is in.
    pub fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(|root| {
            let marker = root.join(".git");
            let git_dir = if std::fs::metadata(&marker).ok()?.is_dir() {
                marker
            } else {
                root.join(files::text(&marker)?.strip_prefix("gitdir:")?.trim())
            };
            Some(Self { root: root.to_owned(), git_dir })
        })
    }

    /// The folder that all worktrees share.
    pub fn common_dir(&self) -> PathBuf {
        files::text(&self.git_dir.join("commondir"))
            .and_then(|relative| dunce::canonicalize(self.git_dir.join(relative.trim())).ok())
            .unwrap_or_else(|| self.git_dir.clone())
    }

    /// The top of the main checkout, which differs from `root` in a linked worktree.
    pub fn main_root(&self) -> PathBuf {
        let common = self.common_dir();
        match common.parent() {
            Some(parent) if files::name(&common) == ".git" => parent.to_owned(),
            _ => self.root.clone(),
        }
    }

    pub fn branch(&self) -> Option<String> {
        let head = files::text(&self.git_dir.join("HEAD"))?;
        match head.trim().strip_prefix("ref: refs/heads/")? {
            // A repository in the reftable format keeps only this stand-in in HEAD.
            ".invalid" => {
                git(&self.root, &["branch", "--show-current"]).map(|name| name.trim().into())
            }
            name => Some(name.into()),
        }
    }

    /// The branch that `origin` calls its default.
    pub fn default_branch(&self) -> Option<String> {
        let head = files::text(&self.common_dir().join("refs/remotes/origin/HEAD"))?;
        head.trim().strip_prefix("ref: refs/remotes/origin/").map(str::to_owned)
    }

    pub fn exclude_file(&self) -> PathBuf {
        self.common_dir().join("info").join("exclude")
    }

    /// Whether the repository's own ignore files cover `path`.
    pub fn ignores(&self, path: &Path) -> bool {
        let folders = path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
        let lists = folders.map(|folder| (folder, folder.join(".gitignore")));
        lists
            .chain([(self.root.as_path(), self.exclude_file())])
            .find_map(|(folder, list)| {
                let relative = paths::to_shell(path.strip_prefix(folder).ok()?.to_str()?);
                ignore_verdict(&files::text(&list)?, &relative, Case::Sensitive)
            })
            .unwrap_or(false)
    }

    /// Whether the index names `path`. An index of version 4 shortens names, so this may miss.
    pub fn tracks(&self, path: &Path) -> bool {
        let Ok(relative) = path.strip_prefix(&self.root) else { return false };
        let name = paths::to_shell(&relative.to_string_lossy());
        // An entry ends with the length of its name, the name, and a zero.
        let entry = [&[name.len() as u8], name.as_bytes(), &[0]].concat();
        let index = files::read(&self.git_dir.join("index")).ok().flatten();
        index.is_some_and(|index| memchr::memmem::find(&index, &entry).is_some())
    }
}

/// What a list in gitignore syntax says about a relative file path or any folder above it.
pub fn ignore_verdict(list: &str, relative: &str, case: Case) -> Option<bool> {
    let patterns: Vec<_> = gix_ignore::parse(list.as_bytes(), false).map(|line| line.0).collect();
    let verdict = |path: &str, is_folder| {
        let name_at = path.rfind('/').map(|at| at + 1);
        let matches = |pattern: &&gix_glob::Pattern| {
            pattern.matches_repo_relative_path(
                path.into(),
                name_at,
                Some(is_folder),
                case,
                Mode::NO_MATCH_SLASH_LITERAL,
            )
        };
        patterns.iter().rfind(matches).map(|pattern| !pattern.is_negative())
    };
    let folder_ignored =
        relative.match_indices('/').any(|(at, _)| verdict(&relative[..at], true) == Some(true));
    if folder_ignored { Some(true) } else { verdict(relative, false) }
}

/// Runs a git command that only reads, and returns its output if it succeeds.
pub fn git(folder: &Path, args: &[&str]) -> Option<String> {
    let output = Command::new("git")
        .args([
            "--no-optional-locks",
            "-c",
            "core.fsmonitor=false",
            "-c",
            "core.quotePath=false",
            "-c",
            "color.ui=false",
        ])
        .args(args)
        .current_dir(folder)
        .env("LANGUAGE", "en")
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .output()
        .ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).into_owned())
}
