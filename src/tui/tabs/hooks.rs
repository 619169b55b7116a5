//! The merged tree, and the details of a hook.

use std::collections::{HashMap, HashSet};

use super::{Item, Row};
use crate::client::dispatch::{Decision, Starts};
use crate::client::{Matcher, events};
use crate::doctor::Status;
use crate::manage;
use crate::settings::SourceKind;
use crate::text::{self, secrets};
use crate::tui::app::Model;
use crate::tui::form::Field;
use crate::tui::sheet::Sheet;
use crate::view::{self, Page, Paint};

const SCRIPT_LINES: usize = 400;

pub struct Filter {
    pub search: Field,
    pub layer: Option<SourceKind>,
    /// The keys of the folded rows.
    pub folded: HashSet<String>,
}

impl Default for Filter {
    fn default() -> Self {
        Self { search: Field::text("search", ""), layer: None, folded: HashSet::new() }
    }
}

impl Filter {
    pub fn title(&self) -> String {
        let parts = [
            self.layer.map(|layer| format!("{} layer", layer.name())),
            Some(self.search.value())
                .filter(|text| !text.is_empty())
                .map(|text| format!("/{text}")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

/// With `decisions`, only those hooks are shown, lit by whether they start.
pub fn rows(model: &Model, filter: &Filter, decisions: Option<&[Decision]>) -> Vec<Row> {
    let (setup, report) = (&model.setup, &model.report);
    let starts: Option<HashMap<_, _>> = decisions.map(|decisions| {
        decisions.iter().map(|decision| (decision.hook, decision.starts)).collect()
    });
    let sought = filter.search.value().to_lowercase();
    let is_shown = |index: &usize| {
        let (hook, source) = (&setup.hooks[*index], setup.source_of(&setup.hooks[*index]));
        let about = || {
            format!(
                "{} {} {} {} {} {}",
                hook.event,
                hook.matcher.as_deref().unwrap_or(""),
                hook.handler.text(),
                source.label(),
                hook.id,
                report.status(setup, *index).name()
            )
            .to_lowercase()
        };
        let is_found = || {
            sought.is_empty()
                || Some(about())
                    .is_some_and(|about| sought.split_whitespace().all(|word| about.contains(word)))
        };
        starts.as_ref().map_or_else(
            || filter.layer.is_none_or(|layer| layer == source.kind) && is_found(),
            |starts| starts.contains_key(index),
        )
    };
    let broken = |(source, _): (usize, String)| Row {
        item: Item::BrokenFile(source),
        key: setup.place.show(setup.sources[source].path()),
        mark: (Paint::Bad, "✗ ".into()),
        text: (Paint::Bad, setup.place.show(setup.sources[source].path())),
        badge: (Paint::Bad, "broken".into()),
    };
    let mut rows: Vec<_> = view::broken_files(setup).into_iter().map(broken).collect();
    let branch_row = |rows: &mut Vec<Row>,
                      item,
                      key: String,
                      indent: &str,
                      text: (Paint, String),
                      count: usize| {
        let is_folded = filter.folded.contains(&key) && sought.is_empty() && starts.is_none();
        let badge = (Paint::Faint, if is_folded { count.to_string() } else { String::new() });
        rows.push(Row {
            item,
            key,
            mark: (Paint::Faint, format!("{indent}{} ", if is_folded { '▸' } else { '▾' })),
            text,
            badge,
        });
        is_folded
    };
    for branch in view::tree(setup, (0..setup.hooks.len()).filter(is_shown)) {
        let count = branch.groups.iter().map(|(_, hooks)| hooks.len()).sum();
        if branch_row(
            &mut rows,
            Item::Event(branch.name.into()),
            branch.name.into(),
            "",
            (Paint::Strong, branch.title()),
            count,
        ) {
            continue;
        }
        for (matcher, hooks) in &branch.groups {
            let title = branch.matcher_title(matcher);
            let indent = if title.is_some() { "    " } else { "  " };
            let item = Item::Matcher(branch.name.into(), hooks.clone());
            if title.is_some_and(|title| {
                branch_row(
                    &mut rows,
                    item,
                    format!("{}/{matcher}", branch.name),
                    "  ",
                    (Paint::Accent, title),
                    hooks.len(),
                )
            }) {
                continue;
            }
            rows.extend(hooks.iter().map(|index| {
                hook_row(model, *index, indent, starts.as_ref().map(|starts| starts[index]))
            }));
        }
    }
    rows
}

fn hook_row(model: &Model, index: usize, indent: &str, starts: Option<Starts>) -> Row {
    let (hook, status) = (&model.setup.hooks[index], model.report.status(&model.setup, index));
    let layer = model.setup.source_of(hook).kind.name();
    let (paint, symbol, text_paint, badge) = match (starts, status) {
        (Some(Starts::Yes), _) => (Paint::Good, '▶', Paint::Good, "runs".into()),
        (Some(Starts::Depends), _) => (Paint::Wary, '?', Paint::Wary, "depends".into()),
        (Some(Starts::No), _) => (Paint::Faint, '○', Paint::Faint, "skipped".into()),
        (None, Status::Disabled | Status::Off | Status::NotLoaded) => {
            (Paint::Faint, status.symbol(), Paint::Faint, format!("{} {layer}", status.name()))
        }
        (None, _) => (Paint::of(status), status.symbol(), Paint::Plain, layer.into()),
    };
    Row {
        item: Item::Hook(index),
        key: hook.id.clone(),
        mark: (paint, format!("{indent}{symbol} ")),
        text: (text_paint, without_project_folder(&model.titles[index])),
        badge: (Paint::Faint, badge),
    }
}

/// In a narrow row, the usual start of a script's path would crowd out its name.
fn without_project_folder(title: &str) -> String {
    let plain = title.replace(['"', '{', '}'], "");
    let rest = plain.split_once("$CLAUDE_PROJECT_DIR/");
    rest.map_or(title.into(), |(before, path)| {
        format!("{before}…/{}", path.trim_start_matches(".claude/hooks/"))
    })
}

pub fn details(model: &Model, item: Option<&Item>) -> Sheet {
    let setup = &model.setup;
    let mut sheet = Sheet::default();
    match item {
        Some(Item::Hook(index)) => return hook(model, *index),
        Some(Item::BrokenFile(source)) => {
            let findings =
                model.report.findings.iter().filter(|finding| {
                    finding.spot.source == *source && finding.spot.script.is_none()
                });
            findings
                .take(5)
                .for_each(|finding| super::doctor::describe(&mut sheet, model, finding));
        }
        Some(Item::Event(name)) => {
            sheet.title = name.clone();
            match events::named(name) {
                Some(event) => describe_event(&mut sheet, event),
                None => sheet
                    .say(Paint::Bad, "Claude Code has no such event, so nothing under it runs."),
            }
        }
        Some(Item::Matcher(event, hooks)) => {
            let written = setup.hooks[hooks[0]].matcher.as_deref();
            sheet.title = written.unwrap_or("(any)").into();
            events::named(event).into_iter().for_each(|event| {
                describe_matcher(&mut sheet, &Matcher::new(written, event, setup.client), event)
            });
        }
        _ if setup.hooks.is_empty() => return welcome(model),
        _ => sheet.say(Paint::Plain, "No hook matches. Esc clears the search and the filter."),
    }
    sheet
}

pub fn describe_event(sheet: &mut Sheet, event: &events::Event) {
    sheet.say(Paint::Plain, &text::sentence(event.summary));
    sheet.say(Paint::Faint, &format!("Exit status 2 {}.", event.exit_two));
}

pub fn describe_matcher(sheet: &mut Sheet, matcher: &Matcher, event: &events::Event) {
    let mut subjects = matcher.subjects(event);
    subjects.retain(|subject| !event.is_about_a_tool() || crate::client::tools::exists(subject));
    match matcher {
        _ if event.subject == events::Subject::Nothing => {
            sheet.say(Paint::Plain, &format!("{} takes no matcher.", event.name))
        }
        Matcher::Invalid(cause) => sheet.say(
            Paint::Bad,
            &format!("✗ Not a valid regular expression ({cause}), so it matches nothing."),
        ),
        _ if matcher.matches_everything() => sheet.say(Paint::Good, "✓ Matches everything."),
        _ if subjects.is_empty() => {
            sheet.say(Paint::Wary, "! Matches nothing that Claude Code has built in.")
        }
        _ => sheet.line([(Paint::Good, "✓ Matches "), (Paint::Plain, &subjects.join(", "))]),
    }
}

fn welcome(model: &Model) -> Sheet {
    let mut sheet = Sheet::titled("No hooks yet");
    sheet.heading(Paint::Plain, "Recommended for this project");
    sheet.blank();
    for (name, reason) in manage::recommended(&model.setup) {
        sheet.line([(Paint::Accent, &*format!("  {name:16}")), (Paint::Plain, &reason)]);
    }
    sheet.blank();
    for (key, what) in [
        ("enter", "see the diff for this set; nothing is written until you confirm"),
        ("a", "choose recipes yourself"),
        ("n", "write a hook of your own, or paste one to import it"),
    ] {
        sheet.line([(Paint::Strong, &*format!("  {key:7}")), (Paint::Plain, what)]);
    }
    sheet
}

fn hook(model: &Model, index: usize) -> Sheet {
    let (setup, report) = (&model.setup, &model.report);
    let (hook, status, facts) =
        (&setup.hooks[index], report.status(setup, index), &report.facts[index]);
    let mut sheet = Sheet::titled(format!("{} {}", status.symbol(), status.name()));
    if let Some(reason) = setup.reason(hook).filter(|_| facts.findings.is_empty()) {
        sheet.heading(
            Paint::of(status),
            &text::sentence(&reason.replace(&format!("`hookctl enable {}`", hook.id), "space")),
        );
    }
    report
        .findings_of(index)
        .take(8)
        .for_each(|finding| super::doctor::describe(&mut sheet, model, finding));
    if let Some(recipe) =
        facts.recipe.as_ref().and_then(|recipe| crate::recipes::find(&recipe.name).ok())
    {
        sheet.heading(Paint::Plain, &recipe.summary);
    }
    sheet.heading(
        Paint::Plain,
        &format!("{} {}", hook.event, hook.matcher.as_deref().unwrap_or("")),
    );
    sheet.fact("layer", &setup.source_of(hook).label());
    sheet.fact("file", &setup.location(hook));
    sheet.fact("id", &hook.id);
    for (name, value) in hook
        .handler
        .0
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, value)| *name != "type" || *value != "command")
    {
        let value = match value.as_object().filter(|_| name == "headers" || name == "env") {
            Some(members) => members
                .keys()
                .map(|key| format!("{key}: {}", secrets::MASK))
                .collect::<Vec<_>>()
                .join(", "),
            None => secrets::mask(&text::shorten(
                &value.as_str().map_or_else(|| value.to_string(), str::to_owned),
                4000,
            )),
        };
        value.lines().enumerate().for_each(|(line, text)| {
            sheet.fact(&format!("{}  ", if line == 0 { name } else { "" }), text)
        });
    }
    if let Some(reason) = manage::read_only_reason(setup, hook) {
        sheet.blank();
        sheet.say(
            Paint::Faint,
            &format!(
                "{} {}",
                text::sentence(&reason.message),
                text::sentence(&reason.hints.join(" "))
            ),
        );
    }
    for script in &facts.scripts {
        sheet.heading(Paint::Plain, &setup.place.show(&script.path));
        for (number, line) in script.text.lines().take(SCRIPT_LINES).enumerate() {
            sheet.line([
                (Paint::Faint, &*format!("{:>3}  ", number + 1)),
                (Paint::Plain, &secrets::mask(&text::shorten(&line.replace('\t', "    "), 400))),
            ]);
        }
    }
    sheet
}
