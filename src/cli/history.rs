//! `hookctl history`

use std::collections::HashSet;

use serde_json::json;

use super::{Context, Out, Outcome, Page, Paint};
use crate::edit::{diff, history};
use crate::error::Result;

pub fn history(context: &Context, with_diffs: bool) -> Result<Outcome> {
    let (mut out, mut rows, mut undone) = (Out::default(), Vec::new(), HashSet::new());
    let mut outcome = Outcome::Done;
    for entry in history::here(&context.place) {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => {
                out.line([
                    (Paint::Bad, "✗ "),
                    (Paint::Plain, &error.to_string().replace("\nhint: ", "; ")),
                ]);
                rows.push(json!({"error": error.message}));
                outcome = Outcome::Problems;
                continue;
            }
        };
        undone.extend(entry.undoes);
        let is_undone = undone.contains(&entry.id);
        out.line([
            (
                Paint::Faint,
                &*format!("{:>4}  {}  ", entry.id, crate::text::local_time(entry.time())),
            ),
            (Paint::Plain, &entry.summary),
            (Paint::Faint, if is_undone { "  (undone)" } else { "" }),
        ]);
        let lines =
            if with_diffs { diff::lines(&entry.changes(), &context.place) } else { Vec::new() };
        out.diff(&lines);
        let diff = with_diffs
            .then(|| lines.iter().map(|line| format!("{}\n", line.text)).collect::<String>());
        rows.push(json!({
            "id": entry.id,
            "time": entry.time().to_string(),
            "summary": entry.summary,
            "files": entry.paths().collect::<Vec<_>>(),
            "undone": is_undone,
            "diff": diff,
        }));
    }
    if rows.is_empty() {
        out.say(Paint::Plain, "hookctl has changed nothing here yet.");
    }
    if context.json { Out::json(&json!({"history": rows})) } else { out }.print().map(|()| outcome)
}
