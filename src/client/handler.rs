//! One handler as written, and the fields that each type of handler has.

use serde_json::Value;

use super::version::{self, ALWAYS, Version};
use crate::settings::json::Node;
use crate::text::among;

pub const TYPES: [&str; 5] = ["command", "http", "prompt", "agent", "mcp_tool"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Text,
    Texts,
    TextMap,
    Flag,
    Seconds,
    Url,
    Object,
    OneOf(&'static str),
}

pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    /// The handler types that have it.
    types: &'static str,
    pub required: bool,
    pub since: Version,
}

const EVERY_TYPE: &str = "command http prompt agent mcp_tool";

const fn field(name: &'static str, shape: Shape, types: &'static str) -> Field {
    Field { name, shape, types, required: false, since: ALWAYS }
}

const fn required(name: &'static str, shape: Shape, types: &'static str) -> Field {
    Field { required: true, ..field(name, shape, types) }
}

pub static FIELDS: &[Field] = &[
    required("command", Shape::Text, "command"),
    required("url", Shape::Url, "http"),
    required("prompt", Shape::Text, "prompt agent"),
    required("server", Shape::Text, "mcp_tool"),
    required("tool", Shape::Text, "mcp_tool"),
    Field { since: version::ARGS_FIELD, ..field("args", Shape::Texts, "command") },
    Field { since: version::IF_FIELD, ..field("if", Shape::Text, EVERY_TYPE) },
    Field {
        since: version::ON_FAILURE_FIELD,
        ..field("onFailure", Shape::OneOf("continue block"), "command http")
    },
    field("timeout", Shape::Seconds, EVERY_TYPE),
    field("statusMessage", Shape::Text, EVERY_TYPE),
    field("once", Shape::Flag, EVERY_TYPE),
    field("shell", Shape::OneOf("bash powershell"), "command"),
    field("async", Shape::Flag, "command"),
    field("asyncRewake", Shape::Flag, "command"),
    field("model", Shape::Text, "prompt agent"),
    field("continueOnBlock", Shape::Flag, "prompt"),
    field("headers", Shape::TextMap, "http"),
    field("allowedEnvVars", Shape::Texts, "http"),
    field("input", Shape::Object, "mcp_tool"),
];

pub fn fields_of(kind: &str) -> impl Iterator<Item = &'static Field> {
    FIELDS.iter().filter(move |field| among(kind, field.types))
}

impl Shape {
    pub fn fits(self, node: &Node) -> bool {
        let is_text = |node: &Node| node.as_str().is_some();
        match self {
            Self::Text => is_text(node),
            Self::Texts => node.is_array() && node.items().iter().all(is_text),
            Self::TextMap => {
                node.is_object() && node.members().iter().all(|member| is_text(&member.value))
            }
            Self::Flag => node.as_bool().is_some(),
            Self::Seconds => {
                node.scalar().and_then(Value::as_f64).is_some_and(|seconds| seconds > 0.0)
            }
            Self::Url => node.as_str().is_some_and(|text| url::Url::parse(text).is_ok()),
            Self::Object => node.is_object(),
            Self::OneOf(values) => node.as_str().is_some_and(|text| among(text, values)),
        }
    }

    pub fn describe(self) -> String {
        match self {
            Self::Text => "a string".into(),
            Self::Texts => "a list of strings".into(),
            Self::TextMap => "an object of strings".into(),
            Self::Flag => "true or false, without quotes".into(),
            Self::Seconds => "a plain number of seconds above 0".into(),
            Self::Url => "a whole URL".into(),
            Self::Object => "an object".into(),
            Self::OneOf(values) => format!("one of {}", values.replace(' ', ", ")),
        }
    }
}

/// A handler's JSON, which may be malformed.
#[derive(Debug, Clone, PartialEq)]
pub struct Handler(pub Value);

impl Handler {
    pub fn kind(&self) -> &str {
        self.text_field("type").unwrap_or("command")
    }

    /// Among so few fields, a scan is much quicker than hashing the name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.as_object()?.iter().find_map(|(key, value)| (key == name).then_some(value))
    }

    pub fn text_field(&self, name: &str) -> Option<&str> {
        self.get(name)?.as_str()
    }

    pub fn command(&self) -> Option<&str> {
        self.text_field("command").filter(|_| self.kind() == "command")
    }

    /// The arguments of exec form, which runs without a shell.
    pub fn args(&self) -> Option<Vec<&str>> {
        Some(self.get("args")?.as_array()?.iter().filter_map(Value::as_str).collect())
    }

    pub fn condition(&self) -> Option<&str> {
        self.text_field("if").filter(|rule| !rule.is_empty())
    }

    pub fn timeout(&self) -> Option<f64> {
        self.get("timeout")?.as_f64()
    }

    pub fn is_async(&self) -> bool {
        self.kind() == "command"
            && ["async", "asyncRewake"]
                .iter()
                .any(|flag| self.get(flag) == Some(&Value::Bool(true)))
    }

    pub fn blocks_on_failure(&self, client: Version) -> bool {
        client >= version::ON_FAILURE_FIELD
            && self.text_field("onFailure") == Some("block")
            && !self.is_async()
    }

    pub fn uses_powershell(&self) -> bool {
        self.text_field("shell") == Some("powershell")
    }

    /// What it does, as written: the command with its arguments, the URL, the prompt or the tool.
    pub fn text(&self) -> String {
        let words = |value: &Value| match value {
            Value::String(text) => text.clone(),
            Value::Array(items) => {
                items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
            }
            other => other.to_string(),
        };
        let main = fields_of(self.kind()).next().map_or("command", |field| field.name);
        match (self.get(main).or(self.get("command")), self.args(), self.text_field("tool")) {
            (Some(server), _, Some(tool)) if main == "server" => {
                format!("{}: {tool}", words(server))
            }
            (Some(command), Some(args), _) if !args.is_empty() => {
                format!("{} {}", words(command), args.join(" "))
            }
            (Some(text), ..) => words(text),
            (None, ..) => words(&self.0),
        }
    }

    /// What two handlers must share for the client to run only one of them.
    pub fn identity(&self) -> String {
        serde_json::json!([
            self.kind(),
            self.text(),
            self.get("args"),
            self.condition(),
            self.uses_powershell(),
            self.get("input")
        ])
        .to_string()
    }
}
