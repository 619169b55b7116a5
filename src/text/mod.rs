//! Small helpers for text that is shown to people.

pub mod secrets;

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Makes control and direction-changing characters visible, so that a file's text cannot drive
/// the terminal. The result is one line.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_invisible) {
        return Cow::Borrowed(text);
    }
    let show = |c: char| match c {
        '\t' => ' ',
        '\n' => '↵',
        '\0'..='\x1f' => char::from_u32(0x2400 + c as u32).unwrap_or('\u{fffd}'),
        c if is_invisible(c) => '\u{fffd}',
        c => c,
    };
    Cow::Owned(text.chars().map(show).collect())
}

pub fn is_invisible(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}')
}

/// Cuts text to `width` terminal columns, marking the cut.
pub fn shorten(text: &str, width: usize) -> Cow<'_, str> {
    if text.len() <= width || text.width() <= width {
        return Cow::Borrowed(text);
    }
    let mut used = 0;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used < width
    };
    Cow::Owned(text.chars().take_while(fits).chain((width > 0).then_some('…')).collect())
}

/// Shortens or pads text to exactly `width` columns.
pub fn fit(text: &str, width: usize) -> String {
    let text = shorten(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

/// The last `count` lines of a program's output, and at most 4,000 bytes of them.
pub fn last_lines(text: &str, count: usize) -> &str {
    let text = text.trim_end();
    let start = text.rmatch_indices('\n').nth(count - 1).map_or(0, |(at, _)| at + 1);
    &text[text.ceil_char_boundary(start.max(text.len().saturating_sub(4000)))..]
}

pub fn local_time(time: jiff::Timestamp) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
}

/// "1 hook", "2 hooks".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Turns a clause into a sentence.
pub fn sentence(clause: &str) -> String {
    let mut chars = clause.chars();
    // A leading file or program name keeps its case.
    let word = clause.split(' ').next().unwrap_or_default();
    let is_prose = word.chars().all(char::is_alphabetic) && word != "hookctl";
    let first = chars.next().map(|c| if is_prose { c.to_ascii_uppercase() } else { c });
    first.into_iter().chain(chars).chain((!clause.ends_with(['.', '?'])).then_some('.')).collect()
}

/// The candidate that `word` is most likely a misspelling of.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = letters(word);
    let allowed = (word.len() / 4).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| letters(candidate).len().abs_diff(word.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&word, &letters(candidate)), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// A name without its case and punctuation: `pre_tool_use` and `PreToolUse` give the same.
pub fn letters(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect()
}

/// Whether `word` is in a list of words written with spaces between them.
pub fn among(word: &str, list: &str) -> bool {
    // Most words are not in the list, and a search says so sooner than splitting it.
    list.contains(word) && list.split_ascii_whitespace().any(|item| item == word)
}

/// Whether `text` contains any of `needles`.
pub fn mentions(text: &str, needles: &[&str]) -> bool {
    needles.iter().any(|needle| text.contains(needle))
}

/// Matches a pattern in which `*` stands for any text and all else for itself.
pub fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    let next = |text: &'_ str, piece: &str| text.find(piece).map(|at| at + piece.len());
    inner.is_some_and(|inner| {
        middle.split('*').try_fold(0, |at, piece| Some(at + next(&inner[at..], piece)?)).is_some()
    })
}

/// FNV-1a. Ids and file names are made from it, so it must not change between releases.
pub fn fingerprint<T: AsRef<[u8]>>(pieces: impl IntoIterator<Item = T>) -> u64 {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    let piece = |hash, piece: T| piece.as_ref().iter().chain(&[0xff]).fold(hash, step);
    pieces.into_iter().fold(0xcbf2_9ce4_8422_2325, piece)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_become_visible() {
        assert_eq!(visible("a\x1b[2J\u{9b}\u{202e}\nb"), "a␛[2J\u{fffd}\u{fffd}↵b");
    }

    #[test]
    fn wide_characters_count_two_columns() {
        assert_eq!(fit("日本語のテキスト", 6), "日本… ");
    }

    #[test]
    fn wildcards() {
        assert!(wildcard("git * --force*", "git push origin --force-with-lease"));
        assert!(wildcard("*", ""));
        assert!(!wildcard("a*a", "a"));
        assert!(!wildcard("a*b*c", "acb"));
    }

    #[test]
    fn misspellings() {
        assert_eq!(closest("pre_tool_use", ["PostToolUse", "PreToolUse"]), Some("PreToolUse"));
        assert_eq!(closest("PreCommit", ["PreCompact", "PreToolUse"]), None);
    }
}
