//! Shell variables, with a journal so that a subshell's changes can be taken back cheaply.

use std::collections::HashMap;

use super::Arg;

#[derive(Clone)]
pub struct Variable {
    pub value: Arg,
    pub exported: bool,
    /// The process that set it; others see it only if it is exported.
    pub process: usize,
}

#[derive(Default)]
pub struct Variables {
    current: HashMap<String, Variable>,
    journal: Vec<(String, Option<Variable>)>,
}

impl Variables {
    pub fn get(&self, name: &str, process: usize) -> Option<&Variable> {
        self.current.get(name).filter(|variable| variable.exported || variable.process == process)
    }

    pub fn set(&mut self, name: &str, variable: Variable) {
        let previous = self.current.insert(name.to_owned(), variable);
        self.journal.push((name.to_owned(), previous));
    }

    pub fn mark(&self) -> usize {
        self.journal.len()
    }

    pub fn roll_back(&mut self, mark: usize) {
        for (name, previous) in self.journal.drain(mark..).rev() {
            match previous {
                Some(variable) => self.current.insert(name, variable),
                None => self.current.remove(&name),
            };
        }
    }
}
