//! git commands that lose work. git itself is asked only once such a command has been seen.

use std::path::Path;

use super::{DELETE_BRANCH, DISCARD_HISTORY, DISCARD_STASH, DISCARD_WORK, FORCE_PUSH, Objection};
use crate::host::git::{Repository, git};
use crate::host::paths;
use crate::recipes::Options;
use crate::runtime::guard::files::is_secret_name;
use crate::shell::Argv;
use crate::shell::trace::{Arg, Call, Origin, UNKNOWN};
use crate::shell::wrappers::Reach;
use crate::text::{among, wildcard};

const PROTECTED: &str = "main master trunk develop production";
pub const ERASES_REFLOG: &str = "erase the reflog, from which lost commits are recovered";
/// How often one command may make the guard ask git. After that it assumes the worst.
const QUESTION_LIMIT: usize = 8;

/// What the git calls earlier in the same command have done.
#[derive(Default)]
pub struct Session<'a> {
    own_branches: &'a [String],
    switched_to: Option<String>,
    added_all: bool,
    saved_edits: bool,
    saved_untracked: bool,
    saved_ignored: bool,
    made_stash: bool,
    applied_stash: bool,
    questions: usize,
}

/// Where one git call works; `None` if that cannot be looked at.
type Folder<'a> = Option<&'a str>;

#[derive(Clone, Copy, PartialEq)]
enum Edits {
    All,
    Unstaged,
}

impl<'a> Session<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { own_branches: options.list("branches"), ..Self::default() }
    }

    pub fn judge(&mut self, call: &Call) -> Option<Objection> {
        if call.name() != "git" || call.frame.elsewhere == Some(Reach::Throwaway) {
            return None;
        }
        let (globals, rest) = Argv::leading(call.rest(), "-C -c --git-dir --work-tree --namespace");
        let (command, args) = rest
            .split_first()
            .filter(|(_, args)| !args.iter().any(|arg| among(&arg.text, "--help -h")))?;
        call.folders.iter().find_map(|folder| {
            let folder = globals
                .values("-C --work-tree")
                .fold(folder.clone(), |folder, step| paths::join(&folder, &step.text));
            // A folder made by mktemp holds nothing of the user's.
            if folder.starts_with(&format!("/tmp/{UNKNOWN}")) && command.text != "push" {
                return None;
            }
            let is_visible = call.frame.elsewhere.is_none() && !folder.contains(UNKNOWN);
            let folder = is_visible.then_some(folder.as_str());
            match command.text.as_str() {
                "show" | "cat-file" => self.shown_over_itself(call, folder),
                command => self.command(command, args, folder),
            }
        })
    }

    /// `git show HEAD:a > a` is a checkout by hand.
    fn shown_over_itself(&mut self, call: &Call, folder: Folder) -> Option<Objection> {
        let written = &call.redirections.iter().find(|redirection| redirection.writes)?.target;
        let is_shown = |arg: &Arg| {
            let path = arg.text.split_once(':').map(|(_, path)| path.trim_start_matches("./"));
            path == Some(written.text.trim_start_matches("./"))
        };
        call.rest().iter().any(is_shown).then(|| self.discard(folder, &[written], Edits::All))?
    }

    fn command(&mut self, command: &str, args: &[Arg], folder: Folder) -> Option<Objection> {
        let argv = Argv::parse(
            args,
            match command {
                "push" => "-o --push-option --repo --receive-pack",
                "checkout" | "switch" => "-b -B -c -C --orphan",
                "clean" => "-e --exclude",
                "commit" | "stash" => "-m --message -F",
                _ => "-s --source",
            },
        );
        match command {
            "push" => return self.push(&argv, folder),
            "checkout" | "switch" => return self.checkout(command, &argv, folder),
            "clean" => return self.clean(&argv, folder),
            "stash" => return self.stash(&argv, folder),
            "reset" if argv.has("--hard") => return self.discard(folder, &[], Edits::All),
            "read-tree" if argv.has("--reset") && argv.has("-u") && !argv.has("-n --dry-run") => {
                return self.discard(folder, &[], Edits::All);
            }
            "checkout-index" if argv.has("-f --force") && !argv.has("--prefix --temp") => {
                return self.discard(folder, &argv.operands, Edits::Unstaged);
            }
            "restore"
                if !argv.has("-p --patch --ours --theirs")
                    && (argv.has("-W --worktree") || !argv.has("-S --staged")) =>
            {
                return self.discard(
                    folder,
                    &argv.operands,
                    if argv.has("-S --staged") { Edits::All } else { Edits::Unstaged },
                );
            }
            "rm" if argv.has("-f --force") && !argv.has("--cached -n --dry-run") => {
                return self.discard(folder, &argv.operands, Edits::All);
            }
            "worktree" if argv.operand(0) == "remove" && argv.has("-f --force") => {
                return self.discard(
                    folder.map(|folder| paths::join(folder, argv.operand(1))).as_deref(),
                    &[],
                    Edits::All,
                );
            }
            "branch" | "update-ref" if argv.has("-d -D --delete") && !argv.has("-r --remotes") => {
                let branch = argv
                    .operands
                    .iter()
                    .map(|name| name.text.trim_start_matches("refs/heads/"))
                    .find(|name| self.is_protected(name, folder))?;
                return Some(DELETE_BRANCH.objects(format!("delete the branch {branch}")));
            }
            "add" => self.added_all |= argv.has("-A --all") || argv.operand(0) == ".",
            "commit" => {
                self.saved_edits |= self.added_all || argv.has("-a --all");
                self.saved_untracked |= self.added_all;
            }
            _ => {}
        }
        let at_once = |flags| argv.values(flags).any(|when| among(&when.text, "now all 0"));
        let harm = match command {
            _ if argv.has("-n --dry-run --analyze") => return None,
            "reflog"
                if among(argv.operand(0), "delete drop")
                    || at_once("--expire --expire-unreachable") =>
            {
                ERASES_REFLOG
            }
            "gc" if at_once("--prune") => {
                "delete unreachable commits at once, such as dropped stashes"
            }
            "prune" => "delete unreachable commits at once, such as dropped stashes",
            "filter-repo" | "filter-branch" => "rewrite the repository's whole history",
            _ => return None,
        };
        Some(DISCARD_HISTORY.objects(harm))
    }

    fn is_protected(&self, branch: &str, folder: Folder) -> bool {
        among(branch, PROTECTED)
            || self.own_branches.iter().any(|pattern| wildcard(pattern, branch))
            || repository(folder)
                .and_then(|repository| repository.default_branch())
                .is_some_and(|default| default == branch)
    }

    fn push(&self, argv: &Argv, folder: Folder) -> Option<Objection> {
        let is_forced = argv.has("-f --force --force-with-lease");
        if argv.has("-n --dry-run") {
            return None;
        }
        if argv.has("--mirror") || (is_forced && argv.has("--all --branches")) {
            return Some(
                FORCE_PUSH.objects("overwrite every branch of the remote, the protected ones too"),
            );
        }
        let unnamed = [&Arg::new("HEAD")];
        let named = argv.operands.get(1..).filter(|named| !named.is_empty());
        named.or((!argv.has("--tags")).then_some(&unnamed))?.iter().find_map(|refspec| {
            let (source, target) =
                refspec.text.split_once(':').unwrap_or((&refspec.text, &refspec.text));
            let deletes = argv.has("-d --delete") || source.is_empty();
            (deletes || is_forced || source.starts_with('+')).then_some(())?;
            let target = target.trim_start_matches('+').trim_start_matches("refs/heads/");
            let branch = match among(target, "HEAD @") || refspec.origin == Origin::CurrentBranch {
                true => self.switched_to.clone().or_else(|| repository(folder)?.branch())?,
                false => target.to_owned(),
            };
            let is_every = branch == "*";
            let branch = if is_every { "every branch".into() } else { branch };
            (is_every || self.is_protected(&branch, folder)).then(|| match deletes {
                true => DELETE_BRANCH.objects(format!("delete the remote branch {branch}")),
                false => FORCE_PUSH.objects(format!("overwrite the remote history of {branch}")),
            })
        })
    }

    fn checkout(&mut self, command: &str, argv: &Argv, folder: Folder) -> Option<Objection> {
        let is_path = |arg: &Arg| {
            arg.glob
                || arg.text.contains('*')
                || arg.text.starts_with(':')
                || folder.map_or(arg.text == ".", |folder| {
                    paths::native(&paths::join(folder, &arg.text)).exists()
                })
        };
        let first_path = argv.before_dashes.unwrap_or_else(|| {
            usize::from(!argv.operands.first().is_some_and(|first| is_path(first)))
        });
        let pathspecs = argv
            .operands
            .get(first_path..)
            .filter(|_| command == "checkout" && !argv.has("-b -B"))
            .unwrap_or_default();
        if pathspecs.is_empty() {
            self.switched_to = argv
                .value("-b -B -c -C --orphan")
                .or(argv.operands.first().copied())
                .map(|name| name.text.clone())
                .or(self.switched_to.take());
            return argv
                .has("-f --force --discard-changes")
                .then(|| self.discard(folder, &[], Edits::All))?;
        }
        let edits = if first_path == 0 { Edits::Unstaged } else { Edits::All };
        (!argv.has("-p --patch --ours --theirs")).then(|| self.discard(folder, pathspecs, edits))?
    }

    fn stash(&mut self, argv: &Argv, folder: Folder) -> Option<Objection> {
        match argv.operand(0) {
            "" | "push" | "save" => {
                let is_whole = argv.operands.len() <= 1 || argv.operand(0) == "save";
                self.saved_edits |= is_whole;
                self.saved_untracked |= is_whole && argv.has("-u --include-untracked -a --all");
                self.saved_ignored |= is_whole && argv.has("-a --all");
                self.made_stash = true;
            }
            verb @ ("apply" | "pop") => {
                self.applied_stash |= verb == "apply";
                (self.saved_edits, self.saved_untracked, self.saved_ignored) = Default::default();
            }
            "drop" if self.applied_stash => {}
            "drop" | "clear"
                if self.made_stash
                    || self.ask(folder, &["stash", "list"]).is_none_or(|list| !list.is_empty()) =>
            {
                return Some(DISCARD_STASH.objects("drop stashed work, which exists nowhere else"));
            }
            _ => {}
        }
        None
    }

    fn clean(&mut self, argv: &Argv, folder: Folder) -> Option<Objection> {
        if !argv.has("-f --force") || argv.has("-n --dry-run -i --interactive") {
            return None;
        }
        let mut args = Vec::from_iter(argv.has("-d").then_some("-d"));
        args.extend(argv.values("-e --exclude").flat_map(|pattern| ["-e", &pattern.text]));
        args.extend(["--"].into_iter().chain(argv.operands.iter().map(|path| path.text.as_str())));
        // Of ignored files, only secrets cannot be built again.
        let secrets = (argv.has("-x -X") && !self.saved_ignored).then(|| {
            let ignored = if argv.has("-X") { "-X" } else { "-x" };
            let mut files = self.cleaned(folder, &[&[ignored], &args[..]].concat())?;
            files.retain(|path| is_secret_name(paths::split(path).1));
            listed(Some(files))
        });
        match secrets.flatten() {
            Some(secrets) => Some(without_a_copy(&format!("secrets ({secrets})")).advising(
                "Name the folders to clean, or keep everything first with git stash --all.",
            )),
            None if argv.has("-X") => None,
            None => self.untracked(folder, &args),
        }
    }

    /// For a call that deletes what `git ls-files --others` lists.
    pub fn untracked_files(&mut self, call: &Call) -> Option<Objection> {
        let folder = call.folders.first().filter(|_| call.frame.elsewhere.is_none())?;
        self.untracked(Some(folder), &["-d"])
    }

    fn untracked(&mut self, folder: Folder, args: &[&str]) -> Option<Objection> {
        let lost = (!self.saved_untracked).then(|| listed(self.cleaned(folder, args)))??;
        Some(without_a_copy(&lost))
    }

    /// What `git clean` would remove, but for folders without a file.
    fn cleaned(&mut self, folder: Folder, args: &[&str]) -> Option<Vec<String>> {
        let answer = self.ask(folder, &[&["clean", "--dry-run"], args].concat())?;
        let removed = answer.lines().filter_map(|line| line.strip_prefix("Would remove "));
        let is_lost = |path: &&str| {
            !folder.is_some_and(|folder| is_hollow(&paths::native(&paths::join(folder, path))))
        };
        Some(removed.filter(is_lost).map(str::to_owned).collect())
    }

    fn discard(&mut self, folder: Folder, pathspecs: &[&Arg], edits: Edits) -> Option<Objection> {
        let lost = self.edited(folder, pathspecs, edits)?;
        Some(DISCARD_WORK.objects(format!("discard uncommitted changes to {lost}")))
    }

    /// The tracked files in a folder that have uncommitted changes, as a phrase.
    pub fn edited_files(&mut self, folder: &str) -> Option<String> {
        self.edited(Some(folder), &[&Arg::new(".")], Edits::All)
    }

    fn edited(&mut self, folder: Folder, pathspecs: &[&Arg], edits: Edits) -> Option<String> {
        if self.saved_edits {
            return None;
        }
        let pathspecs =
            pathspecs.iter().map(|path| if path.is_known() { path.text.as_str() } else { "." });
        let question: Vec<_> = ["status", "--porcelain", "--untracked-files=no", "--"]
            .into_iter()
            .chain(pathspecs)
            .collect();
        // Bringing back a deleted file loses nothing.
        let is_lost = |line: &&str| {
            line[usize::from(edits == Edits::Unstaged)..2].contains(['M', 'A', 'U', 'T', 'R'])
        };
        listed(self.ask(folder, &question).map(|status| {
            status
                .lines()
                .filter(|line| line.len() > 3)
                .filter(is_lost)
                .map(|line| line[3..].to_owned())
                .collect()
        }))
    }

    /// `None` if there is no telling. Outside a repository there is nothing to lose.
    fn ask(&mut self, folder: Folder, question: &[&str]) -> Option<String> {
        let native = paths::native(folder?);
        if !native.is_dir() || repository(folder).is_none() {
            return Some(String::new());
        }
        self.questions += 1;
        (self.questions <= QUESTION_LIMIT).then(|| git(&native, question))?
    }
}

fn without_a_copy(files: &str) -> Objection {
    DISCARD_WORK.objects(format!("delete {files} that git has no copy of"))
}

/// Whether a path is a folder that holds nothing but folders.
fn is_hollow(path: &Path) -> bool {
    let listing = path.read_dir().ok().filter(|_| !path.is_symlink());
    listing.is_some_and(|entries| entries.flatten().all(|entry| is_hollow(&entry.path())))
}

fn repository(folder: Folder) -> Option<Repository> {
    Repository::around(&paths::native(folder?))
}

/// A phrase for some files; `None` if it is known that there are none.
fn listed(files: Option<Vec<String>>) -> Option<String> {
    match files.as_deref() {
        None => Some("any files there".into()),
        Some([]) => None,
        Some([only]) => Some(only.clone()),
        Some([first, rest @ ..]) => {
            Some(format!("{first} and {}", crate::text::count(rest.len(), "other file")))
        }
    }
}
