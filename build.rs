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
    let mut paths: Vec<_> = fs::read_dir("recipes")?
        .map(|entry| std::path::absolute(entry?.path()))
        .collect::<io::Result<_>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml"));
    paths.sort();
    let row = |path: &Path| {
        format!("({:?}, include_str!({path:?})),", path.file_stem().unwrap_or_default())
    };
    let rows: String = paths.iter().map(|path| row(path)).collect();
    fs::write(
        Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("recipes.rs"),
        format!("&[{rows}]"),
    )
}
