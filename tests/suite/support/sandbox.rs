//! A scratch home and project, with nothing inherited from the environment.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub const HOOKCTL: &str = env!("CARGO_BIN_EXE_hookctl");
/// Where the sandbox has hookctl installed.
pub const INSTALLED: &str = "home/.local/bin/hookctl";

pub struct Sandbox {
    _folder: TempDir,
    pub root: PathBuf,
    pub start: PathBuf,
    pub env: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// `mark WORD` is on its PATH, for hooks to leave evidence with.
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("hookctl-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let at = root.display();
        let env = [
            ("HOME", format!("{at}/home")),
            ("PATH", format!("{at}/bin:{at}/home/.local/bin:/usr/bin:/bin")),
            ("TMPDIR", format!("{at}/tmp")),
            ("HOOKCTL_MANAGED_DIR", format!("{at}/managed")),
            ("LANG", "C.UTF-8".into()),
            ("SHELL", "/bin/bash".into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        let sandbox = Self {
            _folder: folder,
            start: root.join("project"),
            env: env.map(|(name, value)| (name.into(), value)).into(),
            root,
        };
        for folder in ["home/.claude", "home/.local/bin", "managed", "tmp", "project"] {
            fs::create_dir_all(sandbox.path(folder)).unwrap();
        }
        symlink(HOOKCTL, sandbox.path(INSTALLED)).unwrap();
        sandbox.script("bin/mark", "echo \"$*\" >> @ROOT@/marks");
        sandbox.write("home/.gitconfig", "[user]\nname = test\nemail = test@example.com\n");
        sandbox.sh("git init -q -b main --template=");
        sandbox
    }

    /// A set-up in the form of fixtures/README.md. Its `setup` line sees `CLAUDE_BIN` if that is in `env`.
    pub fn lay_out(mut self, case: &Value) -> Self {
        for (name, body) in case["files"].as_object().into_iter().flatten() {
            match (body["symlink"].as_str(), body.as_str().or(body["text"].as_str())) {
                (Some(target), _) => self.link(name, self.rooted(target)),
                (_, Some(text)) => self.write(name, self.rooted(text)),
                _ => self.write_json(name, body),
            }
            body["mode"]
                .as_str()
                .into_iter()
                .for_each(|mode| self.chmod(name, u32::from_str_radix(mode, 8).unwrap()));
        }
        for (name, value) in case["env"].as_object().into_iter().flatten() {
            self.set(name, value.as_str().unwrap());
        }
        self.start = self.root.clone();
        case["setup"].as_str().into_iter().for_each(|setup| drop(self.sh(setup)));
        self.start = self.path(case["cwd"].as_str().unwrap_or("project"));
        self
    }

    pub fn rooted(&self, text: &str) -> String {
        text.replace("@ROOT@", self.root.to_str().unwrap())
    }

    pub fn unrooted(&self, text: &str) -> String {
        text.replace(self.root.to_str().unwrap(), "@ROOT@")
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.into(), self.rooted(value));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    fn make_way(&self, name: &str) -> PathBuf {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        self.path(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.make_way(name), bytes).unwrap();
    }

    pub fn write_json(&self, name: &str, value: &Value) {
        self.write(name, self.rooted(&format!("{value:#}\n")));
    }

    pub fn link(&self, name: &str, target: impl AsRef<Path>) {
        symlink(target, self.make_way(name)).unwrap();
    }

    pub fn chmod(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn script(&self, name: &str, body: &str) {
        self.write(name, self.rooted(&format!("#!/bin/sh\n{body}\n")));
        self.chmod(name, 0o755);
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn mode(&self, name: &str) -> u32 {
        self.path(name).metadata().unwrap().permissions().mode() & 0o777
    }

    /// The words that hooks have left, sorted.
    pub fn marks(&self) -> Vec<String> {
        let mut marks: Vec<_> = self
            .unrooted(&fs::read_to_string(self.path("marks")).unwrap_or_default())
            .lines()
            .map(str::to_owned)
            .collect();
        marks.sort();
        marks
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.start).stdin(Stdio::null());
        command
    }

    /// hookctl with arguments as a shell would split them.
    pub fn hookctl(&self, args: &str) -> Command {
        let mut command = self.command(self.path(INSTALLED));
        command.args(shlex::split(&self.rooted(args)).unwrap());
        command
    }

    pub fn finish(&self, command: &mut Command, input: &[u8]) -> Ran {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A program need not read its input.
        child.stdin.take().unwrap().write_all(input).ok();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| self.unrooted(&String::from_utf8_lossy(&bytes)));
        Ran { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    pub fn run(&self, args: &str) -> Ran {
        self.finish(&mut self.hookctl(args), b"")
    }

    #[track_caller]
    pub fn ok(&self, args: &str) -> String {
        let ran = self.run(args);
        assert_eq!(ran.code, 0, "hookctl {args}: {ran:?}");
        ran.stdout
    }

    /// Expects exit status 1 and an error that says `cause`.
    #[track_caller]
    pub fn refused(&self, args: &str, cause: &str) {
        let ran = self.run(args);
        assert!(ran.code == 1 && ran.stderr.contains(cause), "hookctl {args}: {ran:?}");
    }

    #[track_caller]
    pub fn json(&self, args: &str) -> Value {
        let ran = self.run(&format!("--json {args}"));
        serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("hookctl {args}: {ran:?}"))
    }

    /// The id of the hook whose command contains `text`.
    pub fn id_of(&self, text: &str) -> String {
        let listing = self.json("list");
        let hook = listing["hooks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|hook| hook["command"].as_str().unwrap().contains(text));
        hook.unwrap()["id"].as_str().unwrap().into()
    }

    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let ran = self.finish(self.command("/bin/sh").args(["-ec", line]), b"");
        assert_eq!(ran.code, 0, "{line}: {ran:?}");
        ran.stdout
    }

    /// `hookctl run` with a payload. Returns its answer, or null if it is silent.
    #[track_caller]
    pub fn hook(&self, args: &str, event: &str, fields: Value) -> Value {
        let mut payload = json!({"session_id": "s1", "cwd": self.start, "hook_event_name": event, "permission_mode": "default"});
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let ran = self.finish(
            &mut self.hookctl(&format!("run {args}")),
            self.rooted(&payload.to_string()).as_bytes(),
        );
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""), "hookctl run {args}");
        if ran.stdout.is_empty() { Value::Null } else { serde_json::from_str(&ran.stdout).unwrap() }
    }

    /// A recipe's answer to an edit of a file of the project.
    #[track_caller]
    pub fn edited(&self, args: &str, name: &str) -> Value {
        self.hook(args, "PostToolUse", json!({"tool_name": "Write", "tool_use_id": "t1", "tool_input": {"file_path": self.start.join(name)}}))
    }
}
