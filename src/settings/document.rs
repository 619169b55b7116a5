//! One file: its bytes, its text as the client decodes it, and its tree.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::de::IgnoredAny;

use super::json::{self, Node};
use crate::host::files;

pub const NESTING_LIMIT: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf8WithMark,
    Utf16,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fault {
    /// Neither the client nor hookctl can read the file.
    Unreadable(String),
    /// The client may read the file, but hookctl does not.
    PastLimit(String),
    /// `at` is a byte offset in the text.
    Syntax { message: String, at: usize },
}

#[derive(Debug)]
pub struct Document {
    pub path: PathBuf,
    /// `None` if there is no such file, or it could not be read.
    pub bytes: Option<Vec<u8>>,
    /// Without a byte order mark.
    pub text: String,
    pub encoding: Encoding,
    /// After a syntax fault, what a forgiving parser makes of the text.
    pub root: Option<Node>,
    pub fault: Option<Fault>,
    line_starts: OnceLock<Vec<usize>>,
}

/// A file as a plan would leave it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Planned {
    pub bytes: Option<Vec<u8>>,
    pub mode: Option<u32>,
}

/// The disk as it would be after a plan, by real path. Empty, it is the disk as it is.
#[derive(Debug, Clone, Default)]
pub struct Overlay(pub HashMap<PathBuf, Planned>);

impl Overlay {
    fn planned(&self, path: &Path) -> Option<&Planned> {
        if self.0.is_empty() { None } else { self.0.get(&files::real_path(path).ok()?) }
    }

    pub fn read(&self, path: &Path) -> std::io::Result<Option<Vec<u8>>> {
        self.planned(path).map_or_else(|| files::read(path), |planned| Ok(planned.bytes.clone()))
    }

    /// The permission bits of a file or folder, or `None` if there is none.
    pub fn mode(&self, path: &Path) -> Option<u32> {
        self.planned(path).and_then(|planned| planned.mode).or_else(|| files::mode(path))
    }

    pub fn document(&self, path: &Path) -> Document {
        match self.read(path) {
            Ok(bytes) => Document::new(path, bytes),
            Err(error) => {
                let fault = if error.kind() == ErrorKind::InvalidData {
                    Fault::PastLimit
                } else {
                    Fault::Unreadable
                };
                Document { fault: Some(fault(error.to_string())), ..Document::new(path, None) }
            }
        }
    }
}

impl Document {
    pub fn new(path: &Path, bytes: Option<Vec<u8>>) -> Self {
        let mut document = Self::plain(path, bytes);
        let text = &document.text;
        if text.trim().is_empty() {
            return document;
        }
        if json::nesting(text) > NESTING_LIMIT {
            document.fault = Some(Fault::PastLimit(format!(
                "it nests deeper than hookctl's limit of {NESTING_LIMIT} levels"
            )));
            return document;
        }
        document.root = Node::parse(text);
        document.fault = match serde_json::from_str::<IgnoredAny>(text) {
            Err(error) => Some(document.syntax_fault(&error)),
            Ok(_) if document.root.is_none() => {
                Some(Fault::PastLimit("it holds a \\u escape that is half of a character".into()))
            }
            Ok(_) => None,
        };
        document
    }

    /// A file that is not parsed as JSON.
    pub fn plain(path: &Path, bytes: Option<Vec<u8>>) -> Self {
        let (encoding, text) = match bytes.as_deref().unwrap_or_default() {
            [0xff, 0xfe, rest @ ..] => {
                (Encoding::Utf16, String::from_utf16_lossy(&utf16_units(rest)))
            }
            [0xef, 0xbb, 0xbf, rest @ ..] => {
                (Encoding::Utf8WithMark, String::from_utf8_lossy(rest).into_owned())
            }
            all => (Encoding::Utf8, String::from_utf8_lossy(all).into_owned()),
        };
        Self {
            path: path.to_owned(),
            bytes,
            text,
            encoding,
            root: None,
            fault: None,
            line_starts: OnceLock::new(),
        }
    }

    fn syntax_fault(&self, error: &serde_json::Error) -> Fault {
        let line_start =
            self.line_starts().get(error.line().saturating_sub(1)).copied().unwrap_or(0);
        let mut at = self.text.floor_char_boundary(line_start + error.column().saturating_sub(1));
        let (before, rest) = self.text.split_at(at);
        let reported = error.to_string();
        let message = match rest.chars().next() {
            _ if self.text.chars().take(4).any(|c| c == '\0') => {
                "the file is UTF-16 of a kind that Claude Code cannot read; save it as UTF-8"
            }
            _ if error.is_eof() => "the file ends before every bracket and quote is closed",
            Some('}' | ']') if before.trim_end().ends_with(',') => {
                at = before.trim_end().len() - 1;
                "a trailing comma is not allowed"
            }
            Some('/' | '#') => "comments are not allowed",
            Some('“' | '”' | '‘' | '’') => {
                "curly quotes are not allowed; JSON needs straight double quotes"
            }
            Some('\'') => "single quotes are not allowed; JSON needs double quotes",
            Some('\u{a0}') => "a no-break space, as web pages put in copied text, is not allowed",
            Some('`') => "a code fence is not allowed",
            _ if reported.starts_with("invalid escape") => "this backslash must be doubled",
            _ if reported.starts_with("trailing characters") => {
                "more text follows the closing brace; a file holds one object"
            }
            Some('"' | '{') if reported.starts_with("expected `,`") => {
                "a comma is missing before this"
            }
            Some(_) if reported.starts_with("expected `,`") && before.ends_with('"') => {
                at -= 1;
                "a double quote inside a string needs a backslash before it"
            }
            _ => reported.split(" at line").next().unwrap_or_default(),
        };
        Fault::Syntax { message: message.into(), at }
    }

    pub fn exists(&self) -> bool {
        self.bytes.is_some() || self.fault.is_some()
    }

    /// The line of the first bytes that are not valid in the file's encoding.
    pub fn undecodable_line(&self) -> Option<usize> {
        let bytes = self.bytes.as_deref()?;
        if self.encoding == Encoding::Utf16 {
            let is_whole = bytes.len() % 2 == 0 && String::from_utf16(&utf16_units(bytes)).is_ok();
            return (!is_whole)
                .then(|| self.position(self.text.find('\u{fffd}').unwrap_or(self.text.len())).0);
        }
        let valid = std::str::from_utf8(bytes).err()?.valid_up_to();
        Some(memchr::memchr_iter(b'\n', &bytes[..valid]).count() + 1)
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            [0].into_iter()
                .chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1))
                .collect()
        })
    }

    /// The line of a byte offset, counted from 1.
    pub fn line(&self, at: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= at)
    }

    /// The line and column of a byte offset, both counted from 1.
    pub fn position(&self, at: usize) -> (usize, usize) {
        let at = self.text.floor_char_boundary(at);
        let line = self.line(at);
        let before = &self.text[self.line_starts()[line - 1]..at];
        // Counting characters for each place in a minified file would be quadratic.
        (line, 1 + if before.len() > 16_384 { before.len() } else { before.chars().count() })
    }

    /// The byte range of a line, without its end.
    pub fn line_range(&self, line: usize) -> std::ops::Range<usize> {
        let start = self.line_starts()[line - 1];
        let end = self.line_starts().get(line).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.root.as_ref()?.get(key)
    }
}

fn utf16_units(bytes: &[u8]) -> Vec<u16> {
    bytes.as_chunks().0.iter().map(|pair| u16::from_le_bytes(*pair)).collect()
}
