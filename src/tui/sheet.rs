//! Styled lines that wrap and scroll.

use std::sync::LazyLock;

use ratatui::prelude::*;
use ratatui::widgets::{Block, BorderType, Padding};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::text;
use crate::view::{Page, Paint};

static IS_PLAIN: LazyLock<bool> = LazyLock::new(|| crate::host::variable("NO_COLOR").is_some());

/// Only the terminal's own palette is used, on its own background, so any theme works.
pub fn style(paint: Paint) -> Style {
    match paint {
        Paint::Strong => Style::new().bold(),
        Paint::Faint => Style::new().dim(),
        _ if *IS_PLAIN => Style::new(),
        Paint::Plain => Style::new(),
        Paint::Accent => Style::new().cyan(),
        Paint::Good => Style::new().green(),
        Paint::Wary => Style::new().yellow(),
        Paint::Bad => Style::new().red(),
    }
}

pub fn styled<'a>(pieces: impl IntoIterator<Item = (Paint, &'a str)>) -> Line<'static> {
    pieces
        .into_iter()
        .map(|(paint, piece)| Span::styled(text::visible(piece).into_owned(), style(paint)))
        .collect()
}

pub fn frame_of(title: &str, has_focus: bool) -> Block<'static> {
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(style(if has_focus { Paint::Accent } else { Paint::Faint }));
    if title.is_empty() {
        block
    } else {
        block.title(Span::styled(format!(" {} ", text::visible(title)), Style::reset().bold()))
    }
}

#[derive(Default)]
pub struct Sheet {
    pub title: String,
    lines: Vec<Line<'static>>,
    /// The first wrapped row that is shown.
    scroll: usize,
}

impl Page for Sheet {
    fn line<'a>(&mut self, pieces: impl IntoIterator<Item = (Paint, &'a str)>) {
        self.lines.push(styled(pieces));
    }
}

impl Sheet {
    pub fn titled(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Starts a part of its own.
    pub fn heading(&mut self, paint: Paint, text: &str) {
        if self.lines.last().is_some_and(|line| line.width() > 0) {
            self.blank();
        }
        self.lines.push(styled([(paint, text)]).bold());
    }

    pub fn fact(&mut self, name: &str, value: &str) {
        self.line([(Paint::Faint, &*format!("{name:9}")), (Paint::Plain, value)]);
    }

    pub fn scroll_by(&mut self, rows: isize) {
        self.scroll = self.scroll.saturating_add_signed(rows);
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, has_focus: bool) {
        let block = frame_of(&self.title, has_focus).padding(Padding::horizontal(1));
        let inner = block.inner(area);
        let height = usize::from(inner.height);
        let rows: Vec<_> = self
            .lines
            .iter()
            .flat_map(|line| wrapped(line, inner.width.into()))
            .take(self.scroll + height + 1)
            .collect();
        self.scroll = self.scroll.min(rows.len().saturating_sub(height));
        let more = if rows.len() > self.scroll + height { " ↓ more " } else { "" };
        frame.render_widget(block.title_bottom(Line::from(more).right_aligned()), area);
        frame
            .render_widget(Text::from_iter(rows.into_iter().skip(self.scroll).take(height)), inner);
    }
}

/// Breaks a line at spaces. Later rows keep its indent, or a diff's.
fn wrapped(line: &Line<'static>, width: usize) -> Vec<Line<'static>> {
    if line.width() <= width || width < 4 {
        return vec![line.clone()];
    }
    let first = line.spans.first().map_or("", |span| &span.content);
    let is_label = line.spans.len() > 1 && first.ends_with("  ");
    let indent = if is_label {
        first.width()
    } else {
        first.len() - first.trim_start_matches([' ', '+', '-']).len()
    }
    .min(width / 3);
    let (mut rows, mut used) = (vec![Line::default().style(line.style)], 0);
    for (style, word) in line
        .spans
        .iter()
        .flat_map(|span| span.content.split_inclusive(' ').map(|word| (span.style, word)))
    {
        let mut rest = word;
        while !rest.is_empty() {
            let needed = rest.trim_end().width();
            if used + needed > width && (needed <= width - indent || used + 2 > width) {
                rows.push(Line::from(" ".repeat(indent)).style(line.style));
                used = indent;
            }
            let mut room = width.saturating_sub(used) as isize;
            let end = rest.find(|c: char| {
                room -= c.width().unwrap_or(0) as isize;
                room < 0 && c != ' '
            });
            let (piece, after) = rest.split_at(end.unwrap_or(rest.len()));
            rows.last_mut()
                .into_iter()
                .for_each(|row| row.push_span(Span::styled(piece.to_owned(), style)));
            used = if end.is_some() { width } else { used + piece.width() };
            rest = after;
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wrapping_keeps_every_character_within_the_width() {
        let line = Line::from("  one two 日本語のとても長いテキストです three");
        for width in 4..30 {
            let rows: Vec<_> = wrapped(&line, width).iter().map(ToString::to_string).collect();
            assert!(rows.iter().all(|row| row.trim_end().width() <= width), "{rows:?}");
            assert_eq!(rows.concat().replace(' ', ""), line.to_string().replace(' ', ""));
        }
    }
}
