//! Times a process in turns with `/bin/true`, and prints the results as Markdown.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::Sandbox;

pub struct Table {
    wanted: String,
}

impl Table {
    pub fn new(wanted: String) -> Self {
        Self { wanted }
    }

    pub fn heading(&self, subject: &str, columns: &str) {
        println!("\n| {subject} | {columns} |\n|---|{}", "---|".repeat(columns.split('|').count()));
    }

    pub fn row<T>(&self, name: &str, columns: &[T], cell: impl Fn(&T) -> String) {
        if name.contains(&self.wanted) {
            println!("| {name} | {} |", columns.iter().map(cell).collect::<Vec<_>>().join(" | "));
        }
    }
}

pub struct Job<'a> {
    sandbox: &'a Sandbox,
    command: Command,
}

impl<'a> Job<'a> {
    pub fn new(sandbox: &'a Sandbox, command: Command) -> Self {
        sandbox.write("stdin", "");
        Self { sandbox, command }
    }

    pub fn reading(self, payload: &Value) -> Self {
        self.sandbox.write("stdin", payload.to_string());
        self
    }

    /// "RATIO× (TIME, PEAK MEMORY)". `prepare` runs before each round, off the clock.
    pub fn measure(mut self, prepare: impl Fn()) -> String {
        let (mut times, mut floors, started) = (Vec::new(), Vec::new(), Instant::now());
        while times.len() < 3 || (times.len() < 200 && started.elapsed().as_secs_f64() < 0.6) {
            prepare();
            floors.push(time(self.sandbox, &mut self.sandbox.command("/bin/true")));
            times.push(time(self.sandbox, &mut self.command));
        }
        prepare();
        let (seconds, floor) = (median(times).as_secs_f64(), median(floors).as_secs_f64());
        format!(
            "{:.1}× ({:.1} ms, {:.0} MB)",
            seconds / floor,
            seconds * 1e3,
            self.peak_megabytes()
        )
    }

    fn peak_megabytes(&self) -> f64 {
        let mut timed = self.sandbox.command("/usr/bin/time");
        timed.args(["--quiet", "--format=%M", "--output"]).arg(self.sandbox.path("peak"));
        time(self.sandbox, timed.arg(self.command.get_program()).args(self.command.get_args()));
        self.sandbox.read("peak").trim().parse::<f64>().unwrap() / 1024.0
    }
}

fn time(sandbox: &Sandbox, command: &mut Command) -> Duration {
    command.stdin(File::open(sandbox.path("stdin")).unwrap()).stdout(Stdio::null());
    command.stderr(File::create(sandbox.path("stderr")).unwrap());
    let started = Instant::now();
    let status = command.status().unwrap();
    let elapsed = started.elapsed();
    // A linter's findings give exit status 1, but only a failure says why on stderr.
    assert!(
        status.success() || sandbox.read("stderr").is_empty(),
        "{command:?}: {}",
        sandbox.read("stderr")
    );
    elapsed
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// Of all the threads of a process.
pub fn cpu_time(process: u32) -> Duration {
    let of_thread = |thread: std::io::Result<fs::DirEntry>| {
        let counters = fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap();
        Duration::from_nanos(counters.split(' ').next().unwrap().parse().unwrap())
    };
    fs::read_dir(format!("/proc/{process}/task")).unwrap().map(of_thread).sum()
}
