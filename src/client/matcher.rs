//! A group's `matcher`.

use super::events::{Event, Subject};
use super::tools;
use super::version::{self, Version};

pub enum Matcher {
    Everything,
    /// Exact, case-sensitive names.
    Names(Vec<String>),
    Pattern(Box<regress::Regex>),
    /// A pattern that could make a backtracking engine hang, run on one that cannot.
    Linear(regex_lite::Regex),
    /// Such a pattern that also uses what only a backtracking engine has.
    Undecidable,
    /// Not a regular expression, for this reason. It matches nothing.
    Invalid(String),
}

const LENGTH_LIMIT: usize = 4096;

impl Matcher {
    pub fn new(written: Option<&str>, event: &Event, client: Version) -> Self {
        let text = written.unwrap_or_default();
        if text.is_empty() || text == "*" || event.subject == Subject::Nothing {
            return Self::Everything;
        }
        let is_narrow = matches!(event.name, "FileChanged" | "StopFailure");
        let is_plain = |c: char| match c {
            ' ' | ',' => !is_narrow && client >= version::COMMA_LISTS,
            '-' => !is_narrow && client >= version::HYPHENS_IN_LISTS,
            c => c.is_ascii_alphanumeric() || c == '_' || c == '|',
        };
        if text.chars().all(is_plain) {
            return Self::Names(
                text.split(['|', ','])
                    .map(str::trim)
                    .filter(|name| !name.is_empty())
                    .map(str::to_owned)
                    .collect(),
            );
        }
        if text.len() > LENGTH_LIMIT || text.matches('(').count() > 100 {
            return Self::Undecidable;
        }
        match regress::Regex::new(text) {
            Err(error) => Self::Invalid(error.text),
            Ok(pattern) if is_tame(text) => Self::Pattern(Box::new(pattern)),
            Ok(_) => regex_lite::RegexBuilder::new(text)
                .size_limit(1 << 18)
                .build()
                .map_or(Self::Undecidable, Self::Linear),
        }
    }

    /// `None` if hookctl cannot tell in bounded time.
    pub fn matches(&self, subject: &str) -> Option<bool> {
        let mut names = [subject].into_iter().chain(tools::former_name(subject));
        match self {
            Self::Everything => Some(true),
            Self::Names(listed) => Some(names.any(|name| listed.iter().any(|item| item == name))),
            Self::Pattern(_) if subject.len() > 128 => None,
            Self::Pattern(pattern) => Some(names.any(|name| pattern.find(name).is_some())),
            Self::Linear(pattern) => Some(names.any(|name| pattern.is_match(name))),
            Self::Undecidable => None,
            Self::Invalid(_) => Some(false),
        }
    }

    /// Whether it matches whatever the subject, by design or by accident.
    pub fn matches_everything(&self) -> bool {
        ["Q", "zz9_x"].iter().all(|nonsense| self.matches(nonsense) == Some(true))
    }

    /// The event's known subjects that it matches, and any other names that it lists.
    pub fn subjects(&self, event: &Event) -> Vec<String> {
        match self {
            Self::Names(names) => {
                names.iter().map(|name| tools::current_name(name).to_owned()).collect()
            }
            _ => event
                .subjects()
                .into_iter()
                .filter(|subject| self.matches(subject) == Some(true))
                .map(str::to_owned)
                .collect(),
        }
    }
}

/// Whether backtracking stays cheap: few repeats and choices, and none inside a repeated group.
fn is_tame(pattern: &str) -> bool {
    // For each open group: whether it is a lookaround, and whether it can match in several ways.
    let mut groups = vec![(false, false)];
    let (mut repeats, mut choices, mut in_class) = (0, 0, false);
    let mut previous = ' ';
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        let depth = groups.len() - 1;
        match c {
            '\\' => drop(chars.next()),
            '[' | ']' => in_class = c == '[',
            _ if in_class => {}
            '(' => groups.push((
                chars.clone().take(2).eq("?!".chars()) || chars.clone().take(2).eq("?=".chars()),
                false,
            )),
            ')' if depth > 0 => {
                let (is_lookaround, is_ambiguous) = groups.pop().unwrap_or_default();
                if is_ambiguous && !is_lookaround {
                    if chars.peek().is_some_and(|next| "*+{".contains(*next)) {
                        return false;
                    }
                    choices += 1;
                    groups[depth - 1].1 = true;
                }
            }
            '?' if previous == '(' => {}
            '*' | '+' | '?' | '{' => {
                repeats += 1;
                groups[depth].1 = true;
            }
            '|' => groups[depth].1 = true,
            _ => {}
        }
        previous = c;
    }
    let counts_far =
        pattern.as_bytes().windows(3).any(|digits| digits.iter().all(u8::is_ascii_digit))
            && pattern.contains('{');
    repeats <= 3 && choices <= 2 && !counts_far
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::client::events;

    fn matches(pattern: &str, subject: &str) -> Option<bool> {
        Matcher::new(Some(pattern), events::named("PreToolUse").unwrap(), version::NEWEST_KNOWN)
            .matches(subject)
    }

    #[test]
    fn explosive_patterns_are_answered_without_backtracking() {
        let subject = format!("{}!", "a".repeat(100));
        assert_eq!(matches("^(a+)+$", &subject), Some(false));
        assert_eq!(matches("^(a|a)*$", &subject), Some(false));
        assert_eq!(matches("^(?=a)(a+)+$", &subject), None);
    }

    #[test]
    fn usual_lookarounds_work() {
        assert_eq!(matches("^((?!Read|Grep).)*$", "Bash"), Some(true));
        assert_eq!(matches("^(?!Read).*", "Read"), Some(false));
    }
}
