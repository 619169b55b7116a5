//! How Python or JavaScript ends, and with which status.

use std::collections::HashMap;
use std::ops::Range;

use super::{Foreign, identifier};
use crate::shell::Interpreter;
use crate::text::mentions;

const EXITS: [&str; 3] = ["exit(", "Exit(", "exitCode = "];

impl Foreign {
    /// Each place where it ends with this status.
    pub fn exits(&self, status: u8) -> Vec<Range<usize>> {
        let returns = mentions(
            &self.code,
            &["exit(main(", "Exit(main(", "exit(await main(", "exitCode = main("],
        )
        .then_some("return ");
        let forms = [
            format!("exit({status})"),
            format!("Exit({status})"),
            format!("exitCode = {status}"),
            format!("? {status} :"),
            format!("exit({status} if"),
        ];
        // Python prints a message that it is told to exit with, and exits with 1.
        let with_message = ["exit(\"", "exit('", "exit(f\"", "exit(f'", "Exit(\"", "Exit(f\""]
            .into_iter()
            .filter(|_| status == 1 && self.language == Interpreter::Python);
        let found = |form: String| {
            self.code.match_indices(&form).map(|(at, _)| at..at + form.len()).collect::<Vec<_>>()
        };
        let mut places: Vec<_> = forms
            .into_iter()
            .chain(returns.map(|form| format!("{form}{status}")))
            .chain(with_message.map(str::to_owned))
            .flat_map(found)
            .filter(|at| !self.code[at.end..].starts_with(|c: char| c.is_ascii_digit()))
            .collect();
        for form in EXITS.into_iter().chain(returns) {
            let named = self.code.match_indices(form).filter_map(|(at, _)| {
                let (value, length) = self.constant(&self.code[at + form.len()..])?;
                (value == status).then_some(at..at + form.len() + length)
            });
            places.extend(named);
        }
        places.sort_by_key(|at| at.start);
        places
    }

    /// The value and length of a constant such as `BLOCK` or `Exit.BLOCK` that is all of an argument.
    fn constant(&self, text: &str) -> Option<(u8, usize)> {
        let written = text.split([')', ';', '\n']).next()?.trim_end();
        let name = written.trim_end_matches(".value").rsplit('.').next()?;
        let is_plain = written.starts_with(|c: char| c.is_ascii_uppercase())
            && written.split('.').all(|part| identifier(part) == part);
        let value = self.constants.get_or_init(|| constants(&self.code)).get(name)?;
        value.filter(|_| is_plain).map(|value| (value, written.len()))
    }

    /// Where `main` returns 2 although nothing passes its result on as the status.
    pub fn dropped_refusal(&self) -> Option<Range<usize>> {
        let body = ["def main(", "function main("].iter().find_map(|form| self.code.find(form))?;
        let refuses = |(at, form): (usize, &str)| {
            let (at, rest) = (body + at, &self.code[body + at + form.len()..]);
            let two = (rest.starts_with("2\n") || rest.starts_with("2;")).then_some((2, 1));
            let (_, length) = two.or(self.constant(rest)).filter(|(status, _)| *status == 2)?;
            Some(at..at + form.len() + length)
        };
        let is_dropped = !mentions(&self.code, &["exit(", "SystemExit", "exitCode"])
            && self.code.lines().any(|line| line.trim().trim_end_matches(';') == "main()");
        self.code[body..].match_indices("return ").filter(|_| is_dropped).find_map(refuses)
    }

    pub fn exit(&self, status: u8) -> Option<Range<usize>> {
        self.exits(status).into_iter().next()
    }

    pub fn has_computed_status(&self) -> bool {
        let after = EXITS.into_iter().flat_map(|form| self.code.split(form).skip(1));
        after.into_iter().any(|rest| {
            rest.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && self.constant(rest).is_none()
                // `class Exit(IntEnum)` only looks like a call.
                && !rest.starts_with("IntEnum")
                && !rest.starts_with("main()")
                && !rest.starts_with("f\"")
                && !rest.starts_with("f'")
        })
    }

    /// The line of an offset and those that lead up to it, back to the test or handler that they belong to.
    pub fn lead_up(&self, at: usize) -> &str {
        let starts =
            self.code[..at].rmatch_indices('\n').map(|(end, _)| end + 1).take(8).chain([0]);
        let opens = |start: &usize| {
            ["if ", "if(", "elif ", "else", "except", "} catch", "catch", "} else"]
                .iter()
                .any(|word| self.code[*start..].trim_start().starts_with(word))
        };
        let start = starts.clone().take(8).find(opens).or(starts.take(3).last());
        &self.code
            [start.unwrap_or(0)..self.code[at..].find('\n').map_or(self.code.len(), |end| at + end)]
    }

    /// Where it refuses at its top level, before anything could have ended it.
    pub fn certain_refusal(&self) -> Option<Range<usize>> {
        let mut start = 0;
        for line in self.code.split_inclusive('\n') {
            let is_top = !line.starts_with([' ', '\t']) && !mentions(line, &["if ", "if(", " ? "]);
            let answers = mentions(line, &["print(", "console.log("])
                && mentions(line, &["\"block\"", "'block'", "\"deny\"", "'deny'"]);
            if is_top
                && (answers
                    || line.starts_with("sys.exit(2)")
                    || line.starts_with("process.exit(2)"))
            {
                return Some(start..start + line.trim_end().len());
            }
            (!mentions(line, &["exit(", "Exit(", "return"])).then_some(())?;
            start += line.len();
        }
        None
    }
}

/// The names that are given a small number; `None` for one that is given several.
fn constants(code: &str) -> HashMap<String, Option<u8>> {
    let mut constants = HashMap::new();
    for (at, _) in code.match_indices(['=', ':']) {
        let Ok(value) = identifier(code[at + 1..].trim_start_matches(' ')).parse::<u8>() else {
            continue;
        };
        let before = code[..at].trim_end_matches(' ').trim_end_matches(": int");
        let name = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or("");
        if !name.is_empty() {
            constants
                .entry(name.to_owned())
                .and_modify(|known| *known = None)
                .or_insert(Some(value));
        }
    }
    constants
}
