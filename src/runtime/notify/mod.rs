//! `notify`: decides whether an occasion is worth an alert, and hands it to a detached copy of hookctl.

mod channel;
mod push;

use std::path::Path;
use std::process::Command;

use serde::{Deserialize, Serialize};

use self::channel::Channel;
use super::log::{Log, Record};
use super::session::{self, Note};
use super::test_gate::{self, Outcome};
use super::{Answer, Payload, Run, Shortfall};
use crate::error::{Error, Result};
use crate::host::git::Repository;
use crate::host::{self, Platform, files, process};
use crate::recipes::Options;
use crate::text;

pub use push::check_options;

/// The name under which the detached copy runs. It is not for settings files.
pub const DELIVER: &str = "notify:deliver";
/// Two copies of the recipe, in two layers, start within this time of each other.
const TWIN_MILLISECONDS: i64 = 1500;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Finished,
    SubagentFinished,
    Failed,
    NeedsPermission,
    NeedsInput,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Alert {
    kind: Kind,
    project: String,
    branch: Option<String>,
    /// Words from the conversation.
    text: String,
}

#[derive(Serialize, Deserialize)]
struct Delivery {
    alert: Alert,
    session: String,
    prompt: Option<String>,
    began_at: i64,
    /// `test-gate` may yet send the agent back.
    awaits_gate: bool,
    channel: Option<Channel>,
    sound: bool,
    pushes: Vec<push::Push>,
}

/// The turn that is under way.
#[derive(Default, Serialize, Deserialize)]
struct Turn {
    began_at: Option<i64>,
    /// The prompt whose end has been alerted, which makes an idle alert a repeat.
    alerted: Option<Option<String>>,
}

impl Alert {
    fn title(&self) -> String {
        let what = match self.kind {
            Kind::Finished => "Claude finished",
            Kind::SubagentFinished => "Claude's subagent finished",
            Kind::Failed => "Claude failed",
            Kind::NeedsPermission => "Claude needs your permission",
            Kind::NeedsInput => "Claude needs your input",
        };
        let branch = self.branch.as_ref().map_or(String::new(), |branch| format!(" ({branch})"));
        one_line(&format!("{what}: {}{branch}", self.project))
    }

    fn is_urgent(&self) -> bool {
        !matches!(self.kind, Kind::Finished | Kind::SubagentFinished)
    }
}

fn one_line(words: &str) -> String {
    let start = &words[..words.floor_char_boundary(2000)];
    let words: Vec<_> = start
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect();
    text::shorten(&words.join(" "), 180).into_owned()
}

fn without_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

pub fn run(run: &Run) -> Result<Answer> {
    let Some(kind) = occasion(run) else { return Ok(Answer::Silent) };
    let (payload, options) = (&run.payload, &run.options);
    let project = payload.project();
    let repository = Repository::around(&payload.folder());
    let said = payload
        .error
        .as_ref()
        .and_then(|error| error.as_str())
        .map(|error| error.replace('_', " "))
        .or_else(|| payload.message());
    let alert = Alert {
        kind,
        project: files::name(&project).into(),
        branch: repository.and_then(|repository| repository.branch()),
        text: one_line(&said.unwrap_or_default()),
    };
    let is_headless =
        host::variable("CLAUDE_CODE_ENTRYPOINT").is_some_and(|entry| entry.starts_with("sdk"));
    let wanted = options.text("channel").filter(|_| !is_headless || options.flag("headless"));
    let mut delivery = Delivery {
        alert,
        session: payload.session_id.clone(),
        prompt: payload.prompt_id.clone(),
        began_at: session::now_in_milliseconds(),
        awaits_gate: kind == Kind::Finished,
        channel: wanted.and_then(|wanted| {
            channel::choose(wanted, Platform::CURRENT, &host::variable, &|name| {
                host::find_program(name).is_some()
            })
        }),
        sound: options.flag("sound"),
        pushes: push::wanted(options),
    };
    let mut answer = Answer::Silent;
    if delivery.channel == Some(Channel::Terminal) {
        // Only the hook's own answer reaches the terminal. The agent is waiting for the gate anyway.
        if !delivery.is_due() {
            return Ok(answer);
        }
        if delivery.is_first("terminal") {
            answer = Answer::TerminalSequence(channel::sequence(
                &delivery.alert,
                delivery.sound,
                &host::variable,
            ));
        }
        delivery.channel = None;
    }
    if delivery.channel.is_some() || !delivery.pushes.is_empty() {
        let detach = |program| {
            let mut command = Command::new(program);
            command.args(["run", DELIVER]);
            process::detach(command, &serde_json::to_vec(&delivery)?)
        };
        std::env::current_exe()
            .and_then(detach)
            .map_err(|error| Error::refused(format!("the notifier cannot be started: {error}")))?;
    }
    Ok(answer)
}

/// What kind of alert the payload calls for, if any.
fn occasion(run: &Run) -> Option<Kind> {
    let payload = &run.payload;
    let name = payload.notification_type.as_deref().unwrap_or(&payload.hook_event_name);
    let mut note = Note::<Turn>::open(&payload.session_id, "notify");
    let mut turn = note.as_mut().map(Note::read).unwrap_or_default();
    let now = session::now_in_milliseconds();
    let is_busy = payload.background_tasks.iter().any(|task| {
        !text::among(task["status"].as_str().unwrap_or(""), "completed failed killed stopped")
    });
    let was_brief = turn
        .began_at
        .is_some_and(|began| now - began < 1000 * run.options.number("min-seconds") as i64);
    let kind = match name {
        "Stop" => (!is_busy && !was_brief).then_some(Kind::Finished),
        "StopFailure" => Some(Kind::Failed),
        "SubagentStop" => Some(Kind::SubagentFinished),
        "permission_prompt" => Some(Kind::NeedsPermission),
        "idle_prompt" => turn
            .alerted
            .as_ref()
            .is_none_or(|prompt| payload.prompt_id.is_some() && *prompt != payload.prompt_id)
            .then_some(Kind::NeedsInput),
        "elicitation_dialog" | "Notification" => Some(Kind::NeedsInput),
        _ => None,
    };
    let kind = kind.filter(|_| name == "Notification" || run.options.has("on", name));
    match name {
        "UserPromptSubmit" => turn = Turn { began_at: Some(now), alerted: None },
        "Stop" | "StopFailure" => turn.alerted = kind.map(|_| payload.prompt_id.clone()),
        _ => return kind,
    }
    note.map(|mut note| note.write(&turn));
    kind
}

impl Delivery {
    fn is_due(&mut self) -> bool {
        let outcome = if std::mem::take(&mut self.awaits_gate) {
            test_gate::outcome(&self.session, self.began_at)
        } else {
            Outcome::LetGo
        };
        if outcome == Outcome::GaveUp {
            (self.alert.kind, self.alert.text) = (Kind::Failed, "The tests still fail.".into());
        }
        outcome != Outcome::SentBack
    }

    /// Whether no twin has just sent the same alert the same way.
    fn is_first(&self, way: &str) -> bool {
        let note = self.prompt.as_ref().and_then(|_| Note::<(u64, i64)>::open(&self.session, way));
        let Some(mut note) = note else { return true };
        let key = text::fingerprint([
            self.prompt.as_deref().unwrap_or(""),
            &self.alert.title(),
            &self.alert.text,
        ]);
        let ((last_key, sent_at), now) = (note.read(), session::now_in_milliseconds());
        note.write(&(key, now));
        last_key != key || now - sent_at > TWIN_MILLISECONDS
    }
}

/// The detached half, where waiting costs the agent nothing.
pub fn deliver(input: &[u8]) -> Result<Answer> {
    let mut delivery: Delivery = serde_json::from_slice(input)
        .map_err(|_| Error::refused("this name is for hookctl's own use"))?;
    if delivery.awaits_gate {
        // A gate that has not run in this session yet needs a moment to show itself.
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    if !delivery.is_due() {
        return Ok(Answer::Silent);
    }
    if let Some(channel) = delivery.channel.filter(|_| delivery.is_first("desktop")) {
        let has = |name: &str| host::find_program(name).is_some();
        let sound = delivery.sound.then(|| channel::sound(channel, delivery.alert.kind, &has));
        // Nobody is left to tell of a failure; `hookctl doctor` reports a missing program.
        for command in channel::command(channel, &delivery.alert).into_iter().chain(sound.flatten())
        {
            process::detach(command, b"").ok();
        }
    }
    let pushes: Vec<_> =
        delivery.pushes.iter().filter(|push| delivery.is_first(&push.url)).collect();
    for failure in pushes.iter().filter_map(|push| push.send(&delivery.alert)) {
        let record = Record::new("notify", &Payload::default(), &failure);
        let session_id = delivery.session.clone();
        Log::Audit.append(&Record { session_id, event: "notify".into(), ..record })?;
    }
    Ok(Answer::Silent)
}

pub fn shortfalls(_: &str, options: &Options, _: &Path) -> Vec<Shortfall> {
    let mut shortfalls = push::shortfalls(options);
    let has = |name: &str| host::find_program(name).is_some();
    if options.text("channel") == Some("desktop")
        && channel::choose("desktop", Platform::CURRENT, &host::variable, &has)
            == Some(Channel::Terminal)
    {
        let cause = "notify finds no desktop notifier, so it alerts in the terminal".into();
        shortfalls.push(Shortfall {
            is_total: false,
            cause,
            remedy: "install notify-send (libnotify)".into(),
        });
    }
    shortfalls
}
