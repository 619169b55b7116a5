//! Paths that work only from one folder, or on one machine.

use super::launches::{PROJECT, call, not_found, site, spot};
use super::{Check, Rule, rule};
use crate::doctor::program::Launch;
use crate::doctor::{Action, Exam, Finding, Severity};
use crate::host::paths;
use crate::settings::SourceKind;
use crate::shell::{self};
use crate::text::among;

pub static RULES: &[Rule] = &[
    rule(
        "relative-path",
        Check::Command(relative),
        "A relative path, which breaks once the agent changes folder.",
    ),
    rule(
        "personal-path",
        Check::Command(personal),
        "A committed hook that names a folder of one machine.",
    ),
];

fn relative(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    // These fire before the agent can have moved.
    if among(exam.event.name, "Setup")
        || (exam.event.name == "SessionStart" && exam.hook.matcher.as_deref() == Some("startup"))
    {
        return Vec::new();
    }
    let finding = |launch: &Launch| {
        let text = launch.arg.text.as_str();
        let has_moved = program
            .calls()
            .any(|(index, call)| index < launch.call && among(call.name(), "cd pushd"));
        let is_relative =
            !text.starts_with('/') && !paths::has_drive(text) && !launch.arg.raw().contains('$');
        (is_relative
            && !has_moved
            && call(exam, launch).site.unit == 0
            && exam.shared.disk.exists(&launch.path))
        .then_some(())?;
        let rest = text.trim_start_matches("./");
        let (new, repair) = match exam.hook.handler.args().filter(|_| program.is_exec_form) {
            None => {
                let new = format!("{PROJECT}/{}", shell::quote(rest));
                (new.clone(), exam.new_word(&site(exam, launch), launch.arg.raw(), &new))
            }
            Some(args) => {
                let (new, at) = (format!("${{CLAUDE_PROJECT_DIR}}/{rest}"), exam.pointer());
                let at = args
                    .iter()
                    .position(|arg| *arg == text)
                    .map_or(at.with_trailing_token("command"), |index| {
                        at.with_trailing_token("args").with_trailing_token(index)
                    });
                (new.clone(), Some(Action::set(at, new)))
            }
        };
        let finding = Finding::new(
            Severity::Warning,
            spot(exam, launch),
            format!(
                "`{text}` is relative, and hooks run in whatever folder the agent has moved to"
            ),
        );
        let consequence = format!(
            "after a cd the script is not found: {}",
            not_found(exam, launch.runner.as_deref())
        );
        Some(finding.so(consequence).fix(format!("write {new}")).repaired(true, repair))
    };
    program.launches.iter().filter_map(finding).collect()
}

fn personal(exam: &Exam) -> Vec<Finding> {
    let place = &exam.setup.place;
    let finding = |launch: &Launch| {
        let is_spelt_out = launch.arg.raw().trim_start_matches(['"', '\'']).starts_with('/')
            && call(exam, launch).site.unit == 0
            && exam.command().replace(['"', '\''], "").contains(&launch.arg.text);
        let inside = paths::below(&launch.path, &paths::of(&place.start));
        (is_spelt_out
            && (inside.is_some() || paths::native(&launch.path).starts_with(&place.home)))
        .then_some(())?;
        let repair = inside.and_then(|rest| {
            exam.new_word(
                &site(exam, launch),
                launch.arg.raw(),
                &format!("{PROJECT}/{}", shell::quote(rest)),
            )
        });
        let finding = Finding::new(
            Severity::Warning,
            spot(exam, launch),
            "this committed hook names a folder of this one machine",
        );
        Some(
            finding
                .so("it fails for everyone else")
                .fix(format!("name it by {PROJECT} or \"$HOME\""))
                .repaired(true, repair),
        )
    };
    exam.program
        .launches
        .iter()
        .filter(|_| exam.setup.source_of(exam.hook).kind == SourceKind::Project)
        .filter_map(finding)
        .collect()
}
