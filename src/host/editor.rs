//! The user's editor, opened at a line.

use std::path::Path;

use crate::error::{Error, Result};
use crate::text::among;

pub fn open(path: &Path, line: usize) -> Result<()> {
    let editor = super::variable("VISUAL")
        .or_else(|| super::variable("EDITOR"))
        .unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.into());
    let words = words(&editor, &path.to_string_lossy(), line);
    let program = super::find_program(&words[0]).unwrap_or_else(|| words[0].clone().into());
    let failed = |error| {
        Error::refused(format!("cannot start the editor `{editor}`: {error}"))
            .hint("set EDITOR to an installed editor")
    };
    std::process::Command::new(program).args(&words[1..]).status().map(drop).map_err(failed)
}

fn words(editor: &str, path: &str, line: usize) -> Vec<String> {
    let split =
        shlex::split(editor).filter(|words| !words.is_empty() && !Path::new(editor).is_file());
    let mut words = split.unwrap_or_else(|| vec![editor.into()]);
    let place = match crate::shell::program_name(&words[0]) {
        name if among(name, "code code-insiders codium cursor windsurf") => {
            vec!["--goto".into(), format!("{path}:{line}")]
        }
        name if among(name, "subl zed hx helix") => vec![format!("{path}:{line}")],
        "notepad" => vec![path.into()],
        _ => vec![format!("+{line}"), path.into()],
    };
    words.extend(place);
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_editor_is_told_the_line_its_own_way() {
        assert_eq!(super::words("vim", "/a b", 7), ["vim", "+7", "/a b"]);
        assert_eq!(super::words("code --wait", "/a", 7), ["code", "--wait", "--goto", "/a:7"]);
    }
}
