//! The TUI: shows what `client` and `doctor` say, and asks `manage` for plans.

mod app;
mod draw;
mod form;
mod keys;
mod modals;
mod sheet;
mod tabs;
mod terminal;
mod watch;

use std::sync::mpsc::{self, Sender};

use crossterm::event::{self, Event};

use self::app::{App, Request};
use self::terminal::Screen;
use crate::client::Setup;
use crate::error::{Error, Result};

enum Message {
    Input(Event),
    FilesChanged,
    TestFinished,
    Quit,
}

pub fn run(setup: Setup) -> Result<()> {
    let (sender, messages) = mpsc::channel();
    let mut app = App::new(setup, sender.clone());
    let failed = |error: std::io::Error| {
        Error::refused(format!("cannot use the terminal: {error}"))
            .hint("`hookctl list` works without one")
    };
    quit_on_signals(sender.clone());
    let mut screen = Screen::enter().map_err(failed)?;
    screen.draw(&mut app).map_err(failed)?;
    let read_next = read_input(sender.clone());
    let mut watch = watch::Watch::new(sender);
    loop {
        watch.follow(&app);
        // Slower work waits until the key has been answered, and gives way to the next one.
        let message = match messages.try_recv() {
            Ok(message) => message,
            Err(_) if app.catch_up() => {
                screen.draw(&mut app).map_err(failed)?;
                continue;
            }
            Err(_) => messages.recv().unwrap_or(Message::Quit),
        };
        match message {
            Message::Quit => return Ok(()),
            Message::FilesChanged => app.is_stale = true,
            Message::TestFinished => app.finish_test(),
            Message::Input(event) => {
                match app.handle(event) {
                    Some(Request::Quit) => return Ok(()),
                    Some(Request::Edit(path, line)) => {
                        let edited = screen
                            .suspended(|| crate::host::editor::open(&path, line))
                            .map_err(failed)?;
                        edited.unwrap_or_else(|error| app.refuse(&error));
                        app.is_stale = true;
                    }
                    None => {}
                }
                read_next.send(()).ok();
            }
        }
        screen.draw(&mut app).map_err(failed)?;
    }
}

/// Reads one event each time that it is told to, so that it never takes an editor's keys.
fn read_input(sender: Sender<Message>) -> Sender<()> {
    let (read_next, turns) = mpsc::channel();
    std::thread::spawn(move || {
        while sender.send(event::read().map_or(Message::Quit, Message::Input)).is_ok()
            && turns.recv().is_ok()
        {}
    });
    read_next
}

#[cfg(unix)]
fn quit_on_signals(sender: Sender<Message>) {
    if let Ok(mut signals) =
        signal_hook::iterator::Signals::new(crate::host::process::ENDING_SIGNALS)
    {
        std::thread::spawn(move || {
            signals.forever().for_each(|_| drop(sender.send(Message::Quit)))
        });
    }
}

/// On Windows, Ctrl-C arrives as a key.
#[cfg(not(unix))]
fn quit_on_signals(_: Sender<Message>) {}
