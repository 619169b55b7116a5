//! Faults for which the client gives up on a whole file, or a part of it.

use std::collections::HashMap;

use serde_json::Value;

use super::{Check, Rule, rule};
use crate::client::flaw::{Flaw, FlawKind};
use crate::client::{Inactive, Setup};
use crate::doctor::{Action, Finding, Severity, Spot};
use crate::settings::json::{self, Node};
use crate::settings::{Document, Fault, SourceKind};
use crate::text;

pub static RULES: &[Rule] = &[
    rule(
        "unreadable-file",
        Check::Files(unreadable),
        "A settings file that cannot be read, or is past hookctl's limits.",
    ),
    rule(
        "invalid-json",
        Check::Files(invalid_json),
        "Comments, trailing commas, curly quotes and other syntax that voids the file.",
    ),
    rule(
        "repeated-key",
        Check::Files(repeated_key),
        "`hooks` or an event written twice, so that only the last counts.",
    ),
    rule(
        "setting-type",
        Check::Files(setting_type),
        "An unrelated setting whose wrong type or value voids the file.",
    ),
];

/// An error for each flaw of a wanted kind, with what is lost to it. `finish` adds the remedy.
pub(super) fn from_flaws(
    setup: &Setup,
    is_wanted: fn(&FlawKind) -> bool,
    finish: impl Fn(Finding, &Flaw, &Document) -> Finding,
) -> Vec<Finding> {
    let flaws = setup.flaws.iter().enumerate().flat_map(|(source, flaws)| {
        flaws.iter().enumerate().map(move |(index, flaw)| (source, index, flaw))
    });
    let wanted: Vec<_> = flaws
        .filter(|(source, _, flaw)| {
            is_wanted(&flaw.kind) && setup.sources[*source].unread.is_none()
        })
        .collect();
    let mut lost: HashMap<_, (Vec<usize>, Vec<usize>)> = HashMap::new();
    for (index, hook) in setup.hooks.iter().enumerate().filter(|_| !wanted.is_empty()) {
        match hook.inactive {
            Some(Inactive::Dropped(flaw)) => {
                lost.entry((hook.source, flaw)).or_default().0.push(index)
            }
            Some(Inactive::FileRejected(flaw)) => {
                lost.entry((hook.source, flaw)).or_default().1.push(index)
            }
            Some(Inactive::ClientStops(source, flaw)) => {
                lost.entry((source, flaw)).or_default().1.push(index)
            }
            _ => {}
        }
    }
    let finding = |(source, index, flaw): (usize, usize, &Flaw)| {
        let (own, bystanders) = lost.remove(&(source, index)).unwrap_or_default();
        let stops_client = setup.sources[source].kind == SourceKind::Managed && setup.stops_client;
        let consequence = match (flaw.voids, bystanders.as_slice()) {
            (false, _) if own.len() > 1 => {
                format!("Claude Code silently drops these {} hooks", own.len())
            }
            (false, _) => "Claude Code silently drops this hook".into(),
            (true, _) if stops_client => "Claude Code refuses to start".into(),
            (true, []) => "Claude Code rejects the whole file, with every setting in it".into(),
            (true, _) => format!(
                "Claude Code rejects the whole file, and {} with it: {}",
                dying(bystanders.len()),
                named(setup, &bystanders)
            ),
        };
        let finding =
            Finding::new(Severity::Error, Spot::new(source, flaw.span.clone()), &flaw.message)
                .so(consequence);
        finish(finding.about([own, bystanders].concat()), flaw, &setup.sources[source].document)
    };
    let is_off = |source: usize| {
        setup.sources[source].plugin.is_some()
            && setup.hooks.iter().any(|hook| {
                hook.source == source && matches!(hook.inactive, Some(Inactive::PluginOff(_)))
            })
    };
    wanted.into_iter().filter(|(source, ..)| !is_off(*source)).map(finding).collect()
}

fn dying(count: usize) -> String {
    format!(
        "{} {}",
        text::count(count, "well-formed hook"),
        if count == 1 { "dies" } else { "die" }
    )
}

/// "PreToolUse `./guard.sh`, Stop `say done` and 3 more"
pub(super) fn named(setup: &Setup, hooks: &[usize]) -> String {
    let name = |index: &usize| {
        let hook = &setup.hooks[*index];
        let what = crate::recipes::call::recognise(&hook.handler)
            .map_or_else(|| hook.handler.text(), |recipe| recipe.name);
        format!(
            "{} `{}`",
            hook.event,
            text::shorten(&text::secrets::mask(&text::shorten(&what, 400)), 48)
        )
    };
    let more =
        hooks.len().checked_sub(6).map_or(String::new(), |more| format!(" and {} more", more + 1));
    hooks.iter().take(5).map(name).collect::<Vec<_>>().join(", ") + &more
}

fn unreadable(setup: &Setup) -> Vec<Finding> {
    let mut findings = from_flaws(
        setup,
        |kind| *kind == FlawKind::Unreadable,
        |finding, _, document| match document.fault {
            Some(Fault::PastLimit(_)) => finding
                .so("its hooks cannot be checked or changed")
                .fix("make it an ordinary settings file"),
            _ => finding.so("none of its hooks run").fix("make it a readable file"),
        },
    );
    for (index, source) in
        setup.sources.iter().enumerate().filter(|(_, source)| !source.document.exists())
    {
        if let Ok(target) = std::fs::read_link(source.path()) {
            let message =
                format!("the file is a link to {}, which does not exist", target.display());
            findings.push(
                Finding::new(Severity::Error, Spot::new(index, 0..0), message)
                    .so("none of its hooks run")
                    .fix("restore the target, or remove the link"),
            );
        }
    }
    if let Some(error) = setup.disabled.as_ref().err().filter(|_| !setup.place.committed_only) {
        let finding = Finding::new(Severity::Warning, Spot::new(0, 0..0), &error.message);
        findings.push(finding.so("none can be shown or enabled").fix(error.hints.join("; ")));
    }
    findings
}

fn invalid_json(setup: &Setup) -> Vec<Finding> {
    from_flaws(
        setup,
        |kind| *kind == FlawKind::Syntax,
        |finding, _, document| {
            let finding = Finding {
                message: if document.text.starts_with("---") {
                    finding.message.clone()
                } else {
                    format!("invalid JSON: {}", finding.message)
                },
                ..finding
            };
            match crate::settings::mend::mend(&document.text) {
                Some(mended) if mended.drops_text => finding
                    .fix("make it strict JSON: no comments or code fences, and each backslash doubled")
                    .repaired(false, Action::Rewrite(mended.text)),
                Some(mended) => finding
                    .fix("correct the punctuation")
                    .repaired(true, Action::Rewrite(mended.text)),
                None => finding.fix("correct the text at this place"),
            }
        },
    )
}

fn repeated_key(setup: &Setup) -> Vec<Finding> {
    from_flaws(
        setup,
        |kind| *kind == FlawKind::RepeatedKey,
        |finding, flaw, document| {
            let severity = Severity::error_if(!finding.hooks.is_empty());
            let finding = Finding { severity, ..finding }.fix("merge the two into one");
            finding.repaired(
                true,
                merged(document, flaw).filter(|_| document.fault.is_none()).map(Action::Rewrite),
            )
        },
    )
}

/// The text with the contents of a hidden member moved, as written, to the front of the one that counts.
fn merged(document: &Document, flaw: &Flaw) -> Option<String> {
    let (text, members) =
        (&document.text, document.root.as_ref()?.at(flaw.pointer.parent()?)?.members());
    let index = members.iter().position(|member| member.key_span == flaw.span)?;
    let (hidden, live) = (
        &members[index].value,
        &members.iter().rfind(|member| member.key == members[index].key)?.value,
    );
    (hidden.type_name() == live.type_name() && hidden.scalar().is_none()).then_some(())?;
    let inside = |node: &Node| &text[node.span.start + 1..node.span.end - 1];
    let moved = match (inside(hidden).trim_end(), inside(live).trim()) {
        ("", _) => String::new(),
        (moved, "") => moved.to_owned(),
        (moved, _) => format!("{moved},"),
    };
    let (cut, resumes) = (members[index].key_span.start, members.get(index + 1)?.key_span.start);
    Some(
        [&text[..cut], &text[resumes..=live.span.start], &moved, &text[live.span.start + 1..]]
            .concat(),
    )
}

fn setting_type(setup: &Setup) -> Vec<Finding> {
    from_flaws(
        setup,
        |kind| matches!(kind, FlawKind::SettingType(_)),
        |finding, flaw, document| {
            let FlawKind::SettingType(expected) = &flaw.kind else { return finding };
            let written = document
                .root
                .as_ref()
                .and_then(|root| root.at(&flaw.pointer))
                .and_then(json::Node::as_str);
            let Some(meant) = written.and_then(|written| meant_value(written, expected)) else {
                return finding.fix("correct or remove this setting");
            };
            // A permission that comes back to life must be the user's own choice.
            let is_safe = !flaw.pointer.as_str().starts_with("/permissions")
                || meant.as_str().is_some_and(|mode| mode != "bypassPermissions");
            finding
                .fix(format!("write {meant}"))
                .repaired(is_safe, Action::set(flaw.pointer.clone(), meant))
        },
    )
}

fn meant_value(written: &str, expected: &str) -> Option<Value> {
    match expected {
        "boolean" => written.to_lowercase().parse::<bool>().ok().map(Value::from),
        "number" | "positive" => {
            written.parse::<u32>().ok().filter(|number| *number > 0).map(Value::from)
        }
        "array" | "strings" => Some(Value::from([written])),
        _ => text::closest(written, expected.strip_prefix('=')?.split(',')).map(Value::from),
    }
}
