//! Claude Code's rules, as functions and tables: what it loads, what it runs, and what it makes of
//! the answer. Everything that predicts the client asks here. It knows nothing of recipes.

pub mod answer;
pub mod condition;
pub mod dispatch;
pub mod events;
pub mod flaw;
pub mod handler;
mod inactive;
pub mod installed;
mod matcher;
pub mod merging;
mod misplaced;
pub mod payload;
mod reading;
mod setting_types;
mod setup;
pub mod switches;
pub mod tools;
pub mod version;

pub use dispatch::Occasion;
pub use handler::Handler;
pub use inactive::Inactive;
pub use matcher::Matcher;
pub use setup::{Hook, Setup};
pub use version::Version;

/// Every handler written in a source, with its event, whether or not the client would load it.
pub fn written_in(source: &crate::settings::Source, client: Version) -> Vec<(String, Handler)> {
    reading::read(source, client)
        .written
        .into_iter()
        .map(|written| (written.event, written.handler))
        .collect()
}
