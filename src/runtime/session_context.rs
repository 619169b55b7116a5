//! `session-context`

use super::{Answer, Run};
use crate::error::Result;
use crate::host::files;
use crate::host::git::git;

/// The client moves longer context to a file and shows only its start.
const CONTEXT_LIMIT: usize = 9_500;
const STATUS_LINES: usize = 30;

pub fn run(run: &Run) -> Result<Answer> {
    let folder = run.payload.folder();
    let commits = format!("-{}", run.options.number("commits"));
    let (status, log) = std::thread::scope(|scope| {
        let log = scope.spawn(|| {
            git(&folder, &["log", &commits, "--no-show-signature", "--format=%h %<(120,trunc)%s"])
        });
        (git(&folder, &["status", "--short", "--branch"]), log.join().ok().flatten())
    });
    let mut sections: Vec<_> = status.as_deref().map(describe_status).into_iter().collect();
    if let Some(log) = log.filter(|log| !log.is_empty()) {
        sections.push(format!(
            "Recent commits:\n{}",
            log.lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
        ));
    }
    let names = run.options.list("files");
    let room =
        CONTEXT_LIMIT.saturating_sub(sections.iter().map(String::len).sum()) / names.len().max(1);
    for name in names {
        let Some(text) = files::text(&run.payload.project().join(name)) else { continue };
        let kept =
            text[..text.floor_char_boundary(room.saturating_sub(name.len() + 40))].trim_end();
        let cut = if kept.len() < text.trim_end().len() { "\n[the rest is left out]" } else { "" };
        sections.push(format!("Contents of {name}:\n{kept}{cut}"));
    }
    Ok(if sections.is_empty() {
        Answer::Silent
    } else {
        Answer::Context("SessionStart", sections.join("\n\n"))
    })
}

fn describe_status(status: &str) -> String {
    let (branch, changes) = status.split_once('\n').unwrap_or((status, ""));
    let mut lines = vec![format!("Git branch: {}", branch.trim_start_matches("## "))];
    lines.push(
        if changes.is_empty() { "The working tree is clean." } else { "Uncommitted changes:" }
            .into(),
    );
    lines.extend(changes.lines().take(STATUS_LINES).map(str::to_owned));
    lines.extend(
        changes
            .lines()
            .count()
            .checked_sub(STATUS_LINES + 1)
            .map(|more| format!("and {} more", more + 1)),
    );
    lines.join("\n")
}
