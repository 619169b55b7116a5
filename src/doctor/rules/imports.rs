//! Modules that a Python or JavaScript file imports before it does anything.

use std::path::{Path, PathBuf};

use super::{Check, Rule, rule};
use crate::doctor::program::foreign::Foreign;
use crate::doctor::{Exam, Finding, Severity};
use crate::host::{files, paths};
use crate::shell::{Interpreter, program_name};
use crate::text::{among, mentions};

pub static RULES: &[Rule] = &[
    rule(
        "missing-module",
        Check::Command(missing_module),
        "A Python or JavaScript import of something that is not there.",
    ),
    rule(
        "require-in-module",
        Check::Command(require_in_module),
        "`require` in a file that Node runs as an ES module.",
    ),
];

/// Python's modules that may be compiled in, and so have no file.
const COMPILED_IN: &str = "array atexit audioop binascii builtins cmath errno faulthandler fcntl gc grp \
    itertools marshal math mmap posix pwd pyexpat readline resource select spwd sys syslog \
    termios time unicodedata zlib";

const REQUIRES: &[&str] = &["= require(", "=require("];
const NODES_OWN: &str = "assert async_hooks buffer child_process cluster console constants crypto \
    dgram diagnostics_channel dns domain events fs http http2 https inspector module net os path \
    perf_hooks process punycode querystring readline repl stream string_decoder sys timers tls \
    trace_events tty url util v8 vm wasi worker_threads zlib";

/// A script's real path, the code in it, and the interpreter as it is named.
fn scripts<'a>(exam: &'a Exam) -> impl Iterator<Item = (PathBuf, &'a Foreign, &'a str)> {
    exam.program.launches.iter().filter_map(|launch| {
        let script = launch.script.as_ref()?;
        let code = exam.program.foreign.iter().find(|code| code.site(0..0).unit == script.unit)?;
        let call = &exam.program.trace.calls[launch.call];
        let interpreter = match launch.runner {
            Some(_) => &call.args.first()?.text,
            None => script.interpreter()?,
        };
        // A package runner or a PATH of the hook's own brings other modules.
        (call.frame.wrapper.is_none() && call.search_path.is_none()).then_some(())?;
        Some((dunce::canonicalize(paths::native(&launch.path)).ok()?, code, interpreter))
    })
}

/// The lines that are not indented, so not in a `try` or a function, with their offsets.
fn top_lines(code: &Foreign) -> impl Iterator<Item = (usize, &str)> {
    let lines = code.code.split_inclusive('\n');
    let placed = lines.scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
    placed.filter(|(_, line)| !line.starts_with([' ', '\t'])).take(500)
}

fn finding(exam: &Exam, code: &Foreign, (at, line): (usize, &str), cause: String) -> Finding {
    let site = code.site(at..at + line.trim_end().len());
    Finding::new(Severity::Error, exam.site_spot(&site), cause)
        .so(super::launches::not_found(exam, None))
}

fn missing_module(exam: &Exam) -> Vec<Finding> {
    let of_script = |(script, code, interpreter): (PathBuf, &Foreign, &str)| match code.language {
        Interpreter::Python => python_module(exam, code, script.parent()?, interpreter),
        _ => imported_file(exam, code, script.parent()?)
            .or_else(|| node_package(exam, code, script.parent()?, interpreter)),
    };
    scripts(exam).filter_map(of_script).collect()
}

/// What a line of JavaScript imports, if that is one written-out text.
fn imported(line: &str) -> Option<&str> {
    let is_import = (line.starts_with("import ") || line.starts_with("} from "))
        && !line.starts_with("import type");
    let is_require = line.starts_with("const ") && mentions(line, REQUIRES);
    (is_import || is_require).then_some(())?;
    let (_, argument) = line.split_once(if is_import { " from " } else { "require(" })?;
    let (name, rest) = argument.strip_prefix(['"', '\''])?.split_once(['"', '\''])?;
    (is_import || rest.starts_with(')')).then_some(name)
}

fn node_package(exam: &Exam, code: &Foreign, folder: &Path, node: &str) -> Option<Finding> {
    let is_knowable = program_name(node) == "node"
        && !exam.setup.place.committed_only
        && !exam.program.mentions(&["NODE_", "--import", "--require", "--loader"])
        && !is_set(exam, &["NODE_PATH", "NODE_OPTIONS"]);
    top_lines(code).filter(|_| is_knowable).find_map(|(at, line)| {
        let name = imported(line).filter(|name| !name.contains(':'))?;
        let parts = if name.starts_with('@') { 2 } else { 1 };
        let package = name.split('/').take(parts).collect::<Vec<_>>().join("/");
        let home = &exam.setup.place.home;
        let shared =
            ["/usr/share/nodejs", "/usr/lib/nodejs", ".node_modules"].map(|path| home.join(path));
        let mut folders = folder.ancestors().map(|above| above.join("node_modules")).chain(shared);
        let is_own = |above: &Path| {
            files::json(&above.join("package.json")).is_some_and(|own| own["name"] == package)
        };
        let is_missing = name.starts_with(|c: char| c.is_alphabetic() || c == '@')
            && !among(&package, NODES_OWN)
            && !folders.any(|folder| folder.join(&package).exists())
            && !folder.ancestors().any(is_own);
        is_missing.then(|| {
            finding(exam, code, (at, line), format!("the package {package} is not installed"))
                .fix("install it in the script's folder or one above; Node ignores global packages")
        })
    })
}

fn is_set(exam: &Exam, names: &[&str]) -> bool {
    names.iter().any(|name| exam.setup.variable(name).is_some())
}

fn imported_file(exam: &Exam, code: &Foreign, folder: &Path) -> Option<Finding> {
    top_lines(code).find_map(|(at, line)| {
        let name = imported(line)?;
        let path = folder.join(name);
        // A loader may add an ending, or take a .ts file for a .js one.
        let is_there = |entry: &PathBuf| {
            entry.file_stem() == path.file_stem() || entry.file_stem() == path.file_name()
        };
        let is_missing = (name.starts_with("./") || name.starts_with("../"))
            && !path.exists()
            && !files::entries(path.parent()?).iter().any(is_there);
        is_missing.then(|| {
            finding(exam, code, (at, line), format!("{name} is imported, but does not exist"))
                .fix("correct the path, or copy that file too")
        })
    })
}

fn python_module(exam: &Exam, code: &Foreign, folder: &Path, python: &str) -> Option<Finding> {
    let is_unknowable = exam.setup.place.committed_only
        || exam.program.trace.has_unknown_definitions
        || exam.program.mentions(&["sys.path", "PYTHON", "addsitedir", "activate", "'''"])
        || is_set(exam, &["PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE"]);
    (!is_unknowable && program_name(python).starts_with("python")).then_some(())?;
    let program = exam.shared.disk.program(python, None)?;
    let installed = exam.shared.disk.python_folders(&program)?;
    let is_found = |name: &str| {
        let is_its = |entry: &PathBuf| files::name(entry).split('.').next() == Some(name);
        let folders = || installed.iter().map(PathBuf::as_path).chain([folder]);
        // Listing a folder is the slow way, which only a compiled module needs.
        among(name, COMPILED_IN)
            || name.starts_with('_')
            || folders().any(|at| at.join(name).is_dir() || at.join(format!("{name}.py")).exists())
            || folders().any(|at| files::entries(at).iter().any(is_its))
    };
    // A line of a text in triple quotes is no import.
    let before_text = code.code.find("\"\"\"").unwrap_or(code.code.len());
    top_lines(code).take_while(|(at, _)| *at < before_text).find_map(|(at, line)| {
        let names = match line.strip_prefix("from ") {
            Some(rest) => rest.split_once(" import ")?.0,
            None => line.strip_prefix("import ")?.split([';', '#']).next()?,
        };
        let mut names = names.split(',').filter_map(|name| name.trim().split([' ', '.']).next());
        let is_name = |name: &&str| name.starts_with(char::is_alphabetic);
        let name = names.find(|name| is_name(name) && !is_found(name))?;
        let cause = format!("{python} has no module called {name}");
        Some(finding(exam, code, (at, line), cause).fix(format!(
            "install it for {}, or put {name}.py beside the script",
            exam.setup.place.show(&program)
        )))
    })
}

fn require_in_module(exam: &Exam) -> Vec<Finding> {
    let of_script = |(script, code, interpreter): (PathBuf, &Foreign, &str)| {
        let is_plain =
            program_name(interpreter) == "node" && !mentions(&code.code, &["createRequire"]);
        let line = top_lines(code).find(|(_, line)| is_plain && mentions(line, REQUIRES))?;
        let cause = match files::extension(&script) {
            "mjs" => "its name ends in .mjs".into(),
            "js" => {
                let mut packages = script.ancestors().map(|folder| folder.join("package.json"));
                let package = packages.find(|package| package.is_file())?;
                (files::json(&package)?["type"] == "module").then_some(())?;
                format!("{} says \"type\": \"module\"", exam.setup.place.show(&package))
            }
            _ => return None,
        };
        let cause = format!("Node has no `require` in this file, because {cause}");
        Some(finding(exam, code, line, cause).fix("give the script a name that ends in .cjs"))
    };
    scripts(exam).filter_map(of_script).collect()
}
