//! A change as lines for people to read, with secrets masked.

use std::ops::Range;
use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use super::Change;
use crate::host::{files, folders};
use crate::settings::json::Node;
use crate::settings::{Document, Place};
use crate::text::{self, secrets};

/// A longer line, as in a minified file, is shown from where it starts to differ.
const LINE_LIMIT: usize = 2000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    File,
    Hunk,
    Context,
    Added,
    Removed,
}

#[derive(Debug, Clone)]
pub struct Line {
    pub kind: LineKind,
    /// With its leading sign, and safe to print.
    pub text: String,
}

/// The diff of every change, but for hookctl's own list of disabled hooks.
pub fn lines(changes: &[Change], place: &Place) -> Vec<Line> {
    let store = folders::disabled_hooks().ok();
    changes
        .iter()
        .filter(|change| Some(&change.path) != store.as_ref())
        .flat_map(|change| of_file(change, place))
        .collect()
}

fn of_file(change: &Change, place: &Place) -> Vec<Line> {
    let line = |kind, text: String| Line { kind, text: text::visible(&text).into_owned() };
    let mut name = place.show(&change.path);
    if change.real != change.path {
        name += &format!(" (a link to {})", place.show(&change.real));
    }
    let side = |exists: bool| if exists { name.as_str() } else { "/dev/null" };
    let mut lines = vec![
        line(LineKind::File, format!("--- {}", side(change.before.bytes.is_some()))),
        line(LineKind::File, format!("+++ {}", side(change.after.bytes.is_some()))),
    ];
    if let (Some(old), Some(new)) = (change.before.mode, change.after.mode)
        && old != new
    {
        lines.push(line(LineKind::Hunk, format!("mode {old:o} becomes {new:o}")));
    }
    let read =
        if files::extension(&change.path) == "json" { Document::new } else { Document::plain };
    let [old, new] =
        [&change.before, &change.after].map(|side| read(&change.path, side.bytes.clone()));
    let [old_masked, new_masked] = [&old, &new].map(masked_text);
    let [old_lines, new_lines] =
        [&old_masked, &new_masked].map(|text| text.split('\n').collect::<Vec<_>>());
    let [old_real, new_real] =
        [&old, &new].map(|side| side.text.split_terminator('\n').collect::<Vec<_>>());
    let diff =
        TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old_real, &new_real);
    for hunk in diff.unified_diff().context_radius(3).iter_hunks() {
        lines.push(line(LineKind::Hunk, hunk.header().to_string()));
        let first = &hunk
            .ops()
            .iter()
            .find(|op| op.tag() != similar::DiffTag::Equal)
            .unwrap_or(&hunk.ops()[0]);
        let pair =
            old_lines.get(first.old_range().start).zip(new_lines.get(first.new_range().start));
        let alike = pair.map_or(0, |(old, new)| {
            old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count()
        });
        for change in hunk.iter_changes() {
            let (kind, sign, text) = match change.tag() {
                ChangeTag::Insert => {
                    (LineKind::Added, '+', new_lines[change.new_index().unwrap_or(0)])
                }
                ChangeTag::Delete => {
                    (LineKind::Removed, '-', old_lines[change.old_index().unwrap_or(0)])
                }
                ChangeTag::Equal => {
                    (LineKind::Context, ' ', old_lines[change.old_index().unwrap_or(0)])
                }
            };
            lines.push(line(
                kind,
                format!(
                    "{sign}{}",
                    secrets::mask(&window(text.trim_end_matches('\r'), alike))
                        .replace('\t', "    ")
                ),
            ));
        }
    }
    lines
}

fn window(line: &str, differs_at: usize) -> String {
    if line.len() <= LINE_LIMIT {
        return line.into();
    }
    let start = line.floor_char_boundary(differs_at.saturating_sub(60));
    format!(
        "{}{}",
        if start > 0 { "…" } else { "" },
        text::shorten(&line[start..line.floor_char_boundary(start + 2 * LINE_LIMIT)], LINE_LIMIT)
    )
}

/// The text with every value under `env` and `headers` masked. Lines keep their numbers.
pub fn masked_text(document: &Document) -> String {
    let (mut masked, mut from) = (String::new(), 0);
    for span in secret_spans(document) {
        masked += &format!("{}\"{}\"", &document.text[from..span.start], secrets::MASK);
        masked.extend(document.text[span.clone()].matches('\n'));
        from = span.end;
    }
    masked + &document.text[from..]
}

/// Where the values under `env` and `headers` are, in order.
pub fn secret_spans(document: &Document) -> Vec<Range<usize>> {
    fn collect(node: &Node, is_secret: bool, spans: &mut Vec<Range<usize>>) {
        if is_secret && node.scalar().is_some() {
            spans.push(node.span.clone());
        }
        node.items().iter().for_each(|item| collect(item, is_secret, spans));
        for member in node.members() {
            collect(
                &member.value,
                is_secret || member.key == "env" || member.key == "headers",
                spans,
            );
        }
    }
    let mut spans = Vec::new();
    match &document.root {
        Some(root) if files::extension(&document.path) != "md" => collect(root, false, &mut spans),
        None if document.fault.is_some() => return secret_spans_by_eye(&document.text),
        _ => {}
    }
    if document.fault.is_some() {
        let is_in_comment = |span: &Range<usize>| {
            let line = document.line_range(document.line(span.start));
            document.text[line].trim_start().starts_with(['/', '#'])
        };
        let is_new = |span: &Range<usize>| spans.iter().all(|it| !span.contains(&it.start));
        let mut commented = secret_spans_by_eye(&document.text);
        commented.retain(|span| is_in_comment(span) && is_new(span));
        spans.extend(commented);
        spans.sort_by_key(|span| span.start);
    }
    spans
}

/// For text that cannot be parsed: from `env` or `headers` to the next brace, what follows each line's colon.
fn secret_spans_by_eye(text: &str) -> Vec<Range<usize>> {
    let (mut spans, mut start, mut is_inside) = (Vec::new(), 0, false);
    for line in text.split_inclusive('\n') {
        let opening = ["env\"", "env”", "env'", "headers\"", "headers”", "headers'"]
            .iter()
            .filter_map(|key| line.find(key))
            .min();
        let from =
            opening.or(is_inside.then_some(0)).and_then(|at| Some(at + line[at..].find(':')? + 1));
        is_inside = (is_inside || opening.is_some())
            && !line.trim_end_matches([',', ' ', '\r', '\n']).ends_with('}');
        if let Some(from) = from.filter(|from| !matches!(line[*from..].trim(), "" | "{")) {
            spans.push(start + from..start + line.trim_end().len());
        }
        start += line.len();
    }
    spans
}
