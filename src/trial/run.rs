//! `hookctl test`: runs the hooks of one occasion as the client would. The tool call itself never happens.

use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::client::answer::{self, Verdict};
use crate::client::dispatch::{self, Decision, Starts};
use crate::client::{Hook, Occasion, Setup, payload, version};
use crate::error::{IoContext, Result};
use crate::host::process::{self, Finished};
use crate::host::{self, Platform, files};
use crate::recipes::call::{self, Target};
use crate::settings::SourceKind;
use crate::text::{self, among};

/// How many hooks run at once.
const BATCH: usize = 64;

pub struct Trial {
    pub occasion: Occasion,
    pub payload: Value,
    pub decisions: Vec<Decision>,
    scratch: TempDir,
}

#[derive(Debug, Clone)]
pub struct Ran {
    pub hook: usize,
    /// Why it could not be started, if it could not.
    pub finished: std::result::Result<Finished, String>,
    pub verdict: Verdict,
    pub reason: String,
}

impl Ran {
    /// One hook's result among those of a trial.
    pub fn of(all: &[Self], hook: usize) -> Option<&Self> {
        all.binary_search_by_key(&hook, |ran| ran.hook).ok().map(|index| &all[index])
    }

    /// "exit 2 after 13 ms"
    pub fn ending(&self) -> String {
        let done = match &self.finished {
            Ok(done) => done,
            Err(cause) => return format!("not started: {cause}"),
        };
        let how = match done.ending {
            process::Ending::Exited(status) => format!("exit {status}"),
            process::Ending::Signalled => "killed".into(),
            process::Ending::TimedOut => "timed out".into(),
        };
        format!("{how} after {} ms", done.elapsed.as_millis())
    }
}

impl Trial {
    pub fn new(setup: &Setup, mut occasion: Occasion) -> Result<Self> {
        let scratch = tempfile::Builder::new()
            .prefix("hookctl-test-")
            .tempdir()
            .cannot("make a scratch folder in", &std::env::temp_dir())?;
        for (name, text) in [("example.txt", "hello\n"), ("transcript.jsonl", "")] {
            std::fs::write(scratch.path().join(name), text).cannot("write in", scratch.path())?;
        }
        let event = occasion.event;
        let fits_a_hook = |subject: &&str| {
            let with_subject = Occasion { event, subject: Some(subject.to_string()), input: None };
            dispatch::decide(setup, &with_subject)
                .iter()
                .any(|decision| decision.starts != Starts::No)
        };
        // Without a subject, the first that some hook cares for is the most useful.
        let subjects = event.subjects();
        let implied = occasion
            .input
            .as_ref()
            .filter(|input| event.is_about_a_tool() && input.get("file_path").is_some())
            .map(|_| "Write");
        occasion.subject = occasion.subject.or_else(|| {
            implied
                .or(subjects.iter().copied().take(8).find(fits_a_hook))
                .or(subjects.first().copied())
                .map(str::to_owned)
        });
        if let Some(path) = occasion
            .input
            .as_mut()
            .and_then(|input| input.get_mut("file_path"))
            .filter(|path| path.is_string())
        {
            // The client always sends an absolute path.
            *path =
                setup.place.start.join(path.as_str().unwrap_or_default()).to_string_lossy().into();
        }
        let payload = payload::payload(
            &occasion,
            &setup.place.start,
            scratch.path(),
            files::name(scratch.path()),
        );
        occasion.input = payload.get("tool_input").cloned();
        Ok(Self { decisions: dispatch::decide(setup, &occasion), occasion, payload, scratch })
    }

    /// The command hooks that start.
    pub fn commands(&self, setup: &Setup) -> Vec<usize> {
        let starting = self
            .decisions
            .iter()
            .filter(|decision| decision.starts != Starts::No)
            .map(|decision| decision.hook);
        starting.filter(|hook| setup.hooks[*hook].handler.command().is_some()).collect()
    }

    /// Whether running them would run code of a folder that the client does not trust.
    pub fn needs_consent(&self, setup: &Setup) -> bool {
        let is_folders = |kind| matches!(kind, SourceKind::Project | SourceKind::Local);
        let sets_env = setup.sources.iter().any(|source| {
            is_folders(source.kind)
                && source.unread.is_none()
                && source.document.get("env").is_some()
        });
        let runs_its_code = |hook: &Hook| {
            let kind = setup.source_of(hook).kind;
            match call::recognise(&hook.handler) {
                // These run the project's own formatters, linters and tests, or push to its addresses.
                Some(recipe)
                    if !among(&recipe.name, "bash-guard protect-files notify audit-log") =>
                {
                    true
                }
                Some(_) if is_folders(kind) => !is_as_hookctl_writes_it(setup, hook),
                _ => is_folders(kind),
            }
        };
        self.commands(setup).iter().any(|hook| sets_env || runs_its_code(&setup.hooks[*hook]))
            && !setup.place.is_trusted()
    }

    pub fn run(&self, setup: &Setup, cancel: &AtomicBool) -> Vec<Ran> {
        let input = format!("{}\n", self.payload);
        let run_one = |index: usize| {
            let hook = &setup.hooks[index];
            let seconds =
                hook.handler.timeout().unwrap_or(self.occasion.event.timeout.into()).min(1e6);
            let finished = process::run(
                self.command(setup, hook),
                input.as_bytes(),
                Duration::from_secs_f64(seconds),
                cancel,
            )
            .map_err(|error| error.to_string());
            let (ending, stdout, stderr) = finished
                .as_ref()
                .map_or((None, "", ""), |done| (Some(done.ending), &done.stdout, &done.stderr));
            let (verdict, reason) = answer::judge(
                self.occasion.event,
                &hook.handler,
                setup.client,
                ending,
                stdout,
                stderr,
            );
            Ran { hook: index, finished, verdict, reason }
        };
        let run_batch = |batch: &[usize]| {
            std::thread::scope(|scope| {
                let threads: Vec<_> =
                    batch.iter().map(|hook| scope.spawn(|| run_one(*hook))).collect();
                threads.into_iter().filter_map(|thread| thread.join().ok()).collect::<Vec<_>>()
            })
        };
        self.commands(setup).chunks(BATCH).flat_map(run_batch).collect()
    }

    fn command(&self, setup: &Setup, hook: &Hook) -> Command {
        let words = payload::exec_words(setup, hook).unwrap_or_else(|| {
            let git_bash = || {
                host::variable("CLAUDE_CODE_GIT_BASH_PATH").or_else(|| {
                    let bash =
                        host::find_program("git")?.parent()?.with_file_name("bin").join("bash.exe");
                    bash.exists().then(|| bash.to_string_lossy().into_owned())
                })
            };
            let shell = shell_words(Platform::CURRENT, hook.handler.uses_powershell(), git_bash);
            shell.into_iter().chain(hook.handler.command().map(str::to_owned)).collect()
        });
        let mut command = Command::new(&words[0]);
        command
            .args(&words[1..])
            .current_dir(&setup.place.start)
            .envs(&setup.env)
            .envs(payload::variables(setup, hook));
        command.env("CLAUDE_CODE_SESSION_ID", files::name(self.scratch.path()));
        if payload::is_session_variable("CLAUDE_ENV_FILE", self.occasion.event) {
            command.env("CLAUDE_ENV_FILE", self.scratch.path().join("env.sh"));
        }
        command
    }

    /// What the client would do, all answers taken together.
    pub fn conclusion(&self, ran: &[Ran], client: version::Version) -> (Verdict, String) {
        use crate::client::events::ExitTwo;
        let verdict = ran.iter().map(|ran| ran.verdict).max().unwrap_or(Verdict::GoesAhead);
        let what = match (verdict, self.occasion.event.exit_two) {
            (Verdict::Blocked, ExitTwo::Blocks(what)) => format!("block {what}"),
            (Verdict::Blocked, ExitTwo::Continues) => "send the agent back to work".into(),
            (Verdict::Blocked, _) => "stop".into(),
            (Verdict::Asked, _) => "ask you first, or deny the call in a headless run".into(),
            (Verdict::FailedAndIgnored, _) => "show a hook error and carry on".into(),
            (Verdict::GoesAhead, _) => "carry on".into(),
        };
        let starting = self.decisions.iter().filter(|decision| decision.starts != Starts::No);
        let doubt = match starting.count().saturating_sub(ran.len()) {
            0 => String::new(),
            untried => format!(", but for {} that only it can run", text::count(untried, "hook")),
        };
        (verdict, format!("Claude Code {client} would {what}{doubt}"))
    }
}

/// Whether a recipe's command is to the letter what this hookctl would write, with no push.
fn is_as_hookctl_writes_it(setup: &Setup, hook: &Hook) -> bool {
    let rewritten = || {
        let (invocation, scope) =
            (call::recognise(&hook.handler)?, setup.source_of(hook).kind.scope()?);
        let recipe = crate::recipes::built_in(&invocation.name)?;
        let options = invocation.options(&recipe, Some(scope)).ok()?;
        let pushes = recipe
            .options
            .iter()
            .any(|option| option.secret && options.text(option.name()).is_some());
        (!pushes).then(|| {
            call::handler(
                &recipe,
                &recipe.hooks[0],
                &options,
                &Target::here(scope, &setup.place),
                "",
            )
        })
    };
    rewritten().is_some_and(|handler| {
        ["command", "args"].iter().all(|field| handler[field] == hook.handler.0[field])
    })
}

/// The words before a shell-form command.
fn shell_words(
    platform: Platform,
    wants_powershell: bool,
    git_bash: impl FnOnce() -> Option<String>,
) -> Vec<String> {
    let posix = match platform {
        _ if wants_powershell => None,
        Platform::Windows => git_bash(),
        _ => Some("/bin/sh".into()),
    };
    let powershell = if platform == Platform::Windows && host::find_program("pwsh").is_none() {
        "powershell"
    } else {
        "pwsh"
    };
    posix.map_or_else(
        || [powershell, "-NoProfile", "-NonInteractive", "-Command"].map(str::to_owned).into(),
        |shell| vec![shell, "-c".into()],
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_platform_has_its_shell() {
        assert_eq!(shell_words(Platform::MacOs, false, || None), ["/bin/sh", "-c"]);
        assert_eq!(
            shell_words(Platform::Windows, false, || Some("bash.exe".into())),
            ["bash.exe", "-c"]
        );
        assert_eq!(shell_words(Platform::Windows, false, || None).last().unwrap(), "-Command");
        assert_eq!(shell_words(Platform::Linux, true, || None)[0], "pwsh");
    }
}
