//! `bash-guard`

mod databases;
mod deletes;
mod disks;
mod git;
mod programs;

use super::{Level, Objection, Rule, Scene, rules};
use crate::recipes::Options;
use crate::shell::trace::{Call, Code, Origin};
use crate::text::{among, wildcard};

rules! {
    WIPE_ROOT: "wipe-root", Deny, "Deleting the root or a system folder",
        "Name the exact files or folder inside it.";
    WIPE_HOME: "wipe-home", Deny, "Deleting a home folder, or one of its main folders such as Documents or .ssh",
        "Name the exact files or folder inside it.";
    WIPE_PROJECT: "wipe-project", Deny, "Deleting the project, all that is in it, or a folder above it",
        "Name the exact files or folder inside it.";
    WIPE_GIT: "wipe-git", Deny, "Deleting the project's .git",
        "To start afresh, clone into a new folder or use git switch --orphan.";
    OWN_PATH: "protected-path", Deny, "Deleting anything listed in the `paths` option",
        "The user has protected it; ask them.";
    PERMISSIONS: "permissions", Deny, "A recursive chmod or chown of the root or a system folder, or chmod of home",
        "Change only the files that need it.";
    DISK: "disk", Deny, "Overwriting, formatting or repartitioning a disk",
        "Work on an image file, or leave this to the user.";
    FORCE_PUSH: "force-push", Deny, "Force-pushing a protected branch",
        "Push to a feature branch with --force-with-lease, or undo with git revert.";
    DELETE_BRANCH: "delete-branch", Deny, "Deleting a protected branch",
        "Delete only feature branches.";
    PIPE_TO_SHELL: "pipe-to-shell", Deny, "Running a download straight in a shell or interpreter",
        "Save it to a file, read it, then run it.";
    DISCARD_WORK: "discard-work", Ask, "Discarding uncommitted changes or untracked files, if there are any",
        "Keep a copy first with git stash -u.";
    DISCARD_STASH: "discard-stash", Ask, "Dropping stashes, if there are any",
        "Look at git stash list first, and use git stash pop or git stash branch.";
    DISCARD_HISTORY: "discard-history", Ask, "Expiring the reflog, pruning at once, or rewriting all history",
        "Leave git's history alone here, or work in a fresh clone.";
    DATABASE: "database", Ask, "Dropping, emptying or resetting a database or table",
        "Take a backup first, or remove only the data that has to go.";
    INFRASTRUCTURE: "infrastructure", Ask, "Tearing down cloud resources, clusters, volumes or repositories",
        "First list what it would remove, and check that none of it is needed.";
    CRONTAB: "crontab", Ask, "Removing the whole crontab",
        "Save it with crontab -l first, or remove one line.";
    DENY_COMMAND: "deny-command", Deny, "Commands that match the `deny-command` option",
        "The user has ruled it out; find another way or ask them.";
    ASK_COMMAND: "ask-command", Ask, "Commands that match the `ask-command` option",
        "The user wants to confirm this first.";
}

pub fn judge(calls: &[Call], scene: &Scene, options: &Options) -> Vec<Objection> {
    let mut git = git::Session::new(options);
    let mut objections = Vec::new();
    for call in calls.iter().filter(|call| !call.is_function) {
        objections.extend(deletes::judge(call, scene, options, &mut git));
        objections.extend(disks::judge(call));
        objections.extend(git.judge(call));
        objections.extend(runs_download(call));
        objections.extend(databases::judge(call));
        objections.extend(programs::judge(call));
        objections.extend(own_commands(call, options));
    }
    objections
}

fn runs_download(call: &Call) -> Option<Objection> {
    let origin = match call.code() {
        Some(Code::Inline(code) | Code::File(code)) => code.origin,
        Some(Code::Piped) => call.input.origin(),
        None if among(call.name(), "eval source .") => match call.rest().first()? {
            file if file.text == "/dev/stdin" => call.input.origin(),
            code => code.origin,
        },
        _ => return None,
    };
    (origin == Origin::Download).then(|| {
        PIPE_TO_SHELL
            .objects(format!("run a download that nobody has read, through `{}`", call.name()))
    })
}

fn own_commands(call: &Call, options: &Options) -> Option<Objection> {
    [DENY_COMMAND, ASK_COMMAND].into_iter().find_map(|rule| {
        let matches = |pattern: &&String| {
            let line = format!("{} {} ", call.name(), call.line());
            // A pattern covers the command with any further arguments.
            wildcard(pattern, line.trim_end())
                || wildcard(&format!("{} *", pattern.trim_end_matches(" *")), &line)
        };
        options
            .list(rule.name)
            .iter()
            .find(matches)
            .map(|pattern| rule.objects(format!("run a command that matches `{pattern}`")))
    })
}
