//! The command that an installed recipe is: how it is written, and how it is recognised again.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::{Options, Recipe, RecipeHook};
use crate::client::Handler;
use crate::host::Platform;
use crate::settings::Scope;
use crate::shell::syntax::{Command, Part};
use crate::shell::{self, escape_in_quotes, quote};

/// Ends the command of a recipe that is not built in, and is followed by its name and flags.
const MARKER: &str = "# hookctl recipe ";
/// An option of every built-in guard. It shapes the command and is not passed to it.
pub const MISSING: &str = "missing";

/// Where a command will be read, which decides its form.
pub struct Target {
    pub scope: Scope,
    pub platform: Platform,
    pub home: PathBuf,
    /// The folder that holds hookctl.
    pub launcher: PathBuf,
}

/// A recipe, as its handler shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invocation {
    pub name: String,
    pub flags: Vec<String>,
    pub is_built_in: bool,
    pub blocks_if_missing: bool,
}

impl Target {
    pub fn here(scope: Scope, place: &crate::settings::Place) -> Self {
        Self {
            scope,
            platform: Platform::CURRENT,
            home: place.home.clone(),
            launcher: super::launcher::Launcher::find().folder,
        }
    }

    /// A path as a shell word, from `$HOME` if it can be, so that synced dotfiles work.
    pub fn path_word(&self, path: &Path) -> String {
        format!("\"{}\"", self.path_in_quotes(path))
    }

    fn path_in_quotes(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home) {
            Ok(rest) => format!("$HOME/{}", escape_in_quotes(&crate::host::paths::of(rest))),
            Err(_) => escape_in_quotes(&crate::host::paths::of(path)),
        }
    }

    /// Shell text that runs `hookctl run` with these words.
    pub fn shell_call(&self, words: &[String]) -> String {
        let words: Vec<_> = words.iter().map(|word| quote(word)).collect();
        match self.scope {
            Scope::Project => format!("hookctl run {}", words.join(" ")),
            _ => format!(
                "PATH=\"$PATH:{}\" hookctl run {}",
                self.path_in_quotes(&self.launcher),
                words.join(" ")
            ),
        }
    }

    /// Whether a guard installed here blocks when hookctl is missing.
    pub fn blocks_if_missing(&self, recipe: &Recipe, options: &Options) -> bool {
        recipe.guard
            && options
                .text(MISSING)
                .map_or(self.scope != Scope::Project, |choice| choice == "block")
    }
}

/// The handler for one of a recipe's hooks. `scripts` is the shell word for its scripts' folder.
pub fn handler(
    recipe: &Recipe,
    hook: &RecipeHook,
    options: &Options,
    target: &Target,
    scripts: &str,
) -> Value {
    let mut words = vec![recipe.name.clone()];
    words.extend(
        options
            .flags(recipe)
            .into_iter()
            .filter(|flag| !(recipe.is_built_in() && flag.starts_with("--missing="))),
    );
    let mut fields = Map::from_iter([("type".into(), json!("command"))]);
    match &hook.command {
        Some(template) => {
            let words: Vec<_> = words.iter().map(|word| quote(word)).collect();
            let command = filled(template.trim(), options, scripts);
            let gap = if command.contains('\n') { '\n' } else { ' ' };
            fields.insert(
                "command".into(),
                format!("{command}{gap}{MARKER}{}", words.join(" ")).into(),
            );
            fields.extend(recipe.guard.then(|| ("onFailure".into(), json!("block"))));
        }
        None => {
            fields.extend(built_in_call(&words, target.blocks_if_missing(recipe, options), target))
        }
    }
    fields.extend(hook.condition.iter().map(|rule| ("if".into(), json!(rule))));
    fields.extend(hook.timeout.map(|seconds| ("timeout".into(), json!(seconds))));
    fields.extend(hook.is_async.then(|| ("async".into(), json!(true))));
    fields.into()
}

/// The fields of a handler that say how hookctl is started.
pub const CALL_FIELDS: [&str; 3] = ["command", "args", "onFailure"];

fn built_in_call(
    words: &[String],
    blocks_if_missing: bool,
    target: &Target,
) -> Vec<(String, Value)> {
    if target.platform == Platform::Windows && target.scope != Scope::Project {
        let args: Vec<_> = ["run"].into_iter().chain(words.iter().map(String::as_str)).collect();
        let program = format!("{}\\hookctl.exe", target.launcher.display());
        let mut fields = vec![("command".into(), json!(program)), ("args".into(), json!(args))];
        fields.extend(blocks_if_missing.then(|| ("onFailure".into(), json!("block"))));
        return fields;
    }
    let mut command = target.shell_call(words);
    if blocks_if_missing {
        // A guard that runs always exits 0. `onFailure` would not do: older clients ignore it.
        let advice = format!(
            "{} cannot run. Install hookctl again, or delete this hook from the {} settings.",
            words[0], target.scope
        );
        command += &format!(" || {{ echo {} >&2; exit 2; }}", quote(&advice));
    }
    vec![("command".into(), json!(command))]
}

pub fn recognise(handler: &Handler) -> Option<Invocation> {
    let command = handler.command().filter(|command| command.contains("hookctl"))?;
    let (words, is_built_in, blocks_if_missing) =
        if let Some((_, marked)) = command.rsplit_once(MARKER) {
            (shlex::split(marked)?, false, false)
        } else if let Some(args) = handler.args() {
            let words = [command].into_iter().chain(args).map(str::to_owned).collect();
            (after_run(words)?, true, handler.0["onFailure"] == "block")
        } else {
            let tree = shell::parse(command).ok()?;
            let commands = tree.commands();
            let (first, fallback) = commands.split_first()?;
            let program = |command: &Command| {
                command.words.first().map_or(String::new(), |word| word.raw.clone())
            };
            // With any other command beside it, the line is the user's own and not ours to rewrite.
            fallback
                .iter()
                .all(|command| matches!(program(command).as_str(), "echo" | "exit"))
                .then_some(())?;
            let (name, args) = first.words.split_first().filter(|_| first.redirects.is_empty())?;
            let words = [Some(name.raw.replace(['"', '\''], ""))]
                .into_iter()
                .chain(args.iter().map(|word| word.literal()));
            (after_run(words.collect::<Option<_>>()?)?, true, !fallback.is_empty())
        };
    let (name, flags) = words.split_first()?;
    Some(Invocation { name: name.clone(), flags: flags.to_vec(), is_built_in, blocks_if_missing })
}

fn after_run(words: Vec<String>) -> Option<Vec<String>> {
    match words.as_slice() {
        [program, run, rest @ ..] if shell::program_name(program) == "hookctl" && run == "run" => {
            Some(rest.to_vec())
        }
        _ => None,
    }
}

impl Invocation {
    /// The options that it was installed with, in a layer of this scope.
    pub fn options(&self, recipe: &Recipe, scope: Option<Scope>) -> crate::error::Result<Options> {
        let mut flags = self.flags.clone();
        if recipe.guard
            && self.is_built_in
            && scope.is_some_and(|scope| self.blocks_if_missing == (scope == Scope::Project))
        {
            flags.push(format!(
                "--{MISSING}={}",
                if self.blocks_if_missing { "block" } else { "warn" }
            ));
        }
        Options::from_flags(recipe, &flags)
    }
}

/// Each `{{name}}` in a recipe's command.
pub(super) fn placeholders(template: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    template.match_indices("{{").filter_map(|(start, _)| {
        let (name, _) = template[start + 2..].split_once("}}")?;
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        is_name.then_some((start..start + name.len() + 4, name))
    })
}

/// A value is put in as a quoted word, so inside other quotes it would become code.
pub(super) fn check_template(template: &str) -> Result<(), String> {
    let marked = placeholders(template).fold(template.to_owned(), |text, (_, name)| {
        text.replace(&format!("{{{{{name}}}}}"), "HOOKCTL_VALUE")
    });
    let tree = shell::parse(&marked)
        .map_err(|error| format!("this hook's command is not valid shell: {error}"))?;
    let mut bare = 0;
    tree.visit(&mut |node| {
        let texts = node.words().flat_map(|word| &word.parts);
        bare += texts
            .map(|part| {
                if let Part::Text { text, quoted: false } = part {
                    text.matches("HOOKCTL_VALUE").count()
                } else {
                    0
                }
            })
            .sum::<usize>();
    });
    match bare == placeholders(template).count() {
        true => Ok(()),
        false => {
            Err("a {{placeholder}} must stand outside quotes: hookctl quotes its value".into())
        }
    }
}

fn filled(template: &str, options: &Options, scripts: &str) -> String {
    let (mut command, mut from) = (String::new(), 0);
    for (span, name) in placeholders(template) {
        let words: Vec<_> = options.list(name).iter().map(|value| quote(value)).collect();
        command += &template[from..span.start];
        command += &if name == "scripts" { scripts.to_owned() } else { words.join(" ") };
        from = span.end;
    }
    command + &template[from..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(
        name: &str,
        scope: Scope,
        platform: Platform,
        settings: &[(&str, &str)],
    ) -> (Handler, Options) {
        let recipe = crate::recipes::built_in(name).unwrap();
        let settings: Vec<_> =
            settings.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        let options = Options::defaults(&recipe).with(&recipe, &settings).unwrap();
        let launcher =
            if platform == Platform::Windows { r"C:\Users\Dev\bin" } else { "/home/dev/my $bin" };
        let target =
            Target { scope, platform, home: "/home/dev".into(), launcher: launcher.into() };
        (Handler(handler(&recipe, &recipe.hooks[0], &options, &target, "")), options)
    }

    #[test]
    fn each_layer_and_platform_has_its_form() {
        let text = |name, scope, platform| written(name, scope, platform, &[]).0.text();
        assert_eq!(text("bash-guard", Scope::Project, Platform::Windows), "hookctl run bash-guard");
        assert_eq!(
            text("format", Scope::User, Platform::MacOs),
            r#"PATH="$PATH:$HOME/my \$bin" hookctl run format"#
        );
        assert_eq!(
            text("format", Scope::Local, Platform::Windows),
            r"C:\Users\Dev\bin\hookctl.exe run format"
        );
        assert!(text("bash-guard", Scope::Local, Platform::Linux).ends_with(">&2; exit 2; }"));
    }

    #[test]
    fn what_is_written_is_recognised() {
        let recipe = crate::recipes::built_in("bash-guard").unwrap();
        for (scope, missing) in
            [(Scope::Project, "block"), (Scope::User, "warn"), (Scope::Local, "")]
        {
            for platform in [Platform::Linux, Platform::Windows] {
                let (handler, options) = written(
                    "bash-guard",
                    scope,
                    platform,
                    &[("deny-command", "it's $(x), *"), (MISSING, missing)],
                );
                assert_eq!(
                    recognise(&handler).unwrap().options(&recipe, Some(scope)).unwrap(),
                    options
                );
            }
        }
    }

    #[test]
    fn a_line_that_does_more_is_not_a_recipe() {
        for command in ["hookctl run format && make", "echo hookctl run format", "hookctl list"] {
            assert_eq!(recognise(&Handler(json!({"command": command}))), None, "{command}");
        }
    }
}
