//! Applies the doctor's repairs, round after round, until none is left.

use std::collections::{BTreeMap, HashSet};

use json_patch::jsonptr::{Pointer, PointerBuf};

use super::planner::Planner;
use crate::client::Setup;
use crate::doctor::{self, Action, Depth, Edit, Finding};
use crate::edit::{Patch, Plan};
use crate::error::Result;
use crate::settings::{Document, Planned, SourceKind};

/// One repair can bring the next fault to light, but not without end.
const ROUND_LIMIT: usize = 40;

#[derive(Debug, Clone)]
pub enum FixScope {
    Everything,
    Layer(SourceKind),
    /// All hooks but those with these ids.
    AllBut(HashSet<String>),
    /// One finding, by its rule and where it starts.
    One {
        rule: &'static str,
        source: usize,
        at: usize,
    },
}

/// Whether hookctl may apply a finding's repair.
pub fn is_repairable(setup: &Setup, finding: &Finding) -> bool {
    let source = &setup.sources[finding.spot.source];
    finding.repair.as_ref().is_some_and(|repair| match &repair.action {
        _ if source.plugin.is_some() || source.kind == SourceKind::Managed => false,
        Action::Patch { .. } => source.kind.scope().is_some() && source.document.fault.is_none(),
        Action::Rewrite(_) => source.kind.scope().is_some() || finding.spot.script.is_some(),
        Action::MakeExecutable(_) => true,
    })
}

impl FixScope {
    pub fn covers(&self, setup: &Setup, finding: &Finding) -> bool {
        let spot = &finding.spot;
        match self {
            Self::Everything => true,
            Self::Layer(kind) => setup.sources[spot.source].kind == *kind,
            Self::AllBut(ids) => finding.hooks.iter().any(|it| !ids.contains(&setup.hooks[*it].id)),
            Self::One { rule, source, at } => {
                (finding.rule, spot.source, spot.span.start) == (*rule, *source, *at)
            }
        }
    }
}

pub fn fix(planner: &mut Planner, scope: &FixScope, unsafe_too: bool) -> Result<String> {
    let is_wanted = |now: &Setup, finding: &Finding, round: usize| {
        (unsafe_too || finding.repair.as_ref().is_some_and(|repair| repair.is_safe))
            && (round == 0 || !matches!(scope, FixScope::One { .. }))
            && scope.covers(now, finding)
    };
    let rules = settle(&mut planner.plan, planner.setup, is_wanted)?;
    Ok(format!("fix {}", rules.join(", ")))
}

/// Adds the wanted repairs to a plan whose overlay `setup` was loaded with. Returns their rules.
pub fn settle(
    plan: &mut Plan,
    setup: &Setup,
    is_wanted: impl Fn(&Setup, &Finding, usize) -> bool,
) -> Result<Vec<&'static str>> {
    let (mut rules, mut reloaded) = (Vec::new(), None);
    for round in 0..ROUND_LIMIT {
        let now = reloaded.as_ref().unwrap_or(setup);
        let report = doctor::examine(now, Depth::Hooks);
        let wanted = report
            .findings
            .iter()
            .filter(|finding| is_repairable(now, finding) && is_wanted(now, finding, round));
        let before = plan.overlay().0;
        let applied = apply(plan, now, wanted)?;
        if plan.overlay().0 == before {
            break;
        }
        for finding in applied {
            if plan.notes.len() < 30 {
                plan.note(format!("Repaired: {}.", finding.message));
            }
            rules.extend((!rules.contains(&finding.rule)).then_some(finding.rule));
        }
        reloaded = Some(now.reloaded(plan.overlay()));
    }
    Ok(rules)
}

/// The parts of one file that this round's repairs have spoken for.
#[derive(Default)]
struct Claims<'a> {
    taken: HashSet<&'a Pointer>,
    above_taken: HashSet<&'a Pointer>,
    repairs: Vec<(&'a Finding, &'a PointerBuf, &'a [Edit])>,
}

impl<'a> Claims<'a> {
    fn take(&mut self, claim: &'a Pointer) -> bool {
        let upwards = std::iter::successors(Some(claim), |at| at.parent());
        let is_free =
            !self.above_taken.contains(claim) && !upwards.clone().any(|at| self.taken.contains(at));
        if is_free {
            self.taken.insert(claim);
            self.above_taken.extend(upwards);
        }
        is_free
    }
}

/// Applies those of the repairs that do not touch one another; the rest wait for the next round.
fn apply<'a>(
    plan: &mut Plan,
    setup: &Setup,
    findings: impl Iterator<Item = &'a Finding>,
) -> Result<Vec<&'a Finding>> {
    let (mut applied, mut rewritten) = (Vec::new(), HashSet::new());
    let mut by_source: BTreeMap<usize, Claims> = BTreeMap::new();
    for (finding, repair) in
        findings.filter_map(|finding| Some((finding, finding.repair.as_ref()?)))
    {
        let claims = by_source.entry(finding.spot.source).or_default();
        let document = finding.document(setup);
        match &repair.action {
            Action::Patch { claim, edits } if claims.take(claim) => {
                claims.repairs.push((finding, claim, edits));
                continue;
            }
            Action::Rewrite(text)
                if finding.spot.script.is_some() && rewritten.insert(document.path.clone()) =>
            {
                plan.put(document, Planned { bytes: Some(text.clone().into()), mode: None })?;
            }
            Action::Rewrite(text)
                if finding.spot.script.is_none() && claims.take(Pointer::root()) =>
            {
                plan.rewrite(document, text)?
            }
            Action::MakeExecutable(path) if rewritten.insert(path.clone()) => {
                let script = Document::plain(path, setup.overlay.read(path).ok().flatten());
                let mode = setup.overlay.mode(path).map(|mode| mode | (mode & 0o444) >> 2);
                plan.put(&script, Planned { bytes: script.bytes.clone(), mode })?;
            }
            _ => continue,
        }
        applied.push(finding);
    }
    for (source, Claims { mut repairs, .. }) in
        by_source.into_iter().filter(|(_, claims)| !claims.repairs.is_empty())
    {
        let document = &setup.sources[source].document;
        let mut patch = Patch::new(document)?;
        // From the end, so that no pointer is moved by an earlier repair.
        repairs.sort_by_key(|(finding, ..)| std::cmp::Reverse(finding.spot.span.start));
        for (finding, _, edits) in repairs {
            // A list that is itself malformed is mended first.
            let is_misfit =
                |list| patch.get(list).is_some_and(|it| !it.is_array() && !it.is_null());
            if edits.iter().any(|edit| matches!(edit, Edit::Append(list, _) if is_misfit(list))) {
                continue;
            }
            edits.iter().try_for_each(|edit| match edit {
                Edit::Set(at, value) => patch.set(at, value.clone()),
                Edit::Remove(at) => patch.remove(at),
                Edit::Prune(at) => patch.prune(at),
                Edit::Rename(at, key) => patch.rename(at, key),
                Edit::Append(list, item) => patch.append(list, item.clone()),
            })?;
            applied.push(finding);
        }
        plan.apply(patch)?;
    }
    Ok(applied)
}
