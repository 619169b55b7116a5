//! Which tool a project uses for a file, and where that tool is installed.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::host::{self, files, folders};
use crate::runtime::Shortfall;
use crate::text::among;

pub struct Tool {
    pub name: &'static str,
    pub extensions: &'static str,
    pub args: &'static [&'static str],
    /// What shows that a project uses it: a file's name, and text that the file must hold.
    /// With none, it is used wherever it is installed.
    pub signs: &'static [(&'static str, &'static str)],
}

pub struct Choice {
    pub tool: &'static Tool,
    /// The nearest folder with its configuration, which is where it runs.
    pub folder: PathBuf,
}

/// The folders from `folder` up to the top of its repository. The home folder is no project.
pub fn upwards(folder: &Path) -> impl Iterator<Item = &Path> {
    let home = folders::home().unwrap_or_default();
    let mut is_past_top = false;
    folder.ancestors().take_while(move |folder| {
        !std::mem::replace(&mut is_past_top, folder.join(".git").exists()) && *folder != home
    })
}

impl Tool {
    fn has_sign_in(&self, folder: &Path, names: &[PathBuf]) -> bool {
        self.signs.iter().any(|(name, text)| {
            let mut matching =
                names.iter().filter(|path| crate::text::wildcard(name, files::name(path)));
            matching.any(|path| {
                text.is_empty()
                    || files::text(&folder.join(path)).is_some_and(|content| content.contains(text))
            })
        })
    }
}

fn is_shell_script(path: &Path) -> bool {
    let mut head = [0; 64];
    let length = File::open(path).and_then(|mut file| file.read(&mut head)).unwrap_or(0);
    let head = String::from_utf8_lossy(&head[..length]);
    let line = head.strip_prefix("#!").and_then(|text| text.lines().next()).unwrap_or_default();
    line.split([' ', '/']).any(|word| among(word, "sh bash dash"))
}

/// The tool for a file. The recipe named after a tool always gets that tool; any other gets the
/// one whose sign is nearest.
pub fn choose(tools: &'static [Tool], recipe: &str, path: &Path) -> Option<Choice> {
    let is_single = tools.iter().any(|tool| tool.name == recipe);
    let extension = match files::extension(path) {
        "" if is_shell_script(path) => "sh".into(),
        extension => extension.to_lowercase(),
    };
    let fitting: Vec<_> = tools
        .iter()
        .filter(|tool| among(&extension, tool.extensions) && (!is_single || tool.name == recipe))
        .collect();
    let folder = path.parent().filter(|_| !fitting.is_empty())?;
    let signed = upwards(folder).find_map(|folder| {
        let names = files::entries(folder);
        Some(Choice {
            tool: fitting.iter().find(|tool| tool.has_sign_in(folder, &names))?,
            folder: folder.to_owned(),
        })
    });
    signed.or_else(|| {
        Some(Choice {
            tool: fitting.iter().find(|tool| is_single || tool.signs.is_empty())?,
            folder: folder.to_owned(),
        })
    })
}

/// The tools that the project at `folder` shows a sign of using.
pub fn in_use(tools: &'static [Tool], folder: &Path) -> Vec<&'static Tool> {
    let listings: Vec<_> = upwards(folder).map(|folder| (folder, files::entries(folder))).collect();
    let mut used: Vec<&Tool> = Vec::new();
    for tool in tools
        .iter()
        .filter(|tool| listings.iter().any(|(folder, names)| tool.has_sign_in(folder, names)))
    {
        if used.iter().all(|earlier| earlier.extensions != tool.extensions) {
            used.push(tool);
        }
    }
    used
}

/// A program that the project has installed for itself.
pub fn in_project(name: &str, folder: &Path) -> Option<PathBuf> {
    let scripts = if cfg!(windows) { "Scripts" } else { "bin" };
    let own = upwards(folder).flat_map(|folder| {
        [
            folder.join("node_modules/.bin"),
            folder.join(".venv").join(scripts),
            folder.join("venv").join(scripts),
        ]
    });
    let active =
        host::variable("VIRTUAL_ENV").map(|environment| Path::new(&environment).join(scripts));
    own.chain(active)
        .filter(|folder| folder.is_dir())
        .find_map(|folder| which::which_in(folder.join(name), None::<&str>, &folder).ok())
}

pub fn locate(name: &str, folder: &Path) -> Option<PathBuf> {
    in_project(name, folder).or_else(|| host::find_program(name))
}

pub fn not_installed(name: &str) -> String {
    format!("{name} is not in node_modules/.bin, a virtual environment or on PATH")
}

/// The tools that a recipe would run in this project but cannot find.
pub fn missing(tools: &'static [Tool], recipe: &str, project: &Path) -> Vec<Shortfall> {
    let single = tools.iter().find(|tool| tool.name == recipe);
    let wanted = single.map_or_else(|| in_use(tools, project), |tool| vec![tool]);
    // In a monorepo, a package may have the tool although the top does not.
    let packages = || {
        files::entries(project)
            .into_iter()
            .filter(|path| among(files::name(path), "packages apps"))
            .flat_map(|path| files::entries(&path))
            .chain(files::entries(project))
    };
    let is_in_a_package = |name| {
        packages().take(200).any(|package| {
            package.join("node_modules/.bin").join(name).exists()
                || package.join(".venv/bin").join(name).exists()
        })
    };
    let missing: Vec<_> = wanted
        .iter()
        .filter(|tool| locate(tool.name, project).is_none() && !is_in_a_package(tool.name))
        .collect();
    let shortfall = |tool: &&&Tool| Shortfall {
        is_total: missing.len() == wanted.len(),
        cause: format!("{recipe} needs {} here, but {}", tool.name, not_installed("it")),
        remedy: format!("install {}; hookctl never downloads a tool", tool.name),
    };
    missing.iter().map(shortfall).collect()
}
