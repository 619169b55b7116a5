//! Something in a file that the client does not take as its author meant.

use std::ops::Range;

use json_patch::jsonptr::{Pointer, PointerBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum FlawKind {
    Unreadable,
    Syntax,
    /// With the row's type from `setting_types.txt`.
    SettingType(String),
    RepeatedKey,
    /// Hooks outside `hooks`, or under a key that is no event.
    Misplaced,
    UnknownEvent,
    /// An event that only a newer client knows.
    NewerEvent,
    /// `hooks`, an event or a group is not the container that it must be.
    Container,
    /// A handler stands where its group should.
    FlatHandler,
    MatcherType,
    /// With the name of the field at fault; empty if the handler is not an object.
    HandlerField(&'static str),
}

#[derive(Debug, Clone)]
pub struct Flaw {
    pub kind: FlawKind,
    /// The value at fault. For a bad field, its handler or group.
    pub pointer: PointerBuf,
    pub span: Range<usize>,
    /// The cause, as a clause.
    pub message: String,
    /// The client rejects the whole file for it.
    pub voids: bool,
}

impl Flaw {
    pub fn new(
        kind: FlawKind,
        pointer: &Pointer,
        span: Range<usize>,
        message: impl Into<String>,
    ) -> Self {
        Self { kind, pointer: pointer.to_buf(), span, message: message.into(), voids: false }
    }

    #[must_use]
    pub fn voiding(self, voids: bool) -> Self {
        Self { voids, ..self }
    }
}

/// The first flaw for which the client rejects the whole source.
pub(super) fn voiding(flaws: &[Flaw]) -> Option<usize> {
    flaws.iter().position(|flaw| flaw.voids)
}
