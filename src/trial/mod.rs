//! The only code that starts the user's hooks or a session of the client.

pub mod live;
mod run;

pub use run::{Ran, Trial};
