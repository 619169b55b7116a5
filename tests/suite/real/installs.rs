//! Each way of installing gives a hookctl that does the main job in the real client.
//! They build in release mode and take minutes, so `.ci/run` leaves them to `.ci/installs`.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::end_to_end::{FORCE_PUSH, write};
use crate::support::client::{VERSIONS, tool};
use crate::support::sandbox::INSTALLED;
use crate::support::*;

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap().to_owned()
}

/// A build tool, which needs the developer's own environment to find Rust and its registry.
fn build(program: impl AsRef<std::ffi::OsStr>, args: &[&str]) {
    let mut command = Command::new(program);
    command.args(args).current_dir(CHECKOUT).env("CARGO_TARGET_DIR", target());
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn without_hookctl() -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::remove_file(sandbox.path(INSTALLED)).unwrap();
    sandbox
}

fn cargo_install(sandbox: Sandbox, source: &[&str]) {
    let root = sandbox.rooted("--root=@ROOT@/home/.local");
    // Only the dependencies may come from an earlier build.
    build(env!("CARGO"), &["clean", "--release", "--package", "hookctl"]);
    build(env!("CARGO"), &[&["install", "--locked", &root], source].concat());
    assert_does_the_main_job(sandbox);
}

fn assert_does_the_main_job(mut sandbox: Sandbox) {
    assert!(std::fs::read(sandbox.path(INSTALLED)).unwrap().starts_with(b"\x7fELF"));
    sandbox.provide("gofmt");
    sandbox.ok("add bash-guard protect-files gofmt --scope user");
    sandbox.ok("doctor");
    // As when the client is started from a desktop.
    sandbox.set("PATH", "@ROOT@/bin:/usr/bin:/bin");
    let calls = [bash(FORCE_PUSH), write(".env", "A=1"), write("a.go", "package  a")];
    let session = sandbox.session(VERSIONS[0], &calls);
    assert_eq!(session.failed(), [true, true, false], "{session:?}");
    assert!(session.results[0].1.contains("[force-push]"), "{session:?}");
    assert_eq!(sandbox.read("project/a.go"), "package a\n");
}

#[test]
#[ignore = "builds a release; .ci/installs runs it"]
fn from_a_path() {
    cargo_install(without_hookctl(), &["--path", CHECKOUT]);
}

#[test]
#[ignore = "builds a release; .ci/installs runs it"]
fn from_a_git_url() {
    cargo_install(without_hookctl(), &["--git", &format!("file://{CHECKOUT}")]);
}

#[test]
#[ignore = "builds a release; .ci/installs runs it"]
fn from_the_package_archive() {
    build(env!("CARGO"), &["package", "--locked", "--allow-dirty", "--no-verify"]);
    let (sandbox, name) = (without_hookctl(), concat!("hookctl-", env!("CARGO_PKG_VERSION")));
    sandbox.sh(&format!("tar -xzf '{}/package/{name}.crate' -C \"$TMPDIR\"", target().display()));
    let unpacked = sandbox.rooted(&format!("@ROOT@/tmp/{name}"));
    cargo_install(sandbox, &["--path", &unpacked]);
}

#[test]
#[ignore = "builds a release; .ci/installs runs it"]
fn from_a_wheel() {
    let wheels = tempfile::tempdir().unwrap();
    let wheels = wheels.path().to_str().unwrap();
    build(tool("maturin"), &["build", "--release", "--out", wheels]);
    for installer in ["pipx install --backend uv", "uv tool install"] {
        let mut sandbox = without_hookctl();
        ["pipx", "uv"].iter().for_each(|tool| sandbox.provide(tool));
        sandbox.set("UV_OFFLINE", "1");
        sandbox.sh(&format!("{installer} {wheels}/*.whl"));
        assert_does_the_main_job(sandbox);
    }
}
