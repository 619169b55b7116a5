//! `hookctl test`

use serde_json::{Value, json};

use super::{Context, Out, Outcome, Page, Paint, args, ask, explain};
use crate::client::answer::Verdict;
use crate::client::dispatch::Decision;
use crate::client::{Occasion, tools};
use crate::error::{Error, Result};
use crate::host::process::{self, Ending};
use crate::trial::{Ran, Trial};
use crate::{text, view};

pub fn test(context: &Context, args: &args::Test) -> Result<Outcome> {
    let setup = context.setup();
    let occasion = explain::occasion(&args.happening)?;
    check_input(&occasion)?;
    let trial = Trial::new(&setup, occasion)?;
    if args.payload {
        return Out::json(&trial.payload).print().map(|()| Outcome::Done);
    }
    if !args.yes && trial.needs_consent(&setup) {
        let commands: Vec<_> =
            trial.commands(&setup).iter().map(|hook| setup.hooks[*hook].handler.text()).collect();
        ask::consent("These commands would run:", &commands)?;
    }
    let ran = trial.run(&setup, &process::interruption());
    let (verdict, conclusion) = trial.conclusion(&ran, setup.client);
    let result = |decision: &Decision| Ran::of(&ran, decision.hook);
    let outcome = if ran.iter().any(|ran| ran.verdict == Verdict::FailedAndIgnored) {
        Outcome::Problems
    } else {
        Outcome::Done
    };
    if context.json {
        let row = |decision: &Decision| {
            let mut row = explain::row(&setup, decision);
            result(decision)
                .into_iter()
                .flat_map(fields)
                .for_each(|(name, value)| row[name] = value);
            row
        };
        let hooks: Vec<_> = trial.decisions.iter().map(row).collect();
        return Out::json(
            &json!({"verdict": verdict.name(), "conclusion": conclusion, "hooks": hooks}),
        )
        .print()
        .map(|()| outcome);
    }
    let mut out = Out::default();
    out.line([
        (Paint::Strong, &*explain::title(&trial.occasion)),
        (Paint::Plain, &format!(": ran {}", text::count(ran.len(), "hook"))),
    ]);
    view::trial(&mut out, &setup, &trial, &ran);
    out.print().map(|()| outcome)
}

/// With a misnamed field, the default would be tested in its place and seem to pass.
fn check_input(occasion: &Occasion) -> Result<()> {
    let tool = occasion.subject.as_deref().and_then(tools::named);
    let Some((tool, given)) = tool.zip(occasion.input.as_ref().and_then(Value::as_object)) else {
        return Ok(());
    };
    match given.keys().find(|key| !tool.has_field(key)) {
        Some(key) if occasion.event.is_about_a_tool() && !given.contains_key(tool.main_field()) => {
            Err(Error::usage(format!("the input of {} has no `{key}`", tool.name))
                .hint(format!("did you mean `{}`?", tool.main_field())))
        }
        _ => Ok(()),
    }
}

fn fields(ran: &Ran) -> [(&'static str, Value); 6] {
    let finished = ran.finished.as_ref().ok();
    [
        ("verdict", ran.verdict.name().into()),
        ("reason", ran.reason.as_str().into()),
        (
            "exit_code",
            json!(finished.and_then(|done| if let Ending::Exited(status) = done.ending {
                Some(status)
            } else {
                None
            })),
        ),
        ("stdout", finished.map_or("", |done| &done.stdout).into()),
        ("stderr", ran.finished.as_ref().map_or_else(String::as_str, |done| &done.stderr).into()),
        ("milliseconds", json!(finished.map(|done| done.elapsed.as_millis() as u64))),
    ]
}
