//! Embeds `recipes/*.toml`, so that a new recipe file needs no registering.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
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
