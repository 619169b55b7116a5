//! One table of bindings feeds the keys, the footer and the help.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::tabs::Tab;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Action {
    Quit,
    Help,
    Back,
    Confirm,
    Step(isize),
    ScrollDetails(isize),
    Fold(bool),
    Open(Tab),
    NextTab(isize),
    Reload,
    Search,
    FilterLayer,
    Undo,
    NewHook,
    Import,
    Toggle,
    Move,
    Remove,
    Fix,
    FixAll,
    Test,
    WhatFires,
    Editor,
    Options,
    NextScope(isize),
    Force,
    Complete,
}

/// Where a binding works.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Context {
    /// On any tab.
    Tabs,
    On(Tab),
    Preview,
    Reading,
    /// While typing, where letters are text.
    Form,
    WhatFires,
    Search,
}

pub struct Binding {
    pub context: Context,
    /// Key names with spaces between them; the footer shows the first.
    pub keys: &'static str,
    pub action: Action,
    /// Its word in the footer; empty to leave it to the help.
    pub word: &'static str,
    pub help: &'static str,
}

const fn bind(
    context: Context,
    keys: &'static str,
    action: Action,
    word: &'static str,
    help: &'static str,
) -> Binding {
    Binding { context, keys, action, word, help }
}

use Action::*;
use Context::{Form, On, Preview, Reading, Tabs};
const FAR: isize = isize::MAX / 2;
const HOOKS: Context = On(Tab::Hooks);
const RECIPES: Context = On(Tab::Recipes);
const DOCTOR: Context = On(Tab::Doctor);

#[rustfmt::skip]
pub static BINDINGS: &[Binding] = &[
    bind(HOOKS, "a", Open(Tab::Recipes), "add", "add a recipe"),
    bind(HOOKS, "f", Fix, "fix", "preview the doctor's repair"),
    bind(HOOKS, "space", Toggle, "on/off", "disable or enable"),
    bind(HOOKS, "d delete", Remove, "remove", "remove"),
    bind(HOOKS, "m", Move, "move", "move to another layer"),
    bind(HOOKS, "t", Test, "test", "test this hook's event"),
    bind(HOOKS, "enter", Confirm, "change", "change the hook in a form"),
    bind(HOOKS, "n", NewHook, "new", "add a hook of your own"),
    bind(HOOKS, "w", WhatFires, "what fires", "what fires for…"),
    bind(HOOKS, "/", Search, "search", "search"),
    bind(HOOKS, "e", Editor, "editor", "open $EDITOR at the line"),
    bind(HOOKS, "L", FilterLayer, "layer", "show one layer"),
    bind(HOOKS, "i", Import, "", "import: paste a snippet"),
    bind(HOOKS, "← h", Fold(true), "", "fold"),
    bind(HOOKS, "→ l", Fold(false), "", "unfold"),
    bind(RECIPES, "enter a", Confirm, "install", "preview and install"),
    bind(RECIPES, "s → l", NextScope(1), "scope", "next scope"),
    bind(RECIPES, "← h", NextScope(-1), "", "previous scope"),
    bind(RECIPES, "o", Options, "options", "set options"),
    bind(RECIPES, "d delete", Remove, "remove", "remove from this scope"),
    bind(DOCTOR, "f enter", Fix, "fix", "preview this repair"),
    bind(DOCTOR, "F", FixAll, "fix all", "preview every safe repair"),
    bind(DOCTOR, "e", Editor, "editor", "open $EDITOR at the line"),
    bind(Tabs, "u", Undo, "undo", "undo the last change"),
    bind(Tabs, "↓ j", Step(1), "", "down"),
    bind(Tabs, "↑ k", Step(-1), "", "up"),
    bind(Tabs, "pgdn ^d", Step(10), "", "a page down"),
    bind(Tabs, "pgup ^u", Step(-10), "", "a page up"),
    bind(Tabs, "home g", Step(-FAR), "", "to the top"),
    bind(Tabs, "end G", Step(FAR), "", "to the bottom"),
    bind(Tabs, "J", ScrollDetails(3), "scroll", "scroll the details down"),
    bind(Tabs, "K", ScrollDetails(-3), "", "scroll the details up"),
    bind(Tabs, "tab ]", NextTab(1), "next tab", "next tab"),
    bind(Tabs, "⇧tab [", NextTab(-1), "", "previous tab"),
    bind(Tabs, "1", Open(Tab::Hooks), "", "Hooks"),
    bind(Tabs, "2", Open(Tab::Recipes), "", "Recipes"),
    bind(Tabs, "3", Open(Tab::Doctor), "", "Doctor"),
    bind(Tabs, "4", Open(Tab::History), "", "History"),
    bind(Tabs, "r", Reload, "", "read the files again"),
    bind(Tabs, "esc", Back, "", "clear the search and filter"),
    bind(Tabs, "q", Quit, "quit", "quit"),
    bind(Tabs, "?", Help, "", "these keys"),
    bind(Preview, "enter y", Confirm, "apply", "apply"),
    bind(Preview, "esc n q", Back, "cancel", "cancel"),
    bind(Preview, "s tab → l", NextScope(1), "scope", "next scope"),
    bind(Preview, "⇧tab ← h", NextScope(-1), "", "previous scope"),
    bind(Preview, "!", Force, "", "write it even if it could not fire"),
    bind(Reading, "↓ j", ScrollDetails(1), "scroll", ""),
    bind(Reading, "↑ k", ScrollDetails(-1), "", ""),
    bind(Reading, "pgdn space J ^d", ScrollDetails(10), "", ""),
    bind(Reading, "pgup K ^u", ScrollDetails(-10), "", ""),
    bind(Reading, "esc q ? enter", Back, "close", ""),
    bind(Context::WhatFires, "enter", Confirm, "run the test", ""),
    bind(Context::Search, "enter", Confirm, "keep", ""),
    bind(Context::Search, "esc", Back, "clear", ""),
    bind(Context::Search, "↓", Step(1), "", ""),
    bind(Context::Search, "↑", Step(-1), "", ""),
    bind(Form, "enter", Confirm, "preview", ""),
    bind(Form, "tab", Complete, "complete or next", ""),
    bind(Form, "↓", Step(1), "next field", ""),
    bind(Form, "↑ ⇧tab", Step(-1), "", ""),
    bind(Form, "pgdn", ScrollDetails(10), "", ""),
    bind(Form, "pgup", ScrollDetails(-10), "", ""),
    bind(Form, "esc", Back, "back", ""),
];

fn name(key: KeyEvent) -> String {
    match key.code {
        KeyCode::Char(c) if key.modifiers.contains(KeyModifiers::CONTROL) => format!("^{c}"),
        KeyCode::Char(' ') => "space".into(),
        KeyCode::Char(c) => c.into(),
        KeyCode::Up => "↑".into(),
        KeyCode::Down => "↓".into(),
        KeyCode::Left => "←".into(),
        KeyCode::Right => "→".into(),
        KeyCode::PageUp => "pgup".into(),
        KeyCode::PageDown => "pgdn".into(),
        KeyCode::BackTab => "⇧tab".into(),
        other => format!("{other:?}").to_lowercase(),
    }
}

/// The bindings of these contexts, the first context's first.
pub fn of(contexts: &[Context]) -> impl Iterator<Item = &'static Binding> {
    contexts
        .iter()
        .flat_map(|context| BINDINGS.iter().filter(move |binding| binding.context == *context))
}

pub fn action(contexts: &[Context], key: KeyEvent) -> Option<Action> {
    let name = name(key);
    of(contexts)
        .find(|binding| crate::text::among(&name, binding.keys))
        .map(|binding| binding.action)
}
