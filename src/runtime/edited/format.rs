//! `format`, and the recipes for single formatters.

use std::path::Path;
use std::process::{Command, Stdio};

use super::quirks;
use super::tools::{self, Choice, Tool};
use crate::error::{Error, Result};
use crate::host::files;
use crate::recipes::Options;
use crate::runtime::{Answer, Run, Shortfall};
use crate::text;

const PRE_COMMIT: &str = ".pre-commit-config.yaml";
const PYTHON: &str = "py pyi";
const CONFIGURATION_WORDS: &[&str] = &[
    "onfiguration",
    "config file",
    ".toml",
    ".clang-format",
    "biome.json",
    "ruff failed",
    "Cannot find",
];

/// Of two with a sign in the same folder, the earlier is taken.
#[rustfmt::skip]
pub static FORMATTERS: &[Tool] = &[
    Tool { name: "biome", extensions: "js jsx mjs cjs ts tsx mts cts json jsonc css graphql",
        args: &["format", "--write", "--no-errors-on-unmatched"], signs: &[("biome.json", ""), ("biome.jsonc", "")] },
    Tool { name: "prettier", extensions: "js jsx mjs cjs ts tsx mts cts json jsonc json5 css scss less html vue svelte astro md mdx yaml yml graphql",
        args: &["--write", "--ignore-unknown"],
        signs: &[(".prettierrc*", ""), ("prettier.config.*", ""), ("package.json", "\"prettier\""), (PRE_COMMIT, "id: prettier")] },
    Tool { name: "gofmt", extensions: "go", args: &["-w"], signs: &[("go.mod", ""), ("go.work", "")] },
    // Many projects lint with ruff and format with black, so black's own section comes first.
    Tool { name: "black", extensions: PYTHON, args: &["--quiet"],
        signs: &[("pyproject.toml", "[tool.black]"), (PRE_COMMIT, "id: black"), ("pyproject.toml", "\"black"), ("requirements*.txt", "black==")] },
    Tool { name: "ruff", extensions: PYTHON, args: &["format", "--force-exclude", "--no-cache", "--quiet"],
        signs: &[("ruff.toml", ""), (".ruff.toml", ""), ("pyproject.toml", "[tool.ruff"), ("pyproject.toml", "\"ruff"), (PRE_COMMIT, "id: ruff-format")] },
    Tool { name: "shfmt", extensions: "sh bash bats", args: &["-w"],
        signs: &[(PRE_COMMIT, "shfmt"), (".editorconfig", "shell_variant"), (".editorconfig", "switch_case_indent"),
            (".editorconfig", "binary_next_line"), (".editorconfig", "space_redirects"), (".editorconfig", "[*.sh]"), (".editorconfig", "[*.{sh,")] },
    Tool { name: "rustfmt", extensions: "rs", args: &[], signs: &[("Cargo.toml", ""), ("rustfmt.toml", ""), (".rustfmt.toml", "")] },
    Tool { name: "clang-format", extensions: "c h cc cpp cxx hh hpp hxx m mm cu", args: &["-i", "--fallback-style=none"],
        signs: &[(".clang-format", ""), ("_clang-format", "")] },
];

pub fn run(run: &Run) -> Result<Answer> {
    let Some(path) = super::edited_file(run)? else { return Ok(Answer::Silent) };
    let Some(job) = Job::for_file(run.name, &run.options, &path) else { return Ok(Answer::Silent) };
    let (mut note, mut formatted) = super::take_turn(run, &path);
    formatted.by.push((run.name.into(), run.flags.into()));
    if let Some(note) = &mut note {
        note.write(&formatted);
    }
    Ok(job.run(&path).err().map_or(Answer::Silent, |message| super::tell_once(run, message)))
}

/// One formatter, ready to run on one file.
pub(super) struct Job {
    words: Vec<String>,
    folder: std::path::PathBuf,
}

impl Job {
    pub fn for_file(recipe: &str, options: &Options, path: &Path) -> Option<Self> {
        let mut mappings = options.list("map").iter().filter_map(|mapping| read_mapping(mapping));
        let job = match mappings.find(|(endings, _)| {
            endings.split(',').any(|ending| super::has_ending(path, ending.trim()))
        }) {
            Some((_, words)) => Self {
                words,
                folder: tools::upwards(path.parent()?).last().or(path.parent())?.to_owned(),
            },
            None => {
                let Choice { tool, folder } = tools::choose(FORMATTERS, recipe, path)?;
                let mut words: Vec<_> =
                    [tool.name].iter().chain(tool.args).map(|word| word.to_string()).collect();
                match tool.name {
                    "prettier" if quirks::prettier_ignores(path) => return None,
                    "clang-format" if quirks::has_unpaired_brackets(path) => return None,
                    "black" => words.extend(quirks::black_exclusions(&folder)),
                    _ => {}
                }
                Self { words, folder }
            }
        };
        (!super::is_ignored_by_git(path)).then_some(job)
    }

    /// Unless it blames its configuration, a formatter that fails has met a file that does not parse yet.
    pub fn run(&self, path: &Path) -> std::result::Result<(), String> {
        let name = &self.words[0];
        let beside = path.parent().unwrap_or(path);
        let program = if name.contains('/') {
            Some(self.folder.join(name))
        } else {
            tools::locate(name, beside)
        };
        let mut command = Command::new(program.ok_or_else(|| tools::not_installed(name))?);
        command.args(&self.words[1..]).current_dir(&self.folder);
        let ran = match self.words.as_slice() {
            [only] if only == "rustfmt" => quirks::rustfmt(command.current_dir(beside), path),
            _ => command.arg(path).stdin(Stdio::null()).stdout(Stdio::null()).output(),
        };
        let output = ran.map_err(|error| format!("{name} cannot run: {error}"))?;
        let said = String::from_utf8_lossy(&output.stderr).replace(files::name(path), "…");
        let cause = said.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        match !output.status.success() && text::mentions(cause, CONFIGURATION_WORDS) {
            true => Err(format!("{name} failed: {}", text::shorten(cause, 300))),
            false => Ok(()),
        }
    }
}

/// `tf=terraform fmt`
fn read_mapping(mapping: &str) -> Option<(&str, Vec<String>)> {
    let (endings, command) = mapping.split_once('=')?;
    Some((endings, shlex::split(command).filter(|words| !words.is_empty() && !endings.is_empty())?))
}

pub fn check_options(options: &Options) -> Result<()> {
    match options.list("map").iter().find(|mapping| read_mapping(mapping).is_none()) {
        Some(mapping) => {
            Err(Error::usage(format!("`map` takes EXTENSION=COMMAND, not `{mapping}`"))
                .hint("for example: --set 'map=tf=terraform fmt'"))
        }
        None => Ok(()),
    }
}

pub fn shortfalls(recipe: &str, options: &Options, project: &Path) -> Vec<Shortfall> {
    let mapped = options
        .list("map")
        .iter()
        .filter_map(|mapping| read_mapping(mapping))
        .map(|(_, words)| words[0].clone());
    let missing = mapped
        .filter(|name| !project.join(name).is_file() && tools::locate(name, project).is_none());
    let missing = missing.map(|name| Shortfall {
        is_total: false,
        cause: tools::not_installed(&name),
        remedy: format!("install {name}"),
    });
    tools::missing(FORMATTERS, recipe, project).into_iter().chain(missing).collect()
}
