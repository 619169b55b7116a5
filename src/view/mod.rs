//! What the CLI and the TUI both show, written once for either.

mod outcomes;
mod tree;

pub use outcomes::{decision, trial};
pub use tree::{broken_files, summary, tree};

use crate::doctor::{Severity, Status};
use crate::edit::diff::{self, LineKind};
use crate::edit::{Level, Note};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Paint {
    Plain,
    Strong,
    Faint,
    Accent,
    Good,
    Wary,
    Bad,
}

impl Paint {
    pub fn of(status: Status) -> Self {
        match status {
            Status::Ok => Self::Good,
            Status::Broken | Status::Failing => Self::Bad,
            Status::Duplicate | Status::Fragile => Self::Wary,
            _ => Self::Faint,
        }
    }

    pub fn of_severity(severity: Severity) -> Self {
        match severity {
            Severity::Error => Self::Bad,
            Severity::Warning => Self::Wary,
            Severity::Note => Self::Accent,
        }
    }
}

/// Somewhere to write lines. It makes their control characters visible.
pub trait Page {
    fn line<'a>(&mut self, pieces: impl IntoIterator<Item = (Paint, &'a str)>);

    fn say(&mut self, paint: Paint, text: &str) {
        self.line([(paint, text)]);
    }

    fn blank(&mut self) {
        self.line([]);
    }

    fn diff(&mut self, lines: &[diff::Line]) {
        for line in lines {
            let paint = match line.kind {
                LineKind::File => Paint::Strong,
                LineKind::Hunk => Paint::Accent,
                LineKind::Context => Paint::Plain,
                LineKind::Added => Paint::Good,
                LineKind::Removed => Paint::Bad,
            };
            self.say(paint, &line.text);
        }
    }

    fn notes(&mut self, notes: &[Note]) {
        let mut notes: Vec<_> = notes.iter().collect();
        notes.sort_by_key(|note| note.level != Level::Warning);
        for note in notes {
            let label = if note.level == Level::Warning {
                (Paint::Wary, "warning: ")
            } else {
                (Paint::Accent, "note: ")
            };
            self.line([label, (Paint::Plain, &note.text)]);
        }
    }

    fn error(&mut self, error: &crate::error::Error) {
        self.line([(Paint::Bad, "error: "), (Paint::Plain, &error.message)]);
        error
            .hints
            .iter()
            .for_each(|hint| self.line([(Paint::Accent, "hint: "), (Paint::Plain, hint)]));
    }
}
