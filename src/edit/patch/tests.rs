use std::path::Path;

use fastrand::Rng;

use super::*;

fn patched(text: &str, change: impl FnOnce(&mut Patch) -> Result<()>) -> String {
    let document = Document::new(Path::new("settings.json"), Some(text.into()));
    let mut patch = Patch::new(&document).unwrap();
    change(&mut patch).unwrap();
    patch.finish().unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn group(command: &str) -> Value {
    json!({"hooks": [{"command": command}]})
}

#[test]
fn a_new_group_takes_the_layout_of_its_neighbours() {
    let add =
        |text| patched(text, |patch| patch.append(&pointer(["hooks", "Stop"]), json!({"a": [1]})));
    assert_eq!(add(r#"{"x":1.50}"#), r#"{"x":1.50,"hooks":{"Stop":[{"a":[1]}]}}"#);
    assert_eq!(
        add(r#"{ "hooks": { "Stop": [ 0 ] } }"#),
        r#"{ "hooks": { "Stop": [ 0, {"a": [1]} ] } }"#
    );
    assert_eq!(
        add("{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": []\r\n\t}\r\n}"),
        "{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\r\n\t\t\t\t\"a\": [\r\n\t\t\t\t\t1\r\n\t\t\t\t]\r\n\t\t\t}\r\n\t\t]\r\n\t}\r\n}"
    );
}

#[test]
fn text_under_a_repeated_key_survives() {
    let text = r#"{"hooks": {"Stop": [1], "Stop": [{"hooks": [2]}]}}"#;
    let pruned = patched(text, |patch| patch.prune(&pointer(["hooks", "Stop", "0", "hooks", "0"])));
    assert_eq!(pruned, r#"{"hooks": {"Stop": [1], "Stop": []}}"#);
}

fn random_value(rng: &mut Rng, depth: u32) -> Value {
    let strings = ["", "é\"\\", "日本", "a,b]}", "\n", "/~"];
    match rng.u8(0..if depth == 0 { 3 } else { 5 }) {
        0 => json!(rng.choice(strings)),
        1 => json!(rng.i32(..)),
        2 => json!(rng.choice([Some(true), None])),
        3 => (0..rng.u8(0..4)).map(|_| random_value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(0..4))
            .map(|n| (format!("{n}{}", rng.choice(strings).unwrap()), random_value(rng, depth - 1)))
            .collect(),
    }
}

/// Writes `value` with random white space between all its tokens.
fn random_layout(rng: &mut Rng, value: &Value) -> String {
    let gap =
        |rng: &mut Rng| rng.choice(["", "", " ", "\n", "\r\n\t", "\n    ", " \n\n  "]).unwrap();
    let (brackets, items): (_, Vec<_>) = match value {
        Value::Array(items) => {
            (['[', ']'], items.iter().map(|item| random_layout(rng, item)).collect())
        }
        Value::Object(members) => {
            let member = |(key, value)| {
                format!("{}{}:{}{}", json!(key), gap(rng), gap(rng), random_layout(rng, value))
            };
            (['{', '}'], members.iter().map(member).collect())
        }
        scalar => return scalar.to_string(),
    };
    let items: Vec<_> =
        items.iter().map(|item| format!("{}{item}{}", gap(rng), gap(rng))).collect();
    format!("{}{}{}", brackets[0], items.join(","), brackets[1])
}

#[test]
fn adding_then_removing_restores_any_layout() {
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let mut settings = json!({"first": random_value(rng, 3)});
        for event in ["Stop", "PreToolUse"] {
            for n in 0..rng.usize(0..3) {
                settings["hooks"][event] = (0..=n).map(|_| group("old")).collect();
            }
            settings[event.to_lowercase()] = random_value(rng, 2);
        }
        let text = random_layout(rng, &settings) + rng.choice(["", "\n", "\r\n\r\n"]).unwrap();
        let index = settings["hooks"]["Stop"].as_array().map_or(0, Vec::len).to_string();

        let added = patched(&text, |patch| patch.append(&pointer(["hooks", "Stop"]), group("new")));
        let kept = text.bytes().zip(added.bytes()).take_while(|(old, new)| old == new).count();
        assert!(
            added.as_bytes().ends_with(&text.as_bytes()[kept..]),
            "seed {seed}: more than one insertion"
        );
        let removed =
            patched(&added, |patch| patch.prune(&pointer(["hooks", "Stop", &index, "hooks", "0"])));
        assert_eq!(removed, text, "seed {seed}");
    }
}

#[test]
fn any_change_parses_to_the_intended_value() {
    for seed in 0..2000 {
        let rng = &mut Rng::with_seed(seed);
        let [old, new] =
            [(); 2].map(|()| json!({"a": random_value(rng, 4), "b": random_value(rng, 4)}));
        let text =
            patched(&random_layout(rng, &old), |patch| patch.set(Pointer::root(), new.clone()));
        assert_eq!(serde_json::from_str::<Value>(&text).unwrap(), new, "seed {seed}");
    }
}
