//! Settings other than `hooks` whose wrong type voids the whole file.

use json_patch::jsonptr::PointerBuf;

use super::flaw::{Flaw, FlawKind};
use super::version::{NEWEST_KNOWN, OLDEST_PROBED, Version};
use crate::settings::json::Node;

const TABLE: &str = include_str!("setting_types.txt");

pub fn flaws(root: &Node, client: Version) -> Vec<Flaw> {
    let mut flaws = Vec::new();
    let keys: std::collections::HashSet<_> =
        root.members().iter().map(|member| member.key.as_str()).collect();
    for row in TABLE.lines() {
        let key = &row[..row.bytes().position(|byte| byte == b' ' || byte == b'.').unwrap_or(0)];
        if !keys.contains(key) {
            continue;
        }
        let [path, expected, marks @ ..] = &row.split(' ').collect::<Vec<_>>()[..] else {
            continue;
        };
        if (marks.contains(&"old") && client > OLDEST_PROBED)
            || (marks.contains(&"new") && client < NEWEST_KNOWN)
        {
            continue;
        }
        let names: Vec<_> = path.split('.').collect();
        check(root, &names, PointerBuf::root(), expected, marks.contains(&"required"), &mut flaws);
    }
    flaws
}

fn check(
    node: &Node,
    names: &[&str],
    at: PointerBuf,
    expected: &str,
    required: bool,
    flaws: &mut Vec<Flaw>,
) {
    let shown =
        || at.tokens().map(|token| token.decoded().into_owned()).collect::<Vec<_>>().join(".");
    let flaw = |message: String| {
        Flaw::new(FlawKind::SettingType(expected.into()), &at, node.span.clone(), message)
            .voiding(true)
    };
    match names {
        [] if fits(node, expected) => {}
        [] => flaws.push(flaw(format!("`{}` must be {}", shown(), describe(expected)))),
        ["*", rest @ ..] => {
            for member in node.live_members() {
                check(
                    &member.value,
                    rest,
                    at.with_trailing_token(&member.key),
                    expected,
                    required,
                    flaws,
                );
            }
        }
        [name, rest @ ..] => match node.get(name) {
            Some(child) => {
                check(child, rest, at.with_trailing_token(*name), expected, required, flaws)
            }
            None if required && rest.is_empty() && node.is_object() => {
                flaws.push(flaw(format!("`{}` needs `{name}`", shown())))
            }
            None => {}
        },
    }
}

fn fits(node: &Node, expected: &str) -> bool {
    match (expected, expected.strip_prefix('=')) {
        (_, Some(values)) => {
            node.as_str().is_some_and(|text| values.split(',').any(|value| value == text))
        }
        ("positive", _) => super::handler::Shape::Seconds.fits(node),
        ("strings", _) => super::handler::Shape::Texts.fits(node),
        _ => expected.split('|').any(|name| name == node.type_name()),
    }
}

fn describe(expected: &str) -> String {
    let one = |name| match name {
        "positive" => "a number above 0",
        "strings" => "a list of strings",
        "array" => "a list",
        "object" => "an object",
        "boolean" => "true or false",
        "number" => "a number",
        _ => "a string",
    };
    match expected.strip_prefix('=') {
        Some(values) => format!("one of {}", values.replace(',', ", ")),
        None => expected.split('|').map(one).collect::<Vec<_>>().join(" or "),
    }
}
