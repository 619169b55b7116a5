//! Script files: those that a recipe ships, and the one that `hookctl new` starts.

use std::path::{Path, PathBuf};

use super::planner::Planner;
use super::{HookDraft, custom};
use crate::client::events::{self, ExitTwo};
use crate::edit::history;
use crate::error::{Error, Result};
use crate::host::files;
use crate::recipes::Recipe;
use crate::recipes::call::Target;
use crate::settings::{Planned, Scope, in_claude_folder};
use crate::shell;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    Sh,
    Python,
}

/// The path of something in a scope's `hooks` folder, and the shell word for it.
fn place_of(planner: &Planner, target: &Target, name: &str) -> (PathBuf, String) {
    let place = &planner.setup.place;
    let folder = match target.scope {
        Scope::User => place.config.join("hooks"),
        Scope::Project => in_claude_folder(place.project_folder(), "hooks"),
        Scope::Local => in_claude_folder(&place.local_folder(), "hooks"),
    };
    let path = folder.join(name);
    // The local layer also loads in subfolders and worktrees, where CLAUDE_PROJECT_DIR is another folder.
    let word = if target.scope == Scope::Project {
        format!("\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/{name}")
    } else {
        target.path_word(&path)
    };
    (path, word)
}

fn write(planner: &mut Planner, path: &Path, text: &str, scope: Scope) -> Result<()> {
    let document = planner.document(path);
    planner.plan.put(&document, Planned { bytes: Some(text.into()), mode: Some(0o755) })?;
    if scope == Scope::Local && !document.exists() { planner.keep_out_of_git(path) } else { Ok(()) }
}

/// Whether a file is neither the recipe's text nor anything that hookctl wrote there.
fn is_edited(planner: &Planner, path: &Path, text: &str) -> bool {
    let now = &planner.document(path).bytes;
    let mut changes = history::here(&planner.setup.place).flatten().flat_map(|it| it.changes());
    now.as_ref().is_some_and(|now| now != text.as_bytes())
        && !changes.any(|change| change.path == path && change.after.bytes == *now)
}

/// A local hook's command as the team can run it. The scripts that it names are shown to git.
pub fn share(planner: &mut Planner, command: &str) -> Result<String> {
    let (place, mut command) = (&planner.setup.place, command.to_owned());
    let [local, project] = [Scope::Local, Scope::Project].map(|scope| Target::here(scope, place));
    for path in files::entries(&place_of(planner, &project, "").0) {
        let [(_, own), (_, shared)] =
            [&local, &project].map(|target| place_of(planner, target, files::name(&path)));
        if command.contains(&own) && shell::is_bare(files::name(&path)) {
            command = command.replace(&own, &shared);
            planner.show_to_git(&path)?;
        }
    }
    Ok(command)
}

/// Plans a recipe's scripts, and returns the shell word for their folder.
pub fn install(planner: &mut Planner, recipe: &Recipe, target: &Target) -> Result<String> {
    let (folder, word) = place_of(planner, target, &recipe.name);
    for script in &recipe.scripts {
        let (path, text) = (folder.join(script.name()), script.text.as_deref().unwrap_or_default());
        if planner.force || !is_edited(planner, &path, text) {
            write(planner, &path, text, target.scope)?;
        } else {
            let shown = planner.setup.place.show(&path);
            planner.plan.warn(format!("{shown} has been edited and is kept; --force replaces it."));
        }
    }
    Ok(word)
}

pub fn new_script(
    planner: &mut Planner,
    name: &str,
    language: Language,
    hook: &HookDraft,
    scope: Scope,
) -> Result<String> {
    if !name.starts_with(char::is_alphanumeric)
        || !name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    {
        return Err(Error::usage(format!("`{name}` is not a plain file name"))
            .hint("use letters, digits and hyphens"));
    }
    let (template, ending) = match language {
        Language::Sh => (include_str!("templates/hook.sh"), "sh"),
        Language::Python => (include_str!("templates/hook.py"), "py"),
    };
    let file_name = format!("{}.{ending}", name.trim_end_matches(&format!(".{ending}")));
    let target = Target::here(scope, &planner.setup.place);
    let (path, word) = place_of(planner, &target, &file_name);
    if path.symlink_metadata().is_ok() {
        return Err(Error::refused(format!("{} exists already", planner.setup.place.show(&path)))
            .hint("choose another name"));
    }
    let event = events::typed(hook.event.as_deref().unwrap_or("PreToolUse"))?;
    let matcher = hook.matcher.clone().or(event
        .is_about_a_tool()
        .then(|| if event.name == "PostToolUse" { "Edit|Write" } else { "Bash" }.into()));
    let tool = matcher
        .as_deref()
        .and_then(|matcher| crate::client::tools::named(matcher.split('|').next()?));
    let field = match (tool, event.subject) {
        (Some(tool), _) if event.is_about_a_tool() => format!("tool_input.{}", tool.main_field()),
        (_, events::Subject::Tool) => "tool_name".into(),
        (_, events::Subject::OneOf(field, _) | events::Subject::Open(field, _))
            if event.exit_two != ExitTwo::Continues =>
        {
            field.into()
        }
        _ => ["last_assistant_message", "prompt"]
            .into_iter()
            .find(|field| event.has_field(field))
            .unwrap_or("cwd")
            .into(),
    };
    let effect = event.exit_two.to_string();
    let has_jq = crate::host::find_program("jq").is_some();
    let reader = if has_jq {
        "jq -r \".$1 // empty\"".to_owned()
    } else {
        format!("{} \"$1\"", target.shell_call(&["field".into()]))
    };
    let keys: String = field
        .split('.')
        .map(|key| format!(".get(\"{key}\", {})", if key == "tool_input" { "{}" } else { "\"\"" }))
        .collect();
    let wanted = |line: &&str| {
        (!line.starts_with("@stop ") || event.exit_two == ExitTwo::Continues)
            && (!line.starts_with("@two ") || event.exit_two != ExitTwo::Nothing)
    };
    let text: String = template
        .split_inclusive('\n')
        .filter(wanted)
        .map(|line| line.trim_start_matches("@stop ").trim_start_matches("@two "))
        .collect();
    let fills = [
        ("@EVENT@", event.name),
        ("@EFFECT@", &effect),
        ("@FIELD@", &field),
        ("@READER@", &reader),
        ("@KEYS@", &keys),
    ];
    write(
        planner,
        &path,
        &fills.iter().fold(text, |text, (mark, fill)| text.replace(mark, fill)),
        scope,
    )?;

    let mut hook =
        HookDraft { event: Some(event.name.into()), matcher, fields: hook.fields.clone() };
    hook.fields.insert("command".into(), word.into());
    custom::add(planner, &hook, scope)?;
    planner.plan.note(format!(
        "Edit {}, then try it with `hookctl test {}`.",
        planner.setup.place.show(&path),
        event.name
    ));
    Ok(format!("new {file_name} ({scope})"))
}
