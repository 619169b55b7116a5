//! Tests with the real client and the real tools. `.ci/run` installs those and runs these.

mod alerts;
mod differential;
mod end_to_end;
mod formatters;
mod installs;
mod recordings;
mod repairs;
