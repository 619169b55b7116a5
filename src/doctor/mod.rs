//! Says why a hook won't do its job. It reads files and runs none of them.

mod exam;
mod finding;
pub mod program;
pub mod rules;
mod status;

use std::collections::HashSet;
use std::ops::Range;
use std::thread;

pub use finding::{Action, Edit, Finding, Repair, Severity, Spot};
pub use status::Status;

use self::exam::{Exam, Shared};
use self::rules::Check;
use crate::client::{Hook, Inactive, Setup};
use crate::recipes::call::{self, Invocation};
use crate::settings::SourceKind;

/// What was learnt about one hook.
#[derive(Debug, Default)]
pub struct Facts {
    pub recipe: Option<Invocation>,
    /// Names for what it does. Two hooks that share one do the same work.
    jobs: Vec<Job>,
    /// It can refuse what its event guards, or may.
    may_refuse: bool,
    /// The longest that it is known to sleep, in seconds.
    sleeps: f64,
    /// The scripts that it runs.
    pub scripts: Vec<std::sync::Arc<crate::settings::Document>>,
    /// Indices into [`Report::findings`], the most severe first.
    pub findings: Vec<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Job {
    /// A command, however it is spaced or quoted, or a script.
    Runs(String),
    /// A tool that a recipe runs.
    RecipeUses(&'static str),
    /// A tool that a hand-written hook runs.
    Uses(&'static str),
}

#[derive(Debug, Default)]
pub struct Report {
    /// Errors first; within a severity, root causes first.
    pub findings: Vec<Finding>,
    /// For each hook of the set-up.
    pub facts: Vec<Facts>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// What the hooks and their files show.
    Hooks,
    /// Also history, trust and other folders, which take longer to read.
    Everything,
}

pub fn examine(setup: &Setup, depth: Depth) -> Report {
    examine_events(setup, depth, |_| true)
}

/// Spares the time of looking into the hooks of other events.
pub fn examine_events(
    setup: &Setup,
    depth: Depth,
    is_of_interest: impl Fn(&str) -> bool + Sync,
) -> Report {
    let mut report = Report::default();
    let run = |report: &mut Report, is_turn: fn(&Check) -> bool| {
        for rule in rules::all().filter(|rule| is_turn(&rule.check)) {
            let found = match rule.check {
                Check::Files(check) => check(setup),
                Check::Surroundings(check) if depth == Depth::Everything => check(setup),
                Check::Together(check) => check(setup, &report.facts),
                _ => Vec::new(),
            };
            report
                .findings
                .extend(found.into_iter().map(|finding| Finding { rule: rule.name, ..finding }));
        }
    };
    run(&mut report, |check| matches!(check, Check::Files(_)));
    for (facts, findings) in examine_hooks(setup, &is_of_interest) {
        report.facts.extend(facts);
        report.findings.extend(findings);
    }
    run(&mut report, |check| !matches!(check, Check::Files(_)));
    report.tidy(setup);
    report
}

/// In the hooks' order, a share for each core. A few hooks are done before a thread would start.
fn examine_hooks(
    setup: &Setup,
    is_of_interest: &(impl Fn(&str) -> bool + Sync),
) -> Vec<(Vec<Facts>, Vec<Finding>)> {
    const SMALLEST_SHARE: usize = 32;
    let twins = exam::twins(setup);
    let examine_share = |share: Range<usize>| {
        let (shared, mut findings) = (Shared::new(setup, &twins), Vec::new());
        let examine_hook = |index: usize| {
            let hook = &setup.hooks[index];
            let recipe = call::recognise(&hook.handler);
            // A hook that a flaw keeps from loading is examined too: its own faults are next.
            let is_wanted = matches!(
                hook.inactive,
                None | Some(Inactive::Dropped(_) | Inactive::FileRejected(_) | Inactive::OnDemand)
            );
            match hook
                .known_event()
                .filter(|_| is_wanted && hook.pointer.is_some() && is_of_interest(&hook.event))
            {
                Some(event) => Exam::new(setup, index, event, recipe, &shared).run(&mut findings),
                None => Facts { recipe, ..Facts::default() },
            }
        };
        (share.map(examine_hook).collect(), findings)
    };
    let count = setup.hooks.len();
    let shares = match count / SMALLEST_SHARE {
        0 | 1 => 1,
        most => thread::available_parallelism().map_or(1, |cores| most.min(cores.get())),
    };
    let share = |number| count * number / shares..count * (number + 1) / shares;
    thread::scope(|scope| {
        let spawn = |number| {
            // The tracer's depth limit is made for a stack like the main thread's.
            let builder = thread::Builder::new().stack_size(8 << 20);
            builder.spawn_scoped(scope, move || examine_share(share(number))).map_err(|_| number)
        };
        let others: Vec<_> = (1..shares).map(spawn).collect();
        let finish = |other: Result<thread::ScopedJoinHandle<_>, usize>| match other {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(number) => examine_share(share(number)),
        };
        [examine_share(share(0))].into_iter().chain(others.into_iter().map(finish)).collect()
    })
}

impl Report {
    fn tidy(&mut self, setup: &Setup) {
        // Nobody here can mend a plugin, so only what breaks it is worth saying.
        let is_plugins = |finding: &Finding| {
            !finding.hooks.is_empty()
                && finding
                    .hooks
                    .iter()
                    .all(|hook| setup.source_of(&setup.hooks[*hook]).kind == SourceKind::Plugin)
        };
        self.findings.retain(|finding| finding.severity == Severity::Error || !is_plugins(finding));
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));

        // The client ignores `"enabled": false`, so a repair could start a hook that was meant to be off.
        let wakes_one = |finding: &&mut Finding| {
            finding.hooks.iter().any(|hook| is_marked_off(setup, &setup.hooks[*hook]))
        };
        self.findings.iter_mut().filter(wakes_one).for_each(|finding| finding.repair = None);

        // Several hooks that call one script share its findings.
        let mut first = std::collections::HashMap::new();
        let mut merged: Vec<Finding> = Vec::new();
        for finding in std::mem::take(&mut self.findings) {
            let key = (
                finding.rule,
                finding.document(setup).path.clone(),
                finding.spot.span.start,
                finding.message.clone(),
            );
            match *first.entry(key).or_insert(merged.len()) {
                index if index < merged.len() => merged[index].hooks.extend(finding.hooks),
                _ => merged.push(finding),
            }
        }
        for (index, finding) in merged.iter().enumerate() {
            finding
                .hooks
                .iter()
                .collect::<HashSet<_>>()
                .into_iter()
                .for_each(|hook| self.facts[*hook].findings.push(index));
        }
        self.findings = merged;
    }

    pub fn findings_of(&self, hook: usize) -> impl Iterator<Item = &Finding> {
        self.facts[hook].findings.iter().map(|index| &self.findings[*index])
    }

    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    pub fn title(&self, setup: &Setup, hook: usize) -> String {
        hook_title(&setup.hooks[hook], self.facts[hook].recipe.as_ref())
    }
}

fn is_marked_off(setup: &Setup, hook: &Hook) -> bool {
    let group = || {
        setup.source_of(hook).document.root.as_ref()?.at(hook
            .pointer
            .as_ref()?
            .parent()?
            .parent()?)
    };
    [("enabled", false), ("active", false), ("disabled", true)].into_iter().any(|(key, off)| {
        hook.handler.0[key] == off
            || group().and_then(|group| group.get(key)?.as_bool()) == Some(off)
    })
}

/// A hook's short name, safe to print: its recipe with any flags, or its text.
pub fn hook_title(hook: &Hook, recipe: Option<&Invocation>) -> String {
    let title = match (recipe, hook.handler.kind()) {
        (Some(recipe), _) => [std::slice::from_ref(&recipe.name), &recipe.flags].concat().join(" "),
        (None, "command") => hook.handler.text(),
        (None, kind) => format!("{kind}: {}", hook.handler.text()),
    };
    crate::text::visible(&crate::text::secrets::mask(&title[..title.floor_char_boundary(600)]))
        .into_owned()
}
