//! `hookctl explain`

use serde_json::json;

use super::args::Happening;
use super::{Context, Out, Outcome, Page, Paint};
use crate::client::dispatch::{self, Decision, Starts};
use crate::client::events::{self, Subject};
use crate::client::{Occasion, Setup, tools};
use crate::error::{Error, Result};
use crate::{text, view};

pub fn occasion(args: &Happening) -> Result<Occasion> {
    let event = events::typed(&args.event)?;
    let subject = args
        .subject
        .clone()
        .filter(|subject| event.subject != Subject::Nothing && !subject.is_empty());
    let miscased = subject
        .as_deref()
        .filter(|name| event.is_about_a_tool() && !tools::exists(name))
        .and_then(|name| tools::names().find(|tool| tool.eq_ignore_ascii_case(name)));
    match miscased {
        Some(tool) => {
            Err(Error::usage(format!("no tool is called {}", subject.unwrap_or_default()))
                .hint(format!("did you mean {tool}?")))
        }
        None => {
            // People paste a whole payload, too.
            let inner = args.input.as_ref().and_then(|input| input.get("tool_input"));
            let input = inner.filter(|inner| inner.is_object()).or(args.input.as_ref()).cloned();
            Ok(Occasion { event, subject, input })
        }
    }
}

pub fn title(occasion: &Occasion) -> String {
    format!("{} {}", occasion.event.name, occasion.subject.as_deref().unwrap_or_default())
        .trim_end()
        .into()
}

pub fn explain(context: &Context, args: &Happening) -> Result<Outcome> {
    let (setup, occasion) = (context.setup(), occasion(args)?);
    let decisions = dispatch::decide(&setup, &occasion);
    if context.json {
        let rows: Vec<_> = decisions.iter().map(|decision| row(&setup, decision)).collect();
        return Out::json(&serde_json::Value::from_iter([("hooks", rows)]))
            .print()
            .map(|()| Outcome::Done);
    }
    let mut out = Out::default();
    let count = |starts| decisions.iter().filter(|decision| decision.starts == starts).count();
    let undecided = Some(count(Starts::Depends))
        .filter(|count| *count > 0)
        .map_or(String::new(), |count| format!(", and {count} may"));
    let verdict = format!(
        ": {} of {} would run{undecided}, in Claude Code {}",
        count(Starts::Yes),
        text::count(decisions.len(), "hook"),
        setup.client
    );
    out.line([(Paint::Strong, &*title(&occasion)), (Paint::Plain, &verdict)]);
    decisions.iter().for_each(|decision| view::decision(&mut out, &setup, decision));
    for (source, cause) in view::broken_files(&setup)
        .into_iter()
        .filter(|(source, _)| setup.sources[*source].document.root.is_none())
    {
        out.line([
            (Paint::Bad, "✗ "),
            (
                Paint::Plain,
                &format!(
                    "No hook of {} runs: {cause}",
                    setup.place.show(setup.sources[source].path())
                ),
            ),
        ]);
    }
    out.print().map(|()| Outcome::Done)
}

pub fn row(setup: &Setup, decision: &Decision) -> serde_json::Value {
    let hook = &setup.hooks[decision.hook];
    json!({
        "id": hook.id,
        "source": setup.source_of(hook).kind,
        "matcher": hook.matcher,
        "command": hook.handler.text(),
        "runs": decision.starts == Starts::Yes,
        "depends": decision.starts == Starts::Depends,
        "reason": decision.reason,
    })
}
