//! The builtins that change the shell's own state.

use super::flow::either;
use super::*;

impl Tracer<'_> {
    pub(super) fn builtin(&mut self, call: &Call, index: usize) -> Option<Outcome> {
        let stay = Outcome { statuses: vec![index], ..Outcome::staying(&call.folders) };
        let unknown = || Arg::unknown(Origin::Written);
        match call.args.first()?.text.as_str() {
            "cd" | "pushd" => return Some(self.change_folder(call)),
            "popd" => return Some(self.go_back(call)),
            "source" | "." => return Some(self.source(call)),
            "eval" => {
                return Some(self.evaluate(
                    &output::joined(call.rest(), " "),
                    &call.folders,
                    &call.input,
                ));
            }
            name @ ("exit" | "return") => {
                let statuses =
                    if call.rest().is_empty() { self.last_statuses.clone() } else { vec![index] };
                self.may_have_ended = true;
                match name {
                    "exit" => self.exits.extend(statuses),
                    _ => self.returns.merge(Outcome { statuses, ..stay }),
                }
                return Some(Outcome::default());
            }
            "continue" | "break" => return Some(Outcome::default()),
            "trap" => self.traps.extend(
                call.rest().first().filter(|handler| !handler.text.starts_with('-')).cloned(),
            ),
            "set" => {
                let flags = call.argv("-o");
                let named = |option: &str| flags.values("-o").any(|value| value.text == option);
                self.process.exit_on_error |= flags.has("-e") || named("errexit");
                self.process.exit_on_error &= !flags.operands.iter().any(|arg| arg.text == "+e");
                self.process.fail_on_unset |= flags.has("-u") || named("nounset");
                self.process.pipefail |= named("pipefail");
                if flags.before_dashes.is_some() {
                    self.process.positional = [unknown()]
                        .into_iter()
                        .chain(flags.operands.into_iter().cloned())
                        .collect();
                }
            }
            "shift" if self.process.positional.len() > 1 => drop(self.process.positional.remove(1)),
            "export" => {
                for name in call.argv("").operands {
                    self.trace.has_unknown_definitions |= !name.is_known();
                    let (name, value) = name
                        .assignment()
                        .map_or((&*name.text, None), |(name, value)| (name, Some(Arg::new(value))));
                    if let Some(value) = value.or_else(|| self.known(name)) {
                        self.assign(name, value, true);
                    }
                }
            }
            "unset" | "local" => call
                .argv("")
                .operands
                .iter()
                .for_each(|name| self.assign(&name.text, Arg::default(), false)),
            "read" | "mapfile" | "readarray" | "getopts" | "declare" => {
                let line = match &call.input {
                    Stream::Paths(paths) => paths.first().cloned().unwrap_or_else(unknown),
                    other => Arg::unknown(other.origin()),
                };
                let argv = call.argv(if call.name() == "read" { "-d -n -N -p -t -u" } else { "" });
                argv.operands.iter().for_each(|name| self.assign(&name.text, line.clone(), false));
            }
            "printf" if call.rest().first()?.text == "-v" => {
                self.assign(&call.rest().get(1)?.text, unknown(), false)
            }
            "test" | "[" | "[[" => {
                self.may_have_ended |= self.process.exit_on_error;
                call.args
                    .iter()
                    .filter_map(|arg| arg.word.clone())
                    .for_each(|word| self.tested(&word));
            }
            "((" | "let" => {
                let line = call.line();
                let names = line
                    .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                    .filter(|name| !name.is_empty());
                names.for_each(|name| self.assign(name, unknown(), false));
            }
            _ => return None,
        }
        Some(stay)
    }

    fn change_folder(&mut self, call: &Call) -> Outcome {
        let target =
            call.argv("").operands.first().map_or_else(|| self.home(), |arg| arg.text.clone());
        if target == "-" {
            return self.go_back(call);
        }
        // `cd ""` succeeds and stays where it is.
        if target.is_empty() {
            self.left_folders = either(std::mem::take(&mut self.left_folders), &call.folders);
        }
        let is_glob = call.rest().iter().any(|arg| arg.glob);
        let mut outcome = Outcome::default();
        for folder in &call.folders {
            let path = paths::join(folder, if is_glob { UNKNOWN } else { &target });
            let is_unseen = path.contains(UNKNOWN)
                || self.frame.elsewhere.is_some()
                || self.makes_unnamed_folders;
            if !(is_unseen || self.made_folders.contains(&path) || self.world.is_folder(&path)) {
                outcome.failed.push(folder.clone());
                self.left_folders =
                    either(std::mem::take(&mut self.left_folders), std::slice::from_ref(folder));
            }
            outcome.ok = either(outcome.ok, &[path]);
        }
        self.previous_folders.clone_from(&call.folders);
        outcome
    }

    fn go_back(&mut self, call: &Call) -> Outcome {
        let previous = std::mem::replace(&mut self.previous_folders, call.folders.clone());
        Outcome::staying(if previous.is_empty() { &call.folders } else { &previous })
    }

    fn source(&mut self, call: &Call) -> Outcome {
        let path = call
            .rest()
            .first()
            .and_then(|file| call.resolve(&file.text).into_iter().next())
            .unwrap_or_default();
        let script =
            self.world.script(&path, false).filter(|_| !self.active_functions.contains(&path));
        let Some(Script { unit, tree, .. }) = script else {
            self.trace.has_unknown_definitions = true;
            return Outcome::staying(&call.folders);
        };
        self.trace.programs.push(Program {
            shell: self.process.shell.clone(),
            tree: tree.clone(),
            unit,
            inside: None,
        });
        let outer = (std::mem::replace(&mut self.process.unit, unit), self.process.inside.take());
        let outer_source =
            self.known("BASH_SOURCE").unwrap_or_else(|| Arg::unknown(Origin::Written));
        self.assign("BASH_SOURCE", Arg::new(&path), false);
        self.active_functions.push(path);
        let outcome = self.returning(|this| this.walk(&tree, &call.folders, &call.input));
        self.active_functions.pop();
        self.assign("BASH_SOURCE", outer_source, false);
        (self.process.unit, self.process.inside) = outer;
        outcome
    }

    /// Runs text in the current shell, as `eval` and `trap` do.
    pub(super) fn evaluate(&mut self, code: &Arg, folders: &[String], input: &Stream) -> Outcome {
        self.trace.has_unknown_definitions |= code.text == UNKNOWN;
        let site = self.site(&code.word.as_ref().map_or(0..0, |word| word.at.clone()));
        let Some(tree) = self.parsed(code, &site) else { return Outcome::staying(folders) };
        let outer = self.process.inside.replace(site.at);
        let outcome = self.walk(&tree, folders, input);
        self.process.inside = outer;
        outcome
    }
}
