//! Readers for the values of arguments.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};

use crate::client::events;
use crate::recipes;

/// Takes any text, and gives the shell's completion the usual words.
#[derive(Clone, Copy)]
pub enum Completing {
    Recipes,
    Events,
}

impl TypedValueParser for Completing {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(match self {
            Self::Recipes => {
                Box::new(recipes::built_in_names().chain(["recommended"]).map(Into::into))
            }
            Self::Events => Box::new(events::EVENTS.iter().map(|event| event.name.into())),
        })
    }
}

pub fn span(text: &str) -> Result<jiff::Span, &'static str> {
    text.parse().map_err(|_| "write a stretch of time such as 30m, 2h or 7d")
}

pub fn key_value(text: &str) -> Result<(String, String), String> {
    text.split_once('=')
        .map(|(key, value)| (key.trim().into(), value.into()))
        .ok_or_else(|| format!("write it as {text}=VALUE"))
}

pub fn json_object(text: &str) -> Result<serde_json::Value, String> {
    let example = r#"write a JSON object in single quotes, such as '{"command": "ls"}'"#;
    serde_json::from_str::<serde_json::Map<_, _>>(text)
        .map(Into::into)
        .map_err(|error| format!("{error}; {example}"))
}
