//! Hooks that mean to block and cannot, or block and should not.

use std::collections::BTreeSet;

use super::answers::printed;
use super::{Check, Rule, rule};
use crate::client::events::ExitTwo;
use crate::doctor::program::jq::Filter;
use crate::doctor::{Action, Edit, Exam, Finding, Severity};
use crate::shell::trace::{Call, Site};
use crate::text::{among, mentions};

pub static RULES: &[Rule] = &[
    rule(
        "async-guard",
        Check::Entry(async_guard),
        "A guard that is `async`, so that nobody waits for its answer.",
    ),
    rule("exit-one", Check::Command(exit_one), "A guard that exits with 1, which blocks nothing."),
    rule(
        "swallowed-block",
        Check::Command(swallowed),
        "An exit status 2 that `|| true`, a pipe or a subshell throws away.",
    ),
    rule(
        "blocks-everything",
        Check::Command(blocks_everything),
        "A guard that refuses whatever the call.",
    ),
    rule(
        "cannot-block",
        Check::Command(cannot_block),
        "Exit status 2 on an event where it blocks nothing.",
    ),
    rule(
        "stop-loop",
        Check::Command(stop_loop),
        "A Stop hook that sends the agent back without checking `stop_hook_active`.",
    ),
];

const REFUSING: &[&str] = &[
    "block",
    "deny",
    "denied",
    "not allowed",
    "forbid",
    "refus",
    "prevent",
    "reject",
    "danger",
    "protect",
    "not permitted",
    "cannot",
    "can't",
    "don't",
    "do not",
    "never",
    "disallow",
    "prohibit",
    "instead",
    "must ",
    "no ",
];
/// How many of these, from the first, leave no doubt.
const PLAINLY: usize = 11;
const ADVISING: &[&str] = &["tip:", "hint:", "note:", "warning:", "remind", "consider", "fyi"];
/// What a hook says when it hands a check's results to the model.
const FEEDBACK: &[&str] = &["fix", "lint", "test", "type err", "compil"];
const TROUBLE: &[&str] = &[
    "not found",
    "not installed",
    "required",
    "missing",
    "invalid json",
    "pars",
    "usage",
    "except",
    "catch",
    "error reading",
];

fn can_block(exam: &Exam) -> bool {
    matches!(exam.event.exit_two, ExitTwo::Blocks(_) | ExitTwo::Continues)
}

/// Each place where the hook ends with `status`, and what it says just before, in lower case.
fn endings(exam: &Exam, status: u8) -> Vec<(usize, Site, String)> {
    let program = &exam.program;
    let calls = &program.trace.calls;
    let in_shell = program
        .exits_with(status)
        .into_iter()
        .filter(|index| among(calls[*index].name(), "exit return"))
        .map(|index| {
            let before = calls[..index].iter().rev().take(4).take_while(|call| {
                call.frame.branches == calls[index].frame.branches
                    || !call.frame.branches.is_empty()
                        && calls[index].frame.branches.len() > call.frame.branches.len()
                        && among(call.name(), "echo printf")
            });
            let said = before.filter(|call| among(call.name(), "echo printf cat")).map(|call| {
                call.input
                    .text()
                    .filter(|_| call.name() == "cat")
                    .map_or_else(|| call.line(), |text| text.text.clone())
            });
            (index, calls[index].site.clone(), said.collect::<Vec<_>>().join(" ").to_lowercase())
        });
    let in_foreign = program.foreign.iter().flat_map(|code| {
        code.exits(status)
            .into_iter()
            .map(|at| (code.call, code.site(at.clone()), code.lead_up(at.start).to_lowercase()))
    });
    in_shell.chain(in_foreign).collect()
}

fn async_guard(exam: &Exam) -> Vec<Finding> {
    let handler = &exam.hook.handler;
    let is_guard = exam.recipe.as_ref().map_or_else(
        || exam.program.refuses(),
        |recipe| crate::runtime::guard::is_guard(&recipe.name) || recipe.name == "test-gate",
    );
    // Waking the model with exit status 2 is what `asyncRewake` is for, except before a call.
    let field = if handler.0["asyncRewake"] == true { "asyncRewake" } else { "async" };
    // The rules about copies say which of the two wins.
    let has_waiting_copy = || {
        exam.twins().any(|twin| {
            twin.event == exam.hook.event
                && twin.source != exam.hook.source
                && twin.inactive.is_none()
                && !twin.handler.is_async()
                && twin.handler.identity() == handler.identity()
        })
    };
    if !handler.is_async()
        || has_waiting_copy()
        || !is_guard
        || !can_block(exam)
        || (field == "asyncRewake" && !exam.event.fails_closed)
    {
        return Vec::new();
    }
    let at = exam.pointer().with_trailing_token(field);
    let finding = Finding::new(
        Severity::Error,
        exam.field_spot(field),
        format!("this guard is `{field}`, so Claude Code does not wait for its answer"),
    );
    vec![
        finding
            .so("it can never block")
            .fix(format!("remove `{field}`"))
            .repaired(false, Action::at(&at, [Edit::Remove(at.clone())])),
    ]
}

fn exit_one(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    if !can_block(exam)
        || exam.hook.handler.blocks_on_failure(exam.setup.client)
        || exam.event.name == "WorktreeCreate"
        || program.has_computed_status()
    {
        return Vec::new();
    }
    let is_turned_into_two = program.calls().any(|(index, call)| {
        call.name() == "exit"
            && call.line() == "2"
            && program.trace.deciding.contains(&index)
            && call
                .frame
                .branches
                .iter()
                .any(|branch| branch.kind == crate::shell::trace::BranchKind::Trap)
    });
    let finding = |status: u8, (index, site, said): (usize, Site, String)| {
        let call = &program.trace.calls[index];
        let is_about_setup = mentions(&said, TROUBLE) && !said.contains("block")
            || program.conditions_of(index).any(|test| among(test.name(), "command which type cd"));
        let is_usual_way = status == 1 && call.name() != "return";
        let says_refusal =
            mentions(&said, if is_usual_way { REFUSING } else { &REFUSING[..PLAINLY] });
        let is_only_way = !program.refuses()
            && (!call.is_certain || program.statuses(call).is_some_and(|all| all.len() > 1))
            && (exam.event.fails_closed || exam.event.name == "UserPromptSubmit")
            || (!program.refuses() && program.foreign.iter().any(|code| code.call == index));
        let is_refusal = if program.refuses() {
            said.contains("block") && !program.answers_in_json()
        } else {
            says_refusal
                || is_only_way && is_usual_way && !mentions(&said, ADVISING)
                || exam.event.exit_two == ExitTwo::Continues && said.contains("fail")
        };
        (program.trace.deciding.contains(&index)
            && !is_about_setup
            && is_refusal
            && !is_turned_into_two
            && (call.name() != "return" || says_refusal && !program.refuses()))
        .then_some(())?;
        let finding = Finding::new(
            Severity::Error,
            exam.site_spot(&site),
            format!("this exits with {status}, but only exit status 2 blocks"),
        );
        let repair = exam.new_word(&site, &format!("exit {status}"), "exit 2");
        Some(
            finding
                .so("Claude Code shows an error and goes ahead anyway")
                .fix("exit with 2, and print the reason to stderr")
                .repaired(false, repair),
        )
    };
    let written = program.calls().filter_map(|(_, call)| program.statuses(call)).flatten();
    let statuses: BTreeSet<_> =
        written.chain([1, 3]).filter(|status| ![0, 2].contains(status)).collect();
    let all = statuses
        .into_iter()
        .flat_map(|status| endings(exam, status).into_iter().map(move |ending| (status, ending)));
    all.filter_map(|(status, ending)| finding(status, ending)).take(3).collect()
}

fn swallowed(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    let is_lost = can_block(exam)
        && !program.can_end_with(2)
        && !program.has_computed_status()
        && !program.mentions(&["exit $?", "exit \"$?"])
        && !program.answers_in_json();
    let dropped = program.foreign.iter().find_map(|code| Some(code.site(code.dropped_refusal()?)));
    if let Some(site) = dropped.filter(|_| is_lost) {
        let cause = "`main` returns 2, but its result never becomes the exit status";
        let finding = Finding::new(Severity::Error, exam.site_spot(&site), cause);
        return vec![finding.so("it can never block").fix("exit with what `main()` returns")];
    }
    let Some((_, site, _)) = endings(exam, 2)
        .into_iter()
        .find(|(index, ..)| is_lost && program.trace.calls[*index].name() != "return")
    else {
        return Vec::new();
    };
    let command = exam.command().trim_end();
    let ending = ["|| true", "|| :", "|| exit 0", "; true", "; exit 0"]
        .into_iter()
        .find(|ending| command.ends_with(ending));
    let (site, cause, advice) = match ending {
        Some(ending) => (
            Site { unit: 0, at: command.len() - ending.len()..command.len() },
            format!("`{ending}` turns the guard's exit status 2 into 0"),
            format!("remove `{ending}`"),
        ),
        None => (
            site,
            "this exit status 2 never becomes the hook's: a pipe, a subshell or a later command \
             replaces it"
                .into(),
            "let the hook itself end with that status".into(),
        ),
    };
    // After `test && …`, the ending also hides the test's own failure.
    let repair = ending.filter(|_| !command.contains("&& (")).and_then(|ending| {
        exam.new_command(command[..command.len() - ending.len()].trim_end().into())
    });
    vec![
        Finding::new(Severity::Error, exam.site_spot(&site), cause)
            .so("it can never block")
            .fix(advice)
            .repaired(false, repair),
    ]
}

/// The place where the hook refuses without having looked at anything.
fn certain_refusal(exam: &Exam) -> Option<Site> {
    let program = &exam.program;
    let prints_refusal = |call: &Call| {
        let text = printed(call)
            .filter(|_| !call.frame.captured && !call.frame.to_stderr)
            .filter(|_| {
                call.name() != "jq"
                    || Filter::program(call)
                        .is_some_and(|program| program.text.trim_start().starts_with('{'))
            })
            .map(|text| text.replace(' ', ""));
        text.is_some_and(|text| {
            mentions(&text, &["\"permissionDecision\":\"deny\"", "\"decision\":\"block\""])
        })
    };
    let refuses = |(index, call): &(usize, &Call)| {
        (call.name() == "exit"
            && program.statuses(call) == Some(vec![2])
            && program.trace.deciding.contains(index))
            || prints_refusal(call)
    };
    let in_shell = program
        .calls()
        .filter(|(_, call)| call.is_certain)
        .find(refuses)
        .map(|(_, call)| call.site.clone());
    let mut certain = program.foreign.iter().filter(|code| {
        program.trace.calls[code.call].is_certain && program.trace.deciding.contains(&code.call)
    });
    in_shell.or_else(|| certain.find_map(|code| Some(code.site(code.certain_refusal()?))))
}

fn blocks_everything(exam: &Exam) -> Vec<Finding> {
    let ExitTwo::Blocks(what) = exam.event.exit_two else { return Vec::new() };
    // Banning one tool, or the calls that an `if` picks, is a thing that people do on purpose.
    let is_broad = exam.event.name == "UserPromptSubmit"
        || (exam.event.is_about_a_tool()
            && exam.subjects().iter().any(|tool| among(tool, "Bash Edit Write Read")));
    // A filter that does not work is the cause, and has a rule of its own.
    let has_dead_filter = exam.hook.matcher.as_ref().is_some_and(|matcher| matcher.contains("||"))
        || exam.group().is_some_and(|(_, group)| group.get("if").is_some());
    let site = certain_refusal(exam).filter(|_| {
        is_broad
            && !has_dead_filter
            && exam.hook.handler.condition().is_none()
            && !exam.hook.handler.is_async()
    });
    let finding = |site: Site| {
        let finding = Finding::new(
            Severity::Error,
            exam.site_spot(&site),
            "this refusal depends on no condition",
        );
        finding
            .so(format!("it blocks {what} every time"))
            .fix("put it inside the test that it belongs to, or narrow the hook with `if`")
    };
    site.map(finding).into_iter().collect()
}

fn cannot_block(exam: &Exam) -> Vec<Finding> {
    let is_shared = exam.twins().any(|twin| {
        twin.known_event()
            .is_some_and(|event| matches!(event.exit_two, ExitTwo::Blocks(_) | ExitTwo::Continues))
    });
    let finding = |(index, site, said): (usize, Site, String)| {
        let means_to_block = mentions(&said, &REFUSING[..PLAINLY]);
        let (is_broken, advice) = match (exam.event.exit_two, exam.event.name) {
            (ExitTwo::TellsModel, _) if means_to_block && !mentions(&said, FEEDBACK) => {
                (true, "move the hook to PreToolUse")
            }
            (ExitTwo::Nothing, "PermissionRequest") => (
                true,
                "move the hook to PreToolUse, or answer in JSON with decision.behavior \"deny\"",
            ),
            (ExitTwo::Nothing, _) => (
                means_to_block || exam.event.name == "SessionStart",
                "move the check to an event that can block, such as UserPromptSubmit",
            ),
            _ => return None,
        };
        let consequence = if exam.event.exit_two == ExitTwo::TellsModel {
            "the tool has already run"
        } else {
            "Claude Code carries on"
        };
        let finding = Finding::new(
            Severity::error_if(is_broken),
            exam.site_spot(&site),
            format!("exit status 2 cannot block anything on {}", exam.event.name),
        );
        (exam.program.trace.deciding.contains(&index) && !is_shared)
            .then(|| finding.so(consequence).fix(advice))
    };
    endings(exam, 2).into_iter().find_map(finding).into_iter().collect()
}

fn stop_loop(exam: &Exam) -> Vec<Finding> {
    let program = &exam.program;
    let sends_back = program.can_end_with(2)
        || (program.answers_in_json() && program.mentions(&["\"block", "'block'"]));
    if exam.event.exit_two != ExitTwo::Continues
        || !sends_back
        || exam.hook.handler.is_async()
        || program.uses("stop_hook_active")
        || (program.mentions(&["hook_event_name"]) && !program.mentions(&["Stop"]))
    {
        return Vec::new();
    }
    let certain = certain_refusal(exam);
    let consequence = if certain.is_some() {
        "it sends the agent back every time, until Claude Code gives up"
    } else {
        "if the agent cannot satisfy it, it sends the agent back again and again"
    };
    let site = certain
        .clone()
        .or_else(|| endings(exam, 2).into_iter().next().map(|(_, site, _)| site))
        .unwrap_or_default();
    let finding = Finding::new(
        Severity::error_if(certain.is_some()),
        exam.site_spot(&site),
        "this hook blocks the stop without checking `stop_hook_active`",
    );
    vec![
        finding
            .so(consequence)
            .fix("exit with 0 first if the payload's `stop_hook_active` is true"),
    ]
}
