//! `hookctl list`

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::{Context, Out, Outcome, Page, Paint, output};
use crate::client::{Inactive, Setup};
use crate::doctor::{self, Depth, Report, Severity};
use crate::error::Result;
use crate::{text, view};

pub fn list(context: &Context) -> Result<Outcome> {
    let setup = context.setup();
    let report = doctor::examine(&setup, Depth::Hooks);
    if context.json { as_json(&setup, &report) } else { as_text(&setup, &report) }
        .print()
        .map(|()| Outcome::Done)
}

fn as_json(setup: &Setup, report: &Report) -> Out {
    let row = |(index, hook): (usize, &crate::client::Hook)| {
        let source = setup.source_of(hook);
        json!({
            "id": hook.id,
            "source": source.kind,
            "file": source.path().to_string_lossy(),
            "line": setup.line(hook),
            "event": hook.event,
            "matcher": hook.matcher,
            "type": hook.handler.kind(),
            "command": hook.handler.text(),
            "recipe": report.facts[index].recipe.as_ref().map(|recipe| &recipe.name),
            "status": report.status(setup, index).name(),
            "reason": report.headline(setup, index),
        })
    };
    let broken = |(source, cause): (usize, String)| {
        json!({
            "source": setup.sources[source].kind,
            "file": setup.sources[source].path().to_string_lossy(),
            "status": "broken",
            "reason": cause,
        })
    };
    let (hooks, files): (Vec<_>, Vec<_>) = (
        setup.hooks.iter().enumerate().map(row).collect(),
        view::broken_files(setup).into_iter().map(broken).collect(),
    );
    let mut all = json!({"client_version": setup.client.to_string()});
    (all["hooks"], all["broken_files"]) = (hooks.into(), files.into());
    Out::json(&all)
}

fn as_text(setup: &Setup, report: &Report) -> Out {
    let mut out = Out::default();
    for (source, cause) in view::broken_files(setup) {
        let source = &setup.sources[source];
        out.line([
            (Paint::Bad, "✗ "),
            (Paint::Strong, &setup.place.show(source.path())),
            (Paint::Bad, &format!(" ({}) is broken: ", source.label())),
            (Paint::Plain, &cause),
        ]);
    }
    if let Err(error) = &setup.disabled {
        out.line([(Paint::Bad, "✗ "), (Paint::Plain, &error.message)]);
    }
    let titles: Vec<_> = (0..setup.hooks.len()).map(|hook| report.title(setup, hook)).collect();
    let room = output::width().map(|width| width - 35);
    let column =
        titles.iter().map(|title| title.width()).max().unwrap_or(0).min(room.unwrap_or(60));
    for branch in view::tree(setup, 0..setup.hooks.len()) {
        out.say(Paint::Strong, &branch.title());
        for (matcher, hooks) in &branch.groups {
            let title = branch.matcher_title(matcher);
            let (indent, padding) = if title.is_some() { ("    ", 0) } else { ("  ", 2) };
            title.into_iter().for_each(|title| out.say(Paint::Accent, &format!("  {title}")));
            for index in hooks {
                let (hook, status, title) =
                    (&setup.hooks[*index], report.status(setup, *index), &titles[*index]);
                // A pipe gets the whole command.
                let title = text::fit(
                    title,
                    if room.is_some() {
                        column + padding
                    } else {
                        title.width().max(column + padding)
                    },
                );
                out.line([
                    (Paint::of(status), &*format!("{indent}{} ", status.symbol())),
                    (Paint::Plain, &format!("{title}  {:8} ", setup.source_of(hook).kind.name())),
                    (Paint::Faint, &format!("{}  ", hook.id)),
                    (Paint::of(status), status.name()),
                ]);
                match hook.inactive {
                    Some(Inactive::FileRejected(_) | Inactive::Disabled(_)) => {}
                    _ => report.headline(setup, *index).into_iter().for_each(|headline| {
                        out.say(Paint::Faint, &format!("{indent}  {headline}"))
                    }),
                }
            }
        }
    }
    let troubles = report.count(Severity::Error) + report.count(Severity::Warning);
    if setup.hooks.is_empty() && troubles == 0 {
        out.say(
            Paint::Plain,
            "No hooks yet. `hookctl add recommended` proposes a set for this project.",
        );
    } else {
        out.blank();
        out.line([
            (Paint::Plain, &*view::summary(setup, report)),
            (Paint::Faint, if troubles > 0 { "  (`hookctl doctor` says more)" } else { "" }),
        ]);
    }
    out
}
