//! `doctor --live`: asks the installed client what it loaded, and compares that with our model.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use serde::Deserialize;

use crate::client::{Hook, Inactive, Setup, events, installed};
use crate::doctor::{Finding, Report, Severity, Spot};
use crate::error::{Error, Result};
use crate::host::process;
use crate::settings::SourceKind;
use crate::text;

pub const RULE: &str = "model-differs";
const REQUEST: &str = "{\"type\":\"control_request\",\"request_id\":\"1\",\"request\":{\"subtype\":\"get_hooks_listing\"}}\n";
const ARGS: [&str; 10] = [
    "-p",
    "--verbose",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--no-session-persistence",
    "--strict-mcp-config",
    "--settings",
    "{\"disableAllHooks\":true}",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    hooks: Vec<Listed>,
    #[serde(default)]
    event_catalog: Vec<Named>,
    #[serde(default)]
    errors: Vec<Complaint>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    event: String,
    matcher: String,
    source: String,
    #[serde(rename = "type")]
    kind: String,
    command_text: String,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Deserialize)]
struct Complaint {
    file: Option<String>,
    message: String,
}

/// What starting the client here may run of the project's.
pub fn helper_commands(setup: &Setup) -> Vec<String> {
    let sources = setup.sources.iter().filter(|source| {
        matches!(source.kind, SourceKind::Project | SourceKind::Local) && source.unread.is_none()
    });
    let members =
        sources.filter_map(|source| source.document.root.as_ref()).flat_map(|root| root.members());
    let helpers = members.filter(|member| {
        member.key.ends_with("Helper")
            || text::among(
                &member.key,
                "awsCredentialExport awsAuthRefresh gcpAuthRefresh processWrapper",
            )
    });
    helpers.map(|member| format!("{}: {}", member.key, member.value.to_value())).collect()
}

pub fn ask(setup: &Setup) -> Result<Listing> {
    let program = installed::program(&setup.place).ok_or_else(|| {
        Error::refused("`claude` is not on PATH, so it cannot be asked")
            .hint("run `hookctl doctor` without --live")
    })?;
    let mut command = Command::new(&program);
    command
        .args(ARGS)
        .current_dir(&setup.place.start)
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    let finished = process::run(
        command,
        REQUEST.as_bytes(),
        Duration::from_secs(30),
        &process::interruption(),
    )
    .map_err(|error| Error::io("start", &program, &error))?;
    let mut replies = finished
        .stdout
        .lines()
        .filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    match replies.find(|reply| reply["type"] == "control_response") {
        Some(mut reply) => {
            serde_json::from_value(reply["response"]["response"].take()).map_err(|_| {
                let version = installed::version(&setup.place)
                    .map_or(String::new(), |version| format!(" {version}"));
                Error::refused(format!("Claude Code{version} is too old to say what it loaded"))
                    .hint("update it, or run `hookctl doctor` without --live")
            })
        }
        None => Err(Error::refused(format!(
            "Claude Code did not answer: {}",
            text::last_lines(&finished.stderr, 3)
        ))
        .hint("it may be too old; run `hookctl doctor` without --live")),
    }
}

fn layer(listed: &str) -> Option<SourceKind> {
    let kinds = [
        ("user", SourceKind::User),
        ("project", SourceKind::Project),
        ("local", SourceKind::Local),
    ];
    kinds.into_iter().find(|(name, _)| listed.starts_with(name)).map(|(_, kind)| kind)
}

impl Listing {
    /// Adds each difference to the report, and takes out what the client has proved wrong.
    pub fn correct(&self, setup: &Setup, report: &mut Report) {
        let is_new_event = |name: &str| {
            events::named(name).is_none()
                && self.event_catalog.iter().any(|event| event.name == name)
        };
        let about_new_event = |finding: &Finding| {
            finding.rule == "unknown-event"
                && finding.hooks.first().is_some_and(|hook| is_new_event(&setup.hooks[*hook].event))
        };
        for finding in report.findings.iter_mut().filter(|finding| about_new_event(finding)) {
            let message = format!(
                "your Claude Code has the event {}, which this hookctl does not know",
                setup.hooks[finding.hooks[0]].event
            );
            *finding = Finding {
                rule: RULE,
                hooks: finding.hooks.clone(),
                ..Finding::new(Severity::Note, finding.spot.clone(), message)
            }
            .so("its hooks load, but are not checked")
            .fix("upgrade hookctl");
        }
        report.findings.extend(
            self.differences(setup, &is_new_event)
                .into_iter()
                .map(|finding| Finding { rule: RULE, ..finding }),
        );
    }

    /// The client lists neither policy nor plugins while asked this way, so the three layers are compared.
    fn differences(&self, setup: &Setup, is_new_event: &dyn Fn(&str) -> bool) -> Vec<Finding> {
        let key = |kind: SourceKind, event: &str, matcher: &str, handler: &str, text: &str| {
            let words: String = if handler == "command" {
                text.chars().filter(|c| c.is_alphanumeric()).collect()
            } else {
                String::new()
            };
            (kind, event.to_owned(), matcher.to_owned(), handler.to_owned(), words)
        };
        let theirs = self.hooks.iter().filter(|hook| !is_new_event(&hook.event));
        let mut unmatched: HashMap<_, _> = theirs
            .filter_map(|hook| {
                Some((
                    key(
                        layer(&hook.source)?,
                        &hook.event,
                        &hook.matcher,
                        &hook.kind,
                        &hook.command_text,
                    ),
                    (hook, false),
                ))
            })
            .collect();
        let mut findings = Vec::new();
        let is_compared = |hook: &Hook| {
            setup.source_of(hook).kind.scope().is_some()
                && !hook.is_disabled()
                && !is_new_event(&hook.event)
        };
        for (index, hook) in setup.hooks.iter().enumerate().filter(|(_, hook)| is_compared(hook)) {
            let source = setup.source_of(hook);
            let listed = unmatched.get_mut(&key(
                source.kind,
                &hook.event,
                hook.matcher.as_deref().unwrap_or(""),
                hook.handler.kind(),
                &hook.handler.text(),
            ));
            match (listed, &hook.inactive) {
                (Some((_, is_explained)), None | Some(Inactive::SwitchedOff(_))) => {
                    *is_explained = true
                }
                (None, None) => {
                    let complaint = self
                        .errors
                        .iter()
                        .find(|error| error.file.as_deref().map(Path::new) == Some(source.path()));
                    let finding = Finding::new(
                        Severity::Error,
                        Spot::new(hook.source, hook.span.clone()),
                        "Claude Code did not load this hook, although hookctl expected it to",
                    );
                    findings.push(
                        finding
                            .so(complaint.map_or("it never runs".into(), |error| {
                                format!("the client says: {}", error.message)
                            }))
                            .fix("correct that, and upgrade hookctl")
                            .about([index]),
                    );
                }
                _ => {}
            }
        }
        let mut extra: Vec<_> =
            unmatched.into_iter().filter(|(_, (_, is_explained))| !is_explained).collect();
        extra.sort_by(|a, b| a.0.cmp(&b.0));
        for ((kind, ..), (hook, _)) in extra {
            let source = setup.sources.iter().position(|source| source.kind == kind).unwrap_or(0);
            let message = format!(
                "Claude Code loaded the {} hook `{}`, although hookctl expected it not to",
                hook.event,
                text::shorten(&hook.command_text, 60)
            );
            findings.push(
                Finding::new(Severity::Warning, Spot::new(source, 0..0), message)
                    .so("hookctl's other findings about it may be wrong")
                    .fix("upgrade hookctl"),
            );
        }
        findings
    }
}
