//! Tests of the real binary in a scratch home. Those under `real` need more than Rust, git and sh.
#![cfg(unix)]

mod client_cases;
mod docs;
mod doctor;
mod faults;
mod guards;
mod hooks_at_work;
mod importing;
mod installing;
mod layers;
mod managing;
mod real;
mod support;
mod trials;
mod tui;
mod writes;
