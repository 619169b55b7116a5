//! The payload fields that a jq filter reads.

use crate::shell::trace::{Arg, Call, Origin};
use crate::text::among;

pub struct Filter<'a> {
    pub arg: &'a Arg,
    pub is_raw: bool,
    pub ends_line: bool,
    /// `-e` makes null a failure.
    pub checks: bool,
}

impl<'a> Filter<'a> {
    /// The filter of a jq call that reads standard input.
    pub fn of(call: &'a Call) -> Option<Self> {
        let (operands, has) = words(call)?;
        match operands.as_slice() {
            [arg] if !has('n', "--null-input") && !has('f', "--from-file") => Some(Self {
                arg,
                is_raw: has('r', "--raw-output") || has('j', "--raw-output0"),
                ends_line: !has('j', "--raw-output0") && !has('j', "--join-output"),
                checks: has('e', "--exit-status"),
            }),
            _ => None,
        }
    }

    /// The filter of a jq call that reads the hook's payload as it came.
    pub fn on_payload(call: &'a Call) -> Option<Self> {
        let (_, has) = words(call)?;
        Self::of(call).filter(|_| {
            call.input.origin() == Origin::Input && !has('s', "--slurp") && !has('R', "--raw-input")
        })
    }

    /// The program of a jq call, whatever its input.
    pub fn program(call: &'a Call) -> Option<&'a Arg> {
        words(call)?.0.first().copied()
    }

    /// The paths read from the top of the input. Those joined by `//` stand together.
    pub fn reads(&self) -> Vec<Vec<Vec<&'a str>>> {
        let text = self.arg.text.as_str();
        let mut groups: Vec<Vec<Vec<&str>>> = Vec::new();
        // For each open bracket or interpolation: whether `.` is still the top, and whether a string resumes after it.
        let mut levels = vec![(true, false)];
        // What `.` stands for after `.tool_input |`.
        let mut base: &[&str] = &[];
        let (mut at, mut in_string, mut is_alternative, mut segment) = (0, false, false, 0);
        while let Some(c) = text[at..].chars().next() {
            let rest = &text[at + c.len_utf8()..];
            let depth = levels.len() - 1;
            match c {
                '\\' if in_string && rest.starts_with('(') => {
                    levels.push((levels[depth].0, true));
                    (in_string, at) = (false, at + 1);
                }
                '\\' if in_string => at += rest.chars().next().map_or(0, char::len_utf8),
                '"' => in_string = !in_string,
                _ if in_string => {}
                '#' => at += rest.find('\n').unwrap_or(rest.len()),
                '(' | '[' | '{' => {
                    let function = text[..at]
                        .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                        .next()
                        .unwrap_or("");
                    levels.push((
                        levels[depth].0 && (function.is_empty() || function == "select"),
                        false,
                    ));
                }
                ')' | ']' | '}' if depth > 0 => {
                    in_string = levels.pop().is_some_and(|(_, resumes)| resumes)
                }
                '|' => {
                    let before = text[segment..at].trim();
                    let steps_in = depth == 0 && before == ".tool_input";
                    if steps_in {
                        base = &["tool_input"];
                    }
                    levels[depth].0 &= depth == 0
                        && (steps_in
                            || before.starts_with("select(")
                            || before == "."
                            || before.contains(" as $"));
                    segment = at + 1;
                }
                '/' if rest.starts_with('/') => is_alternative = true,
                '.' if levels[depth].0
                    && !text[..at]
                        .ends_with(|c: char| c.is_alphanumeric() || "_])?\".".contains(c)) =>
                {
                    let length = rest
                        .find(|c: char| !c.is_ascii_alphanumeric() && !"_.?".contains(c))
                        .unwrap_or(rest.len());
                    let path: Vec<_> = rest[..length]
                        .split('.')
                        .map(|name| name.trim_end_matches('?'))
                        .filter(|name| !name.is_empty())
                        .collect();
                    let is_assigned =
                        among(rest[length..].split_whitespace().next().unwrap_or(""), "= |= +=");
                    match groups.last_mut().filter(|_| std::mem::take(&mut is_alternative)) {
                        _ if path.is_empty() || is_assigned => {}
                        Some(group) => group.push([base, &path].concat()),
                        None => groups.push(vec![[base, &path].concat()]),
                    }
                    at += length;
                }
                ',' => is_alternative = false,
                _ => {}
            }
            at += c.len_utf8();
        }
        groups
    }
}

/// A jq call's operands, and a test for a flag by its letter or long name.
fn words(call: &Call) -> Option<(Vec<&Arg>, impl Fn(char, &str) -> bool)> {
    (call.name() == "jq").then_some(())?;
    let (mut operands, mut flags, mut args) = (Vec::new(), Vec::new(), call.rest().iter());
    while let Some(arg) = args.next() {
        match arg.text.as_str() {
            "--arg" | "--argjson" | "--slurpfile" | "--rawfile" => drop(args.nth(1)),
            "--indent" => drop(args.next()),
            flag if flag.starts_with('-') && flag.len() > 1 => flags.push(flag),
            _ => operands.push(arg),
        }
    }
    Some((operands, move |letter, long: &str| {
        flags.iter().any(|flag| *flag == long || (!flag.starts_with("--") && flag.contains(letter)))
    }))
}
