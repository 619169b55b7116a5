//! Why a hook that is written down is not loaded.

use super::flaw::{Flaw, FlawKind, voiding};
use super::reading::Reading;
use super::{Hook, Setup, setting_types, version};
use crate::settings::json::Member;
use crate::settings::{SourceKind, Unread};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Inactive {
    /// With its index in the list of disabled hooks.
    Disabled(usize),
    Unread,
    /// With the index of the flaw in its source.
    Dropped(usize),
    FileRejected(usize),
    /// With the managed source and the flaw that stop the client from starting.
    ClientStops(usize, usize),
    /// With an index into [`Setup::switches`].
    SwitchedOff(usize),
    /// With the source that turns its plugin off.
    PluginOff(usize),
    /// It is loaded only while its skill or subagent is in use.
    OnDemand,
}

impl Setup {
    /// The client refuses to start on a policy that it cannot parse, or of which nothing valid is left.
    pub(super) fn fatal_policy(&self, readings: &[Reading]) -> Option<Inactive> {
        let managed = (self.sources.iter().zip(readings).enumerate())
            .filter(|(_, (source, _))| source.kind == SourceKind::Managed);
        let is_left = managed.clone().any(|(_, (source, reading))| {
            let Some(root) = &source.document.root else { return false };
            let mistyped = setting_types::flaws(root, self.client);
            root.members().iter().any(|Member { key, value, .. }| {
                let is_invalid = match key.as_str() {
                    "hooks" => voiding(&reading.flaws).is_some(),
                    key => mistyped.iter().any(|flaw| flaw.pointer.as_str()[1..] == *key),
                };
                !is_invalid && (!value.is_object() || !value.members().is_empty())
            })
        });
        let mut fatal = managed.filter_map(|(index, (_, reading))| {
            let flaw = voiding(&reading.flaws)?;
            (!is_left || reading.flaws[flaw].pointer.is_root())
                .then_some(Inactive::ClientStops(index, flaw))
        });
        fatal.next().filter(|_| self.client >= version::BAD_POLICY_STOPS_CLIENT)
    }

    /// Where a flaw is and what it is: "line 3, column 9: comments are not allowed".
    pub fn describe(&self, source: usize, flaw: &Flaw) -> String {
        let (line, column) = self.sources[source].document.position(flaw.span.start);
        if flaw.kind == FlawKind::Unreadable {
            flaw.message.clone()
        } else {
            format!("line {line}, column {column}: {}", flaw.message)
        }
    }

    /// Why a hook is not loaded, as a clause.
    pub fn reason(&self, hook: &Hook) -> Option<String> {
        let file = |source: usize| self.place.show(self.sources[source].path());
        let flaw = |source: usize, flaw: usize| self.describe(source, &self.flaws[source][flaw]);
        let (source, here) = (self.source_of(hook), file(hook.source));
        Some(match hook.inactive.as_ref()? {
            Inactive::Disabled(_) => {
                format!("it is disabled; `hookctl enable {}` puts it back", hook.id)
            }
            Inactive::Unread => match source.unread.as_ref()? {
                Unread::StartFolder(folder) => format!(
                    "{here} is read only when Claude Code starts in {}",
                    self.place.show(folder)
                ),
                Unread::ConfigMoved => format!(
                    "{here} is not read while CLAUDE_CONFIG_DIR is {}",
                    self.place.show(&self.place.config)
                ),
                Unread::Overridden(winner) => {
                    format!(
                        "{} has a subagent of the same name, which wins",
                        self.place.show(winner)
                    )
                }
                Unread::Never => format!("Claude Code never reads hooks from {here}"),
            },
            Inactive::Dropped(index) => self.flaws[hook.source][*index].message.clone(),
            Inactive::FileRejected(index) => {
                format!("Claude Code rejects all of {here} ({})", flaw(hook.source, *index))
            }
            Inactive::ClientStops(policy, index) => format!(
                "Claude Code refuses to start because of {} ({})",
                file(*policy),
                flaw(*policy, *index)
            ),
            Inactive::SwitchedOff(index) => {
                let switch = &self.switches[*index];
                format!(
                    "{} in {} switches it off",
                    switch.name,
                    switch.source.map_or("the environment".into(), file)
                )
            }
            Inactive::PluginOff(decider) => {
                format!("enabledPlugins in {} turns its plugin off", file(*decider))
            }
            Inactive::OnDemand if source.kind == SourceKind::Skill => {
                format!("it is loaded only once the {} has been used", source.label())
            }
            Inactive::OnDemand => format!("it is loaded only while the {} runs", source.label()),
        })
    }
}
