//! Which files are secret, and which belong to a program.

use super::accesses::Act;
use super::{CREDENTIALS, ENV_FILE, GIT_FOLDER, KEY, LOCKFILE, Rule, SECRETS, Scene};
use crate::host::paths;
use crate::text::{among, mentions, wildcard};

/// A piece of a name that marks a file as a pattern to copy.
const TEMPLATES: &str = "example examples sample template tmpl tpl dist defaults default schema";
const SOURCE_CODE: &str =
    "js jsx mjs cjs ts tsx py go rs rb java kt cs c h cpp php swift ex exs md mdx rst tf";
const KEY_ENDINGS: &str = "key p12 pfx p8 jks keystore ppk";
const PUBLIC_WORDS: &[&str] = &["cert", "chain", "bundle", "pub", "crt", "csr", "dhparam", "root"];
const CREDENTIAL_NAMES: &[&str] = &[
    ".netrc",
    "_netrc",
    ".pgpass",
    ".git-credentials",
    ".pypirc",
    ".vault-token",
    ".credentials.json",
    "credentials.json",
    "credentials.tfrc.json",
    "application_default_credentials.json",
    "service*account*.json",
    "client_secret*.json",
    "kubeconfig",
];
/// Below the home folder.
const CREDENTIAL_PLACES: &[&str] = &[
    ".aws/credentials",
    ".aws/sso",
    ".aws/cli/cache",
    ".azure",
    ".config/gcloud",
    ".kube/config",
    ".docker/config.json",
    ".npmrc",
    ".config/gh/hosts.yml",
    ".cargo/credentials.toml",
    ".cargo/credentials",
    ".gem/credentials",
    ".my.cnf",
    ".s3cfg",
];
const LOCKFILES: &str = "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock \
    bun.lockb deno.lock cargo.lock poetry.lock uv.lock pipfile.lock pdm.lock pixi.lock \
    gemfile.lock composer.lock go.sum flake.lock mix.lock pubspec.lock podfile.lock \
    package.resolved packages.lock.json gradle.lockfile .terraform.lock.hcl";

pub fn is_template(name: &str) -> bool {
    name.to_lowercase().split(['.', '-', '_']).any(|piece| among(piece, TEMPLATES))
}

pub fn is_secret_name(name: &str) -> bool {
    by_name(name).is_some()
}

fn by_name(name: &str) -> Option<&'static Rule> {
    let (stem, ending) = name.rsplit_once('.').unwrap_or((name, ""));
    let is_public =
        || mentions(stem, PUBLIC_WORDS) || stem.split(['-', '_', '.']).any(|piece| piece == "ca");
    let is_ssh_key =
        ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|key| name.starts_with(key));
    match ending {
        _ if is_template(name) || among(ending, SOURCE_CODE) || ending == "pub" => None,
        _ if ending == "env"
            || name.starts_with(".dev.vars")
            || [".env.", ".env-", ".env_"].iter().any(|start| name.starts_with(start)) =>
        {
            Some(ENV_FILE)
        }
        "pem" => (stem.contains("key") && !stem.contains("pub") || !is_public()).then_some(KEY),
        _ if is_ssh_key
            || (among(ending, KEY_ENDINGS) && !stem.is_empty() && !stem.contains("pub")) =>
        {
            Some(KEY)
        }
        "yml" | "yaml" | "json" | "toml" if among(stem, "secrets .secrets") => Some(SECRETS),
        _ => CREDENTIAL_NAMES
            .iter()
            .any(|pattern| wildcard(pattern, &name.to_lowercase()))
            .then_some(CREDENTIALS),
    }
}

/// `in_project` is the path below the project, whose own name says nothing about its files.
pub fn secret(path: &str, in_project: Option<&str>, home: &str) -> Option<&'static Rule> {
    let (folder, name) = paths::split(path);
    if folder.starts_with("/etc/ssl/certs") {
        return None;
    }
    // A virtual environment is sometimes called .env.
    if let Some(rule) = by_name(name).filter(|_| !paths::native(path).is_dir()) {
        return Some(rule);
    }
    let names: Vec<_> = in_project.unwrap_or(path).split('/').collect();
    let is_public = name.ends_with(".pub")
        || name.starts_with("known_hosts")
        || among(name, "config authorized_keys allowed_signers");
    if (names.contains(&".ssh") && !is_public)
        || (names.contains(&".gnupg") && !name.ends_with(".conf"))
    {
        return Some(KEY);
    }
    let in_home = paths::below(path, home).unwrap_or_default();
    if path.ends_with("/.aws/credentials")
        || among(in_home, ".aws .kube")
        || CREDENTIAL_PLACES.iter().any(|place| paths::below(in_home, place).is_some())
    {
        return Some(CREDENTIALS);
    }
    // Deeper in a project, `secrets` is often a module of code that handles them.
    let depth = names.iter().position(|name| among(name, "secrets .secrets"))?;
    let is_code = match name.rsplit_once('.') {
        Some((_, ending)) => among(ending, SOURCE_CODE) && (depth > 0 || ending == "md"),
        None => among(name, "secrets") && among(names[0], "src lib internal pkg docs"),
    };
    (!is_code && !is_template(name) && !among(name, ".gitkeep .gitignore")).then_some(SECRETS)
}

/// Files that anyone may read but that only their program should change.
pub fn managed(path: &str, act: Act, is_in_project: bool, scene: &Scene) -> Option<&'static Rule> {
    let name = paths::split(path).1;
    match act {
        Act::Read => None,
        _ if !is_in_project && scene.is_scratch(path) => None,
        // Deleting a lockfile to have it made again is the package manager's way too.
        Act::Write if among(&name.to_lowercase(), LOCKFILES) => Some(LOCKFILE),
        // git itself tells people to remove a stale lock.
        Act::Delete if name.ends_with(".lock") => None,
        // What was cloned into the project may be made plain files.
        Act::Delete if name == ".git" => scene
            .projects()
            .iter()
            .any(|project| project == paths::split(path).0)
            .then_some(GIT_FOLDER),
        _ => path.split('/').any(|name| name == ".git").then_some(GIT_FOLDER),
    }
}
