//! Lays out the screen.

use ratatui::prelude::*;
use ratatui::widgets::{Paragraph, Wrap};

use super::App;
use super::keys::{self, Action, Context};
use super::modals::Modal;
use super::sheet::{style, styled};
use super::tabs::Tab;
use crate::doctor::Severity;
use crate::text;
use crate::view::Paint;

const SMALLEST: (u16, u16) = (30, 8);
/// Below this width the details go under the list.
const SIDE_BY_SIDE: u16 = 72;

pub fn draw(frame: &mut Frame, app: &mut App) {
    let area = frame.area();
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        return frame.render_widget(
            Paragraph::new("hookctl needs a larger window").wrap(Wrap { trim: true }),
            area,
        );
    }
    let status = app.status.as_ref().map(|(paint, text)| styled([(*paint, &*format!(" {text}"))]));
    let status_height =
        status.as_ref().map_or(0, |line| (line.width() as u16).div_ceil(area.width - 8).min(3));
    let heights = [
        Constraint::Length(1),
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(status_height),
        Constraint::Length(1),
    ];
    let [header, tabs, body, status_area, footer] = Layout::vertical(heights).areas(area);
    draw_header(frame, header, app);
    draw_tabs(frame, tabs, app);
    draw_body(frame, body, app);
    status.into_iter().for_each(|status| {
        frame.render_widget(Paragraph::new(status).wrap(Wrap { trim: false }), status_area)
    });
    draw_footer(frame, footer, app);
}

fn draw_header(frame: &mut Frame, area: Rect, app: &App) {
    let setup = &app.model.setup;
    let folder =
        crate::host::paths::display(&setup.place.start, &setup.place.home, &setup.place.home);
    let summary = styled([(Paint::Plain, &*app.model.summary), (Paint::Plain, " ")]);
    // What gives way in a narrow window: first the client's version, then the folder.
    let room = usize::from(area.width).saturating_sub(summary.width() + 12);
    let client = format!("  Claude Code {}", setup.client);
    let client = if folder.len() + client.len() <= room { &client } else { "" };
    let folder = text::shorten(&folder, room.max(10));
    frame.render_widget(
        styled([(Paint::Strong, " hookctl  "), (Paint::Plain, &folder), (Paint::Faint, client)]),
        area,
    );
    if room >= 10 {
        frame.render_widget(summary.right_aligned(), area);
    }
}

fn draw_tabs(frame: &mut Frame, mut area: Rect, app: &mut App) {
    let troubles =
        app.model.report.count(Severity::Error) + app.model.report.count(Severity::Warning);
    for (index, tab) in Tab::ALL.into_iter().enumerate() {
        let count = if tab == Tab::Doctor && troubles > 0 {
            format!(" ({troubles})")
        } else {
            String::new()
        };
        let title = match tab == app.tab {
            true => Line::styled(
                format!(" [{} {tab:?}{count}]", index + 1),
                style(Paint::Accent).bold(),
            ),
            false => styled([
                (Paint::Faint, &*format!("  {} ", index + 1)),
                (Paint::Plain, &format!("{tab:?}")),
                (Paint::Wary, &count),
                (Paint::Plain, " "),
            ]),
        };
        [app.tab_areas[index], area] =
            Layout::horizontal([Constraint::Length(title.width() as u16), Constraint::Fill(1)])
                .areas(area);
        frame.render_widget(title, app.tab_areas[index]);
    }
}

fn draw_body(frame: &mut Frame, area: Rect, app: &mut App) {
    let share = match (app.tab, &app.modal) {
        (Tab::Recipes, None) => Constraint::Length(28.max(area.width / 4)),
        (Tab::Hooks, _) => Constraint::Percentage(47),
        _ => Constraint::Percentage(42),
    };
    let [left, right] = match area.width >= SIDE_BY_SIDE {
        true => Layout::horizontal([share, Constraint::Fill(1)]).areas(area),
        false => Layout::vertical([Constraint::Percentage(50), Constraint::Fill(1)]).areas(area),
    };
    let title = if app.tab == Tab::Hooks { app.filter.title() } else { String::new() };
    let has_no_list = app.selected().is_none() && title.is_empty();
    match &mut app.modal {
        Some(Modal::Help(sheet)) => return sheet.draw(frame, area, true),
        Some(Modal::Preview(preview)) => return preview.sheet.draw(frame, area, true),
        Some(Modal::Options(form)) => form.draw(frame, left),
        Some(Modal::Hook(form)) => form.form.draw(frame, left),
        Some(Modal::WhatFires(fires)) => {
            let [form, tree] =
                Layout::vertical([Constraint::Length(fires.form.height()), Constraint::Fill(1)])
                    .areas(left);
            fires.form.draw(frame, form);
            app.list().draw(frame, tree, "", false);
        }
        _ if has_no_list => return app.details.draw(frame, area, true),
        _ => app.list().draw(frame, left, &title, true),
    }
    app.details.draw(frame, right, false);
}

fn draw_footer(frame: &mut Frame, area: Rect, app: &mut App) {
    let has_scope = if let Some(Modal::Preview(preview)) = &mut app.modal {
        preview.scope().is_some()
    } else {
        true
    };
    let is_futile = matches!(&app.modal, Some(Modal::Preview(preview)) if preview.is_futile());
    let contexts = app.contexts();
    let is_welcome = app.modal.is_none() && app.tab == Tab::Hooks && app.selected().is_none();
    let mut hints: Vec<(&str, &str)> = Vec::new();
    for binding in keys::of(&contexts).filter(|binding| !binding.word.is_empty()) {
        let key = binding.keys.split(' ').next().unwrap_or_default();
        let applies = match binding.action {
            Action::NextScope(_) => has_scope,
            Action::Confirm if is_futile => false,
            Action::Fix
            | Action::Toggle
            | Action::Remove
            | Action::Move
            | Action::Test
            | Action::Editor
            | Action::Confirm
                if is_welcome =>
            {
                false
            }
            Action::WhatFires | Action::Search | Action::FilterLayer | Action::ScrollDetails(_) => {
                !is_welcome
            }
            _ => true,
        };
        hints.extend(
            (applies && hints.iter().all(|(shown, _)| *shown != key))
                .then_some((key, binding.word)),
        );
    }
    let last = contexts.contains(&Context::Tabs).then_some(("?", "keys"));
    let mut room = usize::from(area.width).saturating_sub(if last.is_some() { 8 } else { 0 });
    let fits = |(key, word): &(&str, &str)| {
        room.checked_sub(key.chars().count() + word.len() + 3).map(|left| room = left).is_some()
    };
    let pieces = hints.into_iter().take_while(fits).chain(last).flat_map(|(key, word)| {
        [
            (Paint::Plain, " "),
            (Paint::Accent, key),
            (Paint::Plain, " "),
            (Paint::Faint, word),
            (Paint::Plain, " "),
        ]
    });
    let line = styled(pieces);
    if matches!(app.modal, Some(Modal::Search)) {
        let [field, rest] =
            Layout::horizontal([Constraint::Fill(1), Constraint::Length(line.width() as u16)])
                .areas(area);
        let cursor = app.filter.search.draw(frame, field, styled([(Paint::Accent, " /")]), true);
        frame.set_cursor_position(cursor);
        return frame.render_widget(line, rest);
    }
    frame.render_widget(line, area);
}
