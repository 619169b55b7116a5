//! A change to one JSON file, built from intent one operation at a time.

use json_patch::jsonptr::{Pointer, PointerBuf};
use json_patch::{AddOperation, MoveOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::{Value, json};

use super::splice::{Placement, splice};
use crate::error::{Error, Result};
use crate::settings::json::Node;
use crate::settings::{Document, Fault};

pub fn pointer<'a>(tokens: impl IntoIterator<Item = &'a str>) -> PointerBuf {
    PointerBuf::from_tokens(tokens)
}

pub struct Patch<'d> {
    pub document: &'d Document,
    /// What json-patch has made of the old value so far.
    value: Value,
    steps: Vec<(PatchOperation, Placement)>,
}

impl<'d> Patch<'d> {
    /// Refuses a file that could not be written back whole.
    pub fn new(document: &'d Document) -> Result<Self> {
        let path = document.path.display();
        match &document.fault {
            Some(Fault::Syntax { message, at }) => {
                let (line, column) = document.position(*at);
                let error = Error::refused(format!(
                    "{path} is not valid JSON: line {line}, column {column}: {message}"
                ));
                Err(error.hint("repair that line, or run `hookctl doctor --fix`"))
            }
            Some(Fault::Unreadable(cause) | Fault::PastLimit(cause)) => {
                Err(Error::refused(format!("cannot read {path}: {cause}"))
                    .hint("put an ordinary settings file in its place, or choose another --scope"))
            }
            None => match document.root.as_ref().map_or(json!({}), Node::to_value) {
                value if value.is_object() => Ok(Self { document, value, steps: Vec::new() }),
                _ => Err(Error::refused(format!("{path} does not hold a JSON object"))
                    .hint("a settings file starts with { and ends with }")),
            },
        }
    }

    pub fn get(&self, at: &Pointer) -> Option<&Value> {
        self.value.pointer(at.as_str())
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// Whether nothing is left in the file.
    pub fn leaves_nothing(&self) -> bool {
        self.value == json!({})
    }

    fn step(&mut self, operation: PatchOperation, placement: Placement) -> Result<()> {
        json_patch::patch_unsafe(&mut self.value, std::slice::from_ref(&operation))
            .map_err(|_| self.misfit(operation.path()))?;
        self.steps.push((operation, placement));
        Ok(())
    }

    fn misfit(&self, at: &Pointer) -> Error {
        Error::refused(format!(
            "`{at}` in {} does not have the shape that Claude Code expects",
            self.document.path.display()
        ))
        .hint("`hookctl doctor` says what is wrong with it")
    }

    pub fn add(&mut self, at: &Pointer, value: Value, placement: Placement) -> Result<()> {
        self.step(PatchOperation::Add(AddOperation { path: at.to_buf(), value }), placement)
    }

    pub fn remove(&mut self, at: &Pointer) -> Result<()> {
        self.step(
            PatchOperation::Remove(RemoveOperation { path: at.to_buf() }),
            Placement::default(),
        )
    }

    /// Gives a member another key, in its place.
    pub fn rename(&mut self, at: &Pointer, key: &str) -> Result<()> {
        let path = at.parent().unwrap_or_default().with_trailing_token(key);
        self.step(
            PatchOperation::Move(MoveOperation { from: at.to_buf(), path }),
            Placement::default(),
        )
    }

    /// Makes the value at `at` equal to `value`, touching only what differs and making any objects above it.
    pub fn set(&mut self, at: &Pointer, value: Value) -> Result<()> {
        match (self.get(at), value) {
            (Some(old), new) if *old == new => Ok(()),
            (Some(Value::Object(old)), Value::Object(new)) => {
                let gone: Vec<_> =
                    old.keys().filter(|key| !new.contains_key(*key)).cloned().collect();
                new.into_iter()
                    .try_for_each(|(key, value)| self.set(&at.with_trailing_token(key), value))?;
                gone.into_iter().try_for_each(|key| self.remove(&at.with_trailing_token(key)))
            }
            (Some(_), value) => self.step(
                PatchOperation::Replace(ReplaceOperation { path: at.to_buf(), value }),
                Placement::default(),
            ),
            (None, value) => match at.split_back() {
                Some((parent, key)) if self.get(parent).is_none_or(holds_nothing) => {
                    self.set(parent, json!({ key.decoded(): value }))
                }
                _ => self.add(at, value, Placement::default()),
            },
        }
    }

    /// Adds to the end of a list, making the list if there is none.
    pub fn append(&mut self, list: &Pointer, item: Value) -> Result<()> {
        match self.get(list) {
            Some(Value::Array(items)) => {
                self.add(&list.with_trailing_token(items.len()), item, Placement::default())
            }
            None | Some(Value::Null) => self.set(list, json!([item])),
            Some(_) => Err(self.misfit(list)),
        }
    }

    /// What goes when the value at `at` goes: itself, or the outermost container that it leaves empty.
    pub fn extent<'p>(&self, mut at: &'p Pointer) -> &'p Pointer {
        while let Some((parent, key)) = at.split_back().filter(|(parent, _)| !parent.is_root()) {
            let is_alone = match self.get(parent) {
                Some(Value::Array(items)) => items.len() == 1,
                // A group is nothing without its handlers.
                Some(Value::Object(members)) => {
                    members.len() == 1 || (key.decoded() == "hooks" && parent.count() > 1)
                }
                _ => false,
            };
            if !is_alone || self.holds_hidden_text(parent) {
                break;
            }
            at = parent;
        }
        at
    }

    /// Whether removing `at` would also take text that a repeated key hides.
    fn holds_hidden_text(&self, at: &Pointer) -> bool {
        let node = |at| self.document.root.as_ref().and_then(|root| root.at(at));
        let repeats = |node: &Node| node.live_members().len() < node.members().len();
        node(at).is_some_and(repeats) || at.parent().and_then(node).is_some_and(repeats)
    }

    /// Removes a value and the containers that it leaves empty.
    pub fn prune(&mut self, at: &Pointer) -> Result<()> {
        self.remove(self.extent(at))
    }

    /// The new text, proved to parse to what json-patch makes of the old value.
    pub fn finish(self) -> Result<String> {
        let old = &self.document.text;
        let blank;
        let text = if old.trim().is_empty() {
            blank = format!("{{}}{}", if old.contains("\r\n") { "\r\n" } else { "\n" });
            &blank
        } else {
            old
        };
        let is_right = |new: &String| {
            serde_json::from_str::<serde::de::IgnoredAny>(new).is_ok()
                && Node::parse(new).is_some_and(|root| root.to_value() == self.value)
        };
        splice(text, &self.steps).filter(is_right).ok_or_else(|| {
            Error::refused(format!(
                "hookctl could not prove that its edit of {} is exact, so it changed nothing",
                self.document.path.display()
            ))
            .hint("this is a fault in hookctl; please report it")
        })
    }
}

fn holds_nothing(value: &Value) -> bool {
    value.is_null() || *value == json!([])
}

#[cfg(test)]
mod tests;
