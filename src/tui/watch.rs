//! Notices changes on disk. It watches folders: a watch on a file dies at its first atomic save.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Weak};

use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::{App, Message};
use crate::client::Setup;
use crate::host::files;

const FOLDER_LIMIT: usize = 200;

pub struct Watch {
    sender: Sender<Message>,
    followed: Weak<Setup>,
    files: BTreeSet<PathBuf>,
    folders: BTreeSet<PathBuf>,
    watcher: Option<RecommendedWatcher>,
}

impl Watch {
    pub fn new(sender: Sender<Message>) -> Self {
        Self {
            sender,
            followed: Weak::new(),
            files: BTreeSet::new(),
            folders: BTreeSet::new(),
            watcher: None,
        }
    }

    /// Watches the files of the app's set-up, if that is not the one being watched.
    pub fn follow(&mut self, app: &App) {
        let setup = &app.model.setup;
        if std::mem::replace(&mut self.followed, Arc::downgrade(setup)).as_ptr()
            == Arc::as_ptr(setup)
        {
            return;
        }
        let scripts = app
            .model
            .report
            .facts
            .iter()
            .flat_map(|facts| &facts.scripts)
            .map(|script| script.path.clone());
        let named: BTreeSet<_> = setup
            .sources
            .iter()
            .map(|source| source.path().to_owned())
            .chain(scripts)
            .chain(crate::host::folders::disabled_hooks().ok())
            .collect();
        let files: BTreeSet<_> = named
            .iter()
            .take(FOLDER_LIMIT)
            .filter_map(|path| files::real_path(path).ok())
            .chain(named.iter().cloned())
            .collect();
        let folders: BTreeSet<_> = files
            .iter()
            .filter_map(|path| path.ancestors().skip(1).find(|folder| folder.is_dir()))
            .map(Path::to_owned)
            .take(FOLDER_LIMIT)
            .collect();
        if (&files, &folders) == (&self.files, &self.folders) {
            return;
        }
        let (sender, wanted, hook_folders) = (
            self.sender.clone(),
            files.clone(),
            [&setup.place.config, &setup.place.start.join(".claude")]
                .map(|folder| folder.join("hooks")),
        );
        let on_event = move |event: notify::Result<notify::Event>| {
            // A file counts, and so does a folder on the way to it.
            let counts = |path: &PathBuf| {
                wanted.range(path.clone()..).next().is_some_and(|file| file.starts_with(path))
                    || hook_folders.iter().any(|folder| path.starts_with(folder))
            };
            if event.is_ok_and(|event| !event.kind.is_access() && event.paths.iter().any(counts)) {
                sender.send(Message::FilesChanged).ok();
            }
        };
        // Where watching fails, `r` still reloads.
        let mut watcher = notify::recommended_watcher(on_event).ok();
        watcher.iter_mut().for_each(|watcher| {
            folders
                .iter()
                .for_each(|folder| drop(watcher.watch(folder, RecursiveMode::NonRecursive)))
        });
        // What was written in a new folder before its watch began would otherwise be missed.
        if self.watcher.is_some() {
            self.sender.send(Message::FilesChanged).ok();
        }
        (self.files, self.folders, self.watcher) = (files, folders, watcher);
    }
}
