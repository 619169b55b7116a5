//! What can be open over a tab. There is at most one at a time.

pub mod hook_form;
pub mod preview;
pub mod what_fires;

use super::form::Form;
use super::keys::{self, Context};
use super::sheet::Sheet;
use super::tabs::Tab;
use crate::doctor::Status;
use crate::view::{Page, Paint};

pub enum Modal {
    Help(Sheet),
    Search,
    /// The options of the selected recipe.
    Options(Form),
    Hook(hook_form::HookForm),
    WhatFires(Box<what_fires::WhatFires>),
    Preview(Box<preview::Preview>),
}

impl Modal {
    pub fn contexts(&self) -> &'static [Context] {
        match self {
            Self::Help(_) => &[Context::Reading],
            Self::Search => &[Context::Search],
            Self::Options(_) | Self::Hook(_) => &[Context::Form],
            Self::WhatFires(_) => &[Context::WhatFires, Context::Form],
            Self::Preview(_) => &[Context::Preview, Context::Reading],
        }
    }
}

pub fn help(tab: Tab) -> Sheet {
    let mut sheet = Sheet::titled("Keys · esc closes");
    for (title, context) in [
        (&*format!("{tab:?}"), Context::On(tab)),
        ("Everywhere", Context::Tabs),
        ("In a preview", Context::Preview),
    ] {
        for (index, binding) in keys::of(&[context]).enumerate() {
            if index == 0 {
                sheet.heading(Paint::Plain, title);
            }
            sheet.line([
                (Paint::Accent, &*format!("  {:12}", binding.keys)),
                (Paint::Plain, binding.help),
            ]);
        }
    }
    sheet.heading(Paint::Plain, "Marks");
    for (status, meaning) in [
        (Status::Ok, "it works"),
        (Status::Fragile, "it works, but is fragile"),
        (Status::Duplicate, "another hook does the same"),
        (Status::Broken, "it does not do its job"),
        (Status::Disabled, "it is disabled, switched off or not loaded"),
        (Status::OnDemand, "it runs only with its skill or subagent"),
    ] {
        sheet.line([
            (Paint::of(status), &*format!("  {:12}", status.symbol())),
            (Paint::Plain, meaning),
        ]);
    }
    sheet
}
