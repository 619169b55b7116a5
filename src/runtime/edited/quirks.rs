//! What single formatters need, so that each leaves alone what it should.

use std::path::Path;
use std::process::{Command, Output};

use gix_glob::pattern::Case;

use super::tools;
use crate::host::{files, git, paths};

fn toml_file(path: &Path) -> Option<toml::Table> {
    files::text(path)?.parse().ok()
}

/// Given a path, rustfmt would also rewrite every module that the file declares.
pub fn rustfmt(command: &mut Command, path: &Path) -> std::io::Result<Output> {
    let edition_in = |folder: &Path| {
        let manifest = toml_file(&folder.join("Cargo.toml"))?;
        let shared = manifest.get("workspace").and_then(|workspace| workspace.get("package"));
        let mut packages = manifest.get("package").into_iter().chain(shared);
        packages.find_map(|package| package.get("edition")?.as_str()).map(str::to_owned)
    };
    let edition = path.parent().and_then(|folder| tools::upwards(folder).find_map(edition_in));
    command.args(edition.iter().flat_map(|edition| ["--edition", edition]));
    let before = std::fs::read(path)?;
    let output =
        command.env("RUSTUP_AUTO_INSTALL", "0").stdin(std::fs::File::open(path)?).output()?;
    let is_new = output.status.success() && !output.stdout.is_empty() && output.stdout != before;
    if is_new && std::fs::read(path)? == before {
        std::fs::write(path, &output.stdout)?;
    }
    Ok(output)
}

/// prettier itself reads only the ignore file of the folder that it runs in.
pub fn prettier_ignores(path: &Path) -> bool {
    let verdict = |folder: &Path| {
        let relative = paths::to_shell(path.strip_prefix(folder).ok()?.to_str()?);
        let list = files::text(&folder.join(".prettierignore"))?;
        git::ignore_verdict(&list, &relative, Case::Sensitive)
    };
    path.parent().and_then(|folder| tools::upwards(folder).find_map(verdict)).unwrap_or(false)
}

/// To a file that it is given by name, black applies only `force-exclude`.
pub fn black_exclusions(folder: &Path) -> Option<String> {
    let project = toml_file(&folder.join("pyproject.toml"))?;
    let settings = project.get("tool")?.get("black")?.as_table()?;
    let excluded = settings.iter().filter(|(key, _)| key.ends_with("exclude"));
    let patterns: Vec<_> = excluded.filter_map(|(_, pattern)| pattern.as_str()).collect();
    // A pattern of several lines may end in a comment.
    let joint = if patterns.concat().contains('\n') { "\n|" } else { "|" };
    (!patterns.concat().is_empty()).then(|| format!("--force-exclude={}", patterns.join(joint)))
}

/// clang-format takes any text, and indents all that follows an unclosed bracket.
pub fn has_unpaired_brackets(path: &Path) -> bool {
    const NOT_CODE: &str =
        r#"(?s)//[^\n]*|/\*.*?\*/|R"\w*\(.*?\)\w*"|"(\\.|[^"\\\n])*"|'(\\[^']+|\\'|[^'\\])'"#;
    let text = files::text(path).unwrap_or_default();
    let code = regex_lite::Regex::new(NOT_CODE).expect("it is valid").replace_all(&text, "");
    let is_unpaired =
        |[open, close]: [char; 2]| code.matches(open).count() != code.matches(close).count();
    // Each arm of an #if may open a bracket of its own.
    !code.contains("#el") && [['{', '}'], ['(', ')']].into_iter().any(is_unpaired)
}
