//! Embeds the recipes, and links for a quick start.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    link_for_a_quick_start();
    embed_recipes()
}

/// Relocating the program and loading libgcc would take a quarter of a guard's time.
fn link_for_a_quick_start() {
    let has = |name, value| env::var(name).is_ok_and(|set| set.contains(value));
    if has("PROFILE", "release")
        && has("TARGET", "-linux-gnu")
        && !has("CARGO_CFG_TARGET_FEATURE", "crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!(
            "cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state"
        );
    }
}

/// So that a new recipe file needs no registering.
fn embed_recipes() -> io::Result<()> {
    println!("cargo::rerun-if-changed=recipes");
    let mut rows = Vec::new();
    for entry in fs::read_dir("recipes")? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/{file}")"#);
        rows.extend(
            file.strip_suffix(".toml").map(|name| format!("({name:?}, include_str!({path}))")),
        );
    }
    rows.sort();
    let list = Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("recipes.rs");
    fs::write(list, format!("&[{}]", rows.join(", ")))
}
