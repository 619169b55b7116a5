//! Findings as a compiler prints them, as JSON, and as GitHub annotations.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use serde_json::json;

use super::Out;
use crate::client::Setup;
use crate::doctor::{Finding, Severity};
use crate::edit::diff;
use crate::manage;
use crate::settings::Document;
use crate::text::{self, secrets};

/// How much of a very long line is shown on each side of the place.
const CONTEXT_BYTES: usize = 300;

pub fn as_json(setup: &Setup, findings: &[&Finding]) -> Out {
    let row = |finding: &&Finding| {
        let document = finding.document(setup);
        let (line, column) = document.position(finding.spot.span.start);
        let repair = finding.repair.as_ref().filter(|_| manage::is_repairable(setup, finding));
        json!({
            "rule": finding.rule,
            "severity": finding.severity,
            "file": document.path.to_string_lossy(),
            "line": line,
            "column": column,
            "message": finding.summary(),
            "fix": finding.advice,
            "repair": repair.map(|repair| if repair.is_safe { "safe" } else { "unsafe" }),
            "hooks": finding.hooks.iter().map(|hook| &setup.hooks[*hook].id).collect::<Vec<_>>(),
        })
    };
    Out::json(&serde_json::Value::from_iter([(
        "findings",
        findings.iter().map(row).collect::<Vec<_>>(),
    )]))
}

pub fn as_annotations(setup: &Setup, findings: &[&Finding]) -> Out {
    let escape = |text: &str| text::visible(&secrets::mask(text)).replace('%', "%25");
    let root =
        setup.place.repository.as_ref().map_or(&setup.place.start, |repository| &repository.root);
    let annotation = |finding: &&Finding| {
        let document = finding.document(setup);
        let (line, column) = document.position(finding.spot.span.start);
        let file = escape(&crate::host::paths::of(
            document.path.strip_prefix(root).unwrap_or(&document.path),
        ))
        .replace(':', "%3A")
        .replace(',', "%2C");
        let level =
            if finding.severity == Severity::Note { "notice" } else { finding.severity.name() };
        format!(
            "::{level} file={file},line={line},col={column},title={}::{}%0Afix: {}\n",
            finding.rule,
            escape(&finding.summary()),
            escape(&finding.advice)
        )
    };
    findings.iter().map(annotation).collect::<String>().into()
}

pub fn as_text(setup: &Setup, findings: &[&Finding]) -> Out {
    let renderer = Renderer::styled().term_width(super::output::width().unwrap_or(140));
    let mut secret_spans: HashMap<&Path, Vec<Range<usize>>> = HashMap::new();
    let mut text = String::new();
    for finding in findings {
        let document = finding.document(setup);
        let safe = |text: &str| text::visible(&secrets::mask(text)).into_owned();
        let level = match finding.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let (title, path) = (
            level.primary_title(safe(&finding.message)).id(finding.rule),
            safe(&setup.place.show(&document.path)),
        );
        let group = if finding.spot.span.is_empty() {
            title.element(Origin::path(path))
        } else {
            let hidden =
                secret_spans.entry(&document.path).or_insert_with(|| diff::secret_spans(document));
            let (source, span) = excerpt(document, &finding.spot.span, hidden);
            title.element(
                Snippet::source(source)
                    .path(path)
                    .line_start(document.line(finding.spot.span.start))
                    .annotation(AnnotationKind::Primary.span(span)),
            )
        };
        let flag = finding
            .repair
            .as_ref()
            .filter(|_| manage::is_repairable(setup, finding))
            .map_or("", |repair| if repair.is_safe { " [--fix]" } else { " [--unsafe-fixes]" });
        let remarks = [("so", safe(&finding.consequence)), ("fix", safe(&finding.advice) + flag)];
        text += &renderer
            .render(&[group
                .elements(remarks.map(|(name, text)| Level::HELP.with_name(name).message(text)))]);
        text += "\n\n";
    }
    text.into()
}

/// The line that a span starts on, safe to print, and the span within it.
fn excerpt(
    document: &Document,
    span: &Range<usize>,
    hidden: &[Range<usize>],
) -> (String, Range<usize>) {
    let (text, mut line) = (&document.text, document.line_range(document.line(span.start)));
    let start = text.floor_char_boundary(span.start.min(line.end));
    line = text.floor_char_boundary(start.saturating_sub(CONTEXT_BYTES).max(line.start))
        ..text.floor_char_boundary(line.end.min(start + 2 * CONTEXT_BYTES));
    let is_hidden = |at: usize| {
        hidden
            .get(hidden.partition_point(|secret| secret.end <= at))
            .is_some_and(|secret| secret.contains(&at))
    };
    // Each byte is replaced by one byte, so that the span still fits.
    let shown = |(offset, c): (usize, char)| match c {
        _ if is_hidden(line.start + offset) && c != '"' => "*".repeat(c.len_utf8()),
        c if c != '\t' && text::visible(c.encode_utf8(&mut [0; 4])) != c.to_string() => {
            "?".repeat(c.len_utf8())
        }
        c => c.into(),
    };
    let source: String = text[line.clone()].char_indices().map(shown).collect();
    match secrets::mask(&source) {
        masked if masked == source => (
            source,
            start - line.start
                ..text.floor_char_boundary(span.end.clamp(start, line.end)) - line.start,
        ),
        masked => (masked.clone(), masked.len() - masked.trim_start().len()..masked.len()),
    }
}
