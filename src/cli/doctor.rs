//! `hookctl doctor`

use super::apply::{Manner, apply};
use super::args::{self, Format};
use super::{Context, Out, Outcome, Page, Paint, ask, diagnostics};
use crate::client::Setup;
use crate::doctor::{self, Depth, Finding, Severity, rules};
use crate::edit::{Plan, diff};
use crate::error::Result;
use crate::manage::{self, FixScope, Intent, Target};
use crate::text;
use crate::trial::live;

pub fn doctor(context: &Context, args: &args::Doctor) -> Result<Outcome> {
    let format = if context.json { Format::Json } else { args.format };
    let mut setup = context.setup();
    let scope = match (args.target.clone(), args.scope) {
        (Some(name), scope) => FixScope::AllBut(Target { name, scope }.others(&setup)?),
        (None, Some(scope)) => FixScope::Layer(scope.into()),
        (None, None) => FixScope::Everything,
    };
    let left_out = if let FixScope::AllBut(others) = &scope { others.len() } else { 0 };
    let is_fixing = args.fix || args.unsafe_fixes;
    if is_fixing {
        let manner = Manner {
            applying: args.applying,
            is_quiet: format != Format::Text,
            ..Manner::default()
        };
        apply(
            context,
            &Intent::Fix { scope: scope.clone(), unsafe_too: args.unsafe_fixes },
            manner,
        )?;
        setup = context.setup();
    }
    let mut report = doctor::examine(&setup, Depth::Everything);
    if args.live {
        if !args.applying.yes && !setup.place.is_trusted() {
            ask::consent(
                "--live starts it here, which runs the project's helper commands and any managed \
                 hooks.",
                &live::helper_commands(&setup),
            )?;
        }
        live::ask(&setup)?.correct(&setup, &mut report);
        report.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    }
    let findings: Vec<_> = report.findings.iter().filter(|it| scope.covers(&setup, it)).collect();
    let mut out = match format {
        Format::Json => diagnostics::as_json(&setup, &findings),
        Format::Github => diagnostics::as_annotations(&setup, &findings),
        Format::Text => diagnostics::as_text(&setup, &findings),
    };
    if format == Format::Text {
        if is_fixing && !args.unsafe_fixes && !args.applying.dry_run {
            show_unsafe_repairs(
                &mut out,
                &setup,
                &manage::plan(&setup, &Intent::Fix { scope, unsafe_too: true }, false)
                    .unwrap_or_default(),
            );
        }
        conclude(&mut out, &setup, &findings, setup.hooks.len().saturating_sub(left_out), args);
    }
    let threshold = if args.strict { Severity::Warning } else { Severity::Error };
    out.print().map(|()| {
        if findings.iter().any(|finding| finding.severity >= threshold) {
            Outcome::Problems
        } else {
            Outcome::Done
        }
    })
}

fn show_unsafe_repairs(out: &mut Out, setup: &Setup, plan: &Plan) {
    if !plan.is_empty() {
        out.say(
            Paint::Wary,
            "Not applied, because it guesses at intent or drops your text; \
            --unsafe-fixes applies it:",
        );
        out.diff(&diff::lines(&plan.changes, &setup.place));
        out.blank();
    }
}

fn conclude(
    out: &mut Out,
    setup: &Setup,
    findings: &[&Finding],
    hooks: usize,
    args: &args::Doctor,
) {
    let count = |severity| findings.iter().filter(|finding| finding.severity == severity).count();
    let (errors, warnings) = (count(Severity::Error), count(Severity::Warning));
    if errors + warnings > 0 {
        let repairs = |is_safe| {
            findings
                .iter()
                .filter(|finding| {
                    manage::is_repairable(setup, finding)
                        && finding.repair.as_ref().is_some_and(|repair| repair.is_safe == is_safe)
                })
                .count()
        };
        let offer = match (repairs(true), repairs(false)) {
            (0, 0) => String::new(),
            (0, guessed) => format!(" `hookctl doctor --fix --unsafe-fixes` can repair {guessed}."),
            (safe, 0) => format!(" `hookctl doctor --fix` repairs {safe}."),
            (safe, guessed) => format!(
                " `hookctl doctor --fix` repairs {safe}, and {guessed} more with --unsafe-fixes."
            ),
        };
        let tally =
            format!("{}, {}.", text::count(errors, "error"), text::count(warnings, "warning"));
        return out.line([
            (if errors > 0 { Paint::Bad } else { Paint::Wary }, &*tally),
            (Paint::Plain, &offer),
        ]);
    }
    let read =
        setup.sources.iter().filter(|source| source.document.exists() && source.unread.is_none());
    let files: Vec<_> = read.map(|source| setup.place.show(source.path())).collect();
    let listed = if files.len() > 6 || files.is_empty() {
        text::count(files.len(), "file")
    } else {
        files.join(", ")
    };
    out.say(Paint::Good, "✓ No problems found.");
    out.say(
        Paint::Plain,
        &format!(
            "Checked {} in {listed}, with {} rules, for Claude Code {}.",
            text::count(hooks, "hook"),
            rules::all().count(),
            setup.client
        ),
    );
    if args.live {
        out.say(
            Paint::Plain,
            "The installed Claude Code loaded the same hooks from your three layers.",
        );
    }
    if setup.hooks.is_empty() {
        return out.say(Paint::Faint, "`hookctl add recommended` proposes a set for this project.");
    }
    let event = &setup.hooks[0].event;
    out.say(Paint::Faint, "If one still seems dead:");
    for (command, purpose) in [
        (format!("explain {event}"), "says what runs"),
        (format!("test {event}"), "runs it"),
        ("doctor --live".into(), "asks Claude Code what it loaded"),
    ] {
        out.say(Paint::Faint, &format!("  `hookctl {command}` {purpose}"));
    }
}
