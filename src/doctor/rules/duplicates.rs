//! Hooks that repeat one another, and what the client really does with the pair.

use std::collections::HashMap;

use super::{Check, Rule, rule};
use crate::client::{Hook, Matcher, Setup, merging};
use crate::doctor::{Exam, Facts, Finding, Job, Severity, Spot};
use crate::runtime::edited::{format::FORMATTERS, lint::LINTERS};
use crate::text::among;

pub static RULES: &[Rule] = &[
    rule(
        "overriding-copy",
        Check::Together(overriding),
        "A later copy whose fields replace an earlier one's; an error if that disarms a guard.",
    ),
    rule(
        "redundant-copy",
        Check::Together(redundant),
        "The same command twice where the matchers overlap. It runs once.",
    ),
    rule(
        "runs-twice",
        Check::Together(runs_twice),
        "Two hooks that do the same work but that Claude Code does not merge.",
    ),
];

/// How many earlier hooks with the same job each hook is compared with.
const LOOK_BACK: usize = 8;
const NOTIFIER: &str = "a notifier";

pub fn is_about_duplicates(finding: &Finding) -> bool {
    RULES.iter().any(|rule| rule.name == finding.rule)
}

pub fn jobs(exam: &Exam) -> Vec<Job> {
    if let Some(recipe) = &exam.recipe {
        let tools: Vec<_> = match recipe.name.as_str() {
            "format" => FORMATTERS.iter().map(|tool| tool.name).collect(),
            "lint" => LINTERS
                .iter()
                .map(|tool| if tool.name == "ruff" { "ruff check" } else { tool.name })
                .collect(),
            "notify" => vec![NOTIFIER],
            name => FORMATTERS
                .iter()
                .chain(LINTERS)
                .map(|tool| tool.name)
                .filter(|tool| *tool == name)
                .take(1)
                .collect(),
        };
        return [Job::Runs(recipe.name.clone())]
            .into_iter()
            .chain(tools.into_iter().map(Job::RecipeUses))
            .collect();
    }
    let program = &exam.program;
    let own_calls = || program.calls().map(|(_, call)| call).filter(|call| call.site.unit == 0);
    let words = |call: &crate::shell::trace::Call| {
        call.args
            .iter()
            .chain(call.redirections.iter().map(|file| &file.target))
            .map(|arg| {
                if arg.is_known() && arg.empty_variable.is_none() {
                    arg.text.clone()
                } else {
                    arg.raw().to_owned()
                }
            })
            .collect::<Vec<_>>()
    };
    let job = match (program.launches.first(), own_calls().collect::<Vec<_>>().as_slice()) {
        (_, []) => exam.hook.handler.text(),
        (Some(launch), [call]) => format!(
            "{} {:?}",
            launch.path,
            words(call)
                .iter()
                .skip_while(|word| **word != launch.arg.text)
                .skip(1)
                .collect::<Vec<_>>()
        ),
        (_, [call]) => format!("{:?}", words(call)),
        _ => program.text.split_whitespace().collect(),
    };
    let tool =
        |(_, call): (usize, &crate::shell::trace::Call)| match (
            call.name(),
            call.rest().first().map_or("", |arg| arg.text.as_str()),
        ) {
            ("ruff", "check") => Some("ruff check"),
            ("cargo", "fmt") => Some("rustfmt"),
            ("go", "fmt") => Some("gofmt"),
            (name, _)
                if among(name, "notify-send terminal-notifier")
                    || (name == "osascript" && call.line().contains("notification")) =>
            {
                Some(NOTIFIER)
            }
            (name, _) => FORMATTERS.iter().chain(LINTERS).map(|tool| tool.name).find(|tool| {
                Some(*tool) == name.split('@').next() && !call.line().contains("--check")
            }),
        };
    [Job::Runs(job)].into_iter().chain(program.calls().filter_map(tool).map(Job::Uses)).collect()
}

/// Where two hooks of one event both match, as a phrase; `None` if nowhere.
fn overlap(setup: &Setup, a: &Hook, b: &Hook) -> Option<String> {
    if a.matcher == b.matcher {
        return Some(String::new());
    }
    let event = a.known_event()?;
    let [first, second] =
        [a, b].map(|hook| Matcher::new(hook.matcher.as_deref(), event, setup.client));
    if first.matches_everything() && second.matches_everything() {
        return Some(String::new());
    }
    let mut both = first.subjects(event);
    both.extend(
        second
            .subjects(event)
            .into_iter()
            .filter(|subject| !both.contains(subject))
            .collect::<Vec<_>>(),
    );
    both.retain(|subject| {
        first.matches(subject) == Some(true) && second.matches(subject) == Some(true)
    });
    (!both.is_empty()).then(|| format!(" for {}", both[..both.len().min(4)].join(", ")))
}

/// For each loaded hook, the nearest earlier one that shares a key, matches the same calls and passes `is_pair`.
fn pairs<K: std::hash::Hash + Eq>(
    setup: &Setup,
    keys: impl Fn(usize) -> (Vec<K>, Vec<K>),
    is_pair: impl Fn(&Hook, &Hook) -> bool,
) -> Vec<(usize, usize, String)> {
    let mut earlier: HashMap<(&str, K), Vec<usize>> = HashMap::new();
    let mut pairs = Vec::new();
    for (index, hook) in setup.hooks.iter().enumerate().filter(|(_, hook)| hook.inactive.is_none())
    {
        let (sought, offered) = keys(index);
        let candidates = sought
            .into_iter()
            .filter_map(|key| earlier.get(&(hook.event.as_str(), key)))
            .flat_map(|hooks| hooks.iter().rev().take(LOOK_BACK));
        let mut candidates = candidates.filter(|other| is_pair(&setup.hooks[**other], hook));
        pairs.extend(
            candidates.find_map(|other| {
                Some((*other, index, overlap(setup, &setup.hooks[*other], hook)?))
            }),
        );
        offered
            .into_iter()
            .for_each(|key| earlier.entry((&hook.event, key)).or_default().push(index));
    }
    pairs
}

fn merged_pairs(setup: &Setup) -> Vec<(usize, usize, String)> {
    let keys = |index: usize| {
        let key = merging::key(setup, &setup.hooks[index]);
        (vec![key.clone()], vec![key])
    };
    pairs(setup, keys, |_, _| true)
}

/// "the user copy (~/.claude/settings.json:7)"
fn copy(setup: &Setup, hook: usize) -> String {
    let hook = &setup.hooks[hook];
    format!("the {} copy ({})", setup.source_of(hook).label(), setup.location(hook))
}

fn finding(
    setup: &Setup,
    severity: Severity,
    (earlier, later): (usize, usize),
    message: String,
) -> Finding {
    let hook = &setup.hooks[later];
    Finding::new(severity, Spot::new(hook.source, hook.span.clone()), message)
        .about([later, earlier])
}

fn changed_fields(setup: &Setup, earlier: usize, later: usize) -> Vec<&'static str> {
    let differs = |field: &&str| {
        let [a, b] = [earlier, later].map(|hook| {
            setup.hooks[hook]
                .handler
                .0
                .get(*field)
                .filter(|value| **value != false && **value != "continue")
        });
        a != b
            && (*field != "onFailure" || setup.client >= crate::client::version::ON_FAILURE_FIELD)
    };
    ["timeout", "async", "asyncRewake", "onFailure", "headers", "model"]
        .into_iter()
        .filter(differs)
        .collect()
}

fn removal(setup: &Setup, better: usize, spare: usize) -> String {
    let removable = [spare, better]
        .into_iter()
        .map(|hook| &setup.hooks[hook])
        .find(|hook| setup.source_of(hook).kind.scope().is_some());
    removable.map_or("keep only one of them".into(), |hook| {
        format!("keep only one of them: hookctl remove {}", hook.id)
    })
}

fn overriding(setup: &Setup, facts: &[Facts]) -> Vec<Finding> {
    let finding = |(earlier, later, where_): (usize, usize, String)| {
        let fields = Some(changed_fields(setup, earlier, later))
            .filter(|fields| !fields.is_empty())?
            .join(" and ");
        let (old, new) = (&setup.hooks[earlier].handler, &setup.hooks[later].handler);
        let is_guard = facts[earlier].may_refuse
            && setup.hooks[earlier].known_event().is_some_and(|event| {
                matches!(event.exit_two, crate::client::events::ExitTwo::Blocks(_))
            });
        let is_cut_short = new.timeout().is_some_and(|seconds| {
            seconds < old.timeout().unwrap_or(600.0)
                && (seconds <= 1.0 || seconds <= facts[earlier].sleeps)
        });
        let harm = match () {
            _ if !is_guard || old.is_async() => None,
            _ if new.is_async() => Some("it runs async, so it can no longer block"),
            _ if old.blocks_on_failure(setup.client) && !new.blocks_on_failure(setup.client) => {
                Some("it no longer blocks when it fails")
            }
            _ => {
                is_cut_short.then_some("it is killed before it can answer, and the call goes ahead")
            }
        };
        let message = format!(
            "this copy overrides that one's {fields}{where_}: {} replaces {}",
            copy(setup, later),
            copy(setup, earlier)
        );
        let consequence = harm
            .map_or("it runs once, with the later copy's fields".into(), |harm| {
                format!("that disarms the guard: {harm}")
            });
        Some(
            finding(setup, Severity::error_if(harm.is_some()), (earlier, later), message)
                .so(consequence)
                .fix(match old.is_async() {
                    true => removal(setup, later, earlier),
                    false => removal(setup, earlier, later),
                }),
        )
    };
    merged_pairs(setup).into_iter().filter_map(finding).collect()
}

fn redundant(setup: &Setup, _: &[Facts]) -> Vec<Finding> {
    let finding = |(earlier, later, where_): (usize, usize, String)| {
        let message = format!(
            "redundant, runs once{where_}: {} repeats {}",
            copy(setup, later),
            copy(setup, earlier)
        );
        finding(setup, Severity::Warning, (earlier, later), message)
            .so("if one is edited later, both will run")
            .fix(removal(setup, earlier, later))
    };
    merged_pairs(setup)
        .into_iter()
        .filter(|(earlier, later, _)| changed_fields(setup, *earlier, *later).is_empty())
        .map(finding)
        .collect()
}

fn runs_twice(setup: &Setup, facts: &[Facts]) -> Vec<Finding> {
    // Two hand-written uses of one tool may well be for different files.
    let sought = |job: &Job| match job {
        Job::RecipeUses(tool) => vec![Job::RecipeUses(tool), Job::Uses(tool)],
        Job::Uses(tool) => vec![Job::RecipeUses(tool)],
        runs => vec![runs.clone()],
    };
    let is_pair = |earlier: &Hook, later: &Hook| {
        let is_merged = merging::key(setup, earlier) == merging::key(setup, later);
        let (a, b) = (earlier.handler.condition(), later.handler.condition());
        !is_merged && (a.is_none() || b.is_none() || a == b)
    };
    let finding = |(earlier, later, where_): (usize, usize, String)| {
        let shared = facts[later]
            .jobs
            .iter()
            .find(|job| sought(job).iter().any(|wanted| facts[earlier].jobs.contains(wanted)));
        let [first, second] = [earlier, later].map(|hook| copy(setup, hook));
        let message = match shared {
            Some(Job::RecipeUses(tool) | Job::Uses(tool)) => format!(
                "runs twice{where_}: {} and {} both run {tool}",
                first.replace(" copy ", " hook "),
                second.replace(" copy ", " hook ")
            ),
            _ => format!("runs twice{where_}: {first} and {second} are not merged"),
        };
        let consequence = match shared {
            Some(Job::Runs(_)) => {
                "Claude Code merges only commands that are the same to the letter, and no \
                 plugin's or policy's"
            }
            _ => "they start together and do the same work",
        };
        finding(setup, Severity::Warning, (earlier, later), message)
            .so(consequence)
            .fix(removal(setup, earlier, later))
    };
    pairs(
        setup,
        |index| (facts[index].jobs.iter().flat_map(sought).collect(), facts[index].jobs.clone()),
        is_pair,
    )
    .into_iter()
    .map(finding)
    .collect()
}
