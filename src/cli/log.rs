//! `hookctl log`

use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;

use super::{Context, Out, Outcome, Page, Paint, args};
use crate::error::{Error, Result};
use crate::runtime::log::{Log, Record};
use crate::text;

const NOTHING_LOGGED: &str = "Nothing is logged. The guards log what they stop; \
    `hookctl add audit-log` records every call.";

pub fn log(context: &Context, args: &args::Log) -> Result<Outcome> {
    let too_long =
        |_| Error::usage("--since reaches too far back").hint("write a span such as 30m, 2h or 7d");
    let since = args
        .since
        .map(|span| jiff::ZonedDateTime::now().checked_sub(span.abs()).map_err(too_long))
        .transpose()?
        .map(|time| format!("{:.3}", time.timestamp()));
    let project = context
        .place
        .repository
        .as_ref()
        .map_or(&context.place.start, |repository| &repository.root);
    let is_wanted = |record: &Record| {
        let is = |wanted: &Option<String>, value: &str| {
            wanted.as_ref().is_none_or(|wanted| wanted.eq_ignore_ascii_case(value))
        };
        is(&args.tool, record.tool.as_deref().unwrap_or(""))
            && is(&args.event, &record.event)
            && args.session.as_ref().is_none_or(|id| record.session_id.starts_with(id))
            && args.grep.as_ref().is_none_or(|text| {
                let mut fields = record.rule.iter().chain([&record.detail]);
                fields.any(|field| field.to_lowercase().contains(&text.to_lowercase()))
            })
            && since.as_ref().is_none_or(|since| record.time >= *since)
            && (!args.here || std::path::Path::new(&record.cwd).starts_with(project))
    };
    let (mut records, mut tails) = (Vec::new(), Vec::new());
    for (log, _) in [(Log::Guard, args.audit), (Log::Audit, args.stopped)]
        .into_iter()
        .filter(|(_, is_left_out)| !is_left_out)
    {
        let files = log.files()?;
        tails.push(Tail {
            read: files[0].metadata().map_or(0, |metadata| metadata.len()),
            files: files.clone(),
        });
        let texts = files.iter().filter_map(|path| crate::host::files::text(path));
        let newest_first = texts.flat_map(|text| {
            text.lines()
                .rev()
                .filter_map(parse)
                .filter(is_wanted)
                .take(args.last)
                .collect::<Vec<_>>()
        });
        records.extend(newest_first.take(args.last));
    }
    records.reverse();
    records.sort_by(|a, b| a.time.cmp(&b.time));
    records.drain(..records.len().saturating_sub(args.last));
    if !args.follow {
        let mut out = if context.json {
            Out::json(&serde_json::json!({"entries": records}))
        } else {
            lines(&records, false)
        };
        if records.is_empty() && !context.json {
            let is_empty = tails.iter().all(|tail| tail.read == 0);
            out.say(Paint::Plain, if is_empty { NOTHING_LOGGED } else { "No entry matches." });
        }
        return out.print().map(|()| Outcome::Done);
    }
    while lines(&records, context.json).print_while_read()? {
        std::thread::sleep(Duration::from_millis(200));
        records = tails.iter_mut().flat_map(Tail::new_records).filter(is_wanted).collect();
    }
    Ok(Outcome::Done)
}

/// A line that cannot be read is skipped: the rest of a log is still worth having.
fn parse(line: &str) -> Option<Record> {
    serde_json::from_str(line).ok()
}

fn lines(records: &[Record], as_json: bool) -> Out {
    let mut out = Out::default();
    for record in records {
        if as_json {
            out.append((serde_json::to_string(record).unwrap_or_default() + "\n").into());
            continue;
        }
        let time = record.time.parse::<Timestamp>().map_or(record.time.clone(), text::local_time);
        let verdict = record.verdict.as_ref().map_or(String::new(), |verdict| {
            format!("{verdict} [{}] ", record.rule.as_deref().unwrap_or(""))
        });
        out.line([
            (
                Paint::Faint,
                &*format!(
                    "{time}  {}  ",
                    text::fit(&record.session_id.chars().take(8).collect::<String>(), 8)
                ),
            ),
            (Paint::Accent, &format!("{:12} ", record.tool.as_deref().unwrap_or(&record.event))),
            (
                if record.verdict.as_deref() == Some("ask") { Paint::Wary } else { Paint::Bad },
                &verdict,
            ),
            (Paint::Plain, &record.detail),
        ]);
    }
    out
}

struct Tail {
    files: Vec<PathBuf>,
    /// How much of the current file has been shown.
    read: u64,
}

impl Tail {
    fn new_records(&mut self) -> Vec<Record> {
        let mut records = Vec::new();
        if self.files[0].metadata().is_ok_and(|metadata| metadata.len() < self.read) {
            // It has been rotated: finish the old file first.
            records = self.read_on(1);
            self.read = 0;
        }
        records.extend(self.read_on(0));
        records
    }

    fn read_on(&mut self, file: usize) -> Vec<Record> {
        let opened = std::fs::File::open(&self.files[file]).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.read)).map(|_| BufReader::new(file))
        });
        let (mut records, mut line) = (Vec::new(), Vec::new());
        let Ok(mut reader) = opened else { return records };
        while reader.read_until(b'\n', &mut line).is_ok() && line.ends_with(b"\n") {
            self.read += line.len() as u64;
            records.extend(parse(&String::from_utf8_lossy(&line)));
            line.clear();
        }
        records
    }
}
