//! The real Claude Code, against a scripted Messages API on loopback.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::Sandbox;

pub const VERSIONS: [&str; 2] = ["2.1.358", "2.1.242"];

/// The folder that .ci/install-tools filled.
pub fn tools() -> PathBuf {
    std::env::var_os("HOOKCTL_TEST_TOOLS")
        .expect("set HOOKCTL_TEST_TOOLS to the folder that .ci/install-tools filled")
        .into()
}

pub fn binary(version: &str) -> PathBuf {
    tools()
        .join(format!("client-{version}/node_modules/@anthropic-ai/claude-code-linux-x64/claude"))
}

/// An installed tool, or one on this process's PATH.
pub fn tool(name: &str) -> PathBuf {
    let mut installed = ["npm/node_modules/.bin", "python/bin", "conda/bin"]
        .map(|folder| tools().join(folder).join(name))
        .into_iter();
    installed
        .find(|path| path.exists())
        .unwrap_or_else(|| which::which(name).unwrap_or_else(|_| panic!("{name} is not installed")))
}

/// Answers each request that offers tools with the next call, and then with plain text.
pub struct ScriptedApi {
    server: Arc<tiny_http::Server>,
    pub requests: Arc<Mutex<Vec<String>>>,
}

impl ScriptedApi {
    pub fn serve(calls: Vec<Value>) -> Self {
        let api = Self {
            server: Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap()),
            requests: Arc::default(),
        };
        let (server, requests) = (api.server.clone(), api.requests.clone());
        std::thread::spawn(move || {
            let mut calls = calls.into_iter();
            for (number, mut request) in server.incoming_requests().enumerate() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let offers_tools = body["stream"] == true
                    && body["tools"].as_array().is_some_and(|tools| !tools.is_empty());
                let call =
                    offers_tools.then(|| calls.next()).flatten().filter(|call| !call.is_null());
                requests.lock().unwrap().push(body["messages"].to_string());
                let header: tiny_http::Header = "content-type: text/event-stream".parse().unwrap();
                request
                    .respond(
                        tiny_http::Response::from_string(reply(number, call, &body["model"]))
                            .with_header(header),
                    )
                    .ok();
            }
        });
        api
    }

    pub fn variables(&self) -> [(&'static str, String); 3] {
        let address = format!("http://{}", self.server.server_addr());
        [
            ("ANTHROPIC_BASE_URL", address),
            ("ANTHROPIC_API_KEY", "not-a-key".into()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into()),
        ]
    }
}

impl Drop for ScriptedApi {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn reply(number: usize, call: Option<Value>, model: &Value) -> String {
    let (block, delta, reason) = match call {
        Some(call) => (
            json!({"type": "tool_use", "id": format!("toolu_{number}"), "name": call["name"], "input": {}}),
            json!({"type": "input_json_delta", "partial_json": call["input"].to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "All done."}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let events = [
        json!({"type": "message_start", "message": {"id": format!("msg_{number}"), "type": "message", "role": "assistant", "model": model, "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
        .collect()
}

#[derive(Debug, Default)]
pub struct Session {
    /// Whether each tool call failed, and what the model was told.
    pub results: Vec<(bool, String)>,
    /// The exit status and standard error of each hook.
    pub hooks: Vec<(i64, String)>,
    /// Everything that was sent to the model.
    pub sent: String,
    pub finished: bool,
}

impl Session {
    pub fn failed(&self) -> Vec<bool> {
        self.results.iter().map(|(failed, _)| *failed).collect()
    }
}

impl Sandbox {
    pub fn provide(&self, names: &str) {
        names.split(' ').for_each(|name| self.link(&format!("bin/{name}"), tool(name)));
    }

    /// Words that run a program with the sandbox's `managed` folder as /etc/claude-code, and the
    /// machine's own out of sight.
    pub fn isolated(&self, program: &Path) -> Vec<String> {
        if !self.path("etc").exists() {
            self.link("etc/claude-code", self.path("managed"));
        }
        let mount = self
            .rooted(r#"mount -t overlay overlay -o lowerdir=@ROOT@/etc:/etc /etc && exec "$@""#);
        [
            "unshare",
            "--map-root-user",
            "--mount",
            "/bin/sh",
            "-c",
            &mount,
            "sh",
            program.to_str().unwrap(),
        ]
        .map(str::to_owned)
        .into()
    }

    /// Puts the real client on the PATH as `claude`.
    pub fn install_client(&mut self, program: &Path) {
        let words = self.isolated(program);
        self.script(
            "bin/claude",
            &format!("exec {} \"$@\"", shlex::try_join(words.iter().map(String::as_str)).unwrap()),
        );
        self.set("CLAUDE_BIN", "@ROOT@/bin/claude");
        self.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        self.set("ANTHROPIC_BASE_URL", "http://127.0.0.1:9");
    }

    /// One headless turn in which the model makes these calls. A null call ends its turn early.
    pub fn session(&self, version: &str, calls: &[Value]) -> Session {
        self.session_with(&binary(version), calls, &[])
    }

    pub fn session_with(&self, program: &Path, calls: &[Value], args: &[&str]) -> Session {
        let api = ScriptedApi::serve(
            calls
                .iter()
                .map(|call| serde_json::from_str(&self.rooted(&call.to_string())).unwrap())
                .collect(),
        );
        let mut command: Command = self.command("timeout");
        command
            .arg("120")
            .args(self.isolated(program))
            .envs(api.variables())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        command.args([
            "-p",
            "--verbose",
            "--input-format",
            "stream-json",
            "--output-format",
            "stream-json",
            "--include-hook-events",
        ]);
        let mut client = command
            .args([
                "--permission-mode",
                "acceptEdits",
                "--allowedTools",
                "Bash,Read,Edit,Write,Skill",
            ])
            .args(args)
            .spawn()
            .unwrap();
        let mut stdin = client.stdin.take();
        // A client that refuses to start does not read it.
        writeln!(stdin.as_mut().unwrap(), "{}", json!({"type": "user", "message": {"role": "user", "content": self.env.get("PROMPT").map_or("go", String::as_str)}})).ok();
        let mut session = Session::default();
        for line in BufReader::new(client.stdout.take().unwrap()).lines() {
            let event: Value = serde_json::from_str(&line.unwrap()).unwrap_or_default();
            let results = event["message"]["content"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|block| block["type"] == "tool_result");
            session.results.extend(
                results.map(|block| (block["is_error"] == true, block["content"].to_string())),
            );
            if event["subtype"] == "hook_response" {
                session.hooks.push((
                    event["exit_code"].as_i64().unwrap_or(-1),
                    event["stderr"].as_str().unwrap_or("").into(),
                ));
            }
            if event["type"] == "result" {
                session.finished = true;
                stdin.take();
            }
        }
        client.wait().unwrap();
        session.sent = api.requests.lock().unwrap().concat();
        session
    }
}
