//! What a rule reports. A repair is data; `manage` turns it into a plan.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use json_patch::jsonptr::PointerBuf;
use serde_json::Value;

use crate::client::Setup;
use crate::settings::Document;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Note,
    /// It works, but it is fragile.
    Warning,
    /// On this machine, as it stands, a hook does not do its job.
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }

    pub fn error_if(is_broken: bool) -> Self {
        if is_broken { Self::Error } else { Self::Warning }
    }
}

#[derive(Debug, Clone)]
pub struct Spot {
    pub source: usize,
    /// The script that the span is in, if it is not in the source itself.
    pub script: Option<Arc<Document>>,
    pub span: Range<usize>,
}

impl Spot {
    pub fn new(source: usize, span: Range<usize>) -> Self {
        Self { source, script: None, span }
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub spot: Spot,
    /// The cause, as a clause.
    pub message: String,
    /// What comes of it, as a clause.
    pub consequence: String,
    /// What to do, as a clause.
    pub advice: String,
    /// The hooks that it concerns.
    pub hooks: Vec<usize>,
    pub repair: Option<Repair>,
}

#[derive(Debug, Clone)]
pub struct Repair {
    /// It has one right answer and drops none of the user's text.
    pub is_safe: bool,
    pub action: Action,
}

#[derive(Debug, Clone)]
pub enum Action {
    /// Edits of the finding's source, none of which moves anything before `claim`.
    Patch {
        claim: PointerBuf,
        edits: Vec<Edit>,
    },
    /// New text for the file that the finding is in.
    Rewrite(String),
    MakeExecutable(PathBuf),
}

#[derive(Debug, Clone)]
pub enum Edit {
    Set(PointerBuf, Value),
    Remove(PointerBuf),
    /// Removes a value and the containers that it leaves empty.
    Prune(PointerBuf),
    Rename(PointerBuf, String),
    Append(PointerBuf, Value),
}

impl Finding {
    pub fn new(severity: Severity, spot: Spot, message: impl Into<String>) -> Self {
        let (consequence, advice) = (String::new(), String::new());
        Self {
            rule: "",
            severity,
            spot,
            message: message.into(),
            consequence,
            advice,
            hooks: Vec::new(),
            repair: None,
        }
    }

    #[must_use]
    pub fn so(self, consequence: impl Into<String>) -> Self {
        Self { consequence: consequence.into(), ..self }
    }

    #[must_use]
    pub fn fix(self, advice: impl Into<String>) -> Self {
        Self { advice: advice.into(), ..self }
    }

    #[must_use]
    pub fn about(self, hooks: impl IntoIterator<Item = usize>) -> Self {
        Self { hooks: hooks.into_iter().collect(), ..self }
    }

    #[must_use]
    pub fn repaired(self, is_safe: bool, action: impl Into<Option<Action>>) -> Self {
        Self { repair: action.into().map(|action| Repair { is_safe, action }), ..self }
    }

    pub fn document<'a>(&'a self, setup: &'a Setup) -> &'a Document {
        self.spot.script.as_ref().unwrap_or(&setup.sources[self.spot.source].document)
    }

    /// The cause and its consequence on one line.
    pub fn summary(&self) -> String {
        if self.consequence.is_empty() {
            self.message.clone()
        } else {
            format!("{}: {}", self.message, self.consequence)
        }
    }
}

impl Action {
    pub fn at(claim: &PointerBuf, edits: impl IntoIterator<Item = Edit>) -> Self {
        Self::Patch { claim: claim.clone(), edits: edits.into_iter().collect() }
    }

    pub fn set(at: PointerBuf, value: impl Into<Value>) -> Self {
        Self::at(&at.clone(), [Edit::Set(at, value.into())])
    }
}
