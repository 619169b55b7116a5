//! Takes over the terminal, and gives it back however the program ends.

use std::io::{self, BufWriter, Stdout};

use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::App;

pub struct Screen(Terminal<CrosstermBackend<BufWriter<Stdout>>>);

impl Screen {
    pub fn enter() -> io::Result<Self> {
        let report = std::panic::take_hook();
        // First the terminal, or the report would vanish with the alternate screen.
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report(panic);
        }));
        let screen = Self(Self::fresh()?);
        take().map(|()| screen)
    }

    fn fresh() -> io::Result<Terminal<CrosstermBackend<BufWriter<Stdout>>>> {
        Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))
    }

    pub fn draw(&mut self, app: &mut App) -> io::Result<()> {
        self.0.draw(|frame| super::draw::draw(frame, app)).map(drop)
    }

    /// Lends the terminal to another program.
    pub fn suspended<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        give_back();
        let result = work();
        self.0 = Self::fresh()?;
        take().map(|()| result)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

fn take() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        terminal::Clear(terminal::ClearType::All),
        EnableMouseCapture
    )?;
    // Older Windows consoles lack it, and paste as keys.
    execute!(io::stdout(), EnableBracketedPaste).ok();
    Ok(())
}

/// Each step is tried whether or not the others work: the terminal may be gone.
fn give_back() {
    if terminal::is_raw_mode_enabled().unwrap_or(true) {
        execute!(io::stdout(), DisableBracketedPaste).ok();
        execute!(io::stdout(), DisableMouseCapture, LeaveAlternateScreen, cursor::Show).ok();
        terminal::disable_raw_mode().ok();
    }
}
