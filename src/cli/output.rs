//! Text for the terminal. Whatever passes through here has its control characters made visible.

use std::fmt::Write as _;
use std::io::{ErrorKind, Write};

use anstyle::{AnsiColor, Style};

use crate::error::{Error, Result};
use crate::text;
use crate::view::{Page, Paint};

fn style(paint: Paint) -> Style {
    match paint {
        Paint::Plain => Style::new(),
        Paint::Strong => Style::new().bold(),
        Paint::Faint => Style::new().dimmed(),
        Paint::Accent => AnsiColor::Cyan.on_default(),
        Paint::Good => AnsiColor::Green.on_default(),
        Paint::Wary => AnsiColor::Yellow.on_default(),
        Paint::Bad => AnsiColor::Red.on_default(),
    }
}

#[derive(Default)]
pub struct Out(String);

/// For text that is already safe to print.
impl From<String> for Out {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl Page for Out {
    fn line<'a>(&mut self, pieces: impl IntoIterator<Item = (Paint, &'a str)>) {
        for (paint, piece) in pieces {
            let style = style(paint);
            write!(self.0, "{style}{}{style:#}", text::visible(piece)).ok();
        }
        self.0.push('\n');
    }
}

impl Out {
    pub fn json(value: &impl serde::Serialize) -> Self {
        let mut json = serde_json::to_string_pretty(value).unwrap_or_default() + "\n";
        // JSON itself escapes only the ASCII control characters.
        let raw = json.chars().filter(|c| !c.is_ascii() && text::is_invisible(*c));
        for c in raw.collect::<std::collections::BTreeSet<_>>() {
            json = json.replace(c, &format!("\\u{:04x}", u32::from(c)));
        }
        Self(json)
    }

    pub fn append(&mut self, other: Self) {
        self.0 += &other.0;
    }

    /// Returns whether anyone is still reading: a closed pipe is not an error.
    pub fn print_while_read(self) -> Result<bool> {
        let stdout = std::io::stdout();
        // One write for the whole text is much quicker than one for each styled piece.
        let written = match anstream::AutoStream::choice(&stdout) {
            anstream::ColorChoice::Never => stdout
                .lock()
                .write_all(anstream::adapter::strip_str(&self.0).collect::<String>().as_bytes()),
            _ => anstream::stdout().write_all(self.0.as_bytes()),
        };
        match written {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(false),
            Err(error) => Err(Error::io("write to", "standard output".as_ref(), &error)),
            Ok(()) => Ok(true),
        }
    }

    pub fn print(self) -> Result<()> {
        self.print_while_read().map(drop)
    }

    pub fn print_to_stderr(self) {
        anstream::stderr().write_all(self.0.as_bytes()).ok();
    }
}

/// The terminal's width, if the output is one.
pub fn width() -> Option<usize> {
    std::io::IsTerminal::is_terminal(&std::io::stdout())
        .then(|| crossterm::terminal::size().ok())?
        .map(|(columns, _)| columns.into())
        .filter(|columns| *columns >= 40)
}
