//! The exit statuses that a hook can end with.

use std::collections::BTreeSet;

use super::Program;
use super::foreign::Foreign;
use crate::shell::trace::Call;
use crate::text::among;

impl Program {
    /// What an `exit` or `return` may give; `None` if that is worked out when it runs.
    pub fn statuses(&self, call: &Call) -> Option<Vec<u8>> {
        let Some(arg) = call.rest().first().filter(|_| among(call.name(), "exit return")) else {
            return Some(Vec::new());
        };
        if !arg.raw().contains('$') {
            return Some(arg.text.parse::<u8>().into_iter().collect());
        }
        let name = arg.raw().trim_matches(['"', '$', '{', '}']);
        name.chars().all(is_in_name).then_some(())?;
        let mut known = self.assigned.borrow_mut();
        let assigned = known
            .entry((call.site.unit, name.to_owned()))
            .or_insert_with(|| assigned(self.source(call.site.unit), name));
        // The trace knows a variable that has one value here. Of any other, every value is taken.
        let traced = arg.text.parse().ok();
        (traced.is_some() || !assigned.contains(&None)).then_some(())?;
        let mut statuses: Vec<u8> = assigned.iter().flatten().copied().chain(traced).collect();
        statuses.sort_unstable();
        statuses.dedup();
        (!statuses.is_empty()).then_some(statuses)
    }

    /// The calls that end their process with this status, in shell or in another language.
    pub fn exits_with(&self, status: u8) -> Vec<usize> {
        let gives_it = |call: &Call| self.statuses(call).is_some_and(|all| all.contains(&status));
        let in_shell = self.calls().filter(|(_, call)| gives_it(call)).map(|(index, _)| index);
        let in_foreign = self.foreign.iter().filter(|code| code.exit(status).is_some());
        in_shell.chain(in_foreign.map(|code| code.call)).collect()
    }

    /// Whether the hook as a whole can end with this status.
    pub fn can_end_with(&self, status: u8) -> bool {
        self.exits_with(status).iter().any(|call| self.trace.deciding.contains(call))
    }

    /// Whether it ends with a status that cannot be told, such as `exit $((a + b))`.
    pub fn has_computed_status(&self) -> bool {
        // The trace follows `$?` back to the calls that set it.
        let is_computed = |call: &Call| {
            call.name() == "exit"
                && self.statuses(call).is_none()
                && call.rest().iter().all(|arg| arg.raw().trim_matches('"') != "$?")
        };
        self.calls().any(|(_, call)| is_computed(call))
            || self.foreign.iter().any(Foreign::has_computed_status)
    }
}

/// The numbers that a variable is set to; `None` stands for any other way of setting it.
pub(super) type Assigned = BTreeSet<Option<u8>>;

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn assigned(text: &str, name: &str) -> Assigned {
    let places = text.match_indices(name).map(|(at, _)| (&text[..at], &text[at + name.len()..]));
    let is_set = |(before, rest): &(&str, &str)| {
        !before.ends_with(|c| is_in_name(c) || "${".contains(c)) && !rest.starts_with(is_in_name)
    };
    let number = |(_, rest): (&str, &str)| {
        let value = rest.strip_prefix('=')?.trim_start_matches(['"', '\'']);
        value.split(|c| !is_in_name(c)).next()?.parse().ok()
    };
    places.filter(is_set).map(number).collect()
}
