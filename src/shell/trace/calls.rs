//! A simple command: its redirections, and whatever it starts in turn.

use super::*;
use crate::shell::syntax::{Command, Part, Redirect};
use crate::shell::wrappers::{self, Unwrapped};
use crate::text::among;

const DECLARATIONS: &str = "export local declare readonly typeset";

impl Tracer<'_> {
    pub(super) fn command(
        &mut self,
        command: &Command,
        folders: &[String],
        input: &Stream,
    ) -> Outcome {
        let calls_before = self.trace.calls.len();
        let declares = command
            .words
            .first()
            .map(|word| word.raw.as_str())
            .filter(|raw| among(raw, DECLARATIONS));
        let mut args = Vec::with_capacity(command.words.len());
        for word in &command.words {
            let is_assignment = matches!(word.parts.first(), Some(Part::Text { text, quoted: false }) if text.contains('='));
            if declares.is_some() && is_assignment {
                let (name, value) = self.assignment(word, folders, input);
                if declares == Some("local") {
                    let outer = self.known(&name).unwrap_or(Arg::unknown(Origin::Written));
                    self.assign(&name, value, false);
                    self.shadowed.push((name, outer));
                } else {
                    self.assign_here(&name, value, declares == Some("export"));
                }
            } else {
                args.extend(self.fields(word, folders, input));
            }
        }
        // `$(<file)` is short for `$(cat <file)`.
        if let ([], [only]) = (command.words.as_slice(), command.redirects.as_slice())
            && only.operator == "<"
            && self.frame.captured
        {
            args.push(Arg::new("cat"));
        }
        let (redirections, redirected_input, frame) =
            self.redirections(&command.redirects, folders, input);
        let mark = self.variables.mark();
        for word in &command.assignments {
            let (name, value) = self.assignment(word, folders, input);
            if args.is_empty() {
                self.assign_here(&name, value, false)
            } else {
                self.assign(&name, value, true)
            }
        }
        if args.is_empty() && redirections.is_empty() {
            let substituted = self.trace.calls.len() > calls_before;
            let statuses = if substituted { self.last_statuses.clone() } else { Vec::new() };
            return Outcome { statuses, ..Outcome::staying(folders) };
        }
        // `IFS= read x` must keep what it sets; for other programs the prefix ends with the call.
        let is_scoped =
            !command.assignments.is_empty() && args.first().is_some_and(|arg| arg.text != "read");
        let input = redirected_input.as_ref().unwrap_or(input);
        let site = self.site(&command.at);
        let outcome =
            self.framed(frame, |this| this.call(args, redirections, site, folders, input));
        if is_scoped {
            self.variables.roll_back(mark);
        }
        outcome
    }

    /// An assignment on only some paths leaves the variable with one of two values.
    fn assign_here(&mut self, name: &str, value: Arg, export: bool) {
        let is_optional = self
            .frame
            .branches
            .iter()
            .any(|branch| !matches!(branch.kind, BranchKind::And | BranchKind::Loop));
        let differs = self
            .variables
            .get(name, self.process.id)
            .is_some_and(|old| old.value.text != value.text);
        self.assign(
            name,
            if is_optional && differs { Arg::unknown(Origin::Written) } else { value },
            export,
        );
    }

    pub(super) fn redirected(
        &mut self,
        body: &Node,
        redirects: &[Redirect],
        folders: &[String],
        input: &Stream,
    ) -> Outcome {
        let (redirections, redirected_input, frame) = self.redirections(redirects, folders, input);
        let site = self.site(&redirects[0].target.at);
        self.record(Vec::new(), redirections, site, folders, &Stream::Unknown);
        self.framed(frame, |this| {
            this.walk(body, folders, redirected_input.as_ref().unwrap_or(input))
        })
    }

    fn redirections(
        &mut self,
        redirects: &[Redirect],
        folders: &[String],
        input: &Stream,
    ) -> (Vec<Redirection>, Option<Stream>, Frame) {
        let (mut files, mut new_input, mut frame) = (Vec::new(), None, self.frame.clone());
        for Redirect { operator, descriptor, target } in redirects {
            if let ("<", [Part::Process(body)]) = (operator.as_str(), target.parts.as_slice()) {
                new_input = Some(self.captured(body, folders, input));
                continue;
            }
            let target = self.value(target, folders, input);
            let writes = operator.contains('>');
            let is_stdout = writes && descriptor.is_none_or(|descriptor| descriptor == 1);
            let to_descriptor = operator.ends_with(['&', '-'])
                && !target.text.contains(|c: char| !c.is_ascii_digit() && c != '-');
            if is_stdout && (target.text == "/dev/stderr" || (to_descriptor && target.text == "2"))
            {
                frame.to_stderr = true;
            } else if operator.starts_with("<<") {
                new_input = Some(Stream::Text(target));
            } else if !to_descriptor && !among(&target.text, "/dev/stdin /dev/stdout") {
                frame.captured |= is_stdout;
                if !writes {
                    new_input = Some(Stream::File(target.clone()));
                }
                files.push(Redirection { writes, target });
            }
        }
        (files, new_input, frame)
    }

    fn record(
        &mut self,
        args: Vec<Arg>,
        redirections: Vec<Redirection>,
        site: Site,
        folders: &[String],
        input: &Stream,
    ) -> usize {
        let is_function = self.frame.wrapper.is_none()
            && args.first().is_some_and(|arg| self.functions.contains_key(&arg.text));
        self.charge(args.len() * 1024 + input.text().map_or(0, |text| text.text.len()));
        self.trace.calls.push(Call {
            args,
            redirections,
            input: input.clone(),
            folders: folders.to_vec(),
            after_failed_cd: folders.iter().any(|folder| self.left_folders.contains(folder)),
            is_certain: self.frame.branches.is_empty() && !self.may_have_ended,
            is_function,
            search_path: self
                .variables
                .get("PATH", self.process.id)
                .map(|path| path.value.text.clone()),
            frame: self.frame.clone(),
            site,
        });
        self.trace.calls.len() - 1
    }

    fn call(
        &mut self,
        args: Vec<Arg>,
        redirections: Vec<Redirection>,
        site: Site,
        folders: &[String],
        input: &Stream,
    ) -> Outcome {
        self.bounded(folders, |this| {
            let index = this.record(args, redirections, site, folders, input);
            let call = this.trace.calls[index].clone();
            if call.is_function {
                return this.function(&call);
            }
            this.builtin(&call, index).or_else(|| this.started_by(&call)).unwrap_or_else(|| {
                this.note_folders_made(&call);
                let output = output::of(&call, index, this.world);
                // In `mkdir x && cd x; rm -r *`, it is the cd that is in doubt.
                let failed = if among(call.name(), "mkdir echo true") {
                    Vec::new()
                } else {
                    folders.to_vec()
                };
                Outcome { ok: folders.to_vec(), failed, statuses: vec![index], output }
            })
        })
    }

    fn function(&mut self, call: &Call) -> Outcome {
        let name = &call.args[0].text;
        let (body, unit) = self.functions[name].clone();
        if self.active_functions.contains(name) {
            return Outcome::staying(&call.folders);
        }
        self.active_functions.push(name.clone());
        let own_name = self
            .process
            .positional
            .first()
            .cloned()
            .unwrap_or_else(|| Arg::unknown(Origin::Written));
        let positional = [own_name].into_iter().chain(call.rest().iter().cloned()).collect();
        let outer = (
            std::mem::replace(&mut self.process.positional, positional),
            std::mem::replace(&mut self.process.unit, unit),
        );
        let shadowed = std::mem::take(&mut self.shadowed);
        let outcome = self.returning(|this| this.walk(&body, &call.folders, &call.input));
        for (name, value) in std::mem::replace(&mut self.shadowed, shadowed).into_iter().rev() {
            self.assign(&name, value, false);
        }
        (self.process.positional, self.process.unit) = outer;
        self.active_functions.pop();
        outcome
    }

    /// Runs a function's body or a sourced file, which `return` leaves.
    pub(super) fn returning(&mut self, step: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outer = std::mem::take(&mut self.returns);
        let mut outcome = step(self);
        let returns = std::mem::replace(&mut self.returns, outer);
        if !returns.statuses.is_empty() {
            outcome.output = Stream::Unknown;
        }
        outcome.merge(returns);
        outcome
    }

    /// Follows the commands that a wrapper, a shell, a script or `find -exec` starts.
    fn started_by(&mut self, call: &Call) -> Option<Outcome> {
        if let Some(unwrapped) = wrappers::unwrap(&call.args) {
            return Some(self.wrapped(call, &unwrapped));
        }
        let name = call.name();
        if name == "find" {
            let search = find::Search::read(call.rest());
            let frame = Frame { wrapper: Some(("find", Reach::Direct)), ..self.frame.clone() };
            for command in &search.commands {
                let args = substituted(command, "{}", &search.results);
                self.framed(frame.clone(), |this| {
                    this.call(args, Vec::new(), call.site.clone(), &call.folders, &Stream::Unknown)
                });
            }
            return None;
        }
        if name == "su" {
            let code = call.argv("-c --command -s").value("-c --command")?.clone();
            return Some(self.shell_text(call, "sh", &code, Vec::new(), &call.input));
        }
        if !crate::shell::is_shell(name) {
            let path = call.args.first().filter(|program| program.text.contains('/'))?;
            return self.script_file(call, path, None, call.args.clone());
        }
        let (flags, operands) = Argv::leading(call.rest(), "-o -O --rcfile");
        let operands = operands.to_vec();
        // A login shell reads profiles that may set anything.
        if flags.has("-l --login -i") {
            self.trace.has_unknown_definitions = true;
            self.assign("PATH", Arg::unknown(Origin::Written), true);
        }
        match call.code()? {
            Code::Inline(code) => {
                Some(self.shell_text(call, name, &code, operands[1..].to_vec(), &call.input))
            }
            Code::File(path) => self.script_file(call, &path, Some(name), operands),
            Code::Piped => {
                Some(self.shell_text(call, name, call.input.text()?, Vec::new(), &Stream::Unknown))
            }
            Code::Module => None,
        }
    }

    fn script_file(
        &mut self,
        call: &Call,
        path: &Arg,
        shell: Option<&str>,
        positional: Vec<Arg>,
    ) -> Option<Outcome> {
        let resolved = call
            .resolve(&path.text)
            .into_iter()
            .next()
            .filter(|_| self.frame.elsewhere.is_none())?;
        let script = self.world.script(&resolved, shell.is_none())?;
        if self.active_functions.contains(&resolved) {
            return None;
        }
        let shell =
            shell.map(str::to_owned).or(script.shell).unwrap_or_else(|| self.process.shell.clone());
        let program = Program { shell, tree: script.tree, unit: script.unit, inside: None };
        self.active_functions.push(resolved);
        let outcome = self.subshell(&call.folders, |this| {
            this.assign("BASH_SOURCE", path.clone(), true);
            this.child_shell(program, positional, &call.folders, &call.input)
        });
        self.active_functions.pop();
        Some(outcome)
    }

    fn shell_text(
        &mut self,
        call: &Call,
        shell: &str,
        code: &Arg,
        positional: Vec<Arg>,
        input: &Stream,
    ) -> Outcome {
        let site = code
            .word
            .as_ref()
            .filter(|word| !word.at.is_empty())
            .map_or(call.site.clone(), |word| self.site(&word.at));
        let Some(tree) = self.parsed(code, &site) else { return Outcome::staying(&call.folders) };
        let program = Program {
            shell: shell.into(),
            tree: Arc::new(tree),
            unit: site.unit,
            inside: Some(site.at),
        };
        self.child_shell(program, positional, &call.folders, input)
    }

    pub(super) fn parsed(&mut self, code: &Arg, site: &Site) -> Option<Node> {
        let parsed = if self.charge(code.text.len() * 16 + 16_384) {
            crate::shell::parse(&code.text)
        } else {
            Err(ParseError::TooComplex)
        };
        parsed.map_err(|error| self.fail(error, site.clone())).ok()
    }

    fn wrapped(&mut self, call: &Call, unwrapped: &Unwrapped) -> Outcome {
        let Unwrapped { wrapper, flags, assignments, command } = unwrapped;
        let mut frame =
            Frame { wrapper: Some((wrapper.name, wrapper.reach)), ..self.frame.clone() };
        let (mut args, mut folders, mut input) =
            (command.to_vec(), call.folders.clone(), call.input.clone());
        match wrapper.name {
            "xargs" | "parallel" if !args.is_empty() => {
                let items = match std::mem::take(&mut input) {
                    Stream::Paths(paths) => paths,
                    Stream::Text(text) if text.is_known() => {
                        text.text.split_whitespace().map(|item| text.with_text(item)).collect()
                    }
                    other => vec![Arg::unknown(other.origin())],
                };
                let placeholder = flags.value("-I -J").map_or("{}", |arg| &arg.text);
                let is_placed = args.iter().any(|arg| arg.text.contains(placeholder));
                args = if is_placed {
                    substituted(&args, placeholder, &items)
                } else {
                    [args, items].concat()
                };
            }
            "sudo" if args.is_empty() && flags.has("-s -i") => args = vec![Arg::new("sh")],
            "env" | "sudo" if let Some(folder) = flags.value("--chdir -D -C") => {
                folders = call.resolve(&folder.text)
            }
            "ssh" if args.is_empty() => args = vec![Arg::new("sh")],
            "ssh" | "watch" => {
                args = vec![Arg::new("sh"), Arg::new("-c"), output::joined(&args, " ")]
            }
            _ => {}
        }
        if matches!(wrapper.reach, Reach::Remote | Reach::Throwaway) {
            frame.elsewhere = Some(wrapper.reach);
            let unknown = format!("/{UNKNOWN}/{UNKNOWN}/{UNKNOWN}");
            folders = vec![if wrapper.name == "ssh" { REMOTE_HOME.into() } else { unknown }];
        }
        if args.is_empty() {
            return Outcome::staying(&call.folders);
        }
        let run = |this: &mut Self| {
            this.framed(frame, |this| {
                this.call(args, Vec::new(), call.site.clone(), &folders, &input)
            })
        };
        match wrapper.name {
            "command" | "builtin" => run(self),
            "exec" => {
                let outcome = run(self);
                self.exits.extend(outcome.statuses);
                self.may_have_ended = true;
                Outcome::default()
            }
            _ => self.subshell(&call.folders, |this| {
                for (name, value) in assignments.iter().filter_map(Arg::assignment) {
                    this.assign(name, Arg::new(value), true);
                }
                let outcome = run(this);
                // xargs turns any failure of its command into status 123.
                if wrapper.name == "xargs" {
                    Outcome { statuses: Vec::new(), ..outcome }
                } else {
                    outcome
                }
            }),
        }
    }

    fn note_folders_made(&mut self, call: &Call) {
        match call.name() {
            "mkdir" => {
                for path in call.argv("-m").operands.iter().flat_map(|arg| call.resolve(&arg.text))
                {
                    let above = path.match_indices('/').map(|(at, _)| path[..at].to_owned());
                    self.made_folders.extend(above.chain([path.clone()]).take(64));
                }
            }
            "git" => {
                self.makes_unnamed_folders |=
                    call.rest().iter().any(|arg| among(&arg.text, "clone worktree init"))
            }
            name => self.makes_unnamed_folders |= among(name, "tar unzip cp mv rsync gh"),
        }
    }
}

/// Puts `items` in the place of `placeholder`, as `find -exec` and `xargs -I` do.
fn substituted(command: &[Arg], placeholder: &str, items: &[Arg]) -> Vec<Arg> {
    let fill = |arg: &Arg| match items {
        _ if placeholder.is_empty() || !arg.text.contains(placeholder) => vec![arg.clone()],
        _ if arg.text == placeholder => items.to_vec(),
        [item] if item.text.len() < 4096 && !item.glob => {
            vec![arg.with_text(arg.text.replace(placeholder, &item.text))]
        }
        _ => vec![arg.with_text(arg.text.replace(placeholder, UNKNOWN))],
    };
    command.iter().flat_map(fill).collect()
}
