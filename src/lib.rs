//! hookctl's library, for its binary and tests; it is not a stable interface.
//! docs/architecture.md is the map.

pub mod cli;
pub mod client;
pub mod doctor;
pub mod edit;
pub mod error;
pub mod host;
pub mod manage;
pub mod recipes;
pub mod runtime;
pub mod settings;
pub mod shell;
pub mod text;
pub mod trial;
pub mod tui;
pub mod view;
