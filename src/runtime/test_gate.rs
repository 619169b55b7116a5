//! `test-gate`: the agent may not finish a turn that changed files while the tests fail.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::session::{self, Note};
use super::{Answer, Run, Shortfall, edited};
use crate::error::{Error, Result};
use crate::host::git::git;
use crate::host::process::{self, Ending};
use crate::host::{self, files};
use crate::recipes::Options;
use crate::{shell, text};

const NOTE: &str = "test-gate";
/// Just under the client's own limit for a hook, so that the gate can say what happened.
const TIME_LIMIT: Duration = Duration::from_secs(570);
const OUTPUT_LINES: usize = 40;

#[derive(Default, Serialize, Deserialize)]
struct Turn {
    /// The state of the files when the turn began, or when the tests last passed.
    untested_from: Option<u64>,
    tries: u64,
    outcome: Option<Outcome>,
    decided_at: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    LetGo,
    SentBack,
    GaveUp,
}

pub fn run(run: &Run) -> Result<Answer> {
    let project = run.payload.checkout();
    if run.payload.hook_event_name == "PostToolUse" {
        let is_inside = run
            .payload
            .input()?
            .file_path
            .is_some_and(|path| run.payload.folder().join(path).starts_with(&project));
        let failure = if is_inside { failure(&run.options, &project)? } else { None };
        return Ok(
            failure.map_or(Answer::Silent, |failure| Answer::Context("PostToolUse", failure))
        );
    }
    let mut note = Note::<Turn>::open(&run.payload.session_id, NOTE);
    let mut turn = note.as_mut().map(Note::read).unwrap_or_default();
    let mut store = |turn: &Turn| note.as_mut().is_some_and(|note| note.write(turn));
    if run.payload.hook_event_name == "UserPromptSubmit" {
        store(&Turn { untested_from: Some(state_of(&project).0), ..Turn::default() });
        return Ok(Answer::Silent);
    }
    let answer = at_stop(run, &project, &mut turn);
    turn.outcome = Some(match answer {
        Ok(Answer::SendBack(_)) => Outcome::SentBack,
        Ok(Answer::TellUser(_)) => Outcome::GaveUp,
        _ => Outcome::LetGo,
    });
    turn.decided_at = session::now_in_milliseconds();
    // Tries that cannot be counted cannot be bounded.
    if !store(&turn) && run.payload.stop_hook_active { Ok(Answer::Silent) } else { answer }
}

fn at_stop(run: &Run, project: &Path, turn: &mut Turn) -> Result<Answer> {
    if !run.payload.stop_hook_active {
        turn.tries = 0;
    } else if turn.outcome.is_none() {
        return Ok(Answer::Silent);
    }
    let (state, is_clean) = state_of(project);
    if turn.tries == 0 && turn.untested_from.map_or(is_clean, |earlier| earlier == state) {
        return Ok(Answer::Silent);
    }
    let Some(failure) = failure(&run.options, project)? else {
        (turn.untested_from, turn.tries) = (Some(state_of(project).0), 0);
        return Ok(Answer::Silent);
    };
    let limit = run.options.number("tries");
    if turn.tries >= limit {
        return Ok(Answer::TellUser(format!(
            "test-gate: the tests still fail, and the agent was sent back {}.",
            text::count(limit as usize, "time")
        )));
    }
    turn.tries += 1;
    Ok(Answer::SendBack(format!(
        "{failure}\n\nMake the tests pass before you finish (try {} of {limit}).",
        turn.tries
    )))
}

/// What the gate decided about the stop that began at `since`, waiting for it if need be.
pub fn outcome(session: &str, since: i64) -> Outcome {
    const TIME_TO_START: Duration = Duration::from_secs(2);
    let waiting = Instant::now();
    while session::has_note(session, NOTE) {
        // The gate holds the note while the tests run.
        let turn =
            Note::<Turn>::open(session, NOTE).map(|mut note| note.read()).unwrap_or_default();
        match turn.outcome {
            Some(outcome) if outcome != Outcome::SentBack || turn.decided_at >= since => {
                return outcome;
            }
            last if waiting.elapsed() > TIME_TO_START => return last.unwrap_or(Outcome::LetGo),
            _ => std::thread::sleep(Duration::from_millis(10)),
        }
    }
    Outcome::LetGo
}

/// Runs the tests, and describes their failure.
fn failure(options: &Options, project: &Path) -> Result<Option<String>> {
    let Some(line) = options.text("command").map(str::to_owned).or_else(|| detect(project)) else {
        return Ok(None);
    };
    let (program, flag) = if host::find_program("sh").is_some() || !cfg!(windows) {
        ("sh", "-c")
    } else {
        ("cmd", "/C")
    };
    let mut command = Command::new(program);
    // CI keeps test runners out of watch mode.
    command
        .args([flag, &format!("({line}) 2>&1")])
        .current_dir(project)
        .env("CI", "true")
        .env("NO_COLOR", "1");
    let cannot =
        |cause: &str| Error::refused(format!("`{line}` {cause}, so the tests were not checked"));
    let finished = process::run(command, b"", TIME_LIMIT, &process::interruption())
        .map_err(|error| cannot(&format!("could not be started ({error})")))?;
    let output = finished.stdout + &finished.stderr;
    match finished.ending {
        Ending::Exited(0) => Ok(None),
        // pytest found no tests.
        Ending::Exited(5) if line.contains("pytest") => Ok(None),
        Ending::Exited(126 | 127) => {
            Err(cannot(&format!("could not be started ({})", text::last_lines(&output, 1))))
        }
        Ending::TimedOut => Err(cannot("ran for too long")),
        _ => Ok(Some(format!(
            "The tests fail. The end of the output of `{line}`:\n{}",
            text::last_lines(&output, OUTPUT_LINES)
        ))),
    }
}

/// The project's test command.
pub fn detect(project: &Path) -> Option<String> {
    let has = |name: &str| project.join(name).exists();
    let mentions = |name: &str, word: &str| {
        files::text(&project.join(name)).is_some_and(|text| text.contains(word))
    };
    let script = files::json(&project.join("package.json"))
        .and_then(|package| package["scripts"]["test"].as_str().map(str::to_owned));
    let has_python_tests = || {
        let mut candidates =
            [project, &project.join("tests")].map(files::entries).into_iter().flatten();
        candidates
            .any(|path| files::name(&path).starts_with("test_") && files::extension(&path) == "py")
    };
    if has("Cargo.toml") {
        Some("cargo test --quiet".into())
    } else if has("go.mod") {
        Some("go test ./...".into())
    } else if script.is_some_and(|script| !script.contains("no test specified")) {
        let managers = [
            ("pnpm-lock.yaml", "pnpm test"),
            ("yarn.lock", "yarn test"),
            ("bun.lock", "bun run test"),
            ("bun.lockb", "bun run test"),
        ];
        Some(
            managers
                .iter()
                .find(|(lockfile, _)| has(lockfile))
                .map_or("npm test", |(_, command)| command)
                .into(),
        )
    } else if has("pytest.ini")
        || has("conftest.py")
        || mentions("pyproject.toml", "pytest")
        || has_python_tests()
    {
        let pytest = edited::tools::in_project("pytest", project)
            .map_or("pytest".into(), |path| shell::quote(&host::paths::of(&path)).into_owned());
        Some(format!("{pytest} -q"))
    } else {
        None
    }
}

pub fn shortfalls(_: &str, options: &Options, project: &Path) -> Vec<Shortfall> {
    let remedy = "name the command: hookctl add test-gate --set command='make test'".to_owned();
    let cause = match (options.text("command"), detect(project).as_deref()) {
        (None, None) => "test-gate finds no test command in this project".to_owned(),
        (None, Some(line))
            if let Some(program) = line
                .split(' ')
                .next()
                .filter(|word| !word.contains('/') && host::find_program(word).is_none()) =>
        {
            format!("test-gate would run `{line}`, but {program} is not installed")
        }
        _ => return Vec::new(),
    };
    vec![Shortfall { is_total: false, cause, remedy }]
}

/// A fingerprint of the project's files, and whether git calls them all committed.
fn state_of(project: &Path) -> (u64, bool) {
    let stamp = |path: &Path| {
        let metadata = path.symlink_metadata().ok();
        format!(
            "{path:?} {:?}",
            metadata.map(|metadata| (metadata.len(), metadata.modified().ok()))
        )
    };
    let repository = host::git::Repository::around(project);
    if let Some((repository, status)) = repository.zip(git(
        project,
        &["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"],
    )) {
        let changed = status
            .split_terminator('\0')
            .map(|entry| stamp(&repository.root.join(entry.get(3..).unwrap_or(entry))));
        return (
            text::fingerprint(changed.chain(git(project, &["rev-parse", "HEAD"]))),
            status.is_empty(),
        );
    }
    let (mut pending, mut stamps) = (vec![project.to_owned()], Vec::new());
    while let Some(folder) = pending.pop().filter(|_| stamps.len() < 20_000) {
        for path in files::entries(&folder) {
            let name = files::name(&path);
            if !name.starts_with('.')
                && !text::among(name, "node_modules target venv __pycache__ dist build")
            {
                stamps.push(stamp(&path));
                pending.extend((path.is_dir() && !path.is_symlink()).then_some(path));
            }
        }
    }
    (text::fingerprint(stamps), false)
}
