//! A column of fields, with completion.

use crossterm::event::{Event, KeyCode};
use ratatui::prelude::*;
use tui_input::Input;
use tui_input::backend::crossterm::to_input_request;

use super::keys::Action;
use super::sheet::{frame_of, style, styled};
use crate::view::Paint;

pub struct Field {
    pub name: String,
    input: Input,
    /// What was typed, with the suggestion that is shown after it.
    value: String,
    first_value: String,
    /// What can be completed; for a choice, all that it can be.
    pub words: Vec<String>,
    is_choice: bool,
    pub is_hidden: bool,
}

impl Field {
    pub fn text(name: &str, value: &str) -> Self {
        Self {
            name: name.into(),
            input: Input::new(value.into()),
            value: value.into(),
            first_value: value.into(),
            words: Vec::new(),
            is_choice: false,
            is_hidden: false,
        }
    }

    pub fn choice<'a>(name: &str, value: &str, choices: impl IntoIterator<Item = &'a str>) -> Self {
        Self { is_choice: true, ..Self::text(name, value).completing(choices) }
    }

    pub fn completing<'a>(self, words: impl IntoIterator<Item = &'a str>) -> Self {
        Self { words: words.into_iter().map(str::to_owned).collect(), ..self }
    }

    pub fn value(&self) -> &str {
        &self.value
    }

    pub fn is_changed(&self) -> bool {
        self.value() != self.first_value
    }

    /// The last item of a list, which is what gets completed.
    fn stem(&self) -> &str {
        self.input.value().rsplit(['|', ',']).next().unwrap_or_default()
    }

    pub fn suggestions(&self) -> impl Iterator<Item = &String> {
        let stem = self.stem().to_lowercase();
        self.words
            .iter()
            .filter(move |word| !self.is_choice && word.to_lowercase().starts_with(&stem))
    }

    fn completion(&self) -> Option<&String> {
        self.suggestions().next().filter(|_| {
            !self.stem().is_empty() && self.words.iter().all(|word| word != self.stem())
        })
    }

    pub fn edit(&mut self, event: &Event) {
        match event {
            Event::Key(key) if self.is_choice => {
                let (count, at) = (
                    self.words.len(),
                    self.words.iter().position(|word| word == self.value()).unwrap_or(0),
                );
                let step = if matches!(key.code, KeyCode::Left | KeyCode::Char('h')) {
                    count - 1
                } else {
                    1
                };
                self.input = Input::new(self.words[(at + step) % count].clone());
            }
            Event::Paste(text) if !self.is_choice => {
                let typed = self.input.value();
                let (before, after) = typed.split_at(
                    typed.char_indices().nth(self.input.cursor()).map_or(typed.len(), |(at, _)| at),
                );
                let start = format!(
                    "{before}{}",
                    text.replace("\r\n", "\n").replace('\r', "\n").trim_end_matches('\n')
                );
                self.input =
                    Input::new(format!("{start}{after}")).with_cursor(start.chars().count());
            }
            _ => {
                to_input_request(event).and_then(|request| self.input.handle(request));
            }
        }
        let typed = self.input.value();
        self.value = self.completion().map_or(typed.into(), |word| {
            format!("{}{word}", &typed[..typed.len() - self.stem().len()])
        });
    }

    /// Draws the value after `label`, and returns where the cursor is.
    pub fn draw(&self, frame: &mut Frame, area: Rect, label: Line, has_focus: bool) -> Position {
        let [label_area, area] =
            Layout::horizontal([Constraint::Length(label.width() as u16), Constraint::Fill(1)])
                .areas(area);
        frame.render_widget(label, label_area);
        // Control characters are drawn as one column each, so the cursor is measured on what is drawn.
        let shown = Input::new(crate::text::visible(self.input.value()).into_owned())
            .with_cursor(self.input.cursor());
        let scroll = if has_focus {
            shown.visual_scroll(usize::from(area.width).saturating_sub(1))
        } else {
            0
        };
        let ghost = self.value.get(self.input.value().len()..).unwrap_or("");
        let line = if self.is_choice {
            styled([
                (Paint::Faint, "‹ "),
                (Paint::Plain, if self.value().is_empty() { "default" } else { self.value() }),
                (Paint::Faint, " ›"),
            ])
        } else {
            styled([(Paint::Plain, shown.value()), (Paint::Faint, ghost)])
        };
        frame.render_widget(
            ratatui::widgets::Paragraph::new(line)
                .scroll((0, if self.is_choice { 0 } else { scroll.min(60_000) as u16 })),
            area,
        );
        Position::new(
            area.x
                + if self.is_choice {
                    0
                } else {
                    shown.visual_cursor().saturating_sub(scroll).min(area.width.into()) as u16
                },
            area.y,
        )
    }
}

pub struct Form {
    pub title: String,
    pub fields: Vec<Field>,
    pub focus: usize,
}

impl Form {
    pub fn new(title: impl Into<String>, fields: Vec<Field>) -> Self {
        Self { title: title.into(), fields, focus: 0 }
    }

    pub fn field(&mut self, name: &str) -> &mut Field {
        self.fields.iter_mut().find(|field| field.name == name).expect("the form has this field")
    }

    pub fn value(&self, name: &str) -> &str {
        self.fields
            .iter()
            .find(|field| field.name == name && !field.is_hidden)
            .map_or("", Field::value)
    }

    pub fn focused(&self) -> &Field {
        &self.fields[self.focus]
    }

    pub fn height(&self) -> u16 {
        self.fields.iter().filter(|field| !field.is_hidden).count() as u16 + 2
    }

    /// Takes a form's action, or else the event as typing.
    pub fn handle(&mut self, action: Option<Action>, event: &Event) {
        match action {
            Some(Action::Step(step)) => {
                self.complete();
                self.step(step);
            }
            Some(Action::Complete) if !self.complete() => self.step(1),
            Some(_) => {}
            None => self.fields[self.focus].edit(event),
        }
    }

    /// Takes the suggestion that is shown, if there is one.
    fn complete(&mut self) -> bool {
        let field = &mut self.fields[self.focus];
        let is_suggested = field.value != field.input.value();
        if is_suggested {
            field.input = Input::new(field.value.clone());
        }
        is_suggested
    }

    fn step(&mut self, step: isize) {
        let count = self.fields.len() as isize;
        let others = (1..=count)
            .map(|steps| (self.focus as isize + step * steps).rem_euclid(count) as usize);
        self.focus =
            others.into_iter().find(|index| !self.fields[*index].is_hidden).unwrap_or(self.focus);
    }

    pub fn draw(&self, frame: &mut Frame, area: Rect) {
        let block = frame_of(&self.title, true);
        let shown: Vec<_> =
            self.fields.iter().enumerate().filter(|(_, field)| !field.is_hidden).collect();
        let width = shown.iter().map(|(_, field)| field.name.len()).max().unwrap_or(0);
        let inner = block.inner(area);
        let skipped = shown
            .iter()
            .position(|(index, _)| *index == self.focus)
            .unwrap_or(0)
            .saturating_sub(usize::from(inner.height).saturating_sub(1));
        frame.render_widget(block, area);
        for ((index, field), row) in shown.into_iter().skip(skipped).zip(inner.rows()) {
            let has_focus = index == self.focus;
            let label = Line::styled(
                format!("{} {:width$}  ", if has_focus { '›' } else { ' ' }, field.name),
                style(if has_focus { Paint::Strong } else { Paint::Faint }),
            );
            let cursor = field.draw(frame, row, label, has_focus);
            if has_focus {
                frame.set_cursor_position(cursor);
            }
        }
    }
}
