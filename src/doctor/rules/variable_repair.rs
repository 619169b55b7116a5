//! Rewrites a command so that it reads from the payload what it expected in variables.

use super::variables::{Meaning, meaning, unset_lookups};
use crate::client::tools;
use crate::doctor::{Action, Exam};
use crate::recipes::call::Target;
use crate::shell::trace::Code;
use crate::text::among;

/// The command with each invented variable read from the payload, where that is surely safe.
pub(super) fn read_from_stdin(exam: &Exam) -> Option<Action> {
    let program = &exam.program;
    let wanted: Vec<_> = unset_lookups(exam)
        .filter_map(|lookup| {
            if let Meaning::Data(field) = meaning(&lookup.name)? {
                Some((lookup, field))
            } else {
                None
            }
        })
        .collect();
    let is_inline = !wanted.is_empty()
        && wanted.iter().all(|(lookup, field)| {
            lookup.site.unit == 0 && exam.event.has_field(field.split('.').next().unwrap_or(""))
        });
    // Inside another language's code, or between a second shell's double quotes, the value would become code.
    let lands_in_code = program.calls().any(|(_, call)| {
        let is_filled = |arg: &crate::shell::trace::Arg| arg.empty_variable.is_some();
        matches!(call.code(), Some(Code::Inline(code)) if is_filled(&code))
            || (among(call.name(), "osascript eval awk sed ssh") && call.args.iter().any(is_filled))
    });
    (is_inline
        && !lands_in_code
        && !program.is_exec_form
        && !program.reads_payload()
        && !exam.command().contains("<<"))
    .then_some(())?;

    let has_jq = exam.setup.place.committed_only || exam.shared.disk.program("jq", None).is_some();
    let target = Target::here(exam.setup.source_of(exam.hook).kind.scope()?, &exam.setup.place);
    let is_nested = program.trace.programs.len() > 1;
    let (mut reads, mut command) = (Vec::new(), exam.command().to_owned());
    for (lookup, field) in &wanted {
        let name = field.rsplit('.').next().filter(|name| !name.is_empty())?;
        let reader = if has_jq {
            format!("jq -r '.{field} // empty'")
        } else {
            target.shell_call(&["field".into(), field.clone()])
        };
        let read = if wanted.len() > 1 {
            format!("{name}=$(printf %s \"$payload\" | {reader})")
        } else {
            format!("{name}=$({reader})")
        };
        reads.extend((!reads.contains(&read)).then_some(read));
        reads.extend(is_nested.then(|| format!("export {name}")));
        if field == "tool_input.file_path" && wanted.len() == 1 && meets_calls_without_a_file(exam)
        {
            reads.push(format!("[ -n \"${name}\" ] || exit 0"));
        }
        // dash's echo turns the escapes in JSON into line ends.
        command = renamed(&command, &lookup.name, name, is_nested)
            .replace(&format!("echo \"${name}\" |"), &format!("printf \"%s\\n\" \"${name}\" |"));
    }
    exam.new_command(format!(
        "{}{}; {command}",
        if wanted.len() > 1 { "payload=$(cat); " } else { "" },
        reads.join("; ")
    ))
}

fn meets_calls_without_a_file(exam: &Exam) -> bool {
    let lacks_one =
        |name: &&str| tools::named(name).is_some_and(|tool| !tool.has_field("file_path"));
    exam.tools().is_none_or(|names| names.iter().any(lacks_one))
}

/// Renames a variable, quoting each use that is bare. With `into_single_quotes`, those hold shell too.
fn renamed(command: &str, old: &str, new: &str, into_single_quotes: bool) -> String {
    let (mut out, mut rest) = (String::new(), command);
    // The open double quotes of each enclosing substitution, and whether single quotes are open.
    let (mut in_double, mut in_single) = (vec![false], false);
    while let Some(c) = rest.chars().next() {
        let depth = in_double.len() - 1;
        let is_whole = |after: &&str| !after.starts_with(|c: char| c.is_alphanumeric() || c == '_');
        let plain = rest
            .strip_prefix(&format!("${{{old}}}"))
            .or(rest.strip_prefix(&format!("${old}")).filter(is_whole));
        if let Some(after) = plain.filter(|_| !in_single || into_single_quotes) {
            let use_it = if is_whole(&after) { format!("${new}") } else { format!("${{{new}}}") };
            out += &if in_double[depth] { use_it } else { format!("\"{use_it}\"") };
            rest = after;
            continue;
        }
        if let Some(after) = rest.strip_prefix(&format!("${{{old}")).filter(is_whole) {
            (out, rest) = (format!("{out}${{{new}"), after);
            continue;
        }
        let mut length = c.len_utf8();
        match c {
            '\\' if !in_single || into_single_quotes => {
                length += rest[1..].chars().next().map_or(0, char::len_utf8)
            }
            '\'' if !in_double[depth] => in_single = !in_single,
            _ if in_single && !into_single_quotes => {}
            '"' => in_double[depth] = !in_double[depth],
            '(' if out.ends_with('$') => in_double.push(false),
            ')' if depth > 0 && !in_double[depth] => drop(in_double.pop()),
            _ => {}
        }
        out += &rest[..length];
        rest = &rest[length..];
    }
    out
}
