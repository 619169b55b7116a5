//! Turns the almost-JSON that people paste into JSON, touching nothing else.

use serde::de::IgnoredAny;

pub struct Mended {
    pub text: String,
    /// A comment or a code fence had to go, or a guess had to be made.
    pub drops_text: bool,
}

/// `None` if the result would still not be JSON.
pub fn mend(text: &str) -> Option<Mended> {
    let mut mended = Mended { text: String::with_capacity(text.len()), drops_text: false };
    let out = &mut mended.text;
    // Where the last value ended, if no comma has followed; or where the last comma is, if no value has.
    let (mut value_end, mut comma) = (None, None);
    let mut rest = text;
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        if let Some(comment) = comment_length(rest) {
            mended.drops_text = true;
            out.truncate(out.trim_end_matches([' ', '\t']).len());
            let fills_its_line = out.is_empty() || out.ends_with('\n');
            let after = &rest[comment..];
            rest = after
                .strip_prefix("\r\n")
                .or(after.strip_prefix('\n'))
                .filter(|_| fills_its_line)
                .unwrap_or(after);
            continue;
        }
        let starts_value = c == '{' || c == '[' || closing_quotes(c).is_some();
        if let Some(end) = value_end.filter(|end| starts_value && out[*end..].contains('\n')) {
            out.insert(end, ',');
        }
        match c {
            '\u{a0}' | '\u{200b}' => out.push(' '),
            _ if c.is_whitespace() => out.push(c),
            ',' => {
                (value_end, comma) = (None, Some(out.len()));
                out.push(c);
            }
            _ => {
                if let Some(at) = comma.take().filter(|_| c == '}' || c == ']') {
                    out.remove(at);
                }
                match closing_quotes(c) {
                    Some(closing) => {
                        length +=
                            copy_string(&rest[length..], closing, out, &mut mended.drops_text)?
                    }
                    None => out.push(c),
                }
                value_end = (!"{[:".contains(c)).then_some(out.len());
            }
        }
        rest = &rest[length..];
    }
    serde_json::from_str::<IgnoredAny>(out).is_ok().then_some(mended)
}

fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with("/*") {
        return text.find("*/").map(|end| end + 2);
    }
    ["//", "#", "```"]
        .iter()
        .any(|mark| text.starts_with(mark))
        .then(|| text.find(['\r', '\n']).unwrap_or(text.len()))
}

fn closing_quotes(opening: char) -> Option<&'static str> {
    match opening {
        '"' => Some("\""),
        '\'' => Some("'"),
        '“' | '”' => Some("”“"),
        '‘' => Some("’"),
        _ => None,
    }
}

/// Writes the string whose opening quote has been read, and returns how much of `text` it took.
fn copy_string(text: &str, closing: &str, out: &mut String, is_guess: &mut bool) -> Option<usize> {
    out.push('"');
    let mut chars = text.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        match c {
            _ if closing.contains(c) => {
                out.push('"');
                return Some(at + c.len_utf8());
            }
            '\\' => match chars.next_if(|(_, next)| "\"\\/bfnrtu".contains(*next)) {
                Some((_, escaped)) => out.extend(['\\', escaped]),
                None => {
                    *is_guess = true;
                    out.push_str("\\\\");
                }
            },
            '"' => out.push_str("\\\""),
            c => out.push(c),
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::mend;

    #[test]
    fn punctuation_is_mended_in_place() {
        for (text, expected) in [
            ("{\"a\": [1, 2,],\n}", "{\"a\": [1, 2]\n}"),
            (
                "{“a”: 'say \"hi\"', \"b\": \"“kept”, // too\"}",
                "{\"a\": \"say \\\"hi\\\"\", \"b\": \"“kept”, // too\"}",
            ),
            ("{\"a\": 1\n\u{a0}\"b\": {}\n}", "{\"a\": 1,\n \"b\": {}\n}"),
        ] {
            let mended = mend(text).unwrap();
            assert_eq!((mended.text.as_str(), mended.drops_text), (expected, false));
        }
    }

    #[test]
    fn comments_go_with_their_lines() {
        let mended = mend("{\r\n  // why\r\n  \"a\": 1, /* so */\r\n}").unwrap();
        assert_eq!((mended.text.as_str(), mended.drops_text), ("{\r\n  \"a\": 1\r\n}", true));
        assert!(mend("{\"a\": ").is_none());
    }
}
