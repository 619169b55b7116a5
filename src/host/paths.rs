//! Paths as shells write them: text with forward slashes, `C:\x` as Git Bash's `/c/x`.

use std::path::{Path, PathBuf};

use gix_glob::wildmatch::Mode;

use super::Platform;

/// Whether the text starts like `C:\` or `C:/`.
pub fn has_drive(text: &str) -> bool {
    matches!(text.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// Rewrites a path of either platform in the shell's form.
pub fn to_shell(text: &str) -> String {
    let text = text.strip_prefix(r"\\?\").unwrap_or(text).replace('\\', "/");
    if has_drive(&text) {
        format!("/{}{}", text[..1].to_ascii_lowercase(), &text[2..])
    } else {
        text
    }
}

/// A path of this machine in the shell's form.
pub fn of(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { to_shell(&text) } else { text.into_owned() }
}

/// The reverse of [`of`].
pub fn native(path: &str) -> PathBuf {
    to_native(path, Platform::CURRENT).into()
}

fn to_native(path: &str, platform: Platform) -> String {
    match (platform, path.as_bytes()) {
        (Platform::Windows, [b'/', letter] | [b'/', letter, b'/', ..])
            if letter.is_ascii_alphabetic() =>
        {
            format!(
                "{}:\\{}",
                letter.to_ascii_uppercase() as char,
                path.get(3..).unwrap_or("").replace('/', "\\")
            )
        }
        _ => path.to_owned(),
    }
}

/// Resolves `path` against `folder`, removing `.` and `..` without looking at the disk.
pub fn join(folder: &str, path: &str) -> String {
    let converted = has_drive(path).then(|| to_shell(path));
    let path = converted.as_deref().unwrap_or(path);
    let base = if path.starts_with('/') { "" } else { folder };
    let mut names = Vec::new();
    for name in base.split('/').chain(path.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            name => names.push(name),
        }
    }
    format!("/{}", names.join("/"))
}

/// The folder and the name of an absolute path.
pub fn split(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some(pair) => pair,
        None => (".", path),
    }
}

/// What is left of `path` below `folder`; empty for the folder itself.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Matches a glob, in which `*` stays within one name and `**` does not.
pub fn glob_matches(pattern: &str, text: &str) -> bool {
    gix_glob::wildmatch(pattern.into(), text.into(), Mode::NO_MATCH_SLASH_LITERAL)
}

/// A path for people: relative to `start`, else from `~`.
pub fn display(path: &Path, start: &Path, home: &Path) -> String {
    match (path.strip_prefix(start), path.strip_prefix(home)) {
        (Ok(rest), _) if !home.starts_with(start) && rest != Path::new("") => {
            rest.display().to_string()
        }
        (_, Ok(rest)) if rest == Path::new("") => "~".into(),
        (_, Ok(rest)) => Path::new("~").join(rest).display().to_string(),
        _ => path.display().to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_paths_round_trip() {
        assert_eq!(to_shell(r"C:\Users\Dev"), "/c/Users/Dev");
        assert_eq!(to_native("/c/Users/Dev", Platform::Windows), r"C:\Users\Dev");
        assert_eq!(to_native("/c", Platform::Windows), r"C:\");
        assert_eq!(to_native("/c/x", Platform::Linux), "/c/x");
    }

    #[test]
    fn joining_resolves_dots() {
        assert_eq!(join("/a/b", "../c/./d/"), "/a/c/d");
        assert_eq!(join("/a", "/../.."), "/");
        assert_eq!(join("/a", r"D:\x\..\y"), "/d/y");
    }

    #[test]
    fn below_respects_name_boundaries() {
        assert_eq!(below("/a/bc", "/a/b"), None);
        assert_eq!(below("/a/b/c", "/a/b"), Some("c"));
        assert_eq!(below("/a", "/"), Some("a"));
    }
}
