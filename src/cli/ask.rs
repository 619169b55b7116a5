//! Questions on a terminal, for what the command line left out.

use std::io::IsTerminal;

use dialoguer::theme::ColorfulTheme;
use dialoguer::{Confirm, MultiSelect, Select};

use crate::error::{Error, Result};
use crate::settings::{Place, Scope};
use crate::view::Page;

pub fn has_terminal() -> bool {
    std::io::stdin().is_terminal() && std::io::stdout().is_terminal()
}

fn answered<T>(answer: dialoguer::Result<Option<T>>) -> Result<T> {
    // An interrupted prompt leaves the cursor hidden.
    dialoguer::console::Term::stderr().show_cursor().ok();
    answer.ok().flatten().ok_or_else(|| Error::refused("cancelled; nothing was changed"))
}

/// Makes Ctrl-C end the prompt instead of the process, so that the cursor can be restored.
fn theme() -> ColorfulTheme {
    crate::host::process::interruption();
    ColorfulTheme::default()
}

pub fn confirm(question: &str, default: bool) -> Result<bool> {
    answered(Confirm::with_theme(&theme()).with_prompt(question).default(default).interact_opt())
}

pub fn one_of(question: &str, choices: &[String]) -> Result<usize> {
    answered(
        Select::with_theme(&theme())
            .with_prompt(question)
            .items(choices)
            .default(0)
            .max_length(15)
            .interact_opt(),
    )
}

pub fn some_of(question: &str, choices: &[(String, bool)]) -> Result<Vec<usize>> {
    answered(
        MultiSelect::with_theme(&theme())
            .with_prompt(question)
            .items_checked(choices.iter().cloned())
            .report(false)
            .interact_opt(),
    )
}

pub fn scope(question: &str, place: &Place) -> Result<Scope> {
    let choices = Scope::ALL.map(|scope| {
        format!("{scope:8} {:22} {}", scope.audience(), place.show(&place.file(scope)))
    });
    one_of(question, &choices).map(|index| Scope::ALL[index])
}

/// Lists what would run, and goes on only with the user's word.
pub fn consent(what: &str, commands: &[String]) -> Result<()> {
    let mut out = super::Out::default();
    out.say(super::Paint::Wary, &format!("Claude Code does not trust this folder yet. {what}"));
    commands.iter().for_each(|command| out.say(super::Paint::Plain, &format!("  {command}")));
    out.print_to_stderr();
    match has_terminal() && confirm("Go ahead?", false)? {
        true => Ok(()),
        false => {
            Err(Error::refused("nothing was run").hint("if you trust this folder, pass --yes"))
        }
    }
}
