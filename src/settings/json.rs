//! JSON that remembers where each piece stands in the text, repeated keys included.

use std::ops::Range;

use json_patch::jsonptr::Pointer;
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;
use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Node {
    pub span: Range<usize>,
    pub kind: Kind,
}

#[derive(Debug, Clone)]
pub enum Kind {
    Scalar(Value),
    Array(Vec<Node>),
    Object(Vec<Member>),
}

#[derive(Debug, Clone)]
pub struct Member {
    pub key: String,
    pub key_span: Range<usize>,
    pub value: Node,
}

impl Node {
    /// Parses JSON, also with the comments, loose commas and quotes that people write.
    pub fn parse(text: &str) -> Option<Self> {
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
        parsed.ok()?.value.map(Self::from_ast)
    }

    fn from_ast(value: ast::Value) -> Self {
        let span = value.start()..value.end();
        let member = |property: ast::ObjectProp| Member {
            key_span: property.name.start()..property.name.end(),
            key: property.name.into_string(),
            value: Self::from_ast(property.value),
        };
        let kind = match value {
            ast::Value::Object(object) => {
                Kind::Object(object.properties.into_iter().map(member).collect())
            }
            ast::Value::Array(array) => {
                Kind::Array(array.elements.into_iter().map(Self::from_ast).collect())
            }
            ast::Value::StringLit(text) => Kind::Scalar(text.value.into_owned().into()),
            ast::Value::BooleanLit(flag) => Kind::Scalar(flag.value.into()),
            ast::Value::NumberLit(number) => {
                Kind::Scalar(number.value.parse().unwrap_or(f64::MAX.into()))
            }
            ast::Value::NullKeyword(_) => Kind::Scalar(Value::Null),
        };
        Self { span, kind }
    }

    /// A tree for a value from another syntax. Each piece is placed where its text next occurs.
    pub fn placed(value: &Value, text: &str, from: &mut usize) -> Self {
        let find = |from: &mut usize, needle: &str| match text[*from..]
            .find(needle.lines().next().unwrap_or(""))
        {
            Some(offset) => {
                *from += offset;
                *from..*from + needle.lines().next().map_or(0, str::len)
            }
            None => *from..*from,
        };
        let kind = match value {
            Value::Array(items) => {
                Kind::Array(items.iter().map(|item| Self::placed(item, text, from)).collect())
            }
            Value::Object(map) => {
                let member = |(key, value): (&String, _)| Member {
                    key: key.clone(),
                    key_span: find(from, key),
                    value: Self::placed(value, text, from),
                };
                Kind::Object(map.iter().map(member).collect())
            }
            scalar => Kind::Scalar(scalar.clone()),
        };
        let span = match &kind {
            Kind::Object(members) if !members.is_empty() => members[0].key_span.clone(),
            _ => find(from, value.as_str().unwrap_or("")),
        };
        Self { span, kind }
    }

    pub fn to_value(&self) -> Value {
        match &self.kind {
            Kind::Scalar(value) => value.clone(),
            Kind::Array(items) => items.iter().map(Self::to_value).collect(),
            Kind::Object(members) => {
                members.iter().map(|member| (member.key.clone(), member.value.to_value())).collect()
            }
        }
    }

    pub fn members(&self) -> &[Member] {
        if let Kind::Object(members) = &self.kind { members } else { &[] }
    }

    pub fn items(&self) -> &[Node] {
        if let Kind::Array(items) = &self.kind { items } else { &[] }
    }

    /// The members that count: of those with one key, the last.
    pub fn live_members(&self) -> Vec<&Member> {
        let mut seen = std::collections::HashSet::new();
        let mut live: Vec<_> =
            self.members().iter().rev().filter(|member| seen.insert(&member.key)).collect();
        live.reverse();
        live
    }

    pub fn member(&self, key: &str) -> Option<&Member> {
        self.members().iter().rfind(|member| member.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.member(key).map(|member| &member.value)
    }

    pub fn at(&self, pointer: &Pointer) -> Option<&Node> {
        pointer.tokens().try_fold(self, |node, token| match &node.kind {
            Kind::Array(items) => items.get(token.decoded().parse::<usize>().ok()?),
            _ => node.get(&token.decoded()),
        })
    }

    pub fn scalar(&self) -> Option<&Value> {
        if let Kind::Scalar(value) = &self.kind { Some(value) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        self.scalar()?.as_str()
    }

    pub fn as_bool(&self) -> Option<bool> {
        self.scalar()?.as_bool()
    }

    pub fn is_object(&self) -> bool {
        matches!(self.kind, Kind::Object(_))
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind, Kind::Array(_))
    }

    /// The name of its JSON type.
    pub fn type_name(&self) -> &'static str {
        match &self.kind {
            Kind::Object(_) => "object",
            Kind::Array(_) => "array",
            Kind::Scalar(Value::String(_)) => "string",
            Kind::Scalar(Value::Number(_)) => "number",
            Kind::Scalar(Value::Bool(_)) => "boolean",
            Kind::Scalar(_) => "null",
        }
    }
}

/// How deep brackets nest, outside strings.
pub fn nesting(text: &str) -> usize {
    let (mut depth, mut deepest) = (0usize, 0);
    for (_, byte) in outside_strings(text) {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// Each byte that is not inside a string, with its offset.
pub fn outside_strings(text: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut inside, mut escaped) = (false, false);
    text.bytes().enumerate().filter(move |(_, byte)| {
        let was_inside = inside;
        inside ^= *byte == b'"' && !escaped;
        escaped = inside && *byte == b'\\' && !escaped;
        !(was_inside && inside)
    })
}
