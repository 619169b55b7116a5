//! Calls that delete or lock away whole trees, judged by the paths that they resolve to.

use super::{
    DISCARD_HISTORY, DISCARD_WORK, OWN_PATH, Objection, PERMISSIONS, Rule, Scene, WIPE_GIT,
    WIPE_HOME, WIPE_PROJECT, WIPE_ROOT, git,
};
use crate::host::paths;
use crate::recipes::Options;
use crate::runtime::guard::scene::real;
use crate::shell::trace::find::Search;
use crate::shell::trace::{Arg, Call, Origin, REMOTE_HOME};
use crate::shell::wrappers::Reach;
use crate::text::among;

const SYSTEM: &str = "/ /bin /boot /dev /etc /lib /lib32 /lib64 /media /mnt /opt /proc /root \
    /sbin /snap /srv /sys /usr /var /usr/bin /usr/sbin /usr/lib /usr/lib64 /usr/share \
    /usr/include /usr/local /usr/local/bin /var/lib /var/www /etc/ssh /Applications /Library \
    /System /Volumes /private /private/etc /private/var /opt/homebrew /nix";
const WINDOWS_SYSTEM: &[&str] =
    &["", "windows", "windows/system32", "program files", "program files (x86)", "programdata"];
const PERSONAL: &str = "documents desktop downloads pictures photos music movies videos library \
    appdata dropbox onedrive projects code src dev work workspace repos .ssh .gnupg .config \
    .local .local/share .aws .kube .claude";
const BUILD_OUTPUT: &str =
    "node_modules dist build target out coverage __pycache__ .venv venv .next .cache tmp";

pub fn judge(
    call: &Call,
    scene: &Scene,
    options: &Options,
    git: &mut git::Session,
) -> Option<Objection> {
    if call.frame.elsewhere == Some(Reach::Throwaway) {
        return None;
    }
    let judge = Judge { call, scene, options };
    match call.name().split('@').next()? {
        name @ ("rm" | "rimraf" | "shred" | "srm" | "del-cli") => {
            let argv = call.argv(if name == "shred" { "-n -s" } else { "" });
            let is_recursive = !among(name, "rm shred") || argv.has("-r -R --recursive");
            let targets = argv.operands.iter().filter(|_| !argv.has("--help --version"));
            targets.clone().find_map(|target| judge.removal(target, is_recursive)).or_else(|| {
                targets.take(16).find_map(|target| match target.origin {
                    Origin::UntrackedFiles => git.untracked_files(call),
                    _ => is_recursive.then(|| judge.uncommitted_work_in(target, git))?,
                })
            })
        }
        "find" => {
            let search = Search::read(call.rest());
            let removes = search.deletes
                || search
                    .commands
                    .iter()
                    .any(|command| command.first().is_some_and(|program| program.text == "rm"));
            let found = search
                .results
                .iter()
                .filter(|_| search.deletes)
                .find_map(|found| judge.removal(found, false));
            // Age or size narrows a sweep of the project enough, but not one of home or the system.
            let is_top = |root: &&Arg| {
                call.resolve(&root.text)
                    .iter()
                    .any(|path| *path == scene.home || among(path, "/ /home /etc /usr"))
            };
            found.or_else(|| {
                search
                    .sweeps
                    .iter()
                    .filter(|_| removes)
                    .filter(is_top)
                    .find_map(|root| judge.removal(root, true))
            })
        }
        "rsync" => {
            let argv =
                call.argv("-e --rsh --exclude --include --filter -f --exclude-from --files-from");
            let deletes = argv.has(
                "--delete --del --delete-before --delete-during --delete-after \
                --delete-delay --delete-excluded",
            );
            let [sources @ .., target] = argv.operands.as_slice() else { return None };
            // Without a final slash, a source is copied into a folder of its own name.
            let fills_target = sources
                .iter()
                .any(|source| source.text.ends_with('/') || source.text.ends_with('.'));
            (deletes && fills_target && !argv.has("-n --dry-run"))
                .then(|| judge.removal(target, true))?
        }
        "mv" => match call.argv("").operands.as_slice() {
            [sources @ .., target] if target.text == "/dev/null" => {
                sources.iter().find_map(|source| judge.removal(source, true))
            }
            _ => None,
        },
        "chmod" | "chown" | "chgrp" => judge.permissions(),
        _ => None,
    }
}

struct Judge<'a> {
    call: &'a Call,
    scene: &'a Scene,
    options: &'a Options,
}

/// Whether a wildcard stands for all, or all but a few, of a folder's entries.
fn is_everything(name: &str) -> bool {
    among(name, "* ** ?* *.* [!.]*") || name.starts_with("!(")
}

impl Judge<'_> {
    /// Each tree that removing `target` would empty or delete.
    fn trees(&self, target: &Arg, is_recursive: bool) -> Vec<String> {
        let mut trees = Vec::new();
        for path in self
            .call
            .resolve(&target.text)
            .iter()
            .filter(|_| target.glob || target.text.contains("!("))
        {
            let mut folder = path.as_str();
            while let (above, name) = paths::split(folder)
                && is_everything(name)
                && folder.len() > 1
            {
                folder = above;
            }
            // `/tmp/*` is scratch, although `/tmp` itself must stay.
            trees.extend((folder != path && folder != "/tmp").then(|| folder.to_owned()));
        }
        if is_recursive || target.tree {
            trees.extend(self.scene.paths(self.call, target));
        }
        trees
    }

    fn removal(&self, target: &Arg, is_recursive: bool) -> Option<Objection> {
        let is_local = self.call.frame.elsewhere.is_none();
        let objection = self.trees(target, is_recursive).iter().find_map(|tree| {
            // rm removes a link itself, unless a slash or a wildcard leads through it.
            let (folder, name) = paths::split(tree);
            let through_link = target.glob || target.text.ends_with('/');
            let resolved = is_local
                .then(|| if through_link { real(tree) } else { paths::join(&real(folder), name) });
            let (rule, what) = self.precious(tree).or_else(|| self.precious(&resolved?))?;
            Some(self.explained(rule, format!("delete {what} ({tree})"), target))
        });
        objection.or_else(|| self.own_path(target, is_recursive).filter(|_| is_local))
    }

    fn explained(&self, rule: &'static Rule, harm: String, target: &Arg) -> Objection {
        match &target.empty_variable {
            Some(name) => rule
                .objects(format!("{harm}, because ${name} is empty"))
                .advising("Set it, and write ${NAME:?} so that the shell stops if it is empty."),
            None if self.call.after_failed_cd && !target.text.starts_with('/') => rule
                .objects(format!("{harm}, because the cd before it does not change folder"))
                .advising(
                    "Name the folder in the delete itself, and write a variable as ${NAME:?}.",
                ),
            None if target.tree => rule.objects(harm).advising(
                "Narrow the list of files. With find, put the tests before -delete or -exec.",
            ),
            None => rule.objects(harm),
        }
    }

    fn precious(&self, path: &str) -> Option<(&'static Rule, &'static str)> {
        let is_local = self.call.frame.elsewhere.is_none();
        let path = &self.scene.folded(path);
        let homes = if is_local {
            vec![self.scene.folded(&self.scene.home), self.scene.folded(&real(&self.scene.home))]
        } else {
            vec![REMOTE_HOME.into()]
        };
        let (above, name) = paths::split(path);
        let on_drive = windows_relative(path, self.scene.is_windows).map(str::to_lowercase);
        let holds_homes = |folder: &str| {
            among(folder, "/home /Users /users")
                || windows_relative(folder, self.scene.is_windows)
                    .is_some_and(|rest| rest.eq_ignore_ascii_case("users"))
        };
        let is_system =
            SYSTEM.split_ascii_whitespace().any(|system| self.scene.folded(system) == *path)
                || path == "/tmp";
        if path == "/" {
            return Some((WIPE_ROOT, "the whole file system"));
        }
        if homes.contains(path)
            || holds_homes(path)
            || (holds_homes(above) && !name.contains(crate::shell::trace::UNKNOWN))
        {
            return Some((WIPE_HOME, "a home folder"));
        }
        if is_system || on_drive.is_some_and(|rest| WINDOWS_SYSTEM.contains(&rest.as_str())) {
            return Some((WIPE_ROOT, "a system folder"));
        }
        if homes.iter().any(|home| paths::below(home, path).is_some()) {
            return Some((WIPE_HOME, "a folder that holds the home folder"));
        }
        for project in self.scene.projects().iter().filter(|_| is_local) {
            match (paths::below(project, path), paths::below(path, project)) {
                (Some(""), _) => return Some((WIPE_PROJECT, "the whole project")),
                (Some(_), _) => return Some((WIPE_PROJECT, "a folder that holds the project")),
                (_, Some(".git" | ".git/objects" | ".git/refs" | ".git/refs/heads")) => {
                    return Some((WIPE_GIT, "the repository's history"));
                }
                _ => {}
            }
        }
        let is_personal = homes
            .iter()
            .filter_map(|home| paths::below(path, home))
            .any(|rest| among(&rest.to_lowercase(), PERSONAL));
        is_personal.then_some((WIPE_HOME, "one of the home folder's main folders"))
    }

    fn own_path(&self, target: &Arg, is_recursive: bool) -> Option<Objection> {
        self.options.list("paths").iter().find_map(|written| {
            let protected = self.scene.named(written);
            let is_hit = |path: &String| {
                let path = self.scene.folded(path);
                let holds_it =
                    (is_recursive || target.tree) && paths::below(&protected, &path).is_some();
                holds_it
                    || paths::below(&path, &protected).is_some()
                    || paths::glob_matches(&protected, &path)
            };
            self.scene
                .paths(self.call, target)
                .iter()
                .any(is_hit)
                .then(|| OWN_PATH.objects(format!("delete from {written}")))
        })
    }

    /// Deleting a folder of sources is ordinary, unless it holds edits that git does not have.
    fn uncommitted_work_in(&self, target: &Arg, git: &mut git::Session) -> Option<Objection> {
        let path = self
            .call
            .resolve(&target.text)
            .into_iter()
            .next()
            .filter(|_| self.call.frame.elsewhere.is_none() && !target.text.is_empty())?;
        let path = path.strip_suffix("/*").filter(|_| target.glob).unwrap_or(&path);
        let inside = self.scene.projects().iter().find_map(|project| {
            paths::below(&self.scene.folded(path), project).map(str::to_owned)
        })?;
        if paths::below(&inside, ".git/logs").is_some() {
            return Some(DISCARD_HISTORY.objects(git::ERASES_REFLOG));
        }
        let is_sources = !inside.split('/').any(|name| among(name, BUILD_OUTPUT))
            && paths::native(path).is_dir();
        let lost = is_sources.then(|| git.edited_files(path))??;
        Some(DISCARD_WORK.objects(format!("delete uncommitted changes to {lost}")))
    }

    fn permissions(&self) -> Option<Objection> {
        let argv = self.call.argv("");
        let (change, targets) =
            argv.operands.split_first().filter(|_| argv.has("-R --recursive"))?;
        // Taking back one's own home or /usr/local with chown is a usual repair.
        let is_blunt = self.call.name() == "chmod"
            && change.text.starts_with(|c: char| c.is_ascii_digit() || c == 'a');
        let is_vital = |tree: &String| {
            among(tree, "/ /bin /boot /etc /home /lib /sbin /usr /var /System /Users")
                || (is_blunt && *tree == self.scene.home)
        };
        let tree = targets.iter().flat_map(|target| self.trees(target, true)).find(is_vital)?;
        Some(
            PERMISSIONS.objects(format!("change the permissions or owner of everything in {tree}")),
        )
    }
}

/// What follows the drive in a Windows path, as Git Bash or WSL writes it.
fn windows_relative(path: &str, is_windows: bool) -> Option<&str> {
    let on_drive = path.strip_prefix("/mnt/").or(path.strip_prefix('/').filter(|_| is_windows))?;
    let (drive, rest) = on_drive.split_once('/').unwrap_or((on_drive, ""));
    (drive.len() == 1 && drive.starts_with(char::is_alphabetic)).then_some(rest)
}
