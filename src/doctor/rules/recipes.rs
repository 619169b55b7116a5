//! Installed recipes that cannot do their job.

use super::{Check, Rule, rule};
use crate::doctor::{Exam, Finding, Severity};
use crate::host::paths;
use crate::settings::SourceKind;
use crate::{recipes, runtime};

pub static RULES: &[Rule] = &[
    rule(
        "recipe-options",
        Check::Entry(options),
        "A `hookctl run` line with an unknown recipe, option or value.",
    ),
    rule(
        "hookctl-missing",
        Check::Entry(hookctl_missing),
        "A recipe whose command does not find hookctl.",
    ),
    rule(
        "recipe-needs",
        Check::Entry(needs),
        "A formatter, linter or test command that a recipe needs and cannot find.",
    ),
];

fn read_options(exam: &Exam) -> Option<crate::error::Result<(recipes::Recipe, recipes::Options)>> {
    let invocation =
        exam.recipe.as_ref().filter(|recipe| recipe.is_built_in && recipe.name != "field")?;
    let unknown = || {
        crate::error::Error::refused(format!(
            "this hookctl has no recipe called `{}`",
            invocation.name
        ))
        .hint("upgrade hookctl, or correct the name")
    };
    Some(recipes::built_in(&invocation.name).ok_or_else(unknown).and_then(|recipe| {
        let options = invocation.options(&recipe, None)?;
        runtime::check_options(&recipe.name, &options).map(|()| (recipe, options))
    }))
}

fn options(exam: &Exam) -> Vec<Finding> {
    let is_plain = |recipe: &recipes::call::Invocation| {
        recipe.flags.is_empty() && recipes::built_in_names().any(|name| name == recipe.name)
    };
    if exam.recipe.as_ref().is_none_or(is_plain) {
        return Vec::new();
    }
    let finding = |error: crate::error::Error| {
        let is_guard =
            exam.recipe.as_ref().is_some_and(|recipe| runtime::guard::is_guard(&recipe.name));
        let finding = Finding::new(Severity::Error, exam.field_spot("command"), error.message);
        finding
            .so(if is_guard { "the guard stops every call" } else { "the hook fails each time" })
            .fix(error.hints.first().map_or("correct the flag", String::as_str))
    };
    read_options(exam).and_then(Result::err).map(finding).into_iter().collect()
}

fn hookctl_missing(exam: &Exam) -> Vec<Finding> {
    let recipe = exam
        .recipe
        .as_ref()
        .filter(|recipe| recipe.is_built_in && !exam.setup.place.committed_only);
    let Some((recipe, (_, call))) = recipe.zip(exam.program.calls().next()) else {
        return Vec::new();
    };
    let (disk, program) = (&exam.shared.disk, &call.args[0].text);
    let is_found = match program.contains(['/', '\\']) {
        true => disk.exists(&paths::join(&call.folders[0], program)),
        false => disk.program(program, call.search_path.as_deref()).is_some(),
    };
    if is_found {
        return Vec::new();
    }
    let kind = exam.setup.source_of(exam.hook).kind;
    let advice = match kind {
        SourceKind::User | SourceKind::Local => format!(
            "run `hookctl add {} --scope {}` to record where it is now",
            recipe.name,
            kind.name()
        ),
        _ => "put hookctl's folder on the PATH that Claude Code starts with".into(),
    };
    let consequence = if recipe.blocks_if_missing {
        "every call that it guards is blocked"
    } else {
        "the hook fails each time, and nothing is blocked"
    };
    vec![
        Finding::new(
            Severity::Error,
            exam.field_spot("command"),
            "hookctl is not on this hook's PATH",
        )
        .so(consequence)
        .fix(advice),
    ]
}

fn needs(exam: &Exam) -> Vec<Finding> {
    let is_first = |recipe: &&recipes::call::Invocation| {
        runtime::has_needs(&recipe.name)
            && !exam.setup.place.committed_only
            && exam.event.name != "UserPromptSubmit"
    };
    let Some((recipe, options)) =
        exam.recipe.as_ref().filter(is_first).and_then(|_| read_options(exam)?.ok())
    else {
        return Vec::new();
    };
    let finding = |shortfall: runtime::Shortfall| {
        let finding = Finding::new(
            Severity::error_if(shortfall.is_total),
            exam.field_spot("command"),
            shortfall.cause,
        );
        finding.so("that part of its work is not done").fix(shortfall.remedy)
    };
    let secrets = recipe.options.iter().filter(|option| option.secret);
    let variables = secrets.filter_map(|option| options.text(option.name())?.strip_prefix("env:"));
    let unset = variables.filter(|name| exam.setup.variable(name).is_none());
    let unset = unset.map(|name| runtime::Shortfall {
        is_total: false,
        cause: format!("{} reads ${name}, which is not set here", recipe.name),
        remedy: "set it in your shell, or under `env` in a personal layer".into(),
    });
    runtime::shortfalls(&recipe.name, &options, exam.setup.place.project_folder())
        .into_iter()
        .chain(unset)
        .map(finding)
        .collect()
}
