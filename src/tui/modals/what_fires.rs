//! "What fires for…": the decisions for an occasion as it is typed, and a test of it in the background.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;

use crate::client::dispatch::{self, Decision, Starts};
use crate::client::{Hook, Occasion, Setup, events, tools};
use crate::error::Result;
use crate::text;
use crate::trial::{Ran, Trial};
use crate::tui::Message;
use crate::tui::form::{Field, Form};
use crate::tui::sheet::Sheet;
use crate::view::{self, Page, Paint};

const SHOWN_DECISIONS: usize = 200;

pub struct WhatFires {
    pub form: Form,
    pub decisions: Vec<Decision>,
    test: Test,
}

enum Test {
    NotRun,
    AwaitsConsent(Arc<Setup>, Trial),
    Running(Running),
    Done(Arc<Setup>, Trial, Vec<Ran>),
}

type Finished = (Arc<Setup>, Trial, Vec<Ran>);

struct Running {
    cancel: Arc<AtomicBool>,
    thread: Option<JoinHandle<Finished>>,
}

/// Leaving a test, or the program, kills what it started.
impl Drop for Running {
    fn drop(&mut self) {
        self.cancel.store(true, Ordering::Relaxed);
        self.thread.take().map(JoinHandle::join);
    }
}

impl WhatFires {
    /// Starts from an occasion that `hook` is for.
    pub fn new(setup: &Setup, hook: Option<&Hook>) -> Self {
        let event = hook
            .and_then(Hook::known_event)
            .or(events::named("PreToolUse"))
            .unwrap_or(&events::EVENTS[0]);
        let subjects = crate::client::Matcher::new(
            hook.and_then(|hook| hook.matcher.as_deref()),
            event,
            setup.client,
        )
        .subjects(event);
        let subject = subjects
            .iter()
            .find(|subject| *subject == "Bash")
            .or(subjects.first())
            .map_or("", String::as_str);
        let fields = vec![
            Field::text("event", event.name).completing(events::by_popularity()),
            Field::text("tool", subject),
            Field::text("command", ""),
        ];
        let mut this = Self {
            form: Form::new("What fires for…", fields),
            decisions: Vec::new(),
            test: Test::NotRun,
        };
        this.decide(setup);
        this.form.focus = this.form.fields.iter().rposition(|field| !field.is_hidden).unwrap_or(0);
        this
    }

    fn occasion(&self) -> Result<Occasion> {
        let [event, subject, input] = [0, 1, 2].map(|index| {
            Some(&self.form.fields[index])
                .filter(|field| !field.is_hidden && !field.value().is_empty())
        });
        let input = input.map(|field| serde_json::json!({ field.name.as_str(): field.value() }));
        Ok(Occasion {
            event: events::typed(event.map_or("", Field::value))?,
            subject: subject.map(|field| field.value().into()),
            input,
        })
    }

    /// Fits the fields to the event and tool, and decides again.
    pub fn decide(&mut self, setup: &Setup) {
        let [event, subject, input] = &mut self.form.fields[..] else { return };
        if let Ok(event) = events::typed(event.value()) {
            subject.words = event.subjects().into_iter().map(str::to_owned).collect();
            (subject.is_hidden, subject.name) = (
                subject.words.is_empty(),
                if event.is_about_a_tool() { "tool" } else { "subject" }.into(),
            );
            let field = tools::named(subject.value())
                .filter(|_| event.is_about_a_tool())
                .map(|tool| tool.main_field())
                .or(event.has_field("prompt").then_some("prompt"));
            (input.is_hidden, input.name) = (field.is_none(), field.unwrap_or_default().into());
        }
        self.decisions =
            self.occasion().map_or(Vec::new(), |occasion| dispatch::decide(setup, &occasion));
    }

    pub fn forget_test(&mut self) {
        self.test = Test::NotRun;
    }

    pub fn run_test(&mut self, setup: &Arc<Setup>, sender: &Sender<Message>) -> Result<()> {
        let (setup, trial) = match std::mem::replace(&mut self.test, Test::NotRun) {
            Test::AwaitsConsent(setup, trial) => (setup, trial),
            _ => {
                let trial = Trial::new(setup, self.occasion()?)?;
                if trial.needs_consent(setup) {
                    self.test = Test::AwaitsConsent(setup.clone(), trial);
                    return Ok(());
                }
                (setup.clone(), trial)
            }
        };
        let (cancel, sender) = (Arc::new(AtomicBool::new(false)), sender.clone());
        let is_cancelled = cancel.clone();
        let thread = std::thread::spawn(move || {
            let ran = trial.run(&setup, &is_cancelled);
            if !is_cancelled.load(Ordering::Relaxed) {
                sender.send(Message::TestFinished).ok();
            }
            (setup, trial, ran)
        });
        self.test = Test::Running(Running { cancel, thread: Some(thread) });
        Ok(())
    }

    pub fn finish_test(&mut self) {
        if let Test::Running(running) = &mut self.test {
            let result = running.thread.take().and_then(|thread| thread.join().ok());
            self.test =
                result.map_or(Test::NotRun, |(setup, trial, ran)| Test::Done(setup, trial, ran));
        }
    }

    pub fn details(&self, setup: &Setup) -> Sheet {
        let mut sheet = Sheet::default();
        match &self.test {
            Test::Done(setup, trial, ran) => view::trial(&mut sheet, setup, trial, ran),
            Test::Running(_) => sheet.heading(Paint::Accent, "Running… (esc stops it)"),
            Test::AwaitsConsent(setup, trial) => {
                sheet.heading(
                    Paint::Wary,
                    "Claude Code does not trust this folder yet. Press enter again to run:",
                );
                trial.commands(setup).iter().for_each(|hook| {
                    sheet.say(Paint::Plain, &format!("  {}", setup.hooks[*hook].handler.text()))
                });
            }
            Test::NotRun if self.occasion().is_err() => {
                self.form.focused().suggestions().for_each(|word| sheet.say(Paint::Accent, word))
            }
            Test::NotRun => {
                let starting =
                    self.decisions.iter().filter(|decision| decision.starts == Starts::Yes).count();
                sheet.title = format!(
                    "{starting} of {} would run",
                    text::count(self.decisions.len(), "hook")
                );
                self.decisions
                    .iter()
                    .take(SHOWN_DECISIONS)
                    .for_each(|decision| view::decision(&mut sheet, setup, decision));
            }
        }
        sheet
    }
}
