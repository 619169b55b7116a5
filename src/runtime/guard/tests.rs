//! A seeded fuzz of the walk over the syntax tree. `FUZZ_ROUNDS` makes it longer.

use std::path::Path;

use super::scene::Scene;
use super::{bash, files};
use crate::recipes::Options;

/// Pieces of syntax, with spaces between them.
const PIECES: &str = r#"( ) { } $( ${ $(( )) [[ ]] ` ' " $' \ ; ;; && || | & < > >> <( <<EOF <<-'EOF' EOF <<< 2>&1 # = += * ? [ ] ~ .. / : :- %% ## , é 日 $@ $1 $x x=( if then fi for in do done case esac while f() f eval xargs sudo env -S -c -- - -exec {} cd pushd popd bash python3 pwsh ssh git"#;

fn rules_broken(command: &str, is_powershell: bool) -> Vec<&'static str> {
    let project = Path::new("/nowhere/project");
    let (scene, options) = (Scene::new(project, project, is_powershell), Options::default());
    let calls = scene.trace(command).calls;
    let judges = [bash::judge, files::judge_calls];
    let objections = judges.iter().flat_map(|judge| judge(&calls, &scene, &options));
    objections.map(|objection| objection.rule.name).collect()
}

fn rounds() -> std::ops::Range<u64> {
    0..std::env::var("FUZZ_ROUNDS").map_or(3000, |rounds| rounds.parse().unwrap())
}

#[test]
fn no_mangled_command_panics() {
    let cases = include_str!("../../../fixtures/guard-cases.jsonl").lines();
    let cases = cases.map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let commands: Vec<Vec<char>> =
        cases.filter_map(|case| Some(case["command"].as_str()?.chars().collect())).collect();
    assert!(commands.len() > 500);
    let pieces: Vec<_> = PIECES.split(' ').chain([" ", "\n"]).collect();
    let panics = |seed: &u64| {
        let mut random = fastrand::Rng::with_seed(*seed);
        let mut command = random.choice(&commands).unwrap().clone();
        for _ in 0..random.usize(1..5) {
            let start = random.usize(..=command.len());
            let end = (start + random.usize(..4)).min(command.len());
            let new = match random.u8(..8) {
                0 => random.choice(&commands).unwrap().clone(),
                1 => Vec::new(),
                2..5 => format!(" {} ", random.choice(&pieces).unwrap()).chars().collect(),
                _ => random.choice(&pieces).unwrap().chars().collect(),
            };
            command.splice(start..end, new);
        }
        let command: String = command.into_iter().collect();
        std::panic::catch_unwind(|| rules_broken(&command, seed.is_multiple_of(10)))
            .is_err()
            .then_some(command)
    };
    assert_eq!(rounds().filter_map(|seed| panics(&seed)).take(20).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_wipe_is_found_inside_any_stack_of_constructs() {
    let constructs = [
        "(@)",
        "{ @; }",
        "true && @",
        "@ | cat",
        "echo \"$(@ )\"",
        "x=$(@ )",
        "cat <(@ )",
        "! { @; }",
        "if true; then @; fi",
        "if @; then :; fi",
        "for i in 1 2; do @; done",
        "while :; do @; done",
        "case $1 in *) @;; esac",
        "fN() { @; }; fN",
        "bash -c QUOTED",
        "eval QUOTED",
        "sudo sh -c QUOTED",
        "timeout 5 bash -ec QUOTED",
        "echo QUOTED | sh",
        "bash <<< QUOTED",
    ];
    for seed in rounds().step_by(10) {
        let mut random = fastrand::Rng::with_seed(seed);
        let command = (0..random.usize(1..5)).fold("rm -rf /".to_owned(), |inner, depth| {
            let construct = random.choice(constructs).unwrap().replace("fN", &format!("f{depth}"));
            let quoted = shlex::try_quote(&inner).unwrap();
            construct.replace('@', &format!(" {inner}")).replace("QUOTED", &quoted)
        });
        assert!(!rules_broken(&command, false).is_empty(), "{command}");
    }
}
