//! A change's diff and warnings, before it is applied.

use super::Modal;
use crate::edit::{Plan, diff};
use crate::error::Result;
use crate::manage::{self, Intent};
use crate::settings::Scope;
use crate::tui::app::Model;
use crate::tui::sheet::Sheet;
use crate::view::{Page, Paint};

pub struct Preview {
    pub intent: Intent,
    pub force: bool,
    /// `None` until it has been worked out.
    pub plan: Option<Result<Plan>>,
    pub sheet: Sheet,
    /// The form to go back to.
    pub behind: Option<Modal>,
}

pub fn next_scope(scope: Scope, step: isize) -> Scope {
    let index = Scope::ALL.iter().position(|other| *other == scope).unwrap_or(0) as isize;
    Scope::ALL[(index + step).rem_euclid(3) as usize]
}

impl Preview {
    pub fn new(intent: Intent, behind: Option<Modal>) -> Self {
        Self { intent, force: false, plan: None, sheet: Sheet::titled("Preview"), behind }
    }

    pub fn scope(&mut self) -> Option<&mut Scope> {
        match &mut self.intent {
            Intent::Install { scope, .. }
            | Intent::Add { scope, .. }
            | Intent::Import { scope, .. }
            | Intent::Move { to: scope, .. } => Some(scope),
            _ => None,
        }
    }

    /// Whether it has turned out that there is nothing to apply.
    pub fn is_futile(&self) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.as_ref().ok().is_none_or(Plan::is_empty))
    }

    pub fn work_out(&mut self, model: &Model) {
        let plan = manage::plan(&model.setup, &self.intent, self.force);
        let summary = plan
            .as_ref()
            .ok()
            .filter(|plan| !plan.is_empty())
            .map_or("Preview", |plan| &plan.summary);
        let mut sheet = Sheet::titled(summary);
        self.scope().into_iter().for_each(|scope| show_scopes(&mut sheet, *scope));
        show(&mut sheet, model, &plan);
        (self.plan, self.sheet) = (Some(plan), sheet);
    }
}

pub fn show_scopes(sheet: &mut Sheet, chosen: Scope) {
    let names = Scope::ALL.map(|scope| {
        if scope == chosen {
            (Paint::Strong, format!("[{scope}] "))
        } else {
            (Paint::Faint, format!(" {scope}  "))
        }
    });
    sheet.line(
        names
            .iter()
            .map(|(paint, name)| (*paint, name.as_str()))
            .chain([(Paint::Accent, chosen.audience())]),
    );
    sheet.blank();
}

/// The warnings come first: the diff may run past the bottom.
pub fn show(sheet: &mut Sheet, model: &Model, plan: &Result<Plan>) {
    match plan {
        Err(error) => {
            let hints = error
                .hints
                .iter()
                .map(|hint| hint.replace("--force", "! in the preview"))
                .collect();
            sheet.error(&crate::error::Error { hints, ..error.clone() });
        }
        Ok(plan) => {
            sheet.notes(&plan.notes);
            if !plan.notes.is_empty() {
                sheet.blank();
            }
            sheet.diff(&diff::lines(&plan.changes, &model.setup.place));
            if plan.is_empty() {
                sheet.say(Paint::Plain, "Nothing to change.");
            }
        }
    }
}
