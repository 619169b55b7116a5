//! Well-written hooks that the client does not load here.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::files::named;
use super::{Check, Rule, rule};
use crate::client::{Hook, Inactive, Setup};
use crate::doctor::{Finding, Severity, Spot};
use crate::edit::history;
use crate::host::files;
use crate::settings::{Document, SETTINGS, Source, SourceKind, Unread, in_claude_folder};
use crate::text;

pub static RULES: &[Rule] = &[
    rule(
        "hooks-switched-off",
        Check::Files(switched_off),
        "`disableAllHooks`, a managed policy, or safe mode.",
    ),
    rule(
        "unread-file",
        Check::Files(unread_file),
        "Hooks in a misnamed file, or in one that Claude Code never reads.",
    ),
    rule(
        "start-folder",
        Check::Files(start_folder),
        "Project hooks that do not load from the folder that Claude Code starts in.",
    ),
    rule(
        "hooks-in-subfolder",
        Check::Surroundings(hooks_in_subfolder),
        "No hooks load here, but a subfolder has some.",
    ),
    rule(
        "untrusted-folder",
        Check::Surroundings(untrusted),
        "A folder that Claude Code has not recorded as trusted (a note).",
    ),
    rule(
        "vanished-hook",
        Check::Surroundings(vanished),
        "A hook that hookctl installed and something else has removed (a note).",
    ),
];

fn hooks_where(setup: &Setup, is_wanted: impl Fn(&Hook) -> bool) -> Vec<usize> {
    setup
        .hooks
        .iter()
        .enumerate()
        .filter(|(_, hook)| is_wanted(hook))
        .map(|(index, _)| index)
        .collect()
}

fn lost(setup: &Setup, hooks: &[usize]) -> String {
    format!(
        "{} never {}: {}",
        text::count(hooks.len(), "hook"),
        if hooks.len() == 1 { "runs" } else { "run" },
        named(setup, hooks)
    )
}

fn switched_off(setup: &Setup) -> Vec<Finding> {
    let finding = |(index, switch): (usize, &crate::client::switches::Switch)| {
        let hooks = hooks_where(setup, |hook| hook.inactive == Some(Inactive::SwitchedOff(index)));
        let first = &setup.hooks[*hooks.first()?];
        let (spot, place, advice) = match switch.source {
            None => (
                Spot::new(first.source, first.span.clone()),
                "the environment".into(),
                "unset it before starting Claude Code",
            ),
            Some(source) => {
                let Source { document, kind, .. } = &setup.sources[source];
                let root = document.root.as_ref()?;
                let member =
                    root.member(switch.name).or_else(|| root.get("env")?.member(switch.name))?;
                let advice = if *kind == SourceKind::Managed {
                    "ask whoever manages this machine's policy"
                } else {
                    "remove it, if hooks are meant to run"
                };
                (
                    Spot::new(source, member.key_span.start..member.value.span.end),
                    setup.place.show(&document.path),
                    advice,
                )
            }
        };
        Some(
            Finding::new(
                Severity::Error,
                spot,
                format!("{} in {place} switches hooks off", switch.name),
            )
            .so(lost(setup, &hooks))
            .fix(advice)
            .about(hooks),
        )
    };
    setup.switches.iter().enumerate().filter_map(finding).collect()
}

/// An error for each unread source with hooks that no loaded file has as well.
fn unread(
    setup: &Setup,
    finish: impl Fn(Finding, &Source, &Unread) -> Option<Finding>,
) -> Vec<Finding> {
    let unread: Vec<_> = setup
        .sources
        .iter()
        .enumerate()
        .filter_map(|(index, source)| Some((index, source, source.unread.as_ref()?)))
        .collect();
    let elsewhere = setup
        .hooks
        .iter()
        .filter(|hook| !unread.is_empty() && hook.inactive != Some(Inactive::Unread));
    let elsewhere: HashSet<_> = elsewhere.map(|hook| (&hook.event, hook.handler.text())).collect();
    let finding = |(index, source, why): (usize, &Source, &Unread)| {
        let is_lost = |hook: &Hook| {
            hook.source == index
                && hook.known_event().is_some()
                && hook.inactive == Some(Inactive::Unread)
                && !elsewhere.contains(&(&hook.event, hook.handler.text()))
        };
        let hooks = hooks_where(setup, is_lost);
        let first = &setup.hooks[*hooks.first()?];
        let span = source
            .document
            .root
            .as_ref()?
            .member("hooks")
            .map_or(first.span.clone(), |member| member.key_span.clone());
        finish(
            Finding::new(Severity::Error, Spot::new(index, span), setup.reason(first)?)
                .so(lost(setup, &hooks))
                .about(hooks),
            source,
            why,
        )
    };
    unread.into_iter().filter_map(finding).collect()
}

fn loads_any(setup: &Setup, kind: SourceKind) -> bool {
    setup.hooks.iter().any(|hook| hook.inactive.is_none() && setup.source_of(hook).kind == kind)
}

fn unread_file(setup: &Setup) -> Vec<Finding> {
    unread(setup, |finding, source, why| {
        if let Unread::Overridden(_) = why {
            return Some(
                Finding { severity: Severity::Warning, ..finding }.fix("rename one of them"),
            );
        }
        if source.plugin.is_some() {
            return Some(finding.fix("move the file to hooks/hooks.json at the top of the plugin"));
        }
        let is_plugin_root =
            source.path().ancestors().take(4).any(|folder| folder.join(".claude-plugin").is_dir())
                && files::name(source.path()) == "hooks.json";
        let is_other_profile = *why == Unread::ConfigMoved && loads_any(setup, SourceKind::User);
        let path = crate::shell::quote(&source.path().to_string_lossy()).into_owned();
        (!is_about_start(setup, why) && !is_plugin_root && !is_other_profile).then(|| {
            finding.fix(format!(
                "move them to a file that is read: hookctl import {path} --scope {}",
                source.kind.name()
            ))
        })
    })
}

fn is_about_start(setup: &Setup, why: &Unread) -> bool {
    matches!(why, Unread::StartFolder(folder) if *folder != setup.place.home)
}

fn start_folder(setup: &Setup) -> Vec<Finding> {
    unread(setup, |finding, _, why| {
        let Unread::StartFolder(folder) = why else { return None };
        let finding = Finding {
            severity: Severity::error_if(!loads_any(setup, SourceKind::Project)),
            ..finding
        };
        is_about_start(setup, why).then(|| {
            finding.fix(format!(
                "start Claude Code in {}, or put them in the local layer",
                setup.place.show(folder)
            ))
        })
    })
}

fn hooks_in_subfolder(setup: &Setup) -> Vec<Finding> {
    const FOLDER_LIMIT: usize = 300;
    let start = &setup.place.start;
    if setup.place.repository.is_none()
        || setup.hooks.iter().any(|hook| setup.source_of(hook).kind != SourceKind::User)
    {
        return Vec::new();
    }
    let is_own = |path: &PathBuf| {
        !files::name(path).starts_with('.')
            && !text::among(
                files::name(path),
                "node_modules vendor target examples templates fixtures tests",
            )
            && path.is_dir()
            && !path.join(".git").exists()
    };
    let below =
        |folder: &Path| files::entries(folder).into_iter().filter(is_own).collect::<Vec<_>>();
    let children = below(start);
    let folders = children
        .clone()
        .into_iter()
        .chain(children.iter().flat_map(|child| below(child)))
        .take(FOLDER_LIMIT);
    let finding = |folder: PathBuf| {
        let document = setup.overlay.document(&in_claude_folder(&folder, SETTINGS));
        let span = document
            .root
            .as_ref()?
            .member("hooks")
            .filter(|hooks| !hooks.value.members().is_empty())?
            .key_span
            .clone();
        let folder = setup.place.show(&folder);
        let message = format!(
            "{} is read only when Claude Code starts in {folder}",
            setup.place.show(&document.path)
        );
        let finding = Finding::new(
            Severity::Error,
            Spot { script: Some(document.into()), ..Spot::new(0, span) },
            message,
        );
        Some(finding.so("started here, it loads no project hooks").fix(format!(
            "start Claude Code in {folder}, or move the hooks to the top of the repository"
        )))
    };
    folders.filter_map(finding).take(3).collect()
}

fn untrusted(setup: &Setup) -> Vec<Finding> {
    let place = &setup.place;
    let first = setup.hooks.iter().find(|hook| hook.inactive.is_none());
    // Without the client's state file it has never run here, and will ask.
    let first = first.filter(|_| {
        !place.committed_only && place.client_state_file().exists() && !place.is_trusted()
    });
    let note = |hook: &Hook| {
        Finding::new(
            Severity::Note,
            Spot::new(hook.source, 0..0),
            "Claude Code has not recorded this folder as trusted",
        )
        .so("in interactive use it holds back all hooks until the folder is trusted")
        .fix("start `claude` here and accept the trust prompt")
    };
    first.map(note).into_iter().collect()
}

fn vanished(setup: &Setup) -> Vec<Finding> {
    const ENTRIES: usize = 50;
    let handlers = |path: &Path, bytes: &Option<Vec<u8>>| {
        let source = Source::new(SourceKind::Local, Document::new(path, bytes.clone()));
        crate::client::written_in(&source, setup.client)
            .into_iter()
            .map(|(event, handler)| {
                (
                    event,
                    crate::recipes::call::recognise(&handler)
                        .map_or_else(|| handler.text(), |recipe| recipe.name),
                )
            })
            .collect::<HashSet<_>>()
    };
    // Going back in time, only hookctl's last word on each hook counts.
    let (mut settled, mut findings) = (HashSet::new(), Vec::new());
    let mut present = std::collections::HashMap::new();
    let entries = history::here(&setup.place)
        .take(if setup.place.committed_only { 0 } else { ENTRIES })
        .flatten();
    for change in entries.flat_map(|entry| entry.changes()) {
        let Some(source) = setup
            .source_at(&change.path)
            .filter(|source| setup.sources[*source].document.fault.is_none())
        else {
            continue;
        };
        let (before, after) = (
            handlers(&change.path, &change.before.bytes),
            handlers(&change.path, &change.after.bytes),
        );
        let now = present
            .entry(source)
            .or_insert_with(|| handlers(&change.path, &setup.sources[source].document.bytes));
        let mut changed: Vec<_> = before
            .symmetric_difference(&after)
            .filter(|hook| settled.insert((source, (*hook).clone())))
            .collect();
        changed.sort();
        for (event, what) in
            changed.into_iter().filter(|hook| after.contains(*hook) && !now.contains(*hook))
        {
            let message = format!(
                "hookctl installed `{}` on {event} here, and it has since vanished",
                text::shorten(what, 60)
            );
            let finding = Finding::new(Severity::Note, Spot::new(source, 0..0), message)
                .so("something other than hookctl edited or rewrote the file");
            findings.push(finding.fix("if that was not meant, add it again"));
        }
    }
    findings
}
