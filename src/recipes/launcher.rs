//! Where this hookctl can be found again when the client's `PATH` lacks it.

use std::path::{Path, PathBuf};

use crate::host::{self, files, paths};
use crate::text::{among, mentions};

#[derive(Debug, Clone)]
pub struct Launcher {
    /// The folder that holds the program.
    pub folder: PathBuf,
    /// Why that folder may not last, if it may not.
    pub doubt: Option<&'static str>,
}

impl Launcher {
    /// Prefers the name that an installer keeps pointing at the current version over the file behind it.
    pub fn find() -> Self {
        let real = std::env::current_exe().and_then(dunce::canonicalize).unwrap_or_default();
        let invoked = std::env::args_os()
            .next()
            .map(PathBuf::from)
            .filter(|path| path.components().count() > 1);
        let homebrew = real
            .ancestors()
            .find(|folder| files::name(folder) == "Cellar")
            .map(|cellar| cellar.with_file_name("bin/hookctl"));
        let names = [
            host::find_program("hookctl"),
            invoked.and_then(|path| std::path::absolute(path).ok()),
            homebrew,
        ];
        let is_this_program =
            |name: &PathBuf| dunce::canonicalize(name).is_ok_and(|target| target == real);
        let launchers: Vec<_> = names
            .into_iter()
            .flatten()
            .filter(is_this_program)
            .chain([real.clone()])
            .map(|name| Self::at(&name))
            .collect();
        launchers.iter().find(|launcher| launcher.doubt.is_none()).unwrap_or(&launchers[0]).clone()
    }

    fn at(program: &Path) -> Self {
        let folder = program.parent().unwrap_or(program).to_owned();
        let home = host::folders::home().unwrap_or_default();
        let is_temporary = folder.starts_with(std::env::temp_dir()) && !folder.starts_with(&home);
        let doubt = match crate::shell::program_name(files::name(program)) {
            "hookctl" => doubt(&paths::to_shell(
                &folder.strip_prefix(&home).unwrap_or(&folder).to_string_lossy(),
            )),
            _ => Some("the program there is not called hookctl"),
        };
        Self { doubt: doubt.or(is_temporary.then_some("it is a temporary folder")), folder }
    }
}

fn doubt(folder: &str) -> Option<&'static str> {
    let has = |names: &str| folder.split('/').any(|name| among(name, names));
    let is_version = |name: &str| {
        name.matches('.').count() >= 2
            && name.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
    };
    if has("target") || folder.ends_with("/debug") || folder.ends_with("/release") {
        Some("it is a build folder")
    } else if has(".cache cache Cache Caches _npx") {
        Some("it is a package runner's cache")
    } else if mentions(folder, &["/nix/store/"]) || folder.split('/').any(is_version) {
        Some("it belongs to this one version")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::doubt;

    #[test]
    fn folders_that_vanish_are_doubted() {
        for folder in [
            "src/hookctl/target/release",
            ".cache/uv/archive-v0/x/bin",
            "/nix/store/abc-hookctl/bin",
            "mise/hookctl/1.2.3/bin",
        ] {
            assert!(doubt(folder).is_some(), "{folder}");
        }
        for folder in [".cargo/bin", ".local/bin", "/opt/homebrew/bin", "/c/Program Files/hookctl"]
        {
            assert_eq!(doubt(folder), None, "{folder}");
        }
    }
}
