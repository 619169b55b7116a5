//! Paths that the shell reads otherwise than their author meant.

use super::launches::{call, leading_words, not_found, site, spot};
use super::{Check, Rule, rule};
use crate::doctor::program::Launch;
use crate::doctor::{Exam, Finding, Severity};
use crate::shell::syntax::{Part, Word};
use crate::shell::trace::{Call, Site};
use crate::shell::{self};
use crate::text::among;

pub static RULES: &[Rule] = &[
    rule(
        "backslash-path",
        Check::Command(backslashes),
        "A Windows path whose backslashes the shell eats, or `%VARIABLE%`.",
    ),
    rule(
        "unexpanded-path",
        Check::Command(unexpanded),
        "`~` or a variable in quotes that keep it from being expanded.",
    ),
    rule("unquoted-path", Check::Command(unquoted), "A path that a space splits in two."),
];

fn backslashes(exam: &Exam) -> Vec<Finding> {
    let finding = |(word, site, _): (&Word, Site, &Call)| {
        let raw = word.raw.as_str();
        let error = |message: String| {
            Finding::new(Severity::Error, exam.site_spot(&site), message)
                .so("the script is not found")
        };
        if let Some(name) = raw.split('%').nth(1).filter(|name| {
            raw.matches('%').count() == 2
                && name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
        }) {
            let variable = if name == "USERPROFILE" { "HOME" } else { name };
            let new = format!(
                "\"{}\"",
                raw.replace('"', "")
                    .replace(&format!("%{name}%"), &format!("${variable}"))
                    .replace('\\', "/")
            );
            return Some(
                error(format!("%{name}% is cmd's syntax, but hooks run in a POSIX shell"))
                    .fix(format!("write {new}"))
                    .repaired(true, exam.new_word(&site, raw, &new)),
            );
        }
        let has_separator =
            raw.as_bytes().windows(2).skip(1).any(|pair| {
                pair[0] == b'\\' && (pair[1].is_ascii_alphanumeric() || pair[1] == b'.')
            });
        let is_kept = cfg!(windows)
            && word
                .parts
                .iter()
                .any(|part| matches!(part, Part::Text { text, .. } if text.contains('\\')));
        let new = raw.replace("\\\\", "/").replace('\\', "/");
        let finding = error(format!(
            "the backslashes in `{raw}` do not separate folders in the shell that runs hooks"
        ))
        .fix("use forward slashes, which work on Windows too");
        (has_separator && !is_kept).then(|| finding.repaired(true, exam.new_word(&site, raw, &new)))
    };
    leading_words(exam).filter_map(finding).collect()
}

fn unexpanded(exam: &Exam) -> Vec<Finding> {
    let finding = |launch: &Launch| {
        let text = launch.arg.text.as_str();
        let new = match text.strip_prefix("~/") {
            Some(rest) => format!("\"$HOME/{}\"", shell::escape_in_quotes(rest)),
            None => text.starts_with('$').then(|| format!("\"{text}\""))?,
        };
        let finding = Finding::new(
            Severity::Error,
            spot(exam, launch),
            format!("the quotes in {} keep the shell from expanding it", launch.arg.raw()),
        );
        Some(
            finding
                .so(not_found(exam, launch.runner.as_deref()))
                .fix(format!("write {new}"))
                .repaired(true, exam.new_word(&site(exam, launch), launch.arg.raw(), &new)),
        )
    };
    exam.program
        .launches
        .iter()
        .filter(|_| !exam.program.is_exec_form)
        .filter_map(finding)
        .collect()
}

fn unquoted(exam: &Exam) -> Vec<Finding> {
    let folders = crate::client::payload::variables(exam.setup, exam.hook);
    let value = |name: &str| {
        folders
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value.clone())
            .or(exam.setup.variable(name).filter(|_| name == "HOME"))
    };
    let bare = exam.program.trace.lookups.iter().filter(|lookup| {
        !lookup.quoted && among(&lookup.name, "CLAUDE_PROJECT_DIR CLAUDE_PLUGIN_ROOT HOME")
    });
    let finding = |lookup: &crate::shell::trace::Lookup| {
        let (name, has_space) = (&lookup.name, value(&lookup.name)?.contains(' '));
        let written = exam.program.source(lookup.site.unit).get(lookup.site.at.clone())?;
        let in_test = exam.program.source(lookup.site.unit)[..lookup.site.at.start]
            .rsplit('\n')
            .next()
            .is_some_and(|line| line.contains("[["));
        (!in_test
            && !written.starts_with("[[")
            && (has_space || (name != "HOME" && lookup.site.unit == 0)))
            .then_some(())?;
        let quoted = [format!("${{{name}}}"), format!("${name}")]
            .iter()
            .find(|form| written.contains(*form))
            .map(|form| written.replacen(form, &format!("\"{form}\""), 1));
        let repair = quoted
            .filter(|_| !written.contains(['"', '\'', ' ']))
            .and_then(|quoted| exam.new_word(&lookup.site, written, &quoted));
        let finding = Finding::new(
            Severity::error_if(has_space),
            exam.site_spot(&lookup.site),
            format!("${name} is not quoted"),
        );
        let consequence = if has_space {
            "this folder's path has a space, so the shell splits it in two"
        } else {
            "it breaks in a folder whose path has a space"
        };
        Some(finding.so(consequence).fix(format!("write \"${name}\"")).repaired(true, repair))
    };
    let split = |launch: &Launch| {
        let next =
            call(exam, launch).args.iter().skip_while(|arg| arg.text != launch.arg.text).nth(1)?;
        let is_split = !exam.shared.disk.exists(&launch.path)
            && exam.shared.disk.exists(&format!("{} {}", launch.path, next.text));
        let finding = Finding::new(
            Severity::Error,
            spot(exam, launch),
            format!("the space after `{}` splits the path in two", launch.arg.raw()),
        );
        is_split.then(|| {
            finding
                .so(not_found(exam, launch.runner.as_deref()))
                .fix("put the whole path in double quotes")
        })
    };
    bare.filter_map(finding).chain(exam.program.launches.iter().filter_map(split)).collect()
}
