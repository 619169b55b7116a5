//! Applies RFC 6902 operations to JSON text. Only the containers on an operation's path are taken
//! apart, and their pieces are put back byte for byte.

use json_patch::PatchOperation;
use json_patch::jsonptr::Pointer;
use serde::Serialize;
use serde_json::Value;

use crate::settings::json::Node;

/// What RFC 6902 cannot say about an added value.
#[derive(Debug, Clone, Default)]
pub struct Placement {
    /// Its place among an object's members. By default it comes last.
    pub position: Option<usize>,
    /// Its text. By default it is laid out like its neighbours.
    pub text: Option<String>,
}

/// Returns `None` if the text is not JSON or an operation does not fit it.
pub fn splice(text: &str, steps: &[(PatchOperation, Placement)]) -> Option<String> {
    let body = text.trim();
    let (before, after) = text.split_at(text.len() - text.trim_start().len());
    let mut root = Piece::Text(body.into());
    let style = Style::of(text, root.open()?);
    for (operation, placement) in steps {
        let (parent, token) = operation.path().split_back()?;
        let (container, indent) = root.reach(parent, String::new())?;
        let token = token.decoded();
        match operation {
            PatchOperation::Add(add) => {
                container.add(&token, &add.value, placement, &indent, &style)?
            }
            PatchOperation::Replace(replace) => {
                container.replace(&token, &replace.value, &style)?
            }
            PatchOperation::Remove(_) => container.remove(&token)?,
            PatchOperation::Move(rename) if rename.from.parent() == Some(parent) => {
                container.rename(&rename.from.last()?.decoded(), &token)?
            }
            _ => return None,
        }
    }
    let mut spliced = String::with_capacity(text.len() + 1024) + before;
    root.write(&mut spliced);
    Some(spliced + &after[body.len()..])
}

enum Piece {
    Text(String),
    Open(Container),
}

struct Container {
    is_object: bool,
    items: Vec<Item>,
    /// The white space before the closing bracket.
    closing: String,
}

struct Item {
    /// What stands between the opening bracket or the previous item and this one.
    separator: String,
    key: Option<Key>,
    value: Piece,
}

struct Key {
    name: String,
    written: String,
    colon: String,
}

/// How the file lays out its JSON.
struct Style {
    newline: &'static str,
    indent: String,
    colon: String,
    is_one_line: bool,
}

impl Style {
    fn of(text: &str, root: &Container) -> Self {
        let first = root.items.first();
        let indents = text
            .lines()
            .skip(1)
            .map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
        let colon = first
            .and_then(|item| item.key.as_ref())
            .map(|key| key.colon.as_str())
            .filter(|colon| !colon.contains('\n'));
        let indent = first
            .and_then(|item| indent_after(&item.separator))
            .or(indents.into_iter().find(|indent| !indent.is_empty()));
        Self {
            newline: if text.find('\n').is_some_and(|at| text[..at].ends_with('\r')) {
                "\r\n"
            } else {
                "\n"
            },
            indent: indent.unwrap_or("  ").into(),
            colon: colon.unwrap_or(": ").into(),
            is_one_line: first.is_some() && !text.trim().contains('\n'),
        }
    }

    /// A value's text for the place after `separator`: on lines of its own if that starts a line.
    fn lay_out(&self, value: &Value, separator: &str) -> String {
        let pretty = |indent: &str| {
            let formatter = serde_json::ser::PrettyFormatter::with_indent(indent.as_bytes());
            let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
            value.serialize(&mut serializer).expect("a value always serialises");
            String::from_utf8_lossy(&serializer.into_inner()).into_owned()
        };
        match indent_after(separator) {
            Some(indent) => {
                pretty(&self.indent).replace('\n', &format!("{}{indent}", self.newline))
            }
            None if self.colon.ends_with(' ') => pretty("").replace(",\n", ", ").replace('\n', ""),
            None => value.to_string(),
        }
    }
}

/// The indent of the line that `separator` starts, if it starts one.
fn indent_after(separator: &str) -> Option<&str> {
    let (_, line) = separator.rsplit_once('\n')?;
    line.split(',').next()
}

impl Piece {
    fn open(&mut self) -> Option<&mut Container> {
        if let Self::Text(text) = self {
            *self = Self::Open(Container::parse(text)?);
        }
        if let Self::Open(container) = self { Some(container) } else { None }
    }

    /// The container at `path`, and the indent of the line that it starts on.
    fn reach(&mut self, path: &Pointer, indent: String) -> Option<(&mut Container, String)> {
        let container = self.open()?;
        let Some((token, rest)) = path.split_front() else { return Some((container, indent)) };
        let index = container.find(&token.decoded())?;
        let item = &mut container.items[index];
        let indent = indent_after(&item.separator).map_or(indent, str::to_owned);
        item.value.reach(rest, indent)
    }

    fn write(&self, out: &mut String) {
        let container = match self {
            Self::Text(text) => return out.push_str(text),
            Self::Open(container) => container,
        };
        out.push(if container.is_object { '{' } else { '[' });
        for item in &container.items {
            out.push_str(&item.separator);
            out.extend(item.key.iter().flat_map(|key| [key.written.as_str(), &key.colon]));
            item.value.write(out);
        }
        out.push_str(&container.closing);
        out.push(if container.is_object { '}' } else { ']' });
    }
}

impl Container {
    fn parse(text: &str) -> Option<Self> {
        let node = Node::parse(text).filter(|node| node.scalar().is_none())?;
        let members = node.members().iter().map(|member| (Some(member), &member.value));
        let mut end = 1;
        let items =
            members.chain(node.items().iter().map(|item| (None, item))).map(|(member, value)| {
                let start = member.map_or(value.span.start, |member| member.key_span.start);
                let separator = text[std::mem::replace(&mut end, value.span.end)..start].into();
                let key = member.map(|member| Key {
                    name: member.key.clone(),
                    written: text[member.key_span.clone()].into(),
                    colon: text[member.key_span.end..value.span.start].into(),
                });
                Item { separator, key, value: Piece::Text(text[value.span.clone()].into()) }
            });
        let items = items.collect();
        Some(Self { is_object: node.is_object(), items, closing: text[end..text.len() - 1].into() })
    }

    /// Of repeated keys, the last is the one that counts.
    fn find(&self, token: &str) -> Option<usize> {
        match self.is_object {
            true => self
                .items
                .iter()
                .rposition(|item| item.key.as_ref().is_some_and(|key| key.name == token)),
            false => token.parse().ok().filter(|index| *index < self.items.len()),
        }
    }

    fn add(
        &mut self,
        token: &str,
        value: &Value,
        placement: &Placement,
        indent: &str,
        style: &Style,
    ) -> Option<()> {
        if self.is_object && self.find(token).is_some() {
            return self.replace(token, value, style);
        }
        let count = self.items.len();
        let index = if self.is_object { placement.position } else { token.parse().ok() }
            .map_or(count, |index| index.min(count));
        let mut separator = match self.items.as_slice() {
            [] if style.is_one_line => String::new(),
            [] => {
                self.closing = format!("{}{indent}", style.newline);
                format!("{}{}", self.closing, style.indent)
            }
            [only] if only.separator.contains('\n') => {
                format!(",{}{}", style.newline, indent_after(&only.separator)?)
            }
            [_] => if style.colon.ends_with(' ') { ", " } else { "," }.into(),
            _ => self.items[index.clamp(1, count - 1)].separator.clone(),
        };
        if index == 0 && count > 0 {
            std::mem::swap(&mut separator, &mut self.items[0].separator);
        }
        let text = placement.text.clone().unwrap_or_else(|| style.lay_out(value, &separator));
        let key = self.is_object.then(|| Key {
            name: token.into(),
            written: Value::from(token).to_string(),
            colon: style.colon.clone(),
        });
        self.items.insert(index, Item { separator, key, value: Piece::Text(text) });
        Some(())
    }

    fn replace(&mut self, token: &str, value: &Value, style: &Style) -> Option<()> {
        let index = self.find(token)?;
        let item = &mut self.items[index];
        item.value = Piece::Text(style.lay_out(value, &item.separator));
        Some(())
    }

    fn remove(&mut self, token: &str) -> Option<()> {
        let index = self.find(token)?;
        let removed = self.items.remove(index);
        match self.items.first_mut() {
            None => self.closing.clear(),
            Some(first) if index == 0 => first.separator = removed.separator,
            Some(_) => {}
        }
        // An earlier member with the same key must not come back to life.
        if self.is_object && self.find(token).is_some() { self.remove(token) } else { Some(()) }
    }

    fn rename(&mut self, from: &str, to: &str) -> Option<()> {
        let index = self.find(from)?;
        let key = self.items[index].key.as_mut()?;
        (key.name, key.written) = (to.into(), Value::from(to).to_string());
        Some(())
    }
}
