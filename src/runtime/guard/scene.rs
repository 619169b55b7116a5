//! Where a tool call happens: the folders that matter, and what its words name on the disk.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use super::{inline_code, powershell};
use crate::host::git::Repository;
use crate::host::{self, Platform, paths};
use crate::shell::Interpreter;
use crate::shell::trace::{self, Arg, Call, Code, Trace, World};

/// How many folder entries the wildcards of one call may be tried on.
const GLOB_BUDGET: usize = 20_000;

/// Paths are in the form of [`paths`].
pub struct Scene {
    pub folder: String,
    pub home: String,
    start: PathBuf,
    is_powershell: bool,
    pub is_windows: bool,
    pub ignores_case: bool,
    projects: OnceCell<Vec<String>>,
    glob_budget: Cell<usize>,
}

impl Scene {
    pub fn new(folder: &Path, start: &Path, is_powershell: bool) -> Self {
        let shell_form = |path: &Path| paths::join("/", &paths::of(path));
        let is_windows = is_powershell || Platform::CURRENT == Platform::Windows;
        Self {
            folder: shell_form(folder),
            home: std::env::home_dir().map_or(trace::REMOTE_HOME.into(), |home| shell_form(&home)),
            start: paths::native(&shell_form(start)),
            is_powershell,
            is_windows,
            ignores_case: is_windows || Platform::CURRENT.ignores_case(),
            projects: OnceCell::new(),
            glob_budget: Cell::new(GLOB_BUDGET),
        }
    }

    /// Every call that a command may make, those in inline Python, JavaScript and PowerShell too.
    pub fn trace(&self, command: &str) -> Trace {
        let translated = self.is_powershell.then(|| powershell::to_shell(command));
        let mut trace =
            trace::trace(translated.as_deref().unwrap_or(command), "bash", &self.folder, self);
        if trace.failure.is_some() {
            // It is stopped in any case, and a look at its start may tell why.
            trace.calls.truncate(500);
        }
        let inner: Vec<_> = trace
            .calls
            .iter()
            .filter_map(|call| Some((call, inner_text(call)?)))
            .take(64)
            .collect();
        let traced = |(outer, text): &(&Call, String)| {
            let calls = trace::trace(text, "sh", &outer.folders[0], self).calls.into_iter();
            calls
                .map(|mut call| {
                    call.frame.elsewhere = call.frame.elsewhere.or(outer.frame.elsewhere);
                    call
                })
                .collect::<Vec<_>>()
        };
        let inner: Vec<_> = inner.iter().flat_map(traced).collect();
        trace.calls.extend(inner);
        trace
    }

    /// The start folder, its repository, and the repository that the agent is in unless that is scratch.
    pub fn projects(&self) -> &[String] {
        self.projects.get_or_init(|| {
            let start = paths::of(&self.start);
            let own = self.repository_root(&start);
            let current = self.repository_root(&self.folder).filter(|root| !self.is_scratch(root));
            let mut projects: Vec<_> = own
                .into_iter()
                .chain([start])
                .chain(current)
                .filter(|root| paths::below(&self.home, root).is_none())
                .collect();
            projects.extend(projects.iter().map(|root| real(root)).collect::<Vec<_>>());
            projects.iter().map(|root| self.folded(root)).collect()
        })
    }

    pub fn is_scratch(&self, path: &str) -> bool {
        let temporary = paths::of(&std::env::temp_dir());
        ["/tmp", "/var/tmp", "/private/tmp", &temporary]
            .iter()
            .any(|folder| paths::below(path, folder).is_some())
    }

    /// Whether a file is in a scratch folder that the command has yet to make, so that it holds
    /// nothing of the user's.
    pub fn is_fixture(&self, path: &str) -> bool {
        let folded = self.folded(path);
        let is_inside = |folder: &String| paths::below(&folded, folder).is_some();
        self.is_scratch(path)
            && !is_inside(&self.folded(&self.home))
            && !self.projects().iter().any(is_inside)
            && !paths::native(paths::split(path).0).exists()
            && !path.contains(['*', '?', '['])
    }

    /// A path as the file system compares it.
    pub fn folded(&self, path: &str) -> String {
        if self.ignores_case { path.to_lowercase() } else { path.to_owned() }
    }

    /// A path that the user named in an option.
    pub fn named(&self, path: &str) -> String {
        let path =
            path.strip_prefix("~/").map_or(path.to_owned(), |rest| format!("{}/{rest}", self.home));
        self.folded(&paths::join(&paths::of(&self.start), &path))
    }

    /// The absolute paths that an argument names, its wildcards matched against the disk.
    pub fn paths(&self, call: &Call, arg: &Arg) -> Vec<String> {
        if arg.text.is_empty() || arg.text.len() > 4096 {
            return Vec::new();
        }
        let mut named = call.resolve(&arg.text);
        if arg.glob && call.frame.elsewhere.is_none() {
            named
                .extend(named.iter().flat_map(|pattern| self.matches(pattern)).collect::<Vec<_>>());
        }
        named
    }

    fn matches(&self, pattern: &str) -> Vec<String> {
        pattern.split('/').skip(1).fold(vec![String::new()], |folders, piece| {
            if !piece.contains(['*', '?', '[']) {
                return folders.into_iter().map(|folder| format!("{folder}/{piece}")).collect();
            }
            let entries = |folder: String| {
                let listing = std::fs::read_dir(paths::native(&format!("{folder}/")))
                    .into_iter()
                    .flatten()
                    .flatten();
                let within_budget = listing.take_while(|_| {
                    self.glob_budget.replace(self.glob_budget.get().saturating_sub(1)) > 0
                });
                let names = within_budget.filter_map(|entry| entry.file_name().into_string().ok());
                let is_seen = move |name: &String| {
                    !name.starts_with('.') || piece.starts_with('.') || self.is_powershell
                };
                names
                    .filter(is_seen)
                    .filter(|name| paths::glob_matches(piece, name))
                    .map(move |name| format!("{folder}/{name}"))
            };
            folders.into_iter().flat_map(entries).collect()
        })
    }
}

/// A path with its symlinks followed.
pub fn real(path: &str) -> String {
    host::files::real_path(&paths::native(path)).map_or(path.to_owned(), |real| paths::of(&real))
}

/// What a call's inline code does, as shell text.
fn inner_text(call: &Call) -> Option<String> {
    if call.name() == "cmd" {
        let at = call
            .rest()
            .iter()
            .position(|arg| arg.text.trim_start_matches('/').eq_ignore_ascii_case("c"))?;
        return Some(powershell::to_shell(
            &call.rest()[at + 1..]
                .iter()
                .map(|arg| arg.text.as_str())
                .collect::<Vec<_>>()
                .join(" "),
        ));
    }
    let translate = if Interpreter::named(call.name())? == Interpreter::PowerShell {
        powershell::to_shell
    } else {
        inline_code::to_shell
    };
    match call.code()? {
        Code::Inline(code) => Some(translate(&code.text)),
        Code::Piped => Some(translate(&call.input.text()?.text)),
        _ => None,
    }
    .filter(|text| !text.is_empty())
}

impl World for Scene {
    fn variable(&self, name: &str) -> Option<String> {
        match name {
            "HOME" => Some(self.home.clone()),
            "USER" | "LOGNAME" => {
                Some(host::variable(name).unwrap_or_else(|| paths::split(&self.home).1.into()))
            }
            _ => host::variable(name),
        }
    }

    fn is_folder(&self, path: &str) -> bool {
        path == self.home || paths::native(path).is_dir()
    }

    fn repository_root(&self, folder: &str) -> Option<String> {
        Repository::around(&paths::native(folder)).map(|repository| paths::of(&repository.root))
    }
}
