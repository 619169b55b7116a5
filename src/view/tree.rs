//! The merged tree and its summary.

use std::collections::HashMap;

use crate::client::{Setup, events};
use crate::doctor::{Report, Status};
use crate::text;

pub struct EventBranch<'a> {
    pub name: &'a str,
    /// Each matcher, empty for none, with the indices of its hooks.
    pub groups: Vec<(&'a str, Vec<usize>)>,
}

/// Events in the order of a session; within one, matchers in the order that they are first written.
pub fn tree<'a>(setup: &'a Setup, hooks: impl Iterator<Item = usize>) -> Vec<EventBranch<'a>> {
    let (mut branches, mut branch_of, mut group_of) =
        (Vec::<EventBranch>::new(), HashMap::new(), HashMap::new());
    for index in hooks {
        let hook = &setup.hooks[index];
        let (name, matcher) = (
            hook.event.as_str(),
            hook.matcher.as_deref().filter(|matcher| *matcher != "*").unwrap_or(""),
        );
        let branch = *branch_of.entry(name).or_insert_with(|| {
            branches.push(EventBranch { name, groups: Vec::new() });
            branches.len() - 1
        });
        let groups = &mut branches[branch].groups;
        let group = *group_of.entry((name, matcher)).or_insert_with(|| {
            groups.push((matcher, Vec::new()));
            groups.len() - 1
        });
        groups[group].1.push(index);
    }
    branches.sort_by_cached_key(|branch| events::rank(branch.name));
    branches
}

impl EventBranch<'_> {
    pub fn title(&self) -> String {
        if self.name.is_empty() {
            "(no event)".into()
        } else {
            text::visible(self.name).into_owned()
        }
    }

    /// A matcher's line in the tree; there is none when the event has only the empty one.
    pub fn matcher_title(&self, matcher: &str) -> Option<String> {
        match matcher {
            "" if self.groups.len() == 1 => None,
            "" => Some("(any)".into()),
            _ => Some(text::visible(matcher).into_owned()),
        }
    }
}

/// Each source that the client rejects, with the cause.
pub fn broken_files(setup: &Setup) -> Vec<(usize, String)> {
    let read = (0..setup.sources.len()).filter(|source| setup.sources[*source].unread.is_none());
    read.filter_map(|source| Some((source, setup.describe(source, setup.rejection(source)?))))
        .collect()
}

/// "6 hooks · 1 broken · 1 duplicate"
pub fn summary(setup: &Setup, report: &Report) -> String {
    let mut counts: Vec<(Status, usize)> = Vec::new();
    for status in (0..setup.hooks.len())
        .map(|hook| report.status(setup, hook))
        .filter(|status| *status != Status::Ok)
    {
        match counts.iter_mut().find(|(counted, _)| *counted == status) {
            Some((_, count)) => *count += 1,
            None => counts.push((status, 1)),
        }
    }
    counts.sort_by_key(|(status, _)| *status);
    let files = Some(broken_files(setup).len())
        .filter(|count| *count > 0)
        .map(|count| text::count(count, "broken file"));
    let parts = [text::count(setup.hooks.len(), "hook")]
        .into_iter()
        .chain(files)
        .chain(counts.iter().map(|(status, count)| format!("{count} {}", status.name())));
    parts.collect::<Vec<_>>().join(" · ")
}
