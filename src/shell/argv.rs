//! A command's arguments split into flags and operands, in whatever order they were given.

use super::trace::Arg;
use crate::text::among;

pub struct Argv<'a> {
    /// Each flag (`-f`, `--force`) with its value. Clusters such as `-rf` are taken apart.
    flags: Vec<(String, Option<Arg>)>,
    pub operands: Vec<&'a Arg>,
    /// How many operands came before `--`, if it was given.
    pub before_dashes: Option<usize>,
}

impl<'a> Argv<'a> {
    /// `valued` lists the flags that take a value, with spaces between them.
    pub fn parse(args: &'a [Arg], valued: &str) -> Self {
        Self::read(args, valued, false).0
    }

    /// Reads flags up to the first operand, and returns the rest untouched.
    pub fn leading(args: &'a [Arg], valued: &str) -> (Self, &'a [Arg]) {
        Self::read(args, valued, true)
    }

    fn read(mut rest: &'a [Arg], valued: &str, stop_at_operand: bool) -> (Self, &'a [Arg]) {
        let mut argv = Self { flags: Vec::new(), operands: Vec::new(), before_dashes: None };
        while let [arg, after @ ..] = rest {
            let text = arg.text.as_str();
            if argv.before_dashes.is_some() || !text.starts_with('-') || text == "-" {
                if stop_at_operand {
                    break;
                }
                argv.operands.push(arg);
            } else if text == "--" {
                argv.before_dashes = Some(argv.operands.len());
            } else if argv.push_flags(arg, after.first(), valued) {
                rest = &after[1..];
                continue;
            }
            rest = after;
        }
        (argv, rest)
    }

    /// Returns whether `next` was used as a value.
    fn push_flags(&mut self, arg: &Arg, next: Option<&Arg>, valued: &str) -> bool {
        let text = arg.text.as_str();
        let (name, attached) =
            text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        let (name, attached) = if text.starts_with("--") || (name.len() > 2 && among(name, valued))
        {
            (name.to_owned(), attached)
        } else {
            let mut letters = text.char_indices().skip(1).take(64);
            loop {
                let Some((at, letter)) = letters.next() else { return false };
                let name = format!("-{letter}");
                if among(&name, valued) {
                    break (
                        name,
                        Some(&text[at + letter.len_utf8()..]).filter(|rest| !rest.is_empty()),
                    );
                }
                self.flags.push((name, None));
            }
        };
        let separate = next.filter(|_| attached.is_none() && among(&name, valued));
        self.flags.push((name, attached.map(|value| arg.with_text(value)).or(separate.cloned())));
        separate.is_some()
    }

    /// Whether any of the flags, written with spaces between them, was given.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|(name, _)| among(name, names))
    }

    pub fn values<'s>(&'s self, names: &'s str) -> impl Iterator<Item = &'s Arg> {
        self.flags
            .iter()
            .filter(move |(name, _)| among(name, names))
            .filter_map(|(_, value)| value.as_ref())
    }

    pub fn value<'s>(&'s self, names: &'s str) -> Option<&'s Arg> {
        self.values(names).last()
    }

    /// The text of an operand; empty if there is none.
    pub fn operand(&self, index: usize) -> &'a str {
        self.operands.get(index).map_or("", |arg| arg.text.as_str())
    }
}
