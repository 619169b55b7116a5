//! The one way to change a file: patch, plan, diff, commit, history.
//! It does not know what a change is for.

mod commit;
pub mod diff;
pub mod history;
mod patch;
mod plan;
mod revert;
mod splice;
pub mod undo;

pub use commit::Lock;
pub use patch::{Patch, pointer};
pub use plan::{Change, Level, Note, Plan};
pub use splice::Placement;
