//! Parses with rable, within limits that keep any input quick.

mod nodes;
mod words;

use std::fmt;
use std::time::Duration;

use super::syntax::Node;

/// How deep substitutions may nest. The parser's time grows steeply with their depth.
const SUBSTITUTION_LIMIT: usize = 16;
/// How deep any constructs may nest, which bounds the stack of everything that walks the tree.
const DEPTH_LIMIT: usize = 64;
const SIZE_LIMIT: usize = 4 * 1024 * 1024;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ParseError {
    /// `at` is a byte offset.
    Syntax {
        message: String,
        at: usize,
    },
    TooComplex,
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax { message, .. } => f.write_str(message),
            Self::TooComplex => f.write_str("it is too large or too deeply nested to analyse"),
        }
    }
}

pub fn parse(text: &str) -> Result<Node, ParseError> {
    if text.len() > SIZE_LIMIT
        || expansion_depth(text, b"$<>", *b"()") > SUBSTITUTION_LIMIT
        || expansion_depth(text, b"$", *b"{}") > DEPTH_LIMIT
    {
        return Err(ParseError::TooComplex);
    }
    let openers = memchr::memchr3_iter(b'(', b'{', b'`', text.as_bytes()).count();
    let keywords = || {
        text.split_whitespace()
            .filter(|word| {
                crate::text::among(word, "if elif while until for select case time coproc !")
            })
            .count()
    };
    if text.len() < 1024 && openers + keywords() <= 12 {
        return nodes::lower(text);
    }
    // Nesting that the count above cannot see must cost neither the stack nor much time.
    let (sender, receiver) = std::sync::mpsc::channel();
    let owned = text.to_owned();
    let worker = std::thread::Builder::new().stack_size(256 << 20);
    worker
        .spawn(move || sender.send(nodes::lower(&owned)).ok())
        .map_err(|_| ParseError::TooComplex)?;
    let slowdown = if cfg!(debug_assertions) { 20 } else { 1 };
    let deadline = Duration::from_millis(80)
        + Duration::from_nanos(500 * text.len().saturating_sub(32_768) as u64);
    receiver.recv_timeout(deadline * slowdown).unwrap_or(Err(ParseError::TooComplex))
}

/// The deepest run of unclosed brackets that follow one of `signs`, without regard to quoting.
fn expansion_depth(text: &str, signs: &[u8], [opening, closing]: [u8; 2]) -> usize {
    let bytes = text.as_bytes();
    let (mut open, mut depth, mut deepest) = (Vec::new(), 0, 0);
    for at in memchr::memchr2_iter(opening, closing, bytes) {
        if bytes[at] == opening {
            let substitutes = usize::from(at > 0 && signs.contains(&bytes[at - 1]));
            open.push(substitutes);
            depth += substitutes;
            deepest = deepest.max(depth);
        } else {
            depth -= open.pop().unwrap_or(0);
        }
    }
    deepest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn programs(text: &str) -> Vec<String> {
        let tree = parse(text).unwrap();
        tree.commands().iter().filter_map(|command| command.words.first()?.literal()).collect()
    }

    #[test]
    fn substitutions_are_parsed_at_every_depth() {
        assert_eq!(programs("a $(b \"$(c $(d `e`))\")"), ["a", "b", "c", "d", "e"]);
        assert_eq!(programs("a ${X:-$(b)} '$(no)' <(c)"), ["a", "b", "c"]);
        assert_eq!(programs("[[ -n $(a) ]]"), ["[[", "a"]);
    }

    #[test]
    fn only_an_unquoted_here_document_expands() {
        assert_eq!(programs("a <<E\nit's $(b \")\") \\$(no) `c`\nE"), ["a", "b", "c"]);
        assert_eq!(programs("a <<'E'\n$(no)\nE"), ["a"]);
    }

    #[test]
    fn quotes_are_removed() {
        assert_eq!(programs(r#"a\ b"c\"\d"'e\'$'\x41'"#), [r#"a bc"\de\A"#]);
    }

    #[test]
    fn deep_nesting_is_refused() {
        for (open, close) in
            [("$(", ")"), ("( ", " )"), ("{ ", "; }"), ("if a; then ", "; fi"), ("${a:-", "}")]
        {
            let text = format!("{}x{}", open.repeat(3000), close.repeat(3000));
            assert!(parse(&text).is_err(), "{open}");
        }
    }
}
