//! The catalogue, with the diff that installing the selected recipe would make.

use super::{Item, Row};
use crate::manage::{self, Intent};
use crate::recipes::{OptionKind, Options, Recipe};
use crate::settings::Scope;
use crate::tui::app::Model;
use crate::tui::form::{Field, Form};
use crate::tui::modals::preview;
use crate::tui::sheet::Sheet;
use crate::view::{Page, Paint};

/// Stands between the values of an option whose values may hold commas.
const SEPARATOR: &str = " ;; ";

pub fn rows(model: &Model) -> Vec<Row> {
    let row = |item, name: &str, mark: (Paint, &str), badge| Row {
        item,
        key: name.into(),
        mark: (mark.0, mark.1.into()),
        text: (Paint::Plain, name.into()),
        badge: (Paint::Good, badge),
    };
    let recipes = model.catalogue().iter().enumerate().map(|(index, entry)| {
        match entry.as_ref().map(|recipe| (recipe, manage::layers_of(&model.setup, &recipe.name))) {
            Ok((recipe, layers)) => row(
                Item::Recipe(index),
                &recipe.name,
                (Paint::Good, if layers.is_empty() { "  " } else { "✓ " }),
                layers.join(", ").replace(" (disabled)", " off"),
            ),
            Err(_) => {
                row(Item::Recipe(index), "a broken recipe file", (Paint::Bad, "✗ "), String::new())
            }
        }
    });
    [row(Item::Recommended, "recommended", (Paint::Wary, "★ "), String::new())]
        .into_iter()
        .chain(recipes)
        .collect()
}

pub fn recipe<'a>(model: &'a Model, item: Option<&Item>) -> Option<&'a Recipe> {
    if let Item::Recipe(index) = item? { model.catalogue()[*index].as_ref().ok() } else { None }
}

pub fn install(name: &str, form: Option<&Form>, scope: Scope) -> Intent {
    let changed = form.into_iter().flat_map(|form| &form.fields).filter(|field| field.is_changed());
    let settings = changed
        .flat_map(|field| {
            field
                .value()
                .split(SEPARATOR.trim())
                .map(|value| (field.name.clone(), value.trim().to_owned()))
        })
        .collect();
    Intent::Install { recipes: vec![name.into()], settings, scope }
}

/// A form with the recipe's options as they are in this scope.
pub fn options_form(model: &Model, recipe: &Recipe, scope: Scope) -> Form {
    let here = manage::installed(&model.setup, &recipe.name)
        .into_iter()
        .find(|(hook, _)| model.setup.source_of(hook).kind == scope.into());
    let options = here
        .and_then(|(_, invocation)| invocation.options(recipe, Some(scope)).ok())
        .unwrap_or_else(|| Options::defaults(recipe));
    let rules = crate::runtime::guard::rules_of(&recipe.name).unwrap_or_default();
    let field = |option: &crate::recipes::OptionSpec| {
        let (name, choices) = (option.name(), option.choices.iter().map(String::as_str));
        let value =
            options.list(name).join(if option.kind == OptionKind::Texts { SEPARATOR } else { "," });
        match option.kind {
            OptionKind::Flag => Field::choice(name, &value, ["false", "true"]),
            OptionKind::Text if !option.choices.is_empty() => Field::choice(
                name,
                &value,
                option.default_values().is_empty().then_some("").into_iter().chain(choices),
            ),
            _ if crate::text::among(name, "off ask deny") => Field::text(name, &value)
                .completing(rules.iter().map(|rule| rule.name).chain(choices)),
            _ => Field::text(name, &value).completing(choices),
        }
    };
    Form::new(format!("Options of {}", recipe.name), recipe.options.iter().map(field).collect())
}

/// With `is_patient`, the diff too.
pub fn details(
    model: &Model,
    row: Option<&Row>,
    form: Option<&Form>,
    scope: Scope,
    is_patient: bool,
) -> Sheet {
    let Some(row) = row else { return Sheet::default() };
    let mut sheet = Sheet::titled(&row.key);
    match (&row.item, recipe(model, Some(&row.item)), form) {
        (_, Some(recipe), Some(form)) => {
            let option = &recipe.options[form.focus];
            sheet.heading(Paint::Plain, option.name());
            sheet.say(Paint::Plain, &option.help);
            let suggestions: Vec<_> = form.focused().suggestions().map(String::as_str).collect();
            let takes = if option.kind == OptionKind::Texts {
                format!("several go with{SEPARATOR}between them")
            } else {
                option.takes()
            };
            sheet.say(
                Paint::Faint,
                &if suggestions.is_empty() { takes } else { suggestions.join(", ") },
            );
        }
        (_, Some(recipe), None) => {
            sheet.heading(Paint::Plain, &recipe.summary);
            sheet.say(Paint::Plain, &recipe.description.replace('\n', " "));
        }
        (Item::Recipe(index), None, _) => {
            model.catalogue()[*index]
                .as_ref()
                .err()
                .into_iter()
                .for_each(|error| sheet.error(error));
            return sheet;
        }
        _ => sheet.heading(Paint::Plain, "The recipes that suit this project, in one change"),
    }
    sheet.blank();
    preview::show_scopes(&mut sheet, scope);
    if is_patient {
        preview::show(
            &mut sheet,
            model,
            &manage::plan(&model.setup, &install(&row.key, form, scope), false),
        );
    }
    sheet
}
