//! The changes that hookctl has made here.

use std::collections::HashSet;

use super::{Item, Row};
use crate::edit::diff;
use crate::text;
use crate::tui::app::Model;
use crate::tui::sheet::Sheet;
use crate::view::{Page, Paint};

pub fn rows(model: &Model) -> Vec<Row> {
    let undone: HashSet<_> =
        model.history().iter().flatten().filter_map(|entry| entry.undoes).collect();
    let row = |(index, entry): (usize, &crate::error::Result<crate::edit::history::Entry>)| {
        let (key, mark, text, badge) = match entry {
            Ok(entry) if undone.contains(&entry.id) => (
                entry.id.to_string(),
                (Paint::Faint, "○ "),
                (Paint::Faint, &*entry.summary),
                "undone".into(),
            ),
            Ok(entry) => (
                entry.id.to_string(),
                (Paint::Accent, if entry.undoes.is_some() { "↶ " } else { "• " }),
                (Paint::Plain, &*entry.summary),
                text::local_time(entry.time())[5..16].into(),
            ),
            Err(error) => (
                error.message.clone(),
                (Paint::Bad, "✗ "),
                (Paint::Bad, "a damaged entry"),
                String::new(),
            ),
        };
        Row {
            item: Item::Change(index),
            key,
            mark: (mark.0, mark.1.into()),
            text: (text.0, text.1.into()),
            badge: (Paint::Faint, badge),
        }
    };
    model.history().iter().enumerate().map(row).collect()
}

pub fn details(model: &Model, item: Option<&Item>) -> Sheet {
    let mut sheet = Sheet::default();
    match item.and_then(|item| {
        if let Item::Change(index) = item { model.history().get(*index) } else { None }
    }) {
        None => sheet.say(Paint::Plain, "hookctl has changed nothing here yet."),
        Some(Err(error)) => sheet.error(error),
        Some(Ok(entry)) => {
            sheet.title = text::local_time(entry.time());
            sheet.heading(Paint::Plain, &entry.summary);
            sheet.diff(&diff::lines(&entry.changes(), &model.setup.place));
        }
    }
    sheet
}
