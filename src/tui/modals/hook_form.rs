//! The form for a new hook, or for changing one.

use serde_json::{Map, Value};

use crate::client::handler::{self, Shape};
use crate::client::{Hook, Matcher, events};
use crate::error::{Error, Result};
use crate::manage::{HookDraft, Intent, Target};
use crate::settings::Scope;
use crate::text::secrets::MASK;
use crate::tui::app::Model;
use crate::tui::form::{Field, Form};
use crate::tui::sheet::Sheet;
use crate::tui::tabs::hooks;
use crate::view::{Page, Paint};

/// The handler's fields that the form offers, with a word on each.
const FIELDS: &[(&str, &str)] = &[
    ("command", "A shell command. It gets the payload as JSON on stdin."),
    ("args", "A JSON list. With it, the command is a program that is started without a shell."),
    ("url", "Where the payload is posted."),
    (
        "headers",
        "A JSON object, such as {\"Authorization\": \"Bearer $TOKEN\"}. A masked value stays as it is.",
    ),
    ("prompt", "What the model is asked; $ARGUMENTS stands for the payload."),
    ("model", "Left empty, a fast model is used."),
    ("server", "An MCP server that is already set up."),
    ("tool", "The tool to call on that server."),
    ("input", "Its arguments, as a JSON object."),
    ("if", "Optional: one permission rule, such as Bash(git *) or Edit(*.ts)."),
    ("timeout", "Optional: seconds."),
    ("async", "An async hook runs in the background and cannot block."),
];

pub struct HookForm {
    pub form: Form,
    /// The id of the hook being changed.
    editing: Option<String>,
    /// Its headers, with their values masked.
    headers: Map<String, Value>,
}

impl HookForm {
    pub fn new(event: &str, hook: Option<&Hook>) -> Self {
        let old = hook.and_then(|hook| hook.handler.0["headers"].as_object());
        let names = old.into_iter().flat_map(Map::keys);
        let headers: Map<_, _> = names.map(|name| (name.clone(), MASK.into())).collect();
        let written = |name: &str| match hook.and_then(|hook| hook.handler.0.get(name)) {
            None => String::new(),
            Some(_) if name == "headers" => Value::from(headers.clone()).to_string(),
            Some(value) => value.as_str().map_or_else(|| value.to_string(), str::to_owned),
        };
        let mut fields = vec![
            Field::text("event", event).completing(events::by_popularity()),
            Field::text("matcher", hook.and_then(|hook| hook.matcher.as_deref()).unwrap_or("")),
            Field::choice(
                "type",
                hook.map_or("command", |hook| hook.handler.kind()),
                handler::TYPES,
            ),
        ];
        fields.extend(FIELDS.iter().map(|(name, _)| {
            if *name == "async" {
                Field::choice(name, &written(name), ["", "true"])
            } else {
                Field::text(name, &written(name))
            }
        }));
        let mut form = Self {
            form: Form::new(if hook.is_some() { "Change the hook" } else { "New hook" }, fields),
            editing: hook.map(|hook| hook.id.clone()),
            headers,
        };
        form.adapt();
        form.form.focus = form
            .form
            .fields
            .iter()
            .position(|field| {
                hook.is_some()
                    && !field.is_hidden
                    && FIELDS.iter().any(|(name, _)| *name == field.name)
            })
            .unwrap_or(0);
        form
    }

    /// Shows the fields that the chosen event and type have.
    pub fn adapt(&mut self) {
        let (event, kind) =
            (events::typed(self.form.value("event")).ok(), self.form.value("type").to_owned());
        self.form.field("matcher").words = event
            .map_or(Vec::new(), |event| event.subjects().into_iter().map(str::to_owned).collect());
        for (name, _) in FIELDS {
            let field = self.form.field(name);
            let is_pointless = field.value().is_empty()
                && match *name {
                    "if" => event.is_some_and(|event| !event.is_about_a_tool()),
                    "args" => !field.is_changed(),
                    _ => false,
                };
            field.is_hidden =
                is_pointless || handler::fields_of(&kind).all(|known| known.name != *name);
        }
    }

    pub fn intent(&self, scope: Scope) -> Result<Intent> {
        let mut fields = Map::from_iter([("type".into(), self.form.value("type").into())]);
        for field in self.form.fields.iter().filter(|field| !field.is_hidden && field.is_changed())
        {
            let Some(known) = handler::FIELDS.iter().find(|known| known.name == field.name) else {
                continue;
            };
            let value = match known.shape {
                _ if field.value().trim().is_empty() => Value::Null,
                Shape::Text | Shape::Url => field.value().into(),
                shape => serde_json::from_str(field.value()).map_err(|_| {
                    Error::usage(format!("{} must be {}", field.name, shape.describe()))
                })?,
            };
            fields.insert(field.name.clone(), value);
        }
        if let Some(Value::Object(headers)) = fields.get_mut("headers") {
            self.headers.keys().for_each(|name| _ = headers.entry(name).or_insert(Value::Null));
            headers.retain(|_, value| value != MASK);
        }
        let hook = HookDraft {
            event: Some(self.form.value("event").into()),
            matcher: Some(self.form.value("matcher").into()),
            fields,
        };
        Ok(match &self.editing {
            Some(id) => {
                Intent::Edit { target: Target { name: id.clone(), scope: None }, changes: hook }
            }
            None => Intent::Add { hook, scope },
        })
    }

    pub fn details(&self, model: &Model) -> Sheet {
        let (mut sheet, focused) = (Sheet::default(), self.form.focused());
        if let Ok(event) = events::typed(self.form.value("event")) {
            sheet.heading(Paint::Plain, event.name);
            hooks::describe_event(&mut sheet, event);
            sheet.blank();
            hooks::describe_matcher(
                &mut sheet,
                &Matcher::new(Some(self.form.value("matcher")), event, model.setup.client),
                event,
            );
        }
        sheet.heading(Paint::Plain, &focused.name);
        FIELDS
            .iter()
            .filter(|(name, _)| *name == focused.name)
            .for_each(|(_, help)| sheet.say(Paint::Plain, help));
        match focused.name.as_str() {
            "type" => sheet
                .say(Paint::Plain, &format!("← and → choose among {}.", handler::TYPES.join(", "))),
            "matcher" => sheet.say(
                Paint::Plain,
                "Names with | between them, or a regular expression. Empty matches all.",
            ),
            _ => {}
        }
        for word in focused.suggestions().take(40) {
            let about = events::named(word)
                .filter(|_| focused.name == "event")
                .map_or("", |event| event.summary);
            sheet.line([(Paint::Accent, &*format!("{word}  ")), (Paint::Faint, about)]);
        }
        sheet
    }
}
