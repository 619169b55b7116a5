//! One word for the state of a hook, as `list` and the TUI show it.

use super::{Report, Severity};
use crate::client::{Inactive, Setup};

/// The most pressing first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// The client does not take it as written.
    Broken,
    /// The client loads it, but it does not do its job.
    Failing,
    Duplicate,
    Fragile,
    Ok,
    NotLoaded,
    /// A setting or a policy switches it off.
    Off,
    Disabled,
    OnDemand,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Fragile => "fragile",
            Self::Duplicate => "duplicate",
            Self::Failing => "failing",
            Self::Broken => "broken",
            Self::NotLoaded => "not-loaded",
            Self::Off => "off",
            Self::Disabled => "disabled",
            Self::OnDemand => "on-demand",
        }
    }

    pub fn symbol(self) -> char {
        match self {
            Self::Ok => '✓',
            Self::Fragile => '!',
            Self::Duplicate => '=',
            Self::Failing | Self::Broken => '✗',
            Self::NotLoaded | Self::Off | Self::Disabled => '○',
            Self::OnDemand => '◇',
        }
    }
}

impl Report {
    pub fn status(&self, setup: &Setup, hook: usize) -> Status {
        let worst =
            self.findings_of(hook).next().filter(|finding| finding.severity > Severity::Note);
        match &setup.hooks[hook].inactive {
            Some(Inactive::Disabled(_)) => Status::Disabled,
            Some(Inactive::Unread) => Status::NotLoaded,
            Some(Inactive::SwitchedOff(_) | Inactive::PluginOff(_)) => Status::Off,
            Some(Inactive::Dropped(_) | Inactive::FileRejected(_) | Inactive::ClientStops(..)) => {
                Status::Broken
            }
            _ if worst.is_some_and(|finding| finding.severity == Severity::Error) => {
                Status::Failing
            }
            Some(Inactive::OnDemand) => Status::OnDemand,
            None if self.findings_of(hook).any(super::rules::is_about_duplicates) => {
                Status::Duplicate
            }
            None if worst.is_some() => Status::Fragile,
            None => Status::Ok,
        }
    }

    /// The one thing most worth knowing about a hook that is not simply fine, as a clause.
    pub fn headline(&self, setup: &Setup, hook: usize) -> Option<String> {
        let duplicate =
            || self.findings_of(hook).find(|finding| super::rules::is_about_duplicates(finding));
        let finding = if self.status(setup, hook) == Status::Duplicate {
            duplicate()
        } else {
            self.findings_of(hook).next()
        };
        let is_failing = self.status(setup, hook) == Status::Failing;
        setup.reason(&setup.hooks[hook]).filter(|_| !is_failing).or_else(|| {
            finding
                .filter(|finding| finding.severity > Severity::Note)
                .map(|finding| finding.message.clone())
        })
    }
}
