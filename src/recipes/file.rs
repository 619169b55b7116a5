//! The format of a recipe file.

use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::Spanned;

use crate::client::{Matcher, events, version};
use crate::error::{Error, IoContext, Result};
use crate::host::files;
use crate::settings::Document;

const VERSION: u32 = 1;

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    /// The file's name without `.toml`.
    #[serde(skip)]
    pub name: String,
    /// The file, for a recipe that is not built in.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    version: Option<Spanned<u32>>,
    pub summary: String,
    #[serde(default)]
    pub description: String,
    /// Its place in the catalogue.
    #[serde(default)]
    pub rank: u32,
    /// It blocks when it cannot run.
    #[serde(default)]
    pub guard: bool,
    #[serde(default)]
    pub options: Vec<OptionSpec>,
    pub hooks: Vec<RecipeHook>,
    #[serde(default)]
    pub scripts: Vec<Script>,
    pub permissions: Option<Permissions>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OptionSpec {
    name: Spanned<String>,
    #[serde(rename = "type")]
    pub kind: OptionKind,
    pub help: String,
    default: Option<toml::Value>,
    /// The values that it may take, if they are limited.
    #[serde(default)]
    pub choices: Vec<String>,
    /// Its value must not be committed.
    #[serde(default)]
    pub secret: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum OptionKind {
    Flag,
    Number,
    Text,
    /// Several values, with commas between them or given one by one.
    List,
    /// Several values that may hold commas, given one by one.
    Texts,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecipeHook {
    event: Spanned<String>,
    pub matcher: Option<String>,
    #[serde(rename = "if")]
    pub condition: Option<String>,
    pub timeout: Option<u32>,
    #[serde(default, rename = "async")]
    pub is_async: bool,
    /// `OPTION=VALUE`, or `OPTION` for any value but its default.
    pub when: Option<String>,
    /// A built-in recipe has none: it calls `hookctl run`.
    pub command: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Script {
    name: Spanned<String>,
    /// Without it, the file of that name beside the recipe is read.
    pub text: Option<String>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Permissions {
    pub deny: Vec<String>,
    pub when: Option<String>,
}

impl OptionSpec {
    pub fn name(&self) -> &str {
        self.name.get_ref()
    }

    pub fn is_plural(&self) -> bool {
        matches!(self.kind, OptionKind::List | OptionKind::Texts)
    }

    pub fn default_values(&self) -> Vec<String> {
        let text =
            |value: &toml::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match &self.default {
            Some(toml::Value::Array(items)) => items.iter().map(text).collect(),
            Some(value) => vec![text(value)],
            None if self.kind == OptionKind::Flag => vec!["false".into()],
            None => Vec::new(),
        }
    }

    /// What it takes, for a person: "true or false", "a number".
    pub fn takes(&self) -> String {
        match (self.kind, self.choices.is_empty()) {
            (OptionKind::Flag, _) => "true or false".into(),
            (OptionKind::Number, _) => "a whole number".into(),
            (OptionKind::Text, true) => "text".into(),
            (OptionKind::Text, false) => format!("one of {}", self.choices.join(", ")),
            (OptionKind::Texts, _) => "text, repeatable".into(),
            (OptionKind::List, true) => "a list".into(),
            (OptionKind::List, false) => format!("any of {}", self.choices.join(", ")),
        }
    }
}

impl RecipeHook {
    pub fn event(&self) -> &str {
        self.event.get_ref()
    }
}

impl Script {
    pub fn name(&self) -> &str {
        self.name.get_ref()
    }
}

type Mistake = (Range<usize>, String);

impl Recipe {
    pub fn load(path: &Path) -> Result<Self> {
        let read = |path: &Path| {
            let bytes = files::read(path)
                .and_then(|bytes| bytes.ok_or(std::io::ErrorKind::NotFound.into()));
            bytes.map(|bytes| Document::plain(path, Some(bytes)).text).cannot("read", path)
        };
        let mut recipe =
            Self::parse(files::name(path).trim_end_matches(".toml"), &read(path)?, Some(path))?;
        for script in &mut recipe.scripts {
            let text =
                script.text.take().map_or_else(|| read(&path.with_file_name(script.name())), Ok)?;
            script.text = Some(text.replace("\r\n", "\n"));
        }
        Ok(recipe)
    }

    pub(super) fn parse(name: &str, text: &str, path: Option<&Path>) -> Result<Self> {
        let parsed = toml::from_str::<Self>(text)
            .map_err(|error| (error.span().unwrap_or(0..0), error.message().to_owned()));
        let named = parsed.map(|recipe| Self {
            name: name.into(),
            path: path.map(Path::to_owned),
            ..recipe
        });
        named
            .and_then(
                |recipe| if path.is_some() { recipe.check().map(|()| recipe) } else { Ok(recipe) },
            )
            .map_err(|(span, message)| {
                let line = text[..text.floor_char_boundary(span.start)].matches('\n').count() + 1;
                let file = path.map_or(name.into(), Path::to_string_lossy);
                Error::refused(format!("{file}, line {line}: {message}"))
                    .hint("docs/writing-recipes.md describes the format")
            })
    }

    fn check(&self) -> std::result::Result<(), Mistake> {
        let is_name = |name: &str, extra: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || extra.contains(c))
        };
        if let Some(version) = self.version.as_ref().filter(|version| *version.get_ref() != VERSION)
        {
            return Err((
                version.span(),
                format!("this hookctl reads recipes of version {VERSION}"),
            ));
        }
        if !is_name(&self.name, "-_")
            || self.name == "recommended"
            || super::built_in_names().any(|name| name == self.name)
        {
            return Err((
                0..0,
                "the file's name is the recipe's: use letters, digits and hyphens, and \
                not a built-in name"
                    .into(),
            ));
        }
        for option in &self.options {
            let bad_default = option
                .default_values()
                .iter()
                .find_map(|value| super::options::checked(option, value).err());
            if let Some(error) =
                bad_default.map(|error| error.message).or((!is_name(option.name(), "-_"))
                    .then(|| "an option's name has only letters, digits and hyphens".into()))
            {
                return Err((option.name.span(), error));
            }
        }
        if let Some(script) = self.scripts.iter().find(|script| !is_name(script.name(), "-_.")) {
            return Err((script.name.span(), "a script's name is a plain file name".into()));
        }
        if self.hooks.is_empty() {
            return Err((0..0, "a recipe needs at least one [[hooks]] table".into()));
        }
        self.hooks.iter().try_for_each(|hook| {
            self.check_hook(hook).map_err(|message| (hook.event.span(), message))
        })
    }

    fn check_hook(&self, hook: &RecipeHook) -> std::result::Result<(), String> {
        let event = events::named(hook.event()).ok_or_else(|| {
            let meant = events::meant_by(hook.event())
                .map_or(String::new(), |(event, _)| format!("; did you mean {}?", event.name));
            format!("Claude Code has no event called {}{meant}", hook.event())
        })?;
        if let Matcher::Invalid(cause) =
            Matcher::new(hook.matcher.as_deref(), event, version::NEWEST_KNOWN)
        {
            return Err(format!("this hook's matcher is not a valid regular expression: {cause}"));
        }
        if hook.timeout == Some(0) {
            return Err("this hook's timeout must be above 0".into());
        }
        let command = hook.command.as_deref().ok_or("this hook has no `command`")?;
        let asked = hook.when.iter().map(|when| when.split('=').next().unwrap_or(when));
        let used = super::call::placeholders(command)
            .map(|(_, name)| name)
            .filter(|name| *name != "scripts");
        if let Some(unknown) = asked.chain(used).find(|name| self.option(name).is_none()) {
            return Err(format!(
                "this hook uses `{unknown}`, which is not one of the recipe's options"
            ));
        }
        super::call::check_template(command)
    }

    pub fn option(&self, name: &str) -> Option<&OptionSpec> {
        self.options.iter().find(|option| option.name() == name)
    }

    pub fn is_built_in(&self) -> bool {
        self.path.is_none()
    }
}
