//! Every hook that is written anywhere, and whether the client loads it.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use json_patch::jsonptr::PointerBuf;

use super::events::{self, Event};
use super::flaw::{Flaw, voiding};
use super::reading::{self, Reading};
use super::switches::{self, Switch};
use super::version::Version;
use super::{Handler, Inactive, merging};
use crate::error::Result;
use crate::settings::disabled::{DisabledHook, DisabledHooks};
use crate::settings::json::Node;
use crate::settings::{self, Overlay, Place, Source, SourceKind};
use crate::text;

#[derive(Debug)]
pub struct Hook {
    /// Short, and the same from run to run.
    pub id: String,
    /// An index into [`Setup::sources`].
    pub source: usize,
    pub event: String,
    pub matcher: Option<String>,
    pub handler: Handler,
    /// Where it is in its source; `None` if no pointer reaches it.
    pub pointer: Option<PointerBuf>,
    pub span: Range<usize>,
    pub inactive: Option<Inactive>,
    /// It merges with managed hooks, and not with the others.
    pub(super) is_policy: bool,
}

#[derive(Debug)]
pub struct Setup {
    pub place: Place,
    pub client: Version,
    pub overlay: Overlay,
    pub sources: Vec<Source>,
    /// For each source.
    pub flaws: Vec<Vec<Flaw>>,
    pub switches: Vec<Switch>,
    /// A bad policy keeps the client from starting.
    pub stops_client: bool,
    /// In the client's order.
    pub hooks: Vec<Hook>,
    pub disabled: Result<DisabledHooks>,
    /// What the loaded layers put in `env`.
    pub env: BTreeMap<String, String>,
}

impl Setup {
    pub fn load(place: Place, client: Version, overlay: Overlay) -> Self {
        let mut sources = settings::layers(&place, &overlay);
        let mut readings: Vec<_> =
            sources.iter().map(|source| reading::read(source, client)).collect();
        // The client takes what it can from a managed file whose hooks it rejects.
        let is_loaded = |(index, source): &(usize, &Source)| match source.kind {
            SourceKind::Managed => source.document.fault.is_none(),
            _ => voiding(&readings[*index].flaws).is_none(),
        };
        let loaded: Vec<_> = sources.iter().enumerate().filter(is_loaded).collect();
        let switches = switches::switches(&loaded, client, |name| {
            crate::host::variable(name).filter(|_| !place.committed_only)
        });
        let merged = |key| {
            loaded.iter().flat_map(move |(index, layer)| {
                layer
                    .document
                    .get(key)
                    .map(Node::members)
                    .unwrap_or_default()
                    .iter()
                    .map(move |member| (*index, member))
            })
        };
        let as_text =
            |node: &Node| node.as_str().map_or_else(|| node.to_value().to_string(), str::to_owned);
        let env =
            merged("env").map(|(_, member)| (member.key.clone(), as_text(&member.value))).collect();
        let plugins: BTreeMap<_, _> = merged("enabledPlugins")
            .map(|(index, member)| {
                (member.key.clone(), (index, member.value.as_bool() != Some(false)))
            })
            .collect();

        let mut others = settings::plugin_sources(&place, plugins.keys().map(String::as_str));
        others.extend(settings::other_sources(&place, &sources, &overlay));
        readings.extend(others.iter().map(|source| reading::read(source, client)));
        sources.extend(others);

        let disabled = DisabledHooks::load(&overlay);
        let mut setup = Self {
            place,
            client,
            overlay,
            sources,
            flaws: Vec::new(),
            switches,
            stops_client: false,
            hooks: Vec::new(),
            disabled,
            env,
        };
        setup.take_hooks(readings, &plugins);
        merging::mark_policy(&mut setup);
        setup.take_disabled_hooks();
        setup.give_ids();
        setup
    }

    /// The same place, as it is now or as a plan would leave it.
    #[must_use]
    pub fn reloaded(&self, overlay: Overlay) -> Self {
        Self::load(self.place.clone(), self.client, overlay)
    }

    fn take_hooks(&mut self, readings: Vec<Reading>, plugins: &BTreeMap<String, (usize, bool)>) {
        let client_stops = self.fatal_policy(&readings);
        self.stops_client = client_stops.is_some();
        for (index, Reading { written, flaws }) in readings.into_iter().enumerate() {
            let source = &self.sources[index];
            let plugin = source.plugin.as_ref().and_then(|plugin| plugins.get(&plugin.name));
            let is_policy_plugin = plugin
                .is_some_and(|(decider, _)| self.sources[*decider].kind == SourceKind::Managed);
            let switch =
                self.switches.iter().position(|switch| switch.stops(source, is_policy_plugin));
            let unused =
                source.unread.as_ref().map(|_| Inactive::Unread).or(plugin
                    .filter(|(_, on)| !on)
                    .map(|(decider, _)| Inactive::PluginOff(*decider)));
            let stopped = (voiding(&flaws).map(Inactive::FileRejected))
                .or(client_stops.clone())
                .or(switch.map(Inactive::SwitchedOff))
                .or(source.owner.as_ref().map(|_| Inactive::OnDemand));
            self.hooks.extend(written.into_iter().map(|written| Hook {
                id: String::new(),
                source: index,
                inactive:
                    unused.clone().or(written.flaw.map(Inactive::Dropped)).or(stopped.clone()),
                event: written.event,
                matcher: written.matcher,
                handler: written.handler,
                pointer: written.pointer,
                span: written.span,
                is_policy: false,
            }));
            self.flaws.push(flaws);
        }
    }

    fn take_disabled_hooks(&mut self) {
        let stored = self.disabled.as_ref().map_or(&[][..], |disabled| &disabled.hooks);
        let mut disabled = Vec::new();
        for (index, hook) in stored.iter().enumerate() {
            let source = self.sources.iter().position(|source| hook.is_from(source.path()));
            let is_out = |source: &usize| self.copies(*source, hook).count() <= hook.copies_left;
            disabled.extend(source.filter(is_out).map(|source| Hook {
                id: String::new(),
                source,
                event: hook.event.clone(),
                matcher: hook.matcher().map(str::to_owned),
                handler: Handler(hook.handler.clone()),
                pointer: None,
                span: 0..0,
                is_policy: false,
                inactive: Some(Inactive::Disabled(index)),
            }));
        }
        self.hooks.extend(disabled);
    }

    /// The hooks written in a source that are the same as a stored one.
    pub fn copies<'a>(
        &'a self,
        source: usize,
        stored: &DisabledHook,
    ) -> impl Iterator<Item = &'a Hook> {
        self.hooks.iter().filter(move |hook| {
            (hook.source, &hook.event, hook.matcher.as_deref())
                == (source, &stored.event, stored.matcher())
                && hook.handler.0 == stored.handler
                && hook.pointer.is_some()
        })
    }

    /// An id comes from what a hook is, not where it stands, so other edits leave it alone.
    fn give_ids(&mut self) {
        let (mut taken, mut copies) = (HashSet::new(), HashMap::new());
        for hook in &mut self.hooks {
            let facts = [
                &self.sources[hook.source].label(),
                &hook.event,
                hook.matcher.as_deref().unwrap_or(""),
                &hook.handler.text(),
            ];
            let base = text::fingerprint(facts.into_iter().chain(hook.handler.condition()));
            let copy = copies.entry(base).or_insert(0u64);
            hook.id = loop {
                let short =
                    text::fingerprint([copy.to_le_bytes(), base.to_le_bytes()]) >> 16 & 0xff_ffff;
                *copy += 1;
                if taken.insert(short) {
                    break format!("{short:06x}");
                }
            };
        }
    }

    pub fn source_of(&self, hook: &Hook) -> &Source {
        &self.sources[hook.source]
    }

    pub fn source_at(&self, path: &Path) -> Option<usize> {
        self.sources.iter().position(|source| source.path() == path)
    }

    /// The flaw for which the client rejects a whole source.
    pub fn rejection(&self, source: usize) -> Option<&Flaw> {
        voiding(&self.flaws[source]).map(|flaw| &self.flaws[source][flaw])
    }

    /// The line of a hook; a disabled one has none.
    pub fn line(&self, hook: &Hook) -> Option<usize> {
        (!hook.is_disabled()).then(|| self.source_of(hook).document.line(hook.span.start))
    }

    /// `.claude/settings.json:14`
    pub fn location(&self, hook: &Hook) -> String {
        let file = self.place.show(self.source_of(hook).path());
        self.line(hook).map_or(file.clone(), |line| format!("{file}:{line}"))
    }

    /// A variable as a hook of this set-up would see it, beside those that the client adds.
    pub fn variable(&self, name: &str) -> Option<String> {
        self.env.get(name).cloned().or_else(|| std::env::var(name).ok())
    }
}

impl Hook {
    pub fn known_event(&self) -> Option<&'static Event> {
        events::named(&self.event)
    }

    pub fn is_dropped(&self) -> bool {
        matches!(self.inactive, Some(Inactive::Dropped(_)))
    }

    /// Its index in the list of disabled hooks.
    pub fn stored_at(&self) -> Option<usize> {
        if let Some(Inactive::Disabled(index)) = self.inactive { Some(index) } else { None }
    }

    pub fn is_disabled(&self) -> bool {
        self.stored_at().is_some()
    }
}
