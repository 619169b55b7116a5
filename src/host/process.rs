//! Child processes that end on time and leave nothing behind.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use process_wrap::std::CommandWrap;

/// How much of each output stream is kept. A longer one keeps its end.
const OUTPUT_LIMIT: u64 = 4 * 1024 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    Signalled,
    TimedOut,
}

#[derive(Debug, Clone)]
pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    pub elapsed: Duration,
}

/// Runs `command` with `input` until it ends, `limit` passes or `cancel` is set, and then kills
/// whatever is left of its process group.
pub fn run(
    mut command: Command,
    input: &[u8],
    limit: Duration,
    cancel: &AtomicBool,
) -> io::Result<Finished> {
    // Files, unlike pipes, cannot be held open against us by a grandchild.
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::piped()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let mut group = CommandWrap::from(command);
    #[cfg(unix)]
    group.wrap(process_wrap::std::ProcessSession);
    #[cfg(windows)]
    group.wrap(process_wrap::std::JobObject);
    let started = Instant::now();
    let mut child = group.spawn()?;
    if let Some(mut stdin) = child.stdin().take() {
        let input = input.to_owned();
        // A child need not read its input, so a failed write means nothing.
        std::thread::spawn(move || stdin.write_all(&input).ok());
    }
    let ending = loop {
        if let Some(status) = child.try_wait()? {
            break status.code().map_or(Ending::Signalled, Ending::Exited);
        }
        let is_flooding = stdout.metadata()?.len() + stderr.metadata()?.len() > 64 * OUTPUT_LIMIT;
        if cancel.load(Ordering::Relaxed) || is_flooding {
            break Ending::Signalled;
        }
        if started.elapsed() > limit {
            break Ending::TimedOut;
        }
        std::thread::sleep(
            (started.elapsed() / 20).clamp(Duration::from_micros(200), Duration::from_millis(20)),
        );
    };
    let elapsed = started.elapsed();
    // This fails when the group is already empty.
    child.kill().ok();
    Ok(Finished { ending, stdout: end_of(stdout)?, stderr: end_of(stderr)?, elapsed })
}

fn end_of(mut file: std::fs::File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(OUTPUT_LIMIT)))?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Starts `command` so that it outlives this process and holds none of its streams.
pub fn detach(mut command: Command, input: &[u8]) -> io::Result<()> {
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    // CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(&mut command, 0x0800_0200);
    command.spawn()?.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input))
}

/// A flag that Ctrl-C or a request to terminate sets, in place of ending the process.
pub fn interruption() -> std::sync::Arc<AtomicBool> {
    let flag = std::sync::Arc::new(AtomicBool::new(false));
    for signal in ENDING_SIGNALS {
        // Without the handler the signal simply ends the process.
        signal_hook::flag::register(*signal, flag.clone()).ok();
    }
    flag
}

pub const ENDING_SIGNALS: &[i32] = &[
    signal_hook::consts::SIGINT,
    signal_hook::consts::SIGTERM,
    #[cfg(unix)]
    signal_hook::consts::SIGHUP,
    #[cfg(unix)]
    signal_hook::consts::SIGQUIT,
];
