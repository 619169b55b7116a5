//! A recipe's options: from `--set`, to the flags in its command, and back.

use std::collections::BTreeMap;

use super::{OptionKind, OptionSpec, Recipe};
use crate::error::{Error, Result};
use crate::text;

/// The values of every option of one recipe.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Options(BTreeMap<String, Vec<String>>);

impl Options {
    pub fn defaults(recipe: &Recipe) -> Self {
        Self(
            recipe
                .options
                .iter()
                .map(|option| (option.name().to_owned(), option.default_values()))
                .collect(),
        )
    }

    /// Reads flags such as `--off=disk`, `--off disk` and `--headless`.
    pub fn from_flags(recipe: &Recipe, flags: &[String]) -> Result<Self> {
        let mut settings = Vec::new();
        let mut flags = flags.iter().peekable();
        while let Some(flag) = flags.next() {
            let stray = || {
                Error::usage(format!("{} does not understand `{flag}`", recipe.name))
                    .hint("options are written as --name=value")
            };
            let flag = flag.strip_prefix("--").ok_or_else(stray)?;
            let (name, value) = match flag.split_once('=') {
                Some(pair) => pair,
                None if recipe
                    .option(flag)
                    .is_none_or(|option| option.kind == OptionKind::Flag) =>
                {
                    (flag, "true")
                }
                None => (flag, flags.next().ok_or_else(stray)?.as_str()),
            };
            settings.push((name.to_owned(), value.to_owned()));
        }
        Self::defaults(recipe).with(recipe, &settings)
    }

    /// Each named option takes the given values in place of its old ones. An empty value clears it.
    pub fn with(mut self, recipe: &Recipe, settings: &[(String, String)]) -> Result<Self> {
        let mut given: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (name, value) in settings {
            let option = recipe.option(name).ok_or_else(|| unknown(recipe, name))?;
            let values = given.entry(name.clone()).or_default();
            match option.kind {
                _ if value.is_empty() && !option.is_plural() => *values = option.default_values(),
                OptionKind::List => {
                    for item in value.split(',').map(str::trim).filter(|item| !item.is_empty()) {
                        values.push(checked(option, item)?);
                    }
                }
                OptionKind::Texts => {
                    values.extend((!value.is_empty()).then(|| checked(option, value)).transpose()?)
                }
                _ => *values = vec![checked(option, value)?],
            }
        }
        self.0.extend(given);
        Ok(self)
    }

    /// The flags that say how these differ from the defaults.
    pub fn flags(&self, recipe: &Recipe) -> Vec<String> {
        let changed = recipe
            .options
            .iter()
            .filter(|option| self.list(option.name()) != option.default_values());
        let flags = |option: &OptionSpec| match self.list(option.name()) {
            [] => vec![format!("--{}=", option.name())],
            values => values.iter().map(|value| format!("--{}={value}", option.name())).collect(),
        };
        changed.flat_map(flags).collect()
    }

    /// Whether a recipe's `when` holds.
    pub fn satisfy(&self, recipe: &Recipe, when: Option<&str>) -> bool {
        when.is_none_or(|when| match when.split_once('=') {
            Some((name, values)) => values.split('|').any(|value| self.has(name, value)),
            None => {
                recipe.option(when).is_some_and(|option| self.list(when) != option.default_values())
            }
        })
    }

    pub fn list(&self, name: &str) -> &[String] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.list(name).iter().any(|item| item == value)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.list(name).first().map(String::as_str)
    }

    pub fn flag(&self, name: &str) -> bool {
        self.text(name) == Some("true")
    }

    pub fn number(&self, name: &str) -> u64 {
        self.text(name).and_then(|text| text.parse().ok()).unwrap_or(0)
    }
}

fn unknown(recipe: &Recipe, name: &str) -> Error {
    let names: Vec<_> = recipe.options.iter().map(OptionSpec::name).collect();
    let hint = match text::closest(name, names.iter().copied()) {
        Some(near) => format!("did you mean {near}?"),
        None if names.is_empty() => "it takes no options".into(),
        None => format!("its options are {}", names.join(", ")),
    };
    Error::usage(format!("{} has no option `{name}`", recipe.name)).hint(hint)
}

/// One value in its usual spelling, if the option takes it.
pub(super) fn checked(option: &OptionSpec, value: &str) -> Result<String> {
    let accepted = match option.kind {
        _ if value.contains(char::is_control) => {
            return Err(Error::usage(format!(
                "the value of `{}` must be plain text on one line",
                option.name()
            )));
        }
        OptionKind::Flag if text::among(value, "true yes on 1") => Some("true".into()),
        OptionKind::Flag => text::among(value, "false no off 0").then(|| "false".into()),
        OptionKind::Number => value.parse::<u32>().ok().map(|number| number.to_string()),
        _ if option.choices.is_empty() => Some(value.into()),
        _ => option.choices.iter().find(|choice| choice.eq_ignore_ascii_case(value)).cloned(),
    };
    accepted.ok_or_else(|| {
        Error::usage(format!("`{}` takes {}, not `{value}`", option.name(), option.takes()))
    })
}
