//! `protect-files`

mod accesses;
mod kinds;

use std::collections::HashSet;

use gix_glob::pattern::Case;

use self::accesses::{Access, Act};
use super::scene::real;
use super::{Level, Objection, Rule, Scene, rules};
use crate::error::{Error, Result};
use crate::host::{git, paths};
use crate::recipes::Options;
use crate::runtime::payload::ToolInput;
use crate::shell::trace::{Arg, Call};
use crate::text::among;

pub use kinds::is_secret_name;

rules! {
    ENV_FILE: "env-file", Deny, "Reading or writing .env and its variants, but not .env.example and its kin",
        "Use .env.example for the names, and ask the user to set the values.";
    KEY: "private-key", Deny, "Reading or writing private keys: ~/.ssh, ~/.gnupg, *.key, *.pem, *.p12",
        "Pass the key's path to the program that needs it, or use the public key.";
    CREDENTIALS: "credentials", Deny, "Reading or writing cloud and registry credentials, such as ~/.aws/credentials",
        "Let the provider's own command-line tool use them.";
    SECRETS: "secrets-folder", Deny, "Reading or writing anything in secrets/, and secrets.yml and its kin",
        "Ask the user for what you need from it.";
    LOCKFILE: "lockfile", Deny, "Editing a lockfile by hand",
        "Change the manifest and let the package manager update it.";
    GIT_FOLDER: "git-folder", Deny, "Editing anything in .git/ by hand",
        "Leave .git to git's own commands.";
    OWN_SECRET: "protected-path", Deny, "Reading or writing anything in the `paths` option",
        "The user has protected it; ask them.";
    READ_ONLY: "read-only", Deny, "Changing anything in the `read-only` option",
        "The user has made it read-only; ask them.";
}

pub fn covers(tool: &str) -> bool {
    among(tool, "Read Edit MultiEdit Write NotebookEdit Grep")
}

/// Whether the options let through a file that one of the client's rules, `Read(**/NAME)`, denies.
pub fn lifts_read_rule(options: &Options, rule: &str) -> bool {
    let denied = paths::split(rule.trim_end_matches(')')).1;
    let overlaps = |allowed: &String| {
        let allowed = paths::split(allowed).1;
        allowed.contains(".env")
            && (paths::glob_matches(allowed, denied) || paths::glob_matches(denied, allowed))
    };
    ["off", "ask"].iter().any(|option| options.has(option, ENV_FILE.name))
        || options.list("allow").iter().any(overlaps)
}

pub fn judge_tool(
    tool: &str,
    input: &ToolInput,
    scene: &Scene,
    options: &Options,
) -> Result<Vec<Objection>> {
    let resolve = |folder: &str, path: &str| {
        let path = paths::to_shell(path);
        let path =
            path.strip_prefix("~/").map_or(path.clone(), |rest| format!("{}/{rest}", scene.home));
        // `link/..` is the folder above the link's target, which only the disk can say.
        [
            paths::join(folder, &path),
            real(&if path.starts_with('/') { path } else { format!("{folder}/{path}") }),
        ]
    };
    let (act, named) = if tool == "Grep" {
        let root = resolve(&scene.folder, input.path.as_deref().unwrap_or("."));
        let globs = input
            .glob
            .iter()
            .flat_map(|glob| glob.split([' ', ',']))
            .filter(|glob| !glob.starts_with('!'));
        let examples: Vec<_> = globs.map(|glob| paths::join(&root[0], &example_of(glob))).collect();
        (Act::Read, [root.to_vec(), examples].concat())
    } else {
        let path = input
            .file_path
            .as_deref()
            .ok_or_else(|| Error::refused("the payload names no file"))?;
        (if tool == "Read" { Act::Read } else { Act::Write }, resolve(&scene.folder, path).to_vec())
    };
    Ok(named.iter().filter_map(|path| judge(act, path, scene, options)).collect())
}

/// A name that a wildcard is plainly after: `.env*` is after `.env`.
fn example_of(glob: &str) -> String {
    glob.replace("**/", "").replace(['{', '}'], "").trim_end_matches('*').replace('*', "x")
}

pub fn judge_calls(calls: &[Call], scene: &Scene, options: &Options) -> Vec<Objection> {
    let is_top = |call: &Call, sweep: &Arg| {
        let roots = call.resolve(paths::split(&sweep.text).0);
        roots.iter().all(|root| scene.projects().contains(&scene.folded(root)))
    };
    let judge_call = |(index, call): (usize, &Call)| {
        let judge_access = |Access { act, target }| {
            // A careful replacement across the project is not aimed at its lockfile.
            if act == Act::Write && target.tree && target.spares_git && is_top(call, &target) {
                return None;
            }
            let mut named = scene.paths(call, &target);
            if target.glob && call.frame.wrapper.is_some() {
                named.extend(call.resolve(&example_of(&target.text)));
            }
            if call.frame.elsewhere.is_none() && act != Act::Delete {
                named.extend(named.iter().take(256).map(|path| real(path)).collect::<Vec<_>>());
            }
            named.retain(|path| !scene.is_fixture(path));
            named.iter().find_map(|path| judge(act, path, scene, options))
        };
        accesses::of(call, &calls[..index]).into_iter().filter_map(judge_access).collect::<Vec<_>>()
    };
    // `export $(cat .env | xargs)` loads the values, as `source` does, and shows none.
    let loading = calls
        .iter()
        .filter(|call| among(call.name(), "export env"))
        .flat_map(|call| call.rest())
        .filter(|arg| arg.raw().starts_with("$("));
    let loading: HashSet<_> =
        loading.filter_map(|arg| arg.word.as_ref().map(|word| word.at.clone())).collect();
    let is_judged = |(_, call): &(usize, &Call)| {
        let only_loads = call.frame.captured
            && loading.contains(&call.site.at)
            && among(call.name(), "cat grep sed");
        !call.is_function && !only_loads
    };
    calls.iter().enumerate().filter(is_judged).flat_map(judge_call).collect()
}

fn judge(act: Act, path: &str, scene: &Scene, options: &Options) -> Option<Objection> {
    let folded = scene.folded(path);
    let in_project = scene.projects().iter().find_map(|project| paths::below(&folded, project));
    let is_listed = |option: &str| {
        options.list(option).iter().any(|pattern| match in_project {
            _ if pattern.starts_with("~/")
                || (pattern.starts_with('/')
                    && paths::below(&folded, &scene.named(pattern)).is_some()) =>
            {
                paths::below(&folded, &scene.named(pattern)).is_some()
                    || paths::glob_matches(&scene.named(pattern), &folded)
            }
            Some(relative) => {
                git::ignore_verdict(
                    &scene.folded(pattern.trim_start_matches("./")),
                    relative,
                    Case::Sensitive,
                ) == Some(true)
            }
            None => false,
        })
    };
    let rule = match () {
        _ if is_listed("allow") => return None,
        _ if is_listed("paths") => OWN_SECRET,
        _ if act != Act::Read && is_listed("read-only") => READ_ONLY,
        _ => kinds::secret(&folded, in_project, &scene.folded(&scene.home))
            .or_else(|| kinds::managed(&folded, act, in_project.is_some(), scene))?,
    };
    let verb = match act {
        Act::Read => "read",
        Act::Write => "write to",
        Act::Delete => "delete",
    };
    Some(rule.objects(format!(
        "{verb} {}",
        paths::below(path, &scene.folder).filter(|rest| !rest.is_empty()).unwrap_or(path)
    )))
}
