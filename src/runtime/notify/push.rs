//! Pushes to ntfy or a webhook, through curl so that the user's proxy and certificates apply.

use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::Alert;
use crate::error::{Error, Result};
use crate::host;
use crate::host::process::{self, Ending};
use crate::recipes::Options;
use crate::runtime::Shortfall;
use crate::text::secrets;

const OPTIONS: [&str; 2] = ["ntfy", "webhook"];

#[derive(Serialize, Deserialize)]
pub struct Push {
    pub url: String,
    is_ntfy: bool,
    with_text: bool,
}

fn is_web_address(text: &str) -> bool {
    !text.contains(char::is_control)
        && (text.starts_with("https://") || text.starts_with("http://"))
}

pub fn check_options(options: &Options) -> Result<()> {
    let is_bad = |name: &&str| {
        options.text(name).is_some_and(|value| !value.starts_with("env:") && !is_web_address(value))
    };
    OPTIONS.into_iter().find(is_bad).map_or(Ok(()), |name| {
        Err(Error::usage(format!("`{name}` takes a URL that starts with https://, or env:NAME")))
    })
}

pub fn wanted(options: &Options) -> Vec<Push> {
    let push = |name: &str| {
        let value = options.text(name)?;
        let url = value
            .strip_prefix("env:")
            .map_or(Some(value.into()), host::variable)
            .filter(|url| is_web_address(url))?;
        Some(Push { url, is_ntfy: name == "ntfy", with_text: options.flag("push-text") })
    };
    OPTIONS.into_iter().filter_map(push).collect()
}

impl Push {
    /// Returns why it failed, if it did.
    pub fn send(&self, alert: &Alert) -> Option<String> {
        let (command, input) = self.request(alert);
        let limit = Duration::from_secs(20);
        let cause = match process::run(command, input.as_bytes(), limit, &Default::default()) {
            Ok(done) if done.ending == Ending::Exited(0) => return None,
            Ok(done) => done.stderr.trim().to_owned(),
            Err(error) => format!("curl: {error}"),
        };
        Some(format!("the {} push failed: {cause}", OPTIONS[usize::from(!self.is_ntfy)]))
    }

    /// The command and its input. The secret URL is in the input, where `ps` does not show it.
    fn request(&self, alert: &Alert) -> (Command, String) {
        let title = alert.title();
        let text = if self.with_text && !alert.text.is_empty() {
            format!("{title}\n{}", secrets::mask(&alert.text))
        } else {
            title
        };
        let (header, body) = match self.is_ntfy {
            true => (if alert.is_urgent() { "Priority: high" } else { "Priority: default" }, text),
            false => ("Content-Type: application/json", self.json(alert, &text)),
        };
        let setting = |(name, value): (&str, &str)| {
            format!(
                "{name} = \"{}\"\n",
                value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
            )
        };
        let mut command = Command::new("curl");
        command.args([
            "--silent",
            "--show-error",
            "--fail",
            "--globoff",
            "--max-time",
            "15",
            "--config",
            "-",
        ]);
        (
            command,
            [("url", &*self.url), ("header", header), ("data-raw", &body)].map(setting).concat(),
        )
    }

    /// Slack reads `text` and Discord `content`. Neither may find a mention or a link's markup in it.
    fn json(&self, alert: &Alert, text: &str) -> String {
        let is_slack = self.url.contains("hooks.slack.com/");
        let body = json!({
            "text": if is_slack { super::without_markup(text) } else { text.into() },
            "content": text,
            "allowed_mentions": {"parse": []},
            "kind": alert.kind,
            "project": alert.project,
            "branch": alert.branch,
        });
        body.to_string()
    }
}

pub fn shortfalls(options: &Options) -> Vec<Shortfall> {
    let lacks_curl = OPTIONS.iter().any(|name| options.text(name).is_some())
        && host::find_program("curl").is_none();
    let shortfall = || Shortfall {
        is_total: false,
        cause: "notify pushes with curl, which is not installed".into(),
        remedy: "install curl".into(),
    };
    lacks_curl.then(shortfall).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::notify::Kind;

    #[test]
    fn a_chat_service_finds_no_mention() {
        let alert =
            Alert { kind: Kind::Finished, project: "p".into(), branch: None, text: String::new() };
        let push =
            Push { url: "https://hooks.slack.com/x".into(), is_ntfy: false, with_text: true };
        let body: serde_json::Value = push.json(&alert, "<!channel>").parse().unwrap();
        assert_eq!(body["text"], "&lt;!channel&gt;");
        assert_eq!(body["allowed_mentions"], json!({"parse": []}));
    }
}
