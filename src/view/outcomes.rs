//! Why each hook starts or does not, and what came of running them.

use super::{Page, Paint};
use crate::client::Setup;
use crate::client::answer::Verdict;
use crate::client::dispatch::{Decision, Starts};
use crate::text;
use crate::trial::{Ran, Trial};

const SHOWN_LINES: usize = 12;

fn name_hook(page: &mut impl Page, setup: &Setup, hook: usize, mark: (Paint, &str)) {
    let hook = &setup.hooks[hook];
    let title =
        crate::doctor::hook_title(hook, crate::recipes::call::recognise(&hook.handler).as_ref());
    page.line([
        mark,
        (Paint::Plain, &text::shorten(&title, 100)),
        (Paint::Faint, &format!("  {} {}", setup.source_of(hook).label(), hook.id)),
    ]);
}

pub fn decision(page: &mut impl Page, setup: &Setup, decision: &Decision) {
    let mark = match decision.starts {
        Starts::Yes => (Paint::Good, "▶ "),
        Starts::Depends => (Paint::Wary, "? "),
        Starts::No => (Paint::Faint, "○ "),
    };
    name_hook(page, setup, decision.hook, mark);
    page.say(Paint::Faint, &format!("  {}", decision.reason));
}

fn paint(verdict: Verdict) -> Paint {
    match verdict {
        Verdict::GoesAhead => Paint::Good,
        Verdict::Asked | Verdict::FailedAndIgnored => Paint::Wary,
        Verdict::Blocked => Paint::Bad,
    }
}

pub fn trial(page: &mut impl Page, setup: &Setup, trial: &Trial, results: &[Ran]) {
    let (verdict, conclusion) = trial.conclusion(results, setup.client);
    page.line([
        (paint(verdict), &*format!("Verdict: {}. ", verdict.name())),
        (Paint::Plain, &format!("{conclusion}.")),
    ]);
    page.blank();
    for decided in &trial.decisions {
        match Ran::of(results, decided.hook) {
            Some(ran) => result(page, setup, ran),
            None if decided.starts == Starts::No => decision(page, setup, decided),
            None => decision(
                page,
                setup,
                &Decision {
                    reason: "Claude Code would run it; a test runs only commands".into(),
                    ..decided.clone()
                },
            ),
        }
    }
}

fn result(page: &mut impl Page, setup: &Setup, ran: &Ran) {
    name_hook(page, setup, ran.hook, (paint(ran.verdict), "▶ "));
    page.line([
        (paint(ran.verdict), &*format!("  {}: ", ran.verdict.name())),
        (Paint::Plain, &text::shorten(&ran.reason, 600)),
    ]);
    page.say(Paint::Faint, &format!("  {}", ran.ending()));
    for (stream, output) in
        ran.finished.iter().flat_map(|done| [("stdout", &done.stdout), ("stderr", &done.stderr)])
    {
        text::last_lines(output, SHOWN_LINES).lines().for_each(|line| {
            page.line([(Paint::Faint, &*format!("  {stream} │ ")), (Paint::Plain, line)])
        });
    }
}
