//! Turns rable's words, whose literal pieces still hold their quotes, into ours.

use std::ops::Range;
use std::sync::Arc;

use rable::NodeKind as Kind;

use super::nodes::{Lowered, Lowering};
use crate::shell::syntax::{Part, Word};

impl Lowering {
    /// `around` stands in for the span of a word that rable gives none.
    pub fn word(&mut self, node: &rable::Node, around: &Range<usize>) -> Lowered<Arc<Word>> {
        let at = if node.span.is_empty() && self.enclosing.is_none() {
            around.clone()
        } else {
            self.range(&node.span)
        };
        let (raw, parts) = match &node.kind {
            Kind::Word { value, parts, .. } if parts.len() > 1 || !is_undivided(value, parts) => {
                (value.clone(), self.within(&at, |this| this.parts(parts))?)
            }
            Kind::Word { value, .. } | Kind::CondTerm { value, .. } => {
                (value.clone(), self.within(&at, |this| this.reparsed(value))?)
            }
            _ => (String::new(), Vec::new()),
        };
        Ok(Arc::new(Word { raw, parts, at }))
    }

    pub fn within<T>(
        &mut self,
        at: &Range<usize>,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let outer = self.enclosing.replace(at.clone());
        let lowered = self.nested(lower);
        self.enclosing = outer;
        lowered
    }

    /// The parts of a word that rable left in one piece, as it does in `[[ ]]` and `${x:-…}`.
    fn reparsed(&mut self, raw: &str) -> Lowered<Vec<Part>> {
        if raw.contains(['$', '`'])
            && let Ok(nodes) = rable::parse(&format!(": {raw}"), true)
            && let [rable::Node { kind: Kind::Command { words, .. }, .. }] = nodes.as_slice()
            && let [_, rable::Node { kind: Kind::Word { parts, .. }, .. }] = words.as_slice()
        {
            return self.parts(parts);
        }
        if raw.contains(['$', '`']) {
            return self.expanding_text(raw);
        }
        let mut parts = Vec::new();
        unquote(raw, &mut false, &mut parts);
        Ok(parts)
    }

    fn parts(&mut self, pieces: &[rable::Node]) -> Lowered<Vec<Part>> {
        let (mut parts, mut quoted) = (Vec::new(), false);
        for piece in pieces {
            let part = match &piece.kind {
                Kind::WordLiteral { value } => match unparsed_substitution(value) {
                    Some(body) => Part::Substitution { body: self.script(body)?, quoted },
                    None => {
                        unquote(value, &mut quoted, &mut parts);
                        continue;
                    }
                },
                Kind::AnsiCQuote { decoded: text, .. } | Kind::LocaleString { inner: text, .. } => {
                    Part::Text { text: text.clone(), quoted: true }
                }
                Kind::ParamExpansion { param, op, arg } => {
                    let argument = arg
                        .as_deref()
                        .map(|raw| self.nested(|this| this.reparsed(raw)))
                        .transpose()?;
                    let (name, operator) = (param.clone(), op.clone());
                    Part::Variable {
                        name,
                        operator,
                        argument: argument.unwrap_or_default(),
                        quoted,
                    }
                }
                Kind::CommandSubstitution { command, .. } => {
                    Part::Substitution { body: self.node(command)?, quoted }
                }
                Kind::ProcessSubstitution { command, .. } => Part::Process(self.node(command)?),
                Kind::BraceExpansion { content } if quoted => {
                    unquote(content, &mut quoted, &mut parts);
                    continue;
                }
                Kind::BraceExpansion { content }
                    if content.contains(',') && content.matches('{').count() == 1 =>
                {
                    Part::Braces(
                        content.trim_matches(['{', '}']).split(',').map(str::to_owned).collect(),
                    )
                }
                _ => Part::Opaque,
            };
            parts.push(part);
        }
        Ok(parts)
    }

    /// Text in which expansions happen but quotes are ordinary characters: a here-document.
    pub fn expanding_text(&mut self, mut rest: &str) -> Lowered<Vec<Part>> {
        let mut parts = Vec::new();
        while let Some(at) = memchr::memchr3(b'$', b'`', b'\\', rest.as_bytes()) {
            push_text(&mut parts, &rest[..at], true);
            rest = &rest[at..];
            let (length, part) = self.leading_expansion(rest)?;
            match part {
                Some(part) => parts.push(part),
                None => push_text(&mut parts, &rest[length - 1..length], true),
            }
            rest = &rest[length..];
        }
        push_text(&mut parts, rest, true);
        Ok(parts)
    }

    /// The expansion that `text` starts with, and its length. Without a part, the last of those
    /// bytes is plain text.
    fn leading_expansion(&mut self, text: &str) -> Lowered<(usize, Option<Part>)> {
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let variable = |name: &str, has_operator: bool| Part::Variable {
            name: name.into(),
            operator: has_operator.then(|| ":-".into()),
            argument: Vec::from_iter(has_operator.then_some(Part::Opaque)),
            quoted: true,
        };
        let (opening, end) = match text.as_bytes() {
            [b'\\', b'$' | b'`' | b'\\', ..] => return Ok((2, None)),
            [b'$', b'(', b'(', ..] => return Ok((3, Some(Part::Opaque))),
            [b'$', b'(', ..] => (2, closing_parenthesis(text)),
            [b'`', ..] => (1, text[1..].find('`').map(|end| end + 1)),
            [b'$', b'{', ..] => {
                let end = text[2..].find(|c| !is_name(c)).map_or(text.len(), |end| end + 2);
                let closed = text[end..].starts_with('}');
                return Ok((end + usize::from(closed), Some(variable(&text[2..end], !closed))));
            }
            [b'$', first, ..] if is_name(*first as char) => {
                let end = text[1..].find(|c| !is_name(c)).map_or(text.len(), |end| end + 1);
                return Ok((end, Some(variable(&text[1..end], false))));
            }
            _ => return Ok((1, None)),
        };
        let Some(end) = end else { return Ok((text.len(), Some(Part::Opaque))) };
        // The shell runs nothing of a substitution that it cannot parse, and carries on.
        let part = match self.nested(|this| this.script(&text[opening..end])) {
            Ok(body) => Part::Substitution { body, quoted: true },
            Err(super::ParseError::Syntax { .. }) => Part::Opaque,
            Err(error) => return Err(error),
        };
        Ok((end + 1, Some(part)))
    }
}

/// Whether rable gave the whole word as one literal although it may hold expansions.
fn is_undivided(value: &str, parts: &[rable::Node]) -> bool {
    let is_literal = matches!(parts, [] | [rable::Node { kind: Kind::WordLiteral { .. }, .. }]);
    is_literal && unparsed_substitution(value).is_none()
}

/// rable parses two levels of substitution and leaves a deeper one as a literal of its own.
fn unparsed_substitution(literal: &str) -> Option<&str> {
    ["$(", "<(", ">("].iter().find_map(|opening| literal.strip_prefix(opening))?.strip_suffix(')')
}

fn closing_parenthesis(text: &str) -> Option<usize> {
    let (mut depth, mut quote) = (0, None);
    text.bytes().position(|byte| {
        match (quote, byte) {
            (Some(open), _) if byte == open => quote = None,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'(') => depth += 1,
            (None, b')') => depth -= 1,
            _ => {}
        }
        byte == b')' && quote.is_none() && depth == 0
    })
}

/// Removes quotes and backslashes. `in_quotes` carries an open double quote from piece to piece.
fn unquote(mut rest: &str, in_quotes: &mut bool, parts: &mut Vec<Part>) {
    while let Some(at) = rest.find(['\'', '"', '\\']) {
        push_text(parts, &rest[..at], *in_quotes);
        let after = &rest[at + 1..];
        let (text, used) = match (rest.as_bytes()[at], after.chars().next()) {
            (b'"', _) => {
                *in_quotes = !*in_quotes;
                ("", 0)
            }
            (b'\'', _) if *in_quotes => ("'", 0),
            (b'\'', _) => after
                .split_once('\'')
                .map_or((after, after.len()), |(text, _)| (text, text.len() + 1)),
            (_, Some('\n')) => ("", 1),
            (_, Some(c)) if !*in_quotes || "$`\"\\".contains(c) => {
                (&after[..c.len_utf8()], c.len_utf8())
            }
            _ => ("\\", 0),
        };
        push_text(parts, text, true);
        rest = &after[used..];
    }
    push_text(parts, rest, *in_quotes);
}

/// Empty quoted text is kept, because `""` is a word.
fn push_text(parts: &mut Vec<Part>, more: &str, is_quoted: bool) {
    match parts.last_mut() {
        Some(Part::Text { text, quoted }) if *quoted == is_quoted => text.push_str(more),
        _ if more.is_empty() && !is_quoted => {}
        _ => parts.push(Part::Text { text: more.into(), quoted: is_quoted }),
    }
}
