//! Control flow: lists, pipelines, branches, loops and subshells.

use std::ops::Range;

use super::*;
use crate::shell::syntax::{Item, Join};

/// Bounds on the walk, which loops and functions could otherwise multiply without end.
pub(super) const STEP_LIMIT: usize = 60_000;
const DEPTH_LIMIT: usize = 160;
const LOOP_VALUES: usize = 24;
const FOLDER_CHOICES: usize = 4;

pub(super) fn either(mut folders: Folders, more: &[String]) -> Folders {
    for folder in more {
        if folders.len() < FOLDER_CHOICES && !folders.contains(folder) {
            folders.push(folder.clone());
        }
    }
    folders
}

impl Outcome {
    pub(super) fn staying(folders: &[String]) -> Self {
        Self { ok: folders.to_vec(), failed: folders.to_vec(), ..Self::default() }
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.ok = either(std::mem::take(&mut self.ok), &other.ok);
        self.failed = either(std::mem::take(&mut self.failed), &other.failed);
        self.statuses.extend(other.statuses);
    }

    fn anywhere(&self) -> Folders {
        either(self.ok.clone(), &self.failed)
    }
}

impl<'w> Tracer<'w> {
    pub(super) fn new(world: &'w dyn World) -> Self {
        Self {
            world,
            trace: Trace::default(),
            variables: variables::Variables::default(),
            functions: HashMap::new(),
            process: Process::default(),
            frame: Frame::default(),
            exits: Vec::new(),
            returns: Outcome::default(),
            last_statuses: Vec::new(),
            traps: Vec::new(),
            made_folders: HashSet::new(),
            makes_unnamed_folders: false,
            left_folders: Vec::new(),
            previous_folders: Vec::new(),
            may_have_ended: false,
            active_functions: Vec::new(),
            shadowed: Vec::new(),
            counter: 0,
            steps: 0,
            depth: 0,
        }
    }

    pub(super) fn fail(&mut self, error: ParseError, site: Site) {
        self.trace.failure.get_or_insert((error, site));
    }

    pub(super) fn site(&self, at: &Range<usize>) -> Site {
        Site { unit: self.process.unit, at: self.process.inside.as_ref().unwrap_or(at).clone() }
    }

    /// Runs `step` one level deeper, unless the walk has used up its bounds.
    pub(super) fn bounded(
        &mut self,
        folders: &[String],
        step: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        self.steps += 1;
        if self.steps > STEP_LIMIT || self.depth > DEPTH_LIMIT {
            self.steps = STEP_LIMIT;
            self.fail(ParseError::TooComplex, Site::default());
            return Outcome::staying(folders);
        }
        self.depth += 1;
        let outcome = step(self);
        self.depth -= 1;
        outcome
    }

    /// Charges the walk for text that it builds, so that doubling a variable in a loop ends.
    pub(super) fn charge(&mut self, bytes: usize) -> bool {
        self.steps += bytes / 1024;
        self.steps <= STEP_LIMIT
    }

    pub(super) fn walk(&mut self, node: &Node, folders: &[String], input: &Stream) -> Outcome {
        if folders.is_empty() {
            return Outcome::default();
        }
        self.bounded(folders, |this| this.construct(node, folders, input))
    }

    fn construct(&mut self, node: &Node, folders: &[String], input: &Stream) -> Outcome {
        let first_call = self.trace.calls.len();
        match node {
            Node::Command(command) => self.command(command, folders, input),
            Node::List(items) => self.list(items, folders, input),
            Node::Pipeline(nodes) => self.pipeline(nodes, folders, input),
            Node::Group(body) => self.walk(body, folders, input),
            Node::Subshell(body) => self.subshell(folders, |this| this.walk(body, folders, input)),
            Node::Redirected { body, redirects } => {
                self.redirected(body, redirects, folders, input)
            }
            Node::Not(body) => {
                let outcome = self.walk(body, folders, input);
                Outcome { ok: outcome.failed, failed: outcome.ok, ..Outcome::default() }
            }
            Node::If { condition, then, otherwise } => {
                let tested = self.walk(condition, folders, input);
                let branch = self.fork(BranchKind::If, first_call);
                let mut outcome = self.on(branch, |this| this.walk(then, &tested.ok, input));
                outcome.merge(match otherwise {
                    Some(node) => self.on(Branch { arm: 1, ..branch }, |this| {
                        this.walk(node, &tested.failed, input)
                    }),
                    None => Outcome { ok: tested.failed, ..Outcome::default() },
                });
                Outcome { output: Stream::Unknown, ..outcome }
            }
            Node::Case { subject, arms } => {
                self.value(subject, folders, input);
                self.tested(subject);
                let branch = self.fork(BranchKind::Case, first_call);
                let mut outcome = Outcome::staying(folders);
                for (arm, node) in arms.iter().enumerate() {
                    let taken =
                        self.on(Branch { arm, ..branch }, |this| this.walk(node, folders, input));
                    outcome.merge(taken);
                }
                outcome
            }
            Node::Loop { condition, body } => {
                let tested = self.walk(condition, folders, input);
                let branch = self.fork(BranchKind::Loop, first_call);
                let mut outcome = Outcome::staying(folders);
                outcome.merge(self.on(branch, |this| this.walk(body, &tested.ok, input)));
                outcome
            }
            Node::For { name, words, body } => {
                let mut values: Vec<_> =
                    words.iter().flat_map(|word| self.fields(word, folders, input)).collect();
                if values.is_empty() || values.len() > LOOP_VALUES {
                    values = vec![Arg::unknown(Origin::Written)];
                }
                let branch = self.fork(BranchKind::Loop, first_call);
                let mut outcome = Outcome::staying(folders);
                for value in values {
                    self.assign(name, value, false);
                    let round = self.on(branch, |this| this.walk(body, folders, input));
                    outcome.merge(round);
                }
                outcome
            }
            Node::Function { name, body } => {
                self.functions.insert(name.clone(), (body.clone(), self.process.unit));
                Outcome::staying(folders)
            }
        }
    }

    fn list(&mut self, items: &[Item], folders: &[String], input: &Stream) -> Outcome {
        let mut outcome = Outcome { ok: folders.to_vec(), ..Outcome::default() };
        let mut first_call = self.trace.calls.len();
        for (index, item) in items.iter().enumerate() {
            let run = |this: &mut Self, folders: &[String]| {
                if !item.background {
                    return this.walk(&item.node, folders, input);
                }
                let frame = Frame { background: true, ..this.frame.clone() };
                this.framed(frame, |this| {
                    this.subshell(folders, |this| this.walk(&item.node, folders, input))
                });
                Outcome::staying(folders)
            };
            if index > 0 {
                self.last_statuses.clone_from(&outcome.statuses);
            }
            outcome = match item.join {
                Join::Then => {
                    first_call = self.trace.calls.len();
                    let is_plain = index > 0 && items[index - 1].join == Join::Then;
                    if self.process.exit_on_error && index > 0 {
                        self.exits.extend(&outcome.statuses);
                    }
                    let stops = self.process.exit_on_error && is_plain && !outcome.ok.is_empty();
                    let next =
                        run(self, &if stops { outcome.ok.clone() } else { outcome.anywhere() });
                    let is_unreachable = outcome.ok.is_empty() && outcome.failed.is_empty();
                    if is_unreachable { outcome } else { next }
                }
                Join::And => {
                    let branch = self.fork(BranchKind::And, first_call);
                    let mut next = self.on(branch, |this| run(this, &outcome.ok));
                    outcome.statuses.truncate(64);
                    next.merge(Outcome { ok: Vec::new(), ..outcome });
                    next
                }
                Join::Or => {
                    let branch = self.fork(BranchKind::Or, first_call);
                    let mut next = self.on(branch, |this| run(this, &outcome.failed));
                    next.merge(Outcome { ok: outcome.ok, ..Outcome::default() });
                    Outcome { output: outcome.output, ..next }
                }
            };
        }
        outcome
    }

    fn pipeline(&mut self, nodes: &[Node], folders: &[String], input: &Stream) -> Outcome {
        let mut outcome = Outcome { output: input.clone(), ..Outcome::staying(folders) };
        for (index, node) in nodes.iter().enumerate() {
            let frame = Frame {
                captured: self.frame.captured || index + 1 < nodes.len(),
                ..self.frame.clone()
            };
            let input = std::mem::take(&mut outcome.output);
            let stage = self.framed(frame, |this| {
                this.subshell(folders, |this| this.walk(node, folders, &input))
            });
            if !self.process.pipefail {
                outcome.statuses.clear();
            }
            outcome.statuses.extend(stage.statuses);
            outcome.output = stage.output;
        }
        outcome
    }

    pub(super) fn fork(&mut self, kind: BranchKind, decided_from: usize) -> Branch {
        self.counter += 1;
        Branch { fork: self.counter, arm: 0, kind, decided_from }
    }

    pub(super) fn on(
        &mut self,
        branch: Branch,
        step: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        self.frame.branches.push(branch);
        let outcome = step(self);
        self.frame.branches.pop();
        outcome
    }

    pub(super) fn framed<T>(&mut self, frame: Frame, step: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = step(self);
        self.frame = outer;
        result
    }

    /// Runs `step` in a copy of this process: its variables, folder and `exit` end with it.
    pub(super) fn subshell(
        &mut self,
        folders: &[String],
        step: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let (mark, process) = (self.variables.mark(), self.process.clone());
        let (exits, traps) = (std::mem::take(&mut self.exits), std::mem::take(&mut self.traps));
        let mut outcome = step(self);
        for handler in std::mem::replace(&mut self.traps, traps) {
            let branch = self.fork(BranchKind::Trap, self.trace.calls.len());
            self.on(branch, |this| this.evaluate(&handler, folders, &Stream::Unknown));
        }
        outcome.statuses.extend(std::mem::replace(&mut self.exits, exits));
        self.variables.roll_back(mark);
        self.process = process;
        Outcome { statuses: outcome.statuses, output: outcome.output, ..Outcome::staying(folders) }
    }

    /// Runs a program in a new shell, which sees only exported variables.
    pub(super) fn child_shell(
        &mut self,
        program: Program,
        positional: Vec<Arg>,
        folders: &[String],
        input: &Stream,
    ) -> Outcome {
        let frame = Frame { wrapper: None, ..self.frame.clone() };
        self.framed(frame, |this| {
            this.subshell(folders, |this| {
                this.counter += 1;
                let Program { shell, unit, inside, tree } = program.clone();
                this.process = Process {
                    id: this.counter,
                    shell,
                    unit,
                    inside,
                    positional,
                    ..Process::default()
                };
                this.trace.programs.push(program);
                this.walk(&tree, folders, input)
            })
        })
    }
}
