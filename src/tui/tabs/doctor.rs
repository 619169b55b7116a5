//! The findings.

use super::{Item, Row};
use crate::doctor::{Finding, Severity, rules};
use crate::manage::{self, FixScope, Intent};
use crate::text::{self, secrets};
use crate::tui::app::Model;
use crate::tui::modals::preview;
use crate::tui::sheet::Sheet;
use crate::view::{Page, Paint};

pub fn rows(model: &Model) -> Vec<Row> {
    let row = |(index, finding): (usize, &Finding)| {
        let symbol = match finding.severity {
            Severity::Error => "✗ ",
            Severity::Warning => "! ",
            Severity::Note => "i ",
        };
        Row {
            item: Item::Finding(index),
            key: format!("{} {}", finding.rule, finding.message),
            mark: (Paint::of_severity(finding.severity), symbol.into()),
            text: (Paint::Plain, secrets::mask(&finding.message)),
            badge: (
                Paint::Good,
                if manage::is_repairable(&model.setup, finding) { "fix" } else { "" }.into(),
            ),
        }
    };
    model.report.findings.iter().enumerate().map(row).collect()
}

pub fn repair(finding: &Finding) -> Intent {
    Intent::Fix {
        scope: FixScope::One {
            rule: finding.rule,
            source: finding.spot.source,
            at: finding.spot.span.start,
        },
        unsafe_too: true,
    }
}

/// A finding in plain words.
pub fn describe(sheet: &mut Sheet, model: &Model, finding: &Finding) {
    let sentence = |clause: &str| text::sentence(&secrets::mask(clause));
    let document = finding.document(&model.setup);
    sheet.heading(Paint::of_severity(finding.severity), &secrets::mask(&finding.message));
    sheet.say(Paint::Plain, &sentence(&finding.consequence));
    sheet.line([(Paint::Accent, "Fix: "), (Paint::Plain, &secrets::mask(&finding.advice))]);
    let offer = match &finding.repair {
        _ if !manage::is_repairable(&model.setup, finding) => "",
        Some(repair) if repair.is_safe => " · f repairs it",
        _ => " · f offers a repair to check",
    };
    sheet.say(
        Paint::Faint,
        &format!(
            "{}:{}{offer}",
            model.setup.place.show(&document.path),
            document.line(finding.spot.span.start)
        ),
    );
}

/// With `is_patient`, the repair's diff too.
pub fn details(model: &Model, item: Option<&Item>, is_patient: bool) -> Sheet {
    let Some(Item::Finding(index)) = item else {
        let mut sheet = Sheet::default();
        sheet.heading(Paint::Good, "✓ No problems found.");
        sheet.say(
            Paint::Plain,
            &format!(
                "Checked {} with {} rules, for Claude Code {}.",
                text::count(model.setup.hooks.len(), "hook"),
                rules::all().count(),
                model.setup.client
            ),
        );
        sheet.blank();
        sheet.say(
            Paint::Faint,
            "If a hook still seems dead, select it on the first tab and press t to run it.",
        );
        return sheet;
    };
    let finding = &model.report.findings[*index];
    let mut sheet = Sheet::titled(format!("{}: {}", finding.severity.name(), finding.rule));
    describe(&mut sheet, model, finding);
    if is_patient && manage::is_repairable(&model.setup, finding) {
        sheet.blank();
        let plan = manage::plan(&model.setup, &repair(finding), false)
            .map(|plan| crate::edit::Plan { notes: Vec::new(), ..plan });
        preview::show(&mut sheet, model, &plan);
    }
    sheet
}
