//! Turns what the user asks for into a plan. The CLI and the TUI both come through here, and only
//! show the result.

mod custom;
mod fix;
mod import;
mod install;
mod moving;
mod permissions;
mod planner;
mod remove;
mod scripts;
mod survey;
mod targets;
mod toggle;

pub use custom::HookDraft;
pub use fix::{FixScope, is_repairable};
pub use permissions::deny_rules;
pub use planner::group;
pub use scripts::Language;
pub use survey::{installed, layers_of, recommended};
pub use targets::{Target, read_only_reason};

use self::planner::Planner;
use crate::client::Setup;
use crate::edit::{self, Plan};
use crate::error::Result;
use crate::settings::Scope;

#[derive(Debug, Clone)]
pub enum Intent {
    Install {
        recipes: Vec<String>,
        settings: Vec<(String, String)>,
        scope: Scope,
    },
    Add {
        hook: HookDraft,
        scope: Scope,
    },
    NewScript {
        name: String,
        language: Language,
        hook: HookDraft,
        scope: Scope,
    },
    /// `event` is for a snippet that names none; `fix` applies the doctor's safe repairs to it.
    Import {
        text: String,
        event: Option<String>,
        fix: bool,
        scope: Scope,
    },
    Edit {
        target: Target,
        changes: HookDraft,
    },
    Remove(Vec<Target>),
    /// From one scope, or from all three.
    RemoveAllRecipes(Option<Scope>),
    Disable(Vec<Target>),
    Enable(Vec<Target>),
    Move {
        target: Target,
        to: Scope,
    },
    Fix {
        scope: FixScope,
        unsafe_too: bool,
    },
    /// The last change, or the last one to a layer.
    Undo(Option<Scope>),
}

/// With `force`, a hook that could not fire is written anyway.
pub fn plan(setup: &Setup, intent: &Intent, force: bool) -> Result<Plan> {
    let mut planner = Planner::new(setup, force);
    planner.plan.summary = match intent {
        Intent::Undo(scope) => return edit::undo::plan(&setup.place, *scope),
        Intent::Install { recipes, settings, scope } => {
            install::install(&mut planner, recipes, settings, *scope)
        }
        Intent::Add { hook, scope } => custom::add(&mut planner, hook, *scope),
        Intent::NewScript { name, language, hook, scope } => {
            scripts::new_script(&mut planner, name, *language, hook, *scope)
        }
        Intent::Import { text, event, fix, scope } => {
            import::import(&mut planner, text, event.as_deref(), *fix, *scope)
        }
        Intent::Edit { target, changes } => custom::edit(&mut planner, target, changes),
        Intent::Remove(targets) => remove::remove(&mut planner, targets),
        Intent::RemoveAllRecipes(scope) => remove::all_recipes(&mut planner, *scope),
        Intent::Disable(targets) => toggle::disable(&mut planner, targets),
        Intent::Enable(targets) => toggle::enable(&mut planner, targets),
        Intent::Move { target, to } => moving::move_to(&mut planner, target, *to),
        Intent::Fix { scope, unsafe_too } => fix::fix(&mut planner, scope, *unsafe_too),
    }?;
    planner.finish()
}
