//! `notify` with a real notification daemon, a real terminal, PowerShell and curl.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::client::{ScriptedApi, VERSIONS, binary, tool};
use crate::support::*;

const TRICKY: &str = r#"-a <b>&amp; "c" 'd' $(e) `f` \n 日本"#;

struct Daemon(Child);

impl Daemon {
    /// Starts a program, and returns the first line that it prints.
    fn start(sandbox: &Sandbox, line: &str) -> (Self, String) {
        let mut child = sandbox
            .command("/bin/sh")
            .args(["-c", &format!("exec {line}")])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        (Self(child), first)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        std::process::Command::new("kill")
            .arg(self.0.id().to_string())
            .status()
            .and_then(|_| self.0.wait())
            .ok();
    }
}

#[test]
#[ignore = "needs the real tools; .ci/run installs them"]
fn a_real_daemon_gets_the_text_as_text() {
    let mut sandbox = Sandbox::new();
    let (_display, number) = Daemon::start(&sandbox, "Xvfb -displayfd 1 -nolisten tcp");
    sandbox.set("DISPLAY", &format!(":{number}"));
    sandbox.script("bin/shown", "mark \"$DUNST_SUMMARY\"; printf %s \"$DUNST_BODY\" > @ROOT@/body");
    sandbox.write(
        "home/.config/dunst/dunstrc",
        sandbox.rooted("[record]\nsummary = \"*\"\nscript = @ROOT@/bin/shown\n"),
    );
    // The bus starts dunst when the first notification comes.
    let (_bus, address) = Daemon::start(
        &sandbox,
        "dbus-daemon --session --nofork --print-address --address=unix:path=$TMPDIR/bus",
    );
    sandbox.set("DBUS_SESSION_BUS_ADDRESS", &address);
    sandbox.ok("add notify");
    sandbox.ok(&format!(
        "test Stop --input {}",
        shlex::try_quote(&json!({"last_assistant_message": TRICKY}).to_string()).unwrap()
    ));
    eventually(
        || "the daemon".into(),
        || sandbox.path("body").metadata().is_ok_and(|body| body.len() > 0),
    );
    assert_eq!(
        (sandbox.marks(), sandbox.read("body")),
        (
            vec!["Claude finished: project (main)".into()],
            TRICKY.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
        )
    );
}

#[test]
#[ignore = "needs the real tools; .ci/run installs them"]
fn each_occasion_has_its_own_sound() {
    let mut sandbox = Sandbox::new();
    sandbox.set("DISPLAY", ":99");
    sandbox.script("bin/notify-send", "");
    sandbox.script("bin/paplay", "mark \"${1##*/}\"");
    for (event, fields) in [
        ("Stop", json!({})),
        ("StopFailure", json!({})),
        ("Notification", json!({"notification_type": "permission_prompt"})),
    ] {
        sandbox.hook("notify --sound", event, fields);
    }
    eventually(|| "three sounds".into(), || sandbox.marks().len() == 3);
    assert_eq!(sandbox.marks(), ["complete.oga", "dialog-error.oga", "message-new-instant.oga"]);
}

#[test]
#[ignore = "needs the real tools; .ci/run installs them"]
fn powershell_builds_a_toast_in_which_the_text_is_text() {
    let mut sandbox = Sandbox::new();
    sandbox.set("PWSH", tool("pwsh").to_str().unwrap());
    sandbox.set("WSL_DISTRO_NAME", "Debian");
    sandbox.set("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    // pwsh on Linux has no Windows Runtime, so it parses the whole script and runs the part that builds the toast.
    sandbox.script("bin/powershell.exe", r#"export SCRIPT="$4"
        "$PWSH" "$1" "$2" "$3" '[void][scriptblock]::Create($env:SCRIPT); '"${4%%; \$document*}"'; ([xml]$xml).toast.visual.binding.text' > @ROOT@/part && mv @ROOT@/part @ROOT@/toast"#);
    sandbox.hook("notify", "Stop", json!({"last_assistant_message": TRICKY}));
    eventually(|| "pwsh".into(), || sandbox.path("toast").exists());
    assert_eq!(sandbox.read("toast"), format!("Claude finished: project (main)\n{TRICKY}\n"));
}

#[test]
#[ignore = "needs the real tools; .ci/run installs them"]
fn a_push_carries_no_conversation_unless_asked() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::new();
    sandbox.set("PUSH", &format!("http://{}/topic", server.server_addr()));
    let pushed = |flags: &str| {
        sandbox.hook(
            &format!("notify --channel=none {flags}"),
            "Stop",
            json!({"last_assistant_message": TRICKY}),
        );
        let mut request = server.recv_timeout(std::time::Duration::from_secs(20)).unwrap().unwrap();
        std::io::read_to_string(request.as_reader()).unwrap()
    };
    assert_eq!(pushed("--ntfy=env:PUSH"), "Claude finished: project (main)");
    let body: Value = serde_json::from_str(&pushed("--webhook=env:PUSH --push-text")).unwrap();
    assert_eq!(
        (&body["kind"], &body["text"]),
        (&json!("finished"), &json!(format!("Claude finished: project (main)\n{TRICKY}")))
    );
}

#[test]
#[ignore = "needs the real tools; .ci/run installs them"]
fn a_refused_push_is_logged_without_its_address() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let mut sandbox = Sandbox::new();
    sandbox.set("PUSH", &format!("http://{}/secret-topic", server.server_addr()));
    sandbox.hook("notify --channel=none --ntfy=env:PUSH", "Stop", json!({}));
    let request = server.recv_timeout(std::time::Duration::from_secs(20)).unwrap().unwrap();
    request.respond(tiny_http::Response::empty(403)).unwrap();
    let log = || sandbox.ok("log");
    eventually(log, || log().contains("the ntfy push failed"));
    assert!(log().contains("403") && !log().contains("secret-topic"), "{}", log());
}

#[test]
#[ignore = "needs the real client; .ci/run installs it"]
fn over_ssh_the_interactive_client_sends_the_sequence_to_tmux() {
    let mut sandbox = Sandbox::new();
    let api = ScriptedApi::serve(vec![bash("mark tool-ran")]);
    sandbox.ok("add notify --scope user");
    sandbox.install_client(&binary(VERSIONS[0]));
    api.variables().iter().for_each(|(name, value)| sandbox.set(name, value));
    sandbox.set("SSH_TTY", "/dev/pts/0");
    let state = json!({"hasCompletedOnboarding": true, "customApiKeyResponses": {"approved": ["not-a-key"]}, "projects": {"@ROOT@/project": {"hasTrustDialogAccepted": true}}});
    sandbox.write_json("home/.claude.json", &state);
    let tmux = |args: &str| sandbox.sh(&format!("tmux -S $TMPDIR/tmux {args}"));
    tmux(
        "new-session -d -x 120 -y 40 'timeout 90 claude --permission-mode default go' \\; pipe-pane 'cat > $TMPDIR/screen'",
    );
    let has_sent = |words: &str| {
        std::fs::read(sandbox.path("tmp/screen")).is_ok_and(|bytes| {
            String::from_utf8_lossy(&bytes)
                .contains(&format!("\u{1b}]9;Claude {words}: project (main)"))
        })
    };
    eventually(|| tmux("capture-pane -p"), || has_sent("needs your permission"));
    tmux("send-keys Enter");
    eventually(|| tmux("capture-pane -p"), || has_sent("finished"));
    tmux("kill-server");
}
