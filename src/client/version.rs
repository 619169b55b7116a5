//! Client versions, and the version in which each behaviour arrived.

use std::fmt;
use std::str::FromStr;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32, pub u32);

/// Shorthand for 2.1.`patch`.
pub const fn v(patch: u32) -> Version {
    Version(2, 1, patch)
}

pub const ALWAYS: Version = Version(0, 0, 0);
pub const OLDEST_PROBED: Version = v(242);
pub const NEWEST_KNOWN: Version = v(358);
/// For what 2.1.242 lacks and 2.1.358 has, where the exact version was not probed.
pub const AFTER_OLDEST_PROBED: Version = v(243);

// From the client's changelog and reference.
pub const HTTP_HOOKS: Version = v(63);
pub const IF_FIELD: Version = v(85);
pub const UNKNOWN_EVENTS_FORGIVEN: Version = v(101);
pub const ARGS_FIELD: Version = v(139);
pub const TERMINAL_SEQUENCE: Version = v(141);
pub const COMMA_LISTS: Version = v(191);
pub const HYPHENS_IN_LISTS: Version = v(195);

// Found by running the published clients between the two probed ones.
pub const PROJECT_CANNOT_SET_SIMPLE_MODE: Version = v(246);
/// A bad entry is dropped alone, unless it may be a guard; a misplaced guard voids the file.
pub const ENTRIES_JUDGED_SINGLY: Version = v(257);
pub const BAD_POLICY_STOPS_CLIENT: Version = v(259);
/// Managed hooks merge with another layer's only as whole groups, and simple mode spares them.
pub const MANAGED_HOOKS_STAND_APART: Version = v(281);
pub const ON_FAILURE_FIELD: Version = v(295);
pub const IF_SEES_THROUGH_WRAPPERS: Version = v(339);
pub const PROJECT_CANNOT_LIFT_DISABLE: Version = v(353);

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut numbers =
            text.trim().trim_start_matches('v').split(['.', '-', ' ']).map(str::parse);
        match (numbers.next(), numbers.next(), numbers.next()) {
            (Some(Ok(major)), Some(Ok(minor)), Some(Ok(patch))) => Ok(Self(major, minor, patch)),
            _ => Err(format!("write a version such as {NEWEST_KNOWN}")),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.0, self.1, self.2)
    }
}
