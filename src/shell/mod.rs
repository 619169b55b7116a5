//! Shell text as commands, words and redirections. It runs nothing, and knows nothing of hooks.

mod argv;
mod parse;
pub mod syntax;
pub mod trace;
pub mod wrappers;

use std::borrow::Cow;

pub use argv::Argv;
pub use parse::{ParseError, parse};

/// Quotes `text` as one word for a POSIX shell, unless every shell reads it as it is.
pub fn quote(text: &str) -> Cow<'_, str> {
    if is_bare(text) { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")).into() }
}

/// Whether `text` is one word that sh and PowerShell both leave alone.
pub fn is_bare(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_=./:+".contains(c))
}

/// Escapes `text` for use between double quotes.
pub fn escape_in_quotes(text: &str) -> String {
    let escape = |c: char| "\"$`\\".contains(c).then_some('\\').into_iter().chain([c]);
    text.chars().flat_map(escape).collect()
}

/// The name that a program is known by: `C:\bin\Git.exe` is `Git`.
pub fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    [".exe", ".cmd", ".EXE"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

pub fn is_shell(name: &str) -> bool {
    matches!(name, "sh" | "bash" | "dash" | "zsh" | "ksh" | "ash" | "fish")
}

/// Interpreters other than the shells.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Interpreter {
    Python,
    JavaScript,
    PowerShell,
    Other,
}

impl Interpreter {
    pub fn named(name: &str) -> Option<Self> {
        match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" | "py" | "pypy" => Some(Self::Python),
            "node" | "nodejs" | "bun" | "deno" | "tsx" | "ts-node" => Some(Self::JavaScript),
            "pwsh" | "powershell" => Some(Self::PowerShell),
            "ruby" | "perl" | "php" | "lua" => Some(Self::Other),
            _ => None,
        }
    }
}
