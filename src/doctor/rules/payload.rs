//! Mistakes in reading the JSON that arrives on standard input.

use super::{Check, Rule, rule};
use crate::client::events::{self, Event};
use crate::client::tools;
use crate::doctor::program::jq::Filter;
use crate::doctor::{Exam, Finding, Severity};
use crate::shell::trace::{BranchKind, Call, Origin, Site, Stream};
use crate::text::{self, among};

pub static RULES: &[Rule] = &[
    rule(
        "stdin-read-twice",
        Check::Command(read_twice),
        "A second read of stdin, which the first has emptied.",
    ),
    rule(
        "invented-field",
        Check::Command(invented_field),
        "A payload field that this event or tool does not have.",
    ),
    rule(
        "wrong-tool-name",
        Check::Command(wrong_tool_name),
        "`tool_name` compared with a name in the wrong case.",
    ),
    rule(
        "quoted-value",
        Check::Command(quoted_value),
        "`jq` without `-r`, whose output keeps its quotes.",
    ),
    rule(
        "null-from-jq",
        Check::Command(null_from_jq),
        "`jq -r` on a field that some calls lack, which prints \"null\".",
    ),
    rule(
        "xargs-splits",
        Check::Command(xargs_splits),
        "A path piped to `xargs`, which splits it at spaces or, with -0, keeps its line's end.",
    ),
];

/// Fields that people expect, and the real ones.
const MISTAKEN: &[(&str, &str)] = &[
    (
        "input parameters params arguments args toolInput tool_args tool_params tool_parameters",
        "tool_input",
    ),
    ("tool toolName name", "tool_name"),
    ("output result tool_output tool_result toolResponse response", "tool_response"),
    ("file_path filePath path file filename", "tool_input.file_path"),
    ("command cmd", "tool_input.command"),
    ("user_prompt userPrompt user_message text message", "prompt"),
    ("notification text body", "message"),
    ("event event_name hook_type hookEventName event_type", "hook_event_name"),
];

fn read_twice(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    let finding = |site: &Site, cause: &str| {
        let finding =
            Finding::new(Severity::Error, exam.site_spot(site), cause).so("this read gets nothing");
        finding.fix("read it once, as in input=$(cat), and use that each time")
    };
    let readers: Vec<_> =
        program.calls().filter(|(index, _)| program.reads_stdin(*index)).take(50).collect();
    let is_fallback = |first: &Call, call: &Call| {
        call.name() != first.name()
            && call.frame.branches.last().is_some_and(|branch| branch.kind == BranchKind::Or)
    };
    let is_starved = |(index, call): &&(usize, &Call)| {
        readers
            .iter()
            .any(|(earlier, first)| program.precedes(*earlier, *index) && !is_fallback(first, call))
    };
    let mut findings = Vec::from_iter(readers.iter().find(is_starved).map(|(_, call)| {
        finding(&call.site, "stdin is read a second time, but the first read took all of it")
    }));
    for code in &program.foreign {
        match code.stdin_reads().as_slice() {
            [_, ..] if !code.has_stdin => findings.push(finding(
                &code.site(0..0),
                "this code comes in on stdin, so the payload is not there to be read",
            )),
            [first, second, ..]
                if !text::mentions(
                    &code.code[first.end..second.start],
                    &["def ", "else", "except", "function "],
                ) =>
            {
                findings.push(finding(
                    &code.site(second.clone()),
                    "stdin is read a second time, but the first read took all of it",
                ));
            }
            _ => {}
        }
    }
    findings
}

/// Whether the event or an argument picks which part of the code runs.
fn has_modes(exam: &Exam) -> bool {
    let program = &exam.program;
    program.mentions(&["hook_event_name"])
        || program.launches.iter().any(|launch| !program.ends_with_its_file(launch.call))
            && program.mentions(&["argparse", ".argv", "case \"$1\"", "case $1", "case \"${1"])
}

/// The events whose payloads the hook's code may be meant for.
fn events_served(exam: &Exam) -> Vec<&'static Event> {
    match has_modes(exam) {
        true => events::EVENTS.iter().collect(),
        false => exam.twins().filter_map(|twin| twin.known_event()).collect(),
    }
}

/// Why a path leads nowhere in this hook's payloads.
fn absence(exam: &Exam, path: &[&str]) -> Option<(String, Option<String>)> {
    let top = *path.first()?;
    if !events_served(exam).iter().any(|event| event.has_field(top)) {
        let meant = MISTAKEN
            .iter()
            .filter(|(names, _)| among(top, names))
            .map(|(_, field)| *field)
            .find(|field| exam.event.has_field(field.split('.').next().unwrap_or("")));
        let meant = meant.or_else(|| {
            text::closest(
                top,
                [
                    "tool_input",
                    "tool_name",
                    "tool_response",
                    "session_id",
                    "transcript_path",
                    "stop_hook_active",
                    "prompt",
                    "message",
                ],
            )
            .filter(|field| *field != top)
        });
        return Some((
            format!("the payload of {} has no `{top}`", exam.event.name),
            meant.map(|field| [&[field], &path[1..]].concat().join(".")),
        ));
    }
    let key = *path.get(1)?;
    let is_shared = exam.program.mentions(&["tool_name"])
        || has_modes(exam)
        || exam.twins().any(|twin| twin.matcher != exam.hook.matcher);
    let named = exam.tools().filter(|_| !is_shared).unwrap_or_else(|| tools::names().collect());
    let known: Vec<_> = named.iter().filter_map(|name| tools::named(name)).collect();
    // Any tool that hookctl does not model may have any field; so did the retired MultiEdit's `edits`.
    let may_be_other = exam.tools().is_none_or(|names| {
        names.iter().any(|name| tools::named(name).is_none() && *name != "MultiEdit")
    });
    let is_there = match top {
        "tool_input" => {
            known.iter().any(|tool| tool.has_field(key))
                || (may_be_other && !among(key, "filePath filepath cmd"))
                || key == "edits"
        }
        "tool_response" => {
            named != ["Bash"]
                || !among(key, "exit_code exitCode output success status returncode code")
        }
        _ => true,
    };
    let whose = exam.tools().map_or("any tool".into(), |names| names.join(" or "));
    let meant = known.first().filter(|_| top == "tool_input").map(|tool| {
        let written = if among(key, "filePath filepath") { "file_path" } else { tool.main_field() };
        format!("tool_input.{written}")
    });
    (!is_there && !known.is_empty())
        .then(|| (format!("the `{top}` of {whose} has no `{key}`"), meant))
}

fn invented_field(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    let filters = program.calls().filter_map(|(_, call)| Some((call, Filter::on_payload(call)?)));
    let in_jq = filters.flat_map(|(call, filter)| {
        filter
            .reads()
            .into_iter()
            .map(move |paths| (program.site_of(call, filter.arg), Some(filter.arg.raw()), paths))
    });
    let reading = program
        .foreign
        .iter()
        .filter(|code| program.trace.calls[code.call].input.origin() == Origin::Input);
    let in_foreign = reading.flat_map(|code| {
        code.payload_reads().into_iter().map(|line| {
            (code.site(line[0].0.clone()), None, line.into_iter().map(|(_, path)| path).collect())
        })
    });
    let reads: Vec<(Site, Option<&str>, Vec<_>)> = in_jq.chain(in_foreign).take(200).collect();
    let is_read_rightly = |field: &str| {
        reads.iter().flat_map(|(_, _, paths)| paths).any(|path| path.join(".") == field)
    };
    let finding = |(site, word, paths): &(Site, Option<&str>, Vec<Vec<&str>>)| {
        let absences: Option<Vec<_>> = paths.iter().map(|path| absence(exam, path)).collect();
        let (cause, meant) = absences?.into_iter().next()?;
        // The same data read from the right place elsewhere makes this a fallback.
        (!meant.as_deref().is_some_and(is_read_rightly)
            || program.mentions(&[&format!("{}'", paths[0].join("."))])
                && word.is_some()
                && reads.len() == 1)
            .then_some(())?;
        let finding = Finding::new(Severity::Error, exam.site_spot(site), cause)
            .so("the hook always reads null there");
        let Some(meant) = meant else {
            return Some(finding.fix(format!(
                "`hookctl test {} --payload` shows the fields that it has",
                exam.event.name
            )));
        };
        let repair = word.and_then(|word| {
            exam.new_word(
                site,
                word,
                &word.replace(&format!(".{}", paths[0].join(".")), &format!(".{meant}")),
            )
        });
        let is_same_field = text::letters(&meant).ends_with(&text::letters(paths[0].last()?));
        let mut having = tools::names().filter_map(tools::named);
        if let ["tool_input", key] = paths[0][..]
            && let Some(tool) =
                having.find(|tool| among(key, "file_path command") && tool.has_field(key))
        {
            let advice =
                format!("match a tool that has it, such as {}, or read `.{meant}`", tool.name);
            return Some(finding.fix(advice));
        }
        Some(finding.fix(format!("read `.{meant}`")).repaired(is_same_field, repair))
    };
    // Beside good reads, a wrong name still counts if nothing reads the field that it stands for.
    let is_unread = |field: &str| {
        let top = field.split('.').next();
        reads.iter().flat_map(|(_, _, paths)| paths).all(|path| path.first().copied() != top)
    };
    let misnamed = |(site, word, paths): &(Site, Option<&str>, Vec<Vec<&str>>)| {
        let is_misnamed = |path: &&Vec<&str>| {
            absence(exam, path).and_then(|(_, meant)| meant).is_some_and(|meant| is_unread(&meant))
        };
        let path = paths.iter().find(is_misnamed).filter(|_| word.is_none())?;
        finding(&(site.clone(), None, vec![path.clone()]))
    };
    reads.iter().filter_map(|read| finding(read).or_else(|| misnamed(read))).collect()
}

fn wrong_tool_name(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    if !program.mentions(&["tool_name"])
        || program.mentions(&["lower", "Lower", "downcase", ",,}", "nocasematch"])
    {
        return Vec::new();
    }
    let in_text = |(unit, text): (usize, &str)| {
        text.match_indices("= ").find_map(|(at, _)| {
            let before = text[..at].rsplit('\n').next()?.to_lowercase();
            let quoted = text[at + 2..].strip_prefix(['"', '\'']);
            let rest = quoted.or(before.contains("[ ").then(|| &text[at + 2..]))?;
            let (start, name) = (text.len() - rest.len(), rest.split(['"', '\'', ' ']).next()?);
            let is_comparison =
                before.contains("tool") && (before.ends_with(['=', '!']) || before.contains("[ "));
            let tool = tools::names().find(|tool| {
                is_comparison
                    && *tool != name
                    && tool.eq_ignore_ascii_case(name)
                    && !text.contains(&format!("{tool}\""))
            })?;
            let finding = Finding::new(
                Severity::Error,
                exam.site_spot(&Site { unit, at: start..start + name.len() }),
                format!("`tool_name` is \"{tool}\", never \"{name}\""),
            );
            Some(
                finding
                    .so("this comparison always comes out the same")
                    .fix(format!("write \"{tool}\"")),
            )
        })
    };
    program.texts().filter_map(in_text).collect()
}

/// The jq calls that print one field of the payload, with that field's path.
fn single_fields<'a>(
    exam: &'a Exam,
) -> impl Iterator<Item = (usize, &'a Call, Filter<'a>, Vec<&'a str>)> {
    exam.program.calls().filter_map(|(index, call)| {
        let filter = Filter::on_payload(call)?;
        let path = filter.reads().into_iter().next()?.into_iter().next()?;
        let written = filter.arg.text.split("//").next()?.trim();
        (written == format!(".{}", path.join("."))).then_some((index, call, filter, path))
    })
}

/// The calls that get what the call at `index` printed, on their input or as an argument.
fn consumers<'a>(exam: &'a Exam, index: usize) -> impl Iterator<Item = &'a Call> {
    let is_fed = move |call: &&Call| {
        call.input.origin() == Origin::Call(index)
            || call.args.iter().any(|arg| arg.origin == Origin::Call(index))
    };
    exam.program.trace.calls[index + 1..].iter().take(500).filter(is_fed)
}

/// Whether a call is xargs with one of these flags, which keep it from splitting its input.
fn passes_whole(call: &Call, flags: &str) -> bool {
    call.name() == "xargs"
        && crate::shell::wrappers::unwrap(&call.args).is_some_and(|xargs| xargs.flags.has(flags))
}

/// Whether a call's output goes to `xargs -0`, which takes a line's end for part of the value.
fn keeps_line_end(exam: &Exam, index: usize) -> bool {
    consumers(exam, index).any(|user| passes_whole(user, "-0 --null"))
}

fn quoted_value(exam: &Exam) -> Vec<Finding> {
    let finding = |(index, call, filter, path): (usize, &Call, Filter, Vec<&str>)| {
        let is_text = among(path.last()?, "file_path tool_name notebook_path cwd")
            && !filter.is_raw
            && !filter.checks;
        // Plain xargs removes the quotes, and a log or a search does not mind them.
        let uses_it = |user: &Call| {
            passes_whole(user, "-0 -d --null --delimiter")
                || user.args.iter().any(|arg| arg.origin == Origin::Call(index))
                    && user.frame.wrapper.is_none_or(|(name, _)| name != "xargs")
                    && !among(user.name(), "echo printf jq")
        };
        let is_compared = exam.program.mentions(&["case \"$"])
            && call.frame.captured
            && consumers(exam, index).all(|user| user.name() != "tr" && user.name() != "sed");
        (is_text && (consumers(exam, index).any(uses_it) || is_compared)).then_some(())?;
        let site = exam.program.site_of(call, filter.arg);
        let finding = Finding::new(
            Severity::Error,
            exam.site_spot(&site),
            "without -r, jq prints the value with its quotes",
        );
        let flag = if keeps_line_end(exam, index) { "-j" } else { "-r" };
        Some(
            finding
                .so("it never equals the plain name or path")
                .fix(format!("write jq {flag}"))
                .repaired(
                    true,
                    exam.new_word(&site, filter.arg.raw(), &format!("{flag} {}", filter.arg.raw())),
                ),
        )
    };
    single_fields(exam).filter_map(finding).collect()
}

fn null_from_jq(exam: &Exam) -> Vec<Finding> {
    let finding = |(index, call, filter, path): (usize, &Call, Filter, Vec<&str>)| {
        let ["tool_input", key] = path[..] else { return None };
        let is_handled = filter.arg.text.contains("//")
            || filter.checks
            || exam.program.mentions(&["\"null\"", "= null", "null)", "'null'", "tool_name"]);
        let names = exam.tools().unwrap_or_else(|| tools::names().collect());
        let lacking = names
            .into_iter()
            .find(|name| tools::named(name).is_some_and(|tool| !tool.has_field(key)))?;
        // Searching or matching the word "null" does no harm; taking it for a file does.
        let is_used = |user: &Call| {
            user.args.iter().any(|arg| arg.origin == Origin::Call(index))
                && !among(user.name(), "echo printf grep")
                && (user.line().contains("-z")
                    || user.line().contains("-n")
                    || !among(user.name(), "[ [[ test"))
                && user.frame.branches.iter().all(|branch| branch.kind != BranchKind::Case)
        };
        (filter.is_raw && !is_handled && consumers(exam, index).any(is_used)).then_some(())?;
        let site = exam.program.site_of(call, filter.arg);
        let finding = Finding::new(
            Severity::Warning,
            exam.site_spot(&site),
            format!(
                "a {lacking} call has no `{key}`, and jq -r prints a missing field as \"null\""
            ),
        );
        let repair =
            exam.new_word(&site, filter.arg.raw(), &format!("'.tool_input.{key} // empty'"));
        Some(
            finding
                .so("the hook takes that word for a value")
                .fix("add `// empty` to the filter")
                .repaired(false, repair),
        )
    };
    single_fields(exam).filter_map(finding).collect()
}

fn xargs_splits(exam: &Exam) -> Vec<Finding> {
    let finding = |(index, call, filter, path): (usize, &Call, Filter, Vec<&str>)| {
        (path.last()?.ends_with("path") && filter.is_raw).then_some(())?;
        if filter.ends_line && keeps_line_end(exam, index) {
            let site = exam.program.site_of(call, filter.arg);
            let cause = "jq ends the path with a new line, which xargs -0 keeps as part of it";
            let repair =
                exam.new_word(&site, filter.arg.raw(), &format!("-j {}", filter.arg.raw()));
            let finding = Finding::new(Severity::Error, exam.site_spot(&site), cause);
            return Some(
                finding.so("every file is missed").fix("write jq -j").repaired(true, repair),
            );
        }
        let splits = |user: &&Call| {
            user.name() == "xargs"
                && matches!(user.input, Stream::Text(_))
                && !passes_whole(user, "-0 -d -I -i --null --delimiter")
        };
        let mut downstream = consumers(exam, index).chain(
            exam.program
                .calls()
                .filter(|(_, call)| {
                    call.name() == "grep" && call.input.origin() == Origin::Call(index)
                })
                .flat_map(|(filter, _)| consumers(exam, filter)),
        );
        let xargs = downstream.find(splits)?;
        let has_space = exam.setup.place.start.to_string_lossy().contains(' ')
            && !exam.setup.place.committed_only;
        let site = exam.program.site_of(xargs, &xargs.args[0]);
        let finding = Finding::new(
            Severity::error_if(has_space),
            exam.site_spot(&site),
            "xargs splits the path at spaces and quotes",
        );
        let finding = finding.so(if has_space {
            "this project's path has a space, so every file is missed"
        } else {
            "a file whose path has a space is missed"
        });
        Some(
            finding
                .fix("pass it whole: tr '\\n' '\\0' | xargs -0 …")
                .repaired(true, exam.new_word(&site, "xargs", "tr '\\n' '\\0' | xargs -0")),
        )
    };
    single_fields(exam).filter_map(finding).collect()
}
