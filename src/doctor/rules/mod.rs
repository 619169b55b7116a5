//! The rules. Each file lists its own, with their checks, messages and repairs beside them.

mod answers;
mod conditions;
mod duplicates;
mod fields;
mod files;
mod imports;
mod launches;
mod loading;
mod matching;
mod paths;
mod payload;
mod portability;
mod programs;
mod recipes;
mod refusing;
mod scripts;
mod shape;
mod shell_syntax;
mod variable_repair;
mod variables;

pub use duplicates::is_about_duplicates;
pub(super) use duplicates::jobs;

use super::{Exam, Facts, Finding};
use crate::client::Setup;

pub struct Rule {
    pub name: &'static str,
    /// What it finds, for docs/rules.md.
    pub finds: &'static str,
    pub(super) check: Check,
}

pub(super) enum Check {
    Files(fn(&Setup) -> Vec<Finding>),
    /// Run for each hook.
    Entry(fn(&Exam) -> Vec<Finding>),
    /// Run for each command hook that is not a built-in recipe.
    Command(fn(&Exam) -> Vec<Finding>),
    /// Run once every hook has been examined.
    Together(fn(&Setup, &[Facts]) -> Vec<Finding>),
    /// Run only in a full check-up.
    Surroundings(fn(&Setup) -> Vec<Finding>),
}

const fn rule(name: &'static str, check: Check, finds: &'static str) -> Rule {
    Rule { name, finds, check }
}

/// Root causes come first: an error hides later findings about the same words.
pub static GROUPS: &[(&str, &[Rule])] = &[
    ("The file", files::RULES),
    ("What is loaded", loading::RULES),
    ("The shape of an entry", shape::RULES),
    ("Matchers", matching::RULES),
    ("`if` rules and handler types", conditions::RULES),
    ("Fields", fields::RULES),
    ("Recipes", recipes::RULES),
    ("Shell syntax", shell_syntax::RULES),
    ("Variables and placeholders", variables::RULES),
    ("How a path is written", paths::RULES),
    ("Scripts", scripts::RULES),
    ("Other folders and machines", portability::RULES),
    ("Programs", programs::RULES),
    ("Imports", imports::RULES),
    ("Reading the payload", payload::RULES),
    ("Answers in JSON", answers::RULES),
    ("Blocking", refusing::RULES),
    ("Across layers", duplicates::RULES),
];

pub fn all() -> impl Iterator<Item = &'static Rule> {
    GROUPS.iter().flat_map(|(_, rules)| *rules)
}
