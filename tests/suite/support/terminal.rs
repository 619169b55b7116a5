//! The real binary in a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use super::Sandbox;
use super::sandbox::INSTALLED;

pub const ENTER: &str = "\r";
pub const DOWN: &str = "\x1b[B";

pub struct Terminal {
    pub child: Box<dyn Child + Send + Sync>,
    pub master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    screen: Arc<(Mutex<vt100::Parser>, Condvar)>,
}

impl Terminal {
    pub fn open(sandbox: &Sandbox, args: &str, columns: u16, rows: u16) -> Self {
        let pair = portable_pty::native_pty_system()
            .openpty(PtySize { rows, cols: columns, ..PtySize::default() })
            .unwrap();
        let mut command = CommandBuilder::new(sandbox.path(INSTALLED));
        command.env_clear();
        sandbox.env.iter().for_each(|(name, value)| command.env(name, value));
        command.env("TERM", "xterm-256color");
        command.cwd(&sandbox.start);
        command.args(args.split_whitespace());
        let screen = Arc::new((
            Mutex::new(vt100::Parser::new(
                rows.try_into().unwrap(),
                columns.try_into().unwrap(),
                0,
            )),
            Condvar::new(),
        ));
        let (mut output, shared) = (pair.master.try_clone_reader().unwrap(), screen.clone());
        std::thread::spawn(move || {
            let mut bytes = vec![0; 1 << 16];
            while let Ok(count @ 1..) = output.read(&mut bytes) {
                shared.0.lock().unwrap().process(&bytes[..count]);
                shared.1.notify_all();
            }
        });
        Self {
            child: pair.slave.spawn_command(command).unwrap(),
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            screen,
        }
    }

    pub fn screen(&self) -> vt100::Screen {
        self.screen.0.lock().unwrap().screen().clone()
    }

    pub fn text(&self) -> String {
        text_of(&self.screen())
    }

    pub fn keys(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, is_there: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        let (parser, changed) = &*self.screen;
        let (parser, waited) = changed
            .wait_timeout_while(parser.lock().unwrap(), Duration::from_secs(30), |parser| {
                !is_there(parser.screen())
            })
            .unwrap();
        assert!(
            !waited.timed_out(),
            "the screen never showed {what}:\n{}",
            text_of(parser.screen())
        );
        drop(parser);
        self
    }

    #[track_caller]
    pub fn shows(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen| text_of(screen).contains(text))
    }

    #[track_caller]
    pub fn lacks(&mut self, text: &str) -> &mut Self {
        self.until(&format!("the end of {text}"), |screen| !text_of(screen).contains(text))
    }

    /// Presses Esc alone, and waits for `text` to go: a key right after it would be read as Alt.
    #[track_caller]
    pub fn escape_from(&mut self, text: &str) -> &mut Self {
        self.keys("\x1b").lacks(text)
    }

    /// The screen once it has stopped changing.
    pub fn settled(&self) -> String {
        let (parser, changed) = &*self.screen;
        while !changed
            .wait_timeout(parser.lock().unwrap(), Duration::from_millis(150))
            .unwrap()
            .1
            .timed_out()
        {}
        self.text()
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        self.screen
            .0
            .lock()
            .unwrap()
            .screen_mut()
            .set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        self.master.resize(PtySize { rows, cols: columns, ..PtySize::default() }).unwrap();
        self
    }

    pub fn exit_code(&mut self) -> u32 {
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().ok();
    }
}

fn text_of(screen: &vt100::Screen) -> String {
    screen.rows(0, screen.size().1.get()).map(|row| format!("{}\n", row.trim_end())).collect()
}
