//! The commands that write. Each turns its arguments into an intent.

use std::io::Read;

use serde_json::{Map, Value};

use super::apply::{Manner, apply};
use super::args::{self, Applying, HookFields};
use super::{Context, Outcome, ask};
use crate::doctor::{self, Depth};
use crate::error::{Error, IoContext, Result};
use crate::host::{self, files};
use crate::manage::{self, HookDraft, Intent, Target};
use crate::settings::{Document, Scope};
use crate::{recipes, text};

fn done(context: &Context, intent: &Intent, manner: Manner) -> Result<Outcome> {
    apply(context, intent, manner).map(|_| Outcome::Done)
}

pub fn add(context: &Context, args: args::Add) -> Result<Outcome> {
    let mut manner = Manner::of(args.writing);
    if args.hook != HookFields::default() {
        let scope = manner.scope(context, args.writing.scope)?;
        return done(context, &Intent::Add { hook: draft(args.hook), scope }, manner);
    }
    let recipes = match args.recipes {
        given if !given.is_empty() => given,
        _ if manner.may_ask(context) => {
            manner.confirms = true;
            pick_recipes(context)?
        }
        _ => {
            return Err(Error::usage("name a recipe, or give --event and --command").hint(
                "`hookctl recipes` lists them, and `hookctl add recommended` picks for you",
            ));
        }
    };
    recipes
        .iter()
        .filter(|name| *name != "recommended" && args.writing.scope.is_none())
        .try_for_each(|name| recipes::find(name).map(drop))?;
    let scope = manner.scope(context, args.writing.scope)?;
    done(context, &Intent::Install { recipes, settings: args.settings, scope }, manner)
}

fn pick_recipes(context: &Context) -> Result<Vec<String>> {
    let setup = context.setup();
    let recommended = manage::recommended(&setup);
    let catalogue: Vec<_> = recipes::catalogue().into_iter().flatten().collect();
    let is_suggested = |name: &str| {
        recommended.iter().any(|(fitting, _)| *fitting == name)
            && manage::installed(&setup, name).is_empty()
    };
    let choices: Vec<_> = catalogue
        .iter()
        .map(|recipe| {
            (
                format!("{:16} {}", recipe.name, text::visible(&recipe.summary)),
                is_suggested(&recipe.name),
            )
        })
        .collect();
    let picked = ask::some_of("Which recipes? (space ticks, enter goes on)", &choices)?;
    if picked.is_empty() {
        return Err(Error::refused("no recipe was ticked; nothing was changed"));
    }
    Ok(picked.into_iter().map(|index| catalogue[index].name.clone()).collect())
}

fn draft(hook: HookFields) -> HookDraft {
    let some = |is_given: bool, value: Value| is_given.then_some(value);
    let headers: Map<_, _> =
        hook.headers.into_iter().map(|(name, value)| (name, value.into())).collect();
    let fields = [
        ("type", hook.kind.map(Value::from)),
        ("command", hook.command.map(Value::from)),
        ("args", some(!hook.args.is_empty(), hook.args.clone().into())),
        ("url", hook.url.map(Value::from)),
        ("headers", some(!headers.is_empty(), headers.clone().into())),
        ("prompt", hook.prompt.map(Value::from)),
        ("model", hook.model.map(Value::from)),
        ("server", hook.server.map(Value::from)),
        ("tool", hook.tool.map(Value::from)),
        ("input", hook.input),
        ("if", hook.condition.map(Value::from)),
        ("timeout", hook.timeout.map(Value::from)),
        ("async", some(hook.is_async, true.into())),
        ("onFailure", hook.on_failure.map(Value::from)),
        ("statusMessage", hook.status_message.map(Value::from)),
    ];
    HookDraft {
        event: hook.event,
        matcher: hook.matcher,
        fields: fields
            .into_iter()
            .filter_map(|(name, value)| Some((name.into(), value?)))
            .collect(),
    }
}

pub fn new(context: &Context, args: args::New) -> Result<Outcome> {
    let mut manner = Manner::of(args.writing);
    let hook = HookDraft { event: Some(args.event), matcher: args.matcher, ..HookDraft::default() };
    let language =
        if args.name.ends_with(".py") { manage::Language::Python } else { args.language };
    done(
        context,
        &Intent::NewScript {
            name: args.name,
            language,
            hook,
            scope: manner.scope(context, args.writing.scope)?,
        },
        manner,
    )
}

pub fn import(context: &Context, args: args::Import) -> Result<Outcome> {
    let mut manner = Manner::of(args.writing);
    // Unlike a settings file, this may well be a pipe.
    let mut bytes = Vec::new();
    let source: Box<dyn Read> = if args.file.as_os_str() == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(&args.file).cannot("read", &args.file)?)
    };
    source.take(files::SIZE_LIMIT + 1).read_to_end(&mut bytes).cannot("read", &args.file)?;
    if bytes.len() as u64 > files::SIZE_LIMIT {
        return Err(
            Error::refused("that is over hookctl's limit of 16 MB").hint("import only the hooks")
        );
    }
    let pasted = Document::plain(&args.file, Some(bytes));
    if let Some(line) = pasted.undecodable_line() {
        return Err(Error::refused(format!(
            "line {line} of {} is not valid UTF-8",
            args.file.display()
        ))
        .hint("save it as UTF-8 and try again"));
    }
    let scope = manner.scope(context, args.writing.scope)?;
    let intent =
        |fix| Intent::Import { text: pasted.text.clone(), event: args.event.clone(), fix, scope };
    let planned =
        |fix| manage::plan(&context.setup(), &intent(fix), true).map(|plan| plan.overlay().0).ok();
    let fix = args.fix
        || (manner.confirms
            && planned(false) != planned(true)
            && ask::confirm(
                "The doctor can repair faults in this snippet. Include the repairs?",
                true,
            )?);
    done(context, &intent(fix), manner)
}

pub fn edit(context: &Context, args: args::Edit) -> Result<Outcome> {
    let target = Target { name: args.target, scope: args.writing.scope };
    if args.hook == HookFields::default() && args.unset.is_empty() {
        if !ask::has_terminal() {
            return Err(Error::usage("say what to change, as in --timeout 30")
                .hint("on a terminal, `hookctl edit TARGET` alone opens your editor"));
        }
        let setup = context.setup();
        let hook = &setup.hooks[target.all(&setup)?[0]];
        return host::editor::open(setup.source_of(hook).path(), setup.line(hook).unwrap_or(1))
            .map(|()| Outcome::Done);
    }
    let mut changes = draft(args.hook);
    for field in args.unset {
        match field.as_str() {
            "matcher" => changes.matcher = Some(String::new()),
            _ => drop(changes.fields.insert(field, Value::Null)),
        }
    }
    done(context, &Intent::Edit { target, changes }, Manner::of(args.writing))
}

pub fn remove(context: &Context, args: args::Remove) -> Result<Outcome> {
    match args.all_recipes {
        true => done(
            context,
            &Intent::RemoveAllRecipes(args.targets.scope),
            Manner { applying: args.targets.applying, ..Manner::default() },
        ),
        false => on_targets(context, args.targets, "remove", Intent::Remove),
    }
}

pub fn on_targets(
    context: &Context,
    args: args::Targets,
    verb: &str,
    intent: fn(Vec<Target>) -> Intent,
) -> Result<Outcome> {
    let mut manner = Manner { applying: args.applying, ..Manner::default() };
    let names = match args.names {
        given if !given.is_empty() => given,
        _ if manner.may_ask(context) => {
            manner.confirms = true;
            vec![pick_hook(context, verb)?]
        }
        _ => {
            return Err(Error::usage(format!("say what to {verb}: a recipe's name, or an id"))
                .hint("`hookctl list` shows the ids"));
        }
    };
    done(
        context,
        &intent(names.into_iter().map(|name| Target { name, scope: args.scope }).collect()),
        manner,
    )
}

fn pick_hook(context: &Context, verb: &str) -> Result<String> {
    let setup = context.setup();
    let report = doctor::examine(&setup, Depth::Hooks);
    let fits = |hook: &crate::client::Hook| {
        manage::read_only_reason(&setup, hook).is_none()
            && (verb == "remove" || hook.is_disabled() == (verb == "enable"))
    };
    let hooks: Vec<_> = setup.hooks.iter().enumerate().filter(|(_, hook)| fits(hook)).collect();
    if hooks.is_empty() {
        return Err(Error::refused(format!("there is no hook to {verb} here")));
    }
    let label = |(index, hook): &(usize, &crate::client::Hook)| {
        format!(
            "{} {:8} {}",
            text::fit(&text::visible(&hook.event), 17),
            setup.source_of(hook).kind.name(),
            text::shorten(&report.title(&setup, *index), 48)
        )
    };
    ask::one_of(
        &format!("Which hook do you want to {verb}?"),
        &hooks.iter().map(label).collect::<Vec<_>>(),
    )
    .map(|picked| hooks[picked].1.id.clone())
}

pub fn move_to(context: &Context, args: args::Move) -> Result<Outcome> {
    let mut manner = Manner { applying: args.applying, force: args.force, ..Manner::default() };
    if args.scope.is_none() && !manner.may_ask(context) {
        return Err(Error::usage("say where to move it")
            .hint("add --scope user, --scope project or --scope local"));
    }
    done(
        context,
        &Intent::Move {
            target: Target { name: args.target, scope: args.from },
            to: manner.scope(context, args.scope)?,
        },
        manner,
    )
}

pub fn undo(context: &Context, scope: Option<Scope>, applying: Applying) -> Result<Outcome> {
    done(context, &Intent::Undo(scope), Manner { applying, ..Manner::default() })
}
