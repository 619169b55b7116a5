//! Scripts and programs, each looked up once however many hooks use it.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::python;
use crate::client::Setup;
use crate::host::{self, files, paths};
use crate::settings::Document;
use crate::shell::syntax::Node;
use crate::shell::{self, ParseError};

/// A larger file is a built program or a bundle, not a script to read.
const SCRIPT_LIMIT: u64 = 512 * 1024;
/// Folders that login shells add to `PATH`, below the home folder or absolute.
const LOGIN_FOLDERS: &str = ".local/bin bin .cargo/bin go/bin .bun/bin .deno/bin .volta/bin \
    .pyenv/shims .rbenv/shims .asdf/shims .local/share/mise/shims .local/share/pnpm \
    .npm-global/bin /opt/homebrew/bin /usr/local/bin /usr/local/go/bin";

pub struct ScriptFile {
    pub unit: usize,
    pub document: Arc<Document>,
    tree: OnceCell<Result<Arc<Node>, ParseError>>,
}

impl ScriptFile {
    /// The words after `#!`.
    pub fn shebang(&self) -> Option<Vec<&str>> {
        Some(self.document.text.strip_prefix("#!")?.lines().next()?.split_whitespace().collect())
    }

    /// The program that its first line names, looking through `env`.
    pub fn interpreter(&self) -> Option<&str> {
        let words = self.shebang()?;
        let is_env = shell::program_name(words.first()?) == "env";
        words
            .into_iter()
            .skip(usize::from(is_env))
            .find(|word| !word.starts_with('-') && !word.contains('='))
    }

    pub fn has_crlf(&self) -> bool {
        self.document.text.contains("\r\n")
    }

    pub fn tree(&self) -> &Result<Arc<Node>, ParseError> {
        self.tree.get_or_init(|| shell::parse(&self.document.text).map(Arc::new))
    }
}

type NameAndSearchPath = (String, Option<String>);

pub struct Disk<'a> {
    pub setup: &'a Setup,
    scripts: RefCell<HashMap<String, Option<Rc<ScriptFile>>>>,
    programs: RefCell<HashMap<NameAndSearchPath, Option<PathBuf>>>,
    login_folders: OnceCell<String>,
    python_folders: RefCell<HashMap<PathBuf, Option<Rc<[PathBuf]>>>>,
}

impl<'a> Disk<'a> {
    pub fn new(setup: &'a Setup) -> Self {
        Self {
            setup,
            scripts: RefCell::default(),
            programs: RefCell::default(),
            login_folders: OnceCell::new(),
            python_folders: RefCell::default(),
        }
    }

    pub fn mode(&self, path: &str) -> Option<u32> {
        self.setup.overlay.mode(&paths::native(path))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.mode(path).is_some()
            || paths::native(path).exists()
            || (cfg!(windows) && paths::native(&format!("{path}.exe")).exists())
    }

    pub fn script(&self, path: &str) -> Option<Rc<ScriptFile>> {
        let mut scripts = self.scripts.borrow_mut();
        let unit = scripts.len() + 1;
        let read = || {
            let native = paths::native(path);
            // What a package manager installed is its own business.
            let is_installed = crate::text::mentions(path, &["/node_modules/", "venv/bin/"])
                || path.starts_with("/usr/")
                || path.starts_with("/bin/");
            (!is_installed && !native.metadata().is_ok_and(|file| file.len() > SCRIPT_LIMIT))
                .then_some(())?;
            let bytes = self.setup.overlay.read(&native).ok()??;
            let is_text = bytes.starts_with(&[0xff, 0xfe]) || !bytes.contains(&0);
            is_text.then(|| {
                Rc::new(ScriptFile {
                    unit,
                    document: Arc::new(Document::plain(&native, Some(bytes))),
                    tree: OnceCell::new(),
                })
            })
        };
        scripts.entry(path.to_owned()).or_insert_with(read).clone()
    }

    /// A program on the hook's `PATH`, or on `search_path` if the hook sets its own.
    pub fn program(&self, name: &str, search_path: Option<&str>) -> Option<PathBuf> {
        let find = || {
            let own = search_path.filter(|_| !cfg!(windows)).map(str::to_owned);
            host::find_program_in(
                name,
                &own.or_else(|| self.setup.variable("PATH")).unwrap_or("/usr/bin:/bin".into()),
                &self.setup.place.start,
            )
        };
        self.programs
            .borrow_mut()
            .entry((name.to_owned(), search_path.map(str::to_owned)))
            .or_insert_with(find)
            .clone()
    }

    /// A program that is installed, but in a folder that is not on the hook's `PATH`.
    pub fn program_elsewhere(&self, name: &str) -> Option<PathBuf> {
        let (home, start) = (&self.setup.place.home, &self.setup.place.start);
        let folders = self.login_folders.get_or_init(|| {
            let versions = files::entries(&home.join(".nvm/versions/node"))
                .into_iter()
                .rev()
                .map(|version| version.join("bin"));
            let of_project =
                ["node_modules/.bin", ".venv/bin", "venv/bin"].map(|folder| start.join(folder));
            let all = of_project
                .into_iter()
                .chain(versions)
                .chain(LOGIN_FOLDERS.split_ascii_whitespace().map(|folder| home.join(folder)));
            std::env::join_paths(all.filter(|folder| folder.is_dir()))
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        });
        self.program(name, Some(folders)).filter(|_| !folders.is_empty())
    }

    /// Where a Python looks for modules; `None` unless its layout is the usual one of Linux.
    pub fn python_folders(&self, program: &Path) -> Option<Rc<[PathBuf]>> {
        let mut known = self.python_folders.borrow_mut();
        let find = || python::folders(program, &self.setup.place.home).map(Rc::from);
        known.entry(program.into()).or_insert_with(find).clone()
    }

    /// Whether `/bin/sh` understands bash's own syntax, as it does on macOS and Fedora.
    pub fn sh_is_bash(&self) -> bool {
        cfg!(not(target_os = "linux"))
            || dunce::canonicalize(Path::new("/bin/sh"))
                .is_ok_and(|shell| files::name(&shell) == "bash")
    }
}
