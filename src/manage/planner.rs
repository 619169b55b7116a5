//! What every operation shares: reading through the plan, and checking the hooks that it writes.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use crate::client::{Inactive, Setup};
use crate::doctor::{self, Depth, Finding, Severity};
use crate::edit::{Patch, Plan, pointer};
use crate::error::{Error, Result};
use crate::host::git::Repository;
use crate::host::{files, paths};
use crate::settings::{Document, LOCAL_SETTINGS, Planned, Scope};
use crate::text::{among, sentence};

/// The rules whose errors mean that a hook can never start.
const NEVER_FIRES: &str = "rule-as-matcher dead-matcher never-starts";

pub struct Planner<'a> {
    pub setup: &'a Setup,
    pub plan: Plan,
    pub force: bool,
    /// The hooks that are meant to fire afterwards: file, event and handler.
    expected: HashSet<(PathBuf, String, Value)>,
}

impl<'a> Planner<'a> {
    pub fn new(setup: &'a Setup, force: bool) -> Self {
        Self { setup, plan: Plan::default(), force, expected: HashSet::new() }
    }

    /// A file as the plan has left it so far. Untouched, it is the very text that the user was shown.
    pub fn document(&self, path: &Path) -> Arc<Document> {
        let real = files::real_path(path).ok();
        let is_planned = self.plan.changes.iter().any(|change| Some(&change.real) == real.as_ref());
        match self.setup.source_at(path).filter(|_| !is_planned) {
            Some(source) => self.setup.sources[source].document.clone(),
            None => Arc::new(self.plan.overlay().document(path)),
        }
    }

    pub fn patch(
        &mut self,
        path: &Path,
        change: impl FnOnce(&mut Patch) -> Result<()>,
    ) -> Result<()> {
        let document = self.document(path);
        let mut patch = Patch::new(&document)?;
        change(&mut patch)?;
        self.plan.apply(patch)
    }

    /// The file that a scope writes to.
    pub fn file(&mut self, scope: Scope) -> Result<PathBuf> {
        let place = &self.setup.place;
        if scope == Scope::Project && place.file(scope) == place.file(Scope::User) {
            return Err(Error::refused(
                "in the home folder, the project's settings are the user's",
            )
            .hint("use --scope user, or run this inside a project"));
        }
        if scope == Scope::Project && place.project_folder() != place.start {
            self.plan.note(format!(
                "Start Claude Code in {}: from a subfolder it does not load the project's hooks.",
                place.show(place.project_folder())
            ));
        }
        Ok(place.file(scope))
    }

    pub fn expect_to_fire(&mut self, path: &Path, event: &str, handler: &Value) {
        self.expected.insert((path.to_owned(), event.into(), handler.clone()));
    }

    /// Keeps a personal file out of git without changing a file that git tracks.
    pub fn keep_out_of_git(&mut self, path: &Path) -> Result<()> {
        let Some(repository) = Repository::around(path) else { return Ok(()) };
        let shown = self.setup.place.show(path);
        if path.exists() && repository.tracks(path) {
            self.plan.warn(format!(
                "git tracks {shown}, so this change can be committed. `git rm --cached \
                {shown}` stops that."
            ));
        }
        if repository.ignores(path) {
            return Ok(());
        }
        let line = if files::name(path) == LOCAL_SETTINGS {
            format!("**/.claude/{LOCAL_SETTINGS}")
        } else {
            exclusion(&repository, path)
        };
        let list = self.document(&repository.exclude_file());
        let mut bytes = list.bytes.clone().unwrap_or_default();
        bytes.extend((bytes.last().is_some_and(|last| *last != b'\n')).then_some(b'\n'));
        bytes.extend(format!("{line}\n").bytes());
        self.plan.put(&list, Planned { bytes: Some(bytes), mode: None })
    }

    /// Takes back [`Self::keep_out_of_git`] for a file, or for the files of a folder.
    pub fn show_to_git(&mut self, path: &Path) -> Result<()> {
        let Some(repository) = Repository::around(path) else { return Ok(()) };
        let (list, ours) =
            (self.document(&repository.exclude_file()), exclusion(&repository, path));
        let is_ours =
            |line: &[u8]| paths::below(String::from_utf8_lossy(line).trim_end(), &ours).is_some();
        let kept = |bytes: &Vec<u8>| {
            let lines = bytes.split_inclusive(|byte| *byte == b'\n');
            lines.filter(|line| !is_ours(line)).flatten().copied().collect()
        };
        self.plan.put(&list, Planned { bytes: list.bytes.as_ref().map(kept), mode: None })
    }

    pub fn finish(mut self) -> Result<Plan> {
        let local = self.setup.place.file(Scope::Local);
        if self.expected.iter().any(|(path, ..)| *path == local)
            && self.plan.changes.iter().any(|change| change.path == local)
        {
            self.keep_out_of_git(&local)?;
        }
        if !self.expected.is_empty() {
            self.check_expected()?;
        }
        Ok(self.plan)
    }

    /// Asks the client's model and the doctor about the result, before it is written.
    fn check_expected(&mut self) -> Result<()> {
        let place = &self.setup.place;
        let is_projects =
            self.expected.iter().any(|(path, ..)| *path == place.file(Scope::Project));
        let start = if is_projects { place.project_folder() } else { &place.start };
        let after = Setup::load(place.started_in(start), self.setup.client, self.plan.overlay());
        let events: HashSet<_> = self.expected.iter().map(|(_, event, _)| event.as_str()).collect();
        let report = doctor::examine_events(&after, Depth::Hooks, |event| events.contains(event));
        let mut told = HashSet::new();
        for (index, hook) in after.hooks.iter().enumerate() {
            if hook.is_disabled()
                || !self.expected.contains(&(
                    after.source_of(hook).path().to_owned(),
                    hook.event.clone(),
                    hook.handler.0.clone(),
                ))
            {
                continue;
            }
            let dead = report.findings_of(index).find(|finding| {
                finding.severity == Severity::Error && among(finding.rule, NEVER_FIRES)
            });
            let cause = after
                .reason(hook)
                .filter(|_| hook.inactive != Some(Inactive::Unread))
                .or(dead.map(|finding| finding.message.clone()));
            match cause {
                Some(cause) if self.force || self.plan.changes.is_empty() => {
                    self.plan.warn(format!("This hook will not fire: {cause}."))
                }
                Some(cause) => {
                    let remedy = report
                        .findings_of(index)
                        .next()
                        .map_or("`hookctl doctor` says more".into(), |finding| {
                            finding.advice.clone()
                        });
                    return Err(Error::refused(format!(
                        "this hook could not fire, so nothing was changed: {cause}"
                    ))
                    .hint(remedy)
                    .hint("--force writes it anyway"));
                }
                None => {
                    // A recipe with several events would say the same thing for each.
                    let is_new = |finding: &&Finding| {
                        finding.severity > Severity::Note
                            && told.insert((
                                finding.rule,
                                finding.message.replace(|c: char| c.is_ascii_digit(), ""),
                            ))
                    };
                    for finding in report.findings_of(index).filter(is_new) {
                        self.plan.warn(format!(
                            "{}. {}",
                            finding.summary(),
                            sentence(&finding.advice)
                        ));
                    }
                }
            }
        }
        Ok(())
    }
}

/// The line of an ignore file that names one path.
fn exclusion(repository: &Repository, path: &Path) -> String {
    let relative = path.strip_prefix(&repository.root).unwrap_or(path);
    format!("/{}", paths::to_shell(&relative.to_string_lossy()))
}

pub fn group(matcher: Option<&str>, handler: Value) -> Value {
    matcher
        .map(|matcher| ("matcher", json!(matcher)))
        .into_iter()
        .chain([("hooks", json!([handler]))])
        .collect()
}

/// Adds a group under an event, beside the groups that are there.
pub fn add_group(
    patch: &mut Patch,
    event: &str,
    matcher: Option<&str>,
    handler: Value,
) -> Result<()> {
    patch.append(&pointer(["hooks", event]), group(matcher, handler))
}

/// Whether an event already has this handler under this matcher.
pub fn has_handler(patch: &Patch, event: &str, matcher: Option<&str>, handler: &Value) -> bool {
    let groups =
        patch.get(&pointer(["hooks", event])).and_then(Value::as_array).into_iter().flatten();
    let mut same =
        groups.filter(|group| plain_matcher(group["matcher"].as_str()) == plain_matcher(matcher));
    same.any(|group| group["hooks"].as_array().is_some_and(|handlers| handlers.contains(handler)))
}

/// The three spellings of "everything" as one.
pub fn plain_matcher(matcher: Option<&str>) -> &str {
    matcher.filter(|matcher| *matcher != "*").unwrap_or_default()
}
