//! The exit statuses that a hook can end with.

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
            return Some(arg.text.parse().into_iter().collect());
        }
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let name = arg.raw().trim_matches(['"', '$', '{', '}']);
        name.chars().all(is_name).then_some(())?;
        // The trace knows a variable that has one value here. Of any other, every value is taken.
        let mut statuses = Vec::from_iter(arg.text.parse().ok());
        let is_traced = !statuses.is_empty();
        let text = self.source(call.site.unit);
        for (at, _) in text.match_indices(name) {
            let (before, rest) = (&text[..at], &text[at + name.len()..]);
            if before.ends_with(|c| is_name(c) || "${".contains(c)) || rest.starts_with(is_name) {
                continue;
            }
            let value = rest.strip_prefix('=').map(|value| value.trim_start_matches(['"', '\'']));
            match value.and_then(|value| value.split(|c| !is_name(c)).next()?.parse().ok()) {
                Some(status) => statuses.push(status),
                None if is_traced => {}
                None => return None,
            }
        }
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

    /// Whether it ends with a status that cannot be told, such as `exit $?`.
    pub fn has_computed_status(&self) -> bool {
        self.calls().any(|(_, call)| call.name() == "exit" && self.statuses(call).is_none())
            || self.foreign.iter().any(Foreign::has_computed_status)
    }
}
