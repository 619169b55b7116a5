//! The four tabs. Each is a list of rows with the selected one's details beside it.

pub mod doctor;
pub mod history;
pub mod hooks;
pub mod recipes;

use ratatui::prelude::*;

use super::sheet::{frame_of, styled};
use crate::text;
use crate::view::Paint;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tab {
    Hooks,
    Recipes,
    Doctor,
    History,
}

impl Tab {
    pub const ALL: [Self; 4] = [Self::Hooks, Self::Recipes, Self::Doctor, Self::History];
}

/// What a row stands for. The numbers index the model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Item {
    BrokenFile(usize),
    Event(String),
    /// With its event and the hooks below it.
    Matcher(String, Vec<usize>),
    Hook(usize),
    Recommended,
    Recipe(usize),
    Finding(usize),
    Change(usize),
}

pub struct Row {
    pub item: Item,
    /// The same for the same thing after a reload.
    pub key: String,
    pub mark: (Paint, String),
    pub text: (Paint, String),
    pub badge: (Paint, String),
}

#[derive(Default)]
pub struct List {
    pub rows: Vec<Row>,
    selected: usize,
    top: usize,
    /// Where its rows were last drawn.
    pub area: Rect,
}

impl List {
    pub fn selected(&self) -> Option<&Row> {
        self.rows.get(self.selected)
    }

    /// Keeps the selection on the same thing, or else in the same place.
    pub fn replace(&mut self, rows: Vec<Row>) {
        let same = self.selected().and_then(|old| rows.iter().position(|row| row.key == old.key));
        self.selected = same.unwrap_or(self.selected.min(rows.len().saturating_sub(1)));
        self.rows = rows;
    }

    pub fn select(&mut self, is_it: impl Fn(&Row) -> bool) {
        self.selected = self.rows.iter().position(is_it).unwrap_or(self.selected);
    }

    pub fn step(&mut self, step: isize) {
        self.selected =
            self.selected.saturating_add_signed(step).min(self.rows.len().saturating_sub(1));
    }

    pub fn click(&mut self, at: Position) {
        let row = self.top + usize::from(at.y.saturating_sub(self.area.y));
        if self.area.contains(at) && row < self.rows.len() {
            self.selected = row;
        }
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, title: &str, has_focus: bool) {
        let place = if self.rows.len() + 2 > usize::from(area.height) {
            format!(" {} of {} ", self.selected + 1, self.rows.len())
        } else {
            String::new()
        };
        let block = frame_of(title, has_focus).title_bottom(Line::from(place).right_aligned());
        self.area = block.inner(area);
        frame.render_widget(block, area);
        let height = usize::from(self.area.height).max(1);
        self.top = self
            .top
            .clamp((self.selected + 1).saturating_sub(height), self.selected)
            .min(self.rows.len().saturating_sub(height));
        for ((index, row), line_area) in
            self.rows.iter().enumerate().skip(self.top).zip(self.area.rows())
        {
            let is_selected = index == self.selected && has_focus;
            let badge =
                if row.badge.1.is_empty() { String::new() } else { format!(" {} ", row.badge.1) };
            let room = usize::from(line_area.width)
                .saturating_sub(1 + row.mark.1.chars().count() + badge.chars().count());
            let pieces = [
                (Paint::Strong, if is_selected { "›" } else { " " }),
                (row.mark.0, &row.mark.1),
                (row.text.0, &text::fit(&text::visible(&row.text.1), room)),
                (row.badge.0, &badge),
            ];
            let line = if is_selected {
                styled(pieces.map(|(_, piece)| (Paint::Plain, piece))).reversed()
            } else {
                styled(pieces)
            };
            frame.render_widget(line, line_area);
        }
    }
}
