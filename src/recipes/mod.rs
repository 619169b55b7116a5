//! Recipes: TOML files that say which hooks to install, with which options.
//! It does not know what a built-in recipe does when it runs.

pub mod call;
mod file;
pub mod launcher;
mod options;

use std::path::Path;

pub use file::{OptionKind, OptionSpec, Recipe, RecipeHook};
pub use options::Options;

use crate::error::{Error, Result};
use crate::host::{files, folders};
use crate::text;

/// The name and text of each file in `recipes/`, listed by the build script.
static BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/recipes.rs"));

pub fn built_in(name: &str) -> Option<Recipe> {
    let (name, text) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
    Some(Recipe::parse(name, text, None).expect("built-in recipes are valid"))
}

pub fn built_in_names() -> impl Iterator<Item = &'static str> {
    BUILT_IN.iter().map(|(name, _)| *name)
}

pub fn all_built_in() -> Vec<Recipe> {
    let mut recipes: Vec<_> = built_in_names().filter_map(built_in).collect();
    recipes.sort_by_key(|recipe| recipe.rank);
    recipes
}

/// The built-in recipes, then each of the user's own or what is wrong with it.
pub fn catalogue() -> Vec<Result<Recipe>> {
    all_built_in()
        .into_iter()
        .map(Ok)
        .chain(own_files().iter().map(|path| Recipe::load(path)))
        .collect()
}

fn own_files() -> Vec<std::path::PathBuf> {
    let entries = folders::recipes().map(|folder| files::entries(&folder)).unwrap_or_default();
    entries.into_iter().filter(|path| files::extension(path) == "toml").collect()
}

/// A recipe by name, or by the path of its file.
pub fn find(name: &str) -> Result<Recipe> {
    if name.ends_with(".toml") || name.contains(['/', '\\']) {
        return Recipe::load(Path::new(name));
    }
    if let Some(recipe) = built_in(name) {
        return Ok(recipe);
    }
    let own = own_files();
    let stem = |path: &'_ Path| files::name(path).trim_end_matches(".toml").to_owned();
    if let Some(path) = own.iter().find(|path| stem(path) == name) {
        return Recipe::load(path);
    }
    let names: Vec<_> =
        built_in_names().map(str::to_owned).chain(own.iter().map(|path| stem(path))).collect();
    let hint = match text::closest(name, names.iter().map(String::as_str)) {
        Some(near) => format!("did you mean {near}?"),
        None => format!("the recipes are {}; name any other by its file's path", names.join(", ")),
    };
    Err(Error::usage(format!("there is no recipe called {name}")).hint(hint))
}
