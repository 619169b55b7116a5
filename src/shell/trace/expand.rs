//! Words become arguments: variables, substitutions, `~`, braces and field splitting.

use super::variables::Variable;
use super::*;
use crate::shell::syntax::Part;

const BRACE_LIMIT: usize = 64;
/// A longer value in a variable ends the walk.
const VALUE_LIMIT: usize = 1 << 20;

/// The arguments that one word is turning into.
#[derive(Default)]
struct Fields {
    done: Vec<Arg>,
    current: Arg,
    /// The current field exists even if it is empty, as `""` does.
    is_open: bool,
}

impl Fields {
    fn push(&mut self, piece: &Arg, quoted: bool) {
        let current = &mut self.current;
        if !piece.text.is_empty() {
            current.origin = if current.text.is_empty() { piece.origin } else { Origin::Written };
        }
        current.text.push_str(&piece.text);
        current.glob |= piece.glob || (!quoted && piece.text.contains(['*', '?', '[']));
        current.tree |= piece.tree;
        current.spares_git |= piece.spares_git;
        current.empty_variable = current.empty_variable.take().or(piece.empty_variable.clone());
        self.is_open |= quoted || !piece.text.is_empty();
    }

    fn push_each(&mut self, pieces: impl IntoIterator<Item = Arg>, quoted: bool) {
        for (index, piece) in pieces.into_iter().enumerate() {
            if index > 0 {
                self.close();
            }
            self.push(&piece, quoted);
        }
    }

    fn close(&mut self) {
        let field = std::mem::take(&mut self.current);
        if std::mem::take(&mut self.is_open) {
            self.done.push(field);
        }
    }
}

/// One expanded part of a word.
enum Piece {
    Whole { values: Vec<Arg>, quoted: bool },
    Choices(Vec<String>),
}

impl Tracer<'_> {
    /// A word as a command's arguments.
    pub(super) fn fields(
        &mut self,
        word: &Arc<Word>,
        folders: &[String],
        input: &Stream,
    ) -> Vec<Arg> {
        let pieces = self.pieces(&word.parts, word, true, folders, input);
        let choices = |piece: &Piece| if let Piece::Choices(all) = piece { all.len() } else { 1 };
        let combinations =
            pieces.iter().map(choices).fold(1, usize::saturating_mul).min(BRACE_LIMIT);
        let mut fields = Fields::default();
        for mut combination in 0..combinations {
            for piece in &pieces {
                match piece {
                    Piece::Whole { values, quoted } => {
                        fields.push_each(values.iter().cloned(), *quoted)
                    }
                    Piece::Choices(all) => {
                        let choice = &all[combination % all.len()];
                        let is_first = fields.current.text.is_empty();
                        let text = if is_first { self.with_home(choice) } else { choice.clone() };
                        fields.push(&Arg::new(text), false);
                        combination /= all.len();
                    }
                }
            }
            fields.close();
        }
        fields.done.into_iter().map(|arg| Arg { word: Some(word.clone()), ..arg }).collect()
    }

    /// A word as one value, as in an assignment.
    pub(super) fn value(&mut self, word: &Arc<Word>, folders: &[String], input: &Stream) -> Arg {
        Arg { word: Some(word.clone()), ..self.joined(&word.parts, word, folders, input) }
    }

    /// The name and value of a word of the form `NAME=value`.
    pub(super) fn assignment(
        &mut self,
        word: &Arc<Word>,
        folders: &[String],
        input: &Stream,
    ) -> (String, Arg) {
        let (name, written) = word.raw.split_once('=').unwrap_or((&word.raw, ""));
        let first = match word.parts.first() {
            Some(Part::Text { text, .. }) => text.split_once('=').map_or("", |(_, value)| value),
            _ => UNKNOWN,
        };
        let rest = self.joined(word.parts.get(1..).unwrap_or_default(), word, folders, input);
        let mut fields = Fields::default();
        fields.push(
            &Arg::new(if written.starts_with('~') { self.with_home(first) } else { first.into() }),
            true,
        );
        fields.push(&rest, true);
        let elements = fields
            .current
            .text
            .strip_prefix('(')
            .and_then(|text| text.strip_suffix(')'))
            .filter(|_| written.starts_with('('));
        let value = match elements {
            _ if name.ends_with(['+', ']']) => Arg::unknown(Origin::Written),
            // An array is kept as its words; one whose quotes hold spaces is not followed.
            Some(elements)
                if elements.split_whitespace().count()
                    == shlex::split(&written[1..written.len() - 1])
                        .map_or(0, |words| words.len()) =>
            {
                Arg::new(
                    elements
                        .split_whitespace()
                        .map(|element| self.with_home(element))
                        .collect::<Vec<_>>()
                        .join(" "),
                )
            }
            Some(_) => Arg::unknown(Origin::Written),
            None => fields.current,
        };
        (name.split(['+', '[']).next().unwrap_or(name).to_owned(), value)
    }

    fn joined(&mut self, parts: &[Part], word: &Word, folders: &[String], input: &Stream) -> Arg {
        let mut fields = Fields::default();
        for piece in self.pieces(parts, word, false, folders, input) {
            match piece {
                Piece::Whole { values, .. } if values.len() == 1 => fields.push(&values[0], true),
                Piece::Whole { values, .. } => fields.push(&output::joined(&values, " "), true),
                Piece::Choices(all) => {
                    fields.push(&Arg::new(format!("{{{}}}", all.join(","))), true)
                }
            }
        }
        fields.current
    }

    fn pieces(
        &mut self,
        parts: &[Part],
        word: &Word,
        splits: bool,
        folders: &[String],
        input: &Stream,
    ) -> Vec<Piece> {
        let split = |value: Arg, quoted: bool| match splits
            && !quoted
            && value.text.contains(char::is_whitespace)
        {
            true => value.text.split_whitespace().map(|field| value.with_text(field)).collect(),
            false => vec![value],
        };
        let mut pieces = Vec::with_capacity(parts.len());
        for (index, part) in parts.iter().enumerate() {
            let (mut values, quoted) = match part {
                Part::Text { text, quoted: false } if index == 0 => {
                    (vec![Arg::new(self.with_home(text))], false)
                }
                Part::Text { text, quoted } => (vec![Arg::new(text)], *quoted),
                Part::Variable { name, operator: None, quoted, .. }
                    if name == "@" || name == "*" =>
                {
                    (self.process.positional.iter().skip(1).cloned().collect(), *quoted)
                }
                Part::Variable { name, operator: None, .. }
                    if let Some(array) =
                        name.strip_suffix("[@]").and_then(|name| self.known(name)) =>
                {
                    (split(array, false), false)
                }
                Part::Variable { name, operator, argument, quoted } => {
                    let is_own = self.variables.get(name, self.process.id).is_some();
                    let value =
                        self.variable(name, operator.is_some(), *quoted || !splits, word, folders);
                    let mut argument =
                        |this: &mut Self| this.joined(argument, word, folders, input);
                    let value = self.operate(name, value, operator.as_deref(), &mut argument);
                    // A path from the environment is judged whole, as its author meant it.
                    (split(value, *quoted || !is_own), *quoted)
                }
                Part::Substitution { body, quoted } => match self.captured(body, folders, input) {
                    Stream::Text(text) => {
                        (split(text.with_text(text.text.trim_end_matches('\n')), *quoted), *quoted)
                    }
                    Stream::Paths(paths) => (paths, *quoted),
                    other => (vec![Arg::unknown(other.origin())], *quoted),
                },
                Part::Process(body) => {
                    (vec![Arg::unknown(self.captured(body, folders, input).origin())], true)
                }
                Part::Braces(choices) => {
                    pieces.push(Piece::Choices(choices.clone()));
                    continue;
                }
                Part::Opaque => (vec![Arg::unknown(Origin::Written)], true),
            };
            if !self.charge(values.iter().map(|value| value.text.len() + 64).sum()) {
                values = vec![Arg::unknown(Origin::Written)];
            }
            pieces.push(Piece::Whole { values, quoted });
        }
        pieces
    }

    pub(super) fn captured(&mut self, body: &Node, folders: &[String], input: &Stream) -> Stream {
        let frame = Frame { captured: true, to_stderr: false, wrapper: None, ..self.frame.clone() };
        let outcome = self
            .framed(frame, |this| this.subshell(folders, |this| this.walk(body, folders, input)));
        self.last_statuses = outcome.statuses;
        outcome.output
    }

    fn with_home(&self, text: &str) -> String {
        let Some(rest) = text.strip_prefix('~') else { return text.to_owned() };
        let (user, below) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        match user {
            "" => format!("{}{below}", self.home()),
            "root" => format!("/root{below}"),
            _ if user.chars().all(|c| c.is_ascii_lowercase()) => {
                format!("{}/{rest}", paths::split(&self.home()).0)
            }
            _ => text.to_owned(),
        }
    }

    pub(super) fn home(&self) -> String {
        self.known("HOME").map_or(UNKNOWN.into(), |home| home.text)
    }

    pub(super) fn known(&self, name: &str) -> Option<Arg> {
        let own = self.variables.get(name, self.process.id).map(|variable| variable.value.clone());
        own.or_else(|| match (self.frame.elsewhere, name) {
            (None, _) => self.world.variable(name).map(Arg::new),
            (Some(_), "HOME") => Some(Arg::new(REMOTE_HOME)),
            (Some(_), _) => Some(Arg::unknown(Origin::Written)),
        })
    }

    /// A variable's value, or `None` if it is unset.
    fn variable(
        &mut self,
        name: &str,
        has_default: bool,
        quoted: bool,
        word: &Word,
        folders: &[String],
    ) -> Option<Arg> {
        let unknown = Some(Arg::unknown(Origin::Written));
        match name {
            "PWD" => return Some(Arg::new(&folders[0])),
            "BASH_SOURCE" | "BASH_SOURCE[0]" if self.process.inside.is_none() => {
                return self.known("BASH_SOURCE").or(unknown);
            }
            "?" => {
                self.trace.deciding.extend(&self.last_statuses);
                return unknown;
            }
            _ if name.starts_with(|c: char| c.is_ascii_digit()) => {
                let given = name.parse().ok().and_then(|at: usize| self.process.positional.get(at));
                let given = given.cloned();
                // `main "$@"` hands the script's own arguments on.
                let is_missing = match &given {
                    _ if self.active_functions.last().is_some_and(|name| name == "main") => given
                        .as_ref()
                        .is_none_or(|arg| arg.text.is_empty() && arg.empty_variable.is_none()),
                    given => given.is_none() && self.functions.is_empty(),
                };
                if is_missing && name == "1" && !has_default {
                    self.trace.missing_arguments.push(self.site(&word.at));
                }
                return given.or(unknown.filter(|_| name == "0"));
            }
            _ if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                || name.contains('[') =>
            {
                return unknown;
            }
            _ if name.starts_with("BASH") || crate::text::among(name, SET_BY_THE_SHELL) => {
                return self.known(name).or(unknown);
            }
            _ => {}
        }
        let value = self.known(name);
        if self.variables.get(name, self.process.id).is_none() {
            let site = self.site(&word.at);
            self.trace.lookups.push(Lookup {
                name: name.into(),
                is_set: value.is_some(),
                has_default,
                quoted,
                site,
            });
        }
        value.or(unknown.filter(|_| self.trace.has_unknown_definitions))
    }

    /// Applies the operator of `${name:-argument}` and its kin.
    fn operate(
        &mut self,
        name: &str,
        value: Option<Arg>,
        operator: Option<&str>,
        argument: &mut dyn FnMut(&mut Self) -> Arg,
    ) -> Arg {
        // An emptiness that was handed on is blamed on where it began.
        let blamed = value.as_ref().and_then(|value| value.empty_variable.clone());
        let nothing = Arg { empty_variable: blamed.or(Some(name.into())), ..Arg::default() };
        let Some(operator) = operator else {
            return match value {
                Some(value) if !value.text.is_empty() => value,
                None if self.process.fail_on_unset => Arg::unknown(Origin::Written),
                _ => nothing,
            };
        };
        let filled = value.filter(|value| !value.text.is_empty());
        match (operator, filled) {
            (":-" | "-" | ":=" | "=" | ":?" | "?", Some(value)) => value,
            (":-" | "-", None) => {
                Some(argument(self)).filter(|default| !default.text.is_empty()).unwrap_or(nothing)
            }
            (":=" | "=", None) => {
                let value = argument(self);
                self.assign(name, value.clone(), false);
                value
            }
            (":?" | "?", None) => {
                self.assign(name, Arg::unknown(Origin::Written), false);
                Arg::unknown(Origin::Written)
            }
            (_, None) => nothing,
            ("%", Some(value)) if value.is_known() => match argument(self).text.as_str() {
                "/" => value.with_text(value.text.strip_suffix('/').unwrap_or(&value.text)),
                "/*" => value.with_text(paths::split(&value.text).0),
                _ => Arg::unknown(Origin::Written),
            },
            _ => {
                argument(self);
                Arg::unknown(Origin::Written)
            }
        }
    }

    pub(super) fn assign(&mut self, name: &str, value: Arg, export: bool) {
        if value.text.len() > VALUE_LIMIT {
            self.steps += super::flow::STEP_LIMIT;
        }
        let inherited = || self.world.variable(name).is_some();
        let was_exported = self
            .variables
            .get(name, self.process.id)
            .map_or_else(inherited, |variable| variable.exported);
        self.variables.set(
            name,
            Variable { value, exported: export || was_exported, process: self.process.id },
        );
    }

    /// After a test has looked at a variable, it is no longer taken to be empty or every file.
    pub(super) fn tested(&mut self, word: &Word) {
        for part in &word.parts {
            if let Part::Variable { name, .. } = part
                && self.known(name).is_none_or(|value| value.text.is_empty() || value.glob)
            {
                self.assign(name, Arg::unknown(Origin::Written), false);
            }
        }
    }
}

const SET_BY_THE_SHELL: &str = "RANDOM SECONDS LINENO OSTYPE HOSTNAME HOSTTYPE MACHTYPE UID EUID \
    PPID OLDPWD IFS REPLY OPTARG OPTIND PIPESTATUS FUNCNAME EPOCHSECONDS EPOCHREALTIME SHLVL _";
