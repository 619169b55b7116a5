//! The payload fields that Python or JavaScript reads.

use std::ops::Range;

use super::{Foreign, identifier};
use crate::shell::Interpreter;
use crate::text::mentions;

/// Where a field is read, and its path.
type Read<'a> = (Range<usize>, Vec<&'a str>);

impl Foreign {
    /// The payload fields that it reads. Those on one line stand together, as alternatives may.
    pub fn payload_reads(&self) -> Vec<Vec<Read<'_>>> {
        // Each name that holds the payload or a part of it, and the path of that part.
        let mut holders: Vec<(&str, Vec<&str>)> = Vec::new();
        let mut raw_names = Vec::new();
        let (mut groups, mut start) = (Vec::new(), 0);
        for line in self.code.split_inclusive(['\n', ';']) {
            let assigned = line
                .split_once(" = ")
                .or(line.split_once('='))
                .map(|(left, right)| (left.split_whitespace().last().unwrap_or(""), right.trim()));
            let is_raw = |text: &str| {
                mentions(text, &["stdin", "readFileSync(0"])
                    || raw_names.iter().any(|name| text.contains(&format!("({name})")))
            };
            let mut group = Vec::new();
            let direct = ["json.load(sys.stdin)"].into_iter().map(|form| (form, Vec::new()));
            for (name, base) in holders.iter().cloned().chain(direct) {
                for (at, _) in line.match_indices(name).filter(|(at, _)| {
                    !line[..*at].ends_with(|c: char| c.is_alphanumeric() || "_.\"'".contains(c))
                }) {
                    let (keys, length) = self.keys(&line[at + name.len()..]);
                    let is_written =
                        line[at + name.len() + length..].trim_start().starts_with("= ");
                    if !keys.is_empty() && !is_written {
                        group.push((
                            start + at..start + at + name.len() + length,
                            [base.clone(), keys].concat(),
                        ));
                    }
                }
            }
            if group.is_empty() {
                group.extend(self.below_tool_input(line, start));
            }
            let parses_payload = |value: &str| {
                let is_only_json = self.language == Interpreter::JavaScript
                    && self.code.matches("JSON.parse").count() == 1
                    && self.reads_stdin();
                ["json.load", "JSON.parse"].iter().any(|form| value.starts_with(form))
                    && (is_raw(value) || is_only_json)
            };
            if let Some((left, value)) = line.rsplit_once("} = ") {
                let value = value.trim().trim_end_matches(';');
                let base = holders.iter().find(|(name, _)| *name == value).map(|(_, path)| path);
                let is_whole = parses_payload(value) && value.ends_with(')');
                if let Some(base) = base.cloned().or(is_whole.then(Vec::new)) {
                    let read = |(at, key): (usize, _)| {
                        (start + at..start + at + str::len(key), [&base[..], &[key]].concat())
                    };
                    groups.extend(destructured(left).into_iter().map(|key| vec![read(key)]));
                }
            }
            if line.trim_start().starts_with("def ") || line.trim_start().starts_with("function ") {
                holders.retain(|(name, _)| {
                    !line
                        .split(|c: char| !c.is_alphanumeric() && c != '_')
                        .any(|word| word == *name)
                });
            }
            if let Some((name, value)) =
                assigned.filter(|(name, _)| !name.is_empty() && identifier(name) == *name)
            {
                holders.retain(|(known, _)| *known != name);
                let parses = parses_payload(value);
                match group.as_slice() {
                    [(_, path)] if path == &["tool_input"] => holders.push((name, path.clone())),
                    [] if parses && value.trim_end_matches(';').ends_with(".tool_input") => {
                        holders.push((name, vec!["tool_input"]))
                    }
                    [] if parses && !mentions(value, &[").", ")["]) => {
                        holders.push((name, Vec::new()))
                    }
                    [] if is_raw(value) => raw_names.push(name),
                    _ => {}
                }
            }
            groups.extend((!group.is_empty()).then_some(group));
            start += line.len();
        }
        groups
    }

    /// Whatever has a `tool_input` is the payload, however it came by its name.
    fn below_tool_input<'t>(&self, line: &'t str, start: usize) -> Vec<Read<'t>> {
        let read = |(at, _): (usize, &str)| {
            let before = &line[..at];
            let head = [".get(\"", ".get('", "[\"", "['", "."];
            let from = head.iter().find_map(|form| before.strip_suffix(form))?.len();
            let (keys, length) = self.keys(&line[from..]);
            let is_written = line[from + length..].trim_start().starts_with("= ");
            (keys.first() == Some(&"tool_input") && !is_written)
                .then(|| (start + from..start + from + length, keys))
        };
        line.match_indices("tool_input").filter_map(read).collect()
    }

    /// The keys of a chain such as `.get("a", {})["b"]` or `?.a.b`, and its length.
    fn keys<'t>(&self, text: &'t str) -> (Vec<&'t str>, usize) {
        let (mut keys, mut rest) = (Vec::new(), text);
        loop {
            let quoted = [".get(", "["]
                .iter()
                .find_map(|form| rest.strip_prefix(form)?.strip_prefix(['"', '\'']));
            let dotted = rest
                .strip_prefix("?.")
                .or(rest.strip_prefix('.'))
                .filter(|_| self.language == Interpreter::JavaScript);
            let (key, after) = match (quoted, dotted) {
                (Some(inside), _) => {
                    (identifier(inside), inside.find([')', ']']).map(|end| &inside[end + 1..]))
                }
                (_, Some(inside)) => (
                    identifier(inside),
                    Some(&inside[identifier(inside).len()..])
                        .filter(|after| !after.starts_with('(')),
                ),
                _ => break,
            };
            let Some(after) = after.filter(|_| !key.is_empty()) else { break };
            keys.push(key);
            rest = after;
        }
        (keys, text.len() - rest.len())
    }
}

/// The keys that a pattern such as `const { a, b: c } =` takes, with their offsets.
fn destructured(left: &str) -> Vec<(usize, &str)> {
    let mut depth = 0;
    let key = |(at, c): (usize, char)| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        let rest = left[at + c.len_utf8()..].trim_start();
        let key = identifier(rest);
        (depth == 1 && "{,".contains(c) && !key.is_empty()).then(|| (left.len() - rest.len(), key))
    };
    left.char_indices().filter_map(key).collect()
}
