//! What well-known programs print, where that decides what a later command does.

use super::*;
use crate::text::among;

pub(super) fn joined(args: &[Arg], separator: &str) -> Arg {
    match args {
        [only] => only.clone(),
        _ => {
            let text = args.iter().map(|arg| arg.text.as_str()).collect::<Vec<_>>().join(separator);
            Arg { word: args.first().and_then(|arg| arg.word.clone()), ..Arg::new(text) }
        }
    }
}

pub(super) fn of(call: &Call, index: usize, world: &dyn World) -> Stream {
    known(call, world).unwrap_or_else(|| {
        let is_download = call.input.origin() == Origin::Download;
        Stream::Text(Arg::unknown(if is_download { Origin::Download } else { Origin::Call(index) }))
    })
}

fn known(call: &Call, world: &dyn World) -> Option<Stream> {
    let text = |text: &str| Some(Stream::Text(Arg::new(text)));
    let everything =
        |folder: &str, tree| Arg { glob: true, tree, ..Arg::new(format!("{folder}/*")) };
    let folder = call.folders.first()?;
    match call.name() {
        "echo" | "printf" => printed_by(call).map(Stream::Text),
        "cat" | "tee" | "sort" | "tac" => match (call.argv("").operands.as_slice(), &call.input) {
            ([file], _) if call.name() == "cat" && !among(&file.text, "- /dev/stdin") => {
                Some(Stream::File((*file).clone()))
            }
            ([_, _, ..], _) if call.name() == "cat" => None,
            (_, Stream::Inherited) => Some(Stream::Text(Arg::unknown(Origin::Input))),
            (_, input) => Some(input.clone()),
        },
        // Everything but a few names is still nearly everything.
        "grep" if call.argv("-e").has("-v") && matches!(call.input, Stream::Paths(_)) => {
            Some(call.input.clone())
        }
        _ if is_download(call) => Some(Stream::Text(Arg::unknown(Origin::Download))),
        "kubectl" | "oc" => {
            let argv = call.argv("-o --output -n --namespace -l --selector --context");
            let lists_names = argv.value("-o --output").is_some_and(|form| form.text == "name");
            let names = Arg::new(format!("{}/{UNKNOWN}", argv.operand(1)));
            (argv.operand(0) == "get" && lists_names).then(|| Stream::Paths(vec![names]))
        }
        "pwd" => text(folder),
        "mktemp" => text(&format!("/tmp/{UNKNOWN}")),
        "whoami" => text(&world.variable("USER")?),
        "dirname" | "realpath" | "readlink" => {
            let argv = call.argv("");
            let path = argv.operands.first().filter(|path| path.is_known() && !path.glob)?;
            match call.name() {
                "dirname" => text(paths::split(path.text.trim_end_matches('/')).0),
                _ => text(&paths::join(folder, &path.text)),
            }
        }
        "find" => Some(find::Search::read(call.rest()))
            .filter(|search| search.commands.is_empty())
            .map(|search| Stream::Paths(search.results)),
        "ls" => match call.argv("").operands.as_slice() {
            [] => Some(Stream::Paths(vec![everything(".", false)])),
            paths if paths.iter().all(|path| path.glob) => {
                Some(Stream::Paths(paths.iter().copied().cloned().collect()))
            }
            _ => None,
        },
        "git" => match call.line().as_str() {
            "rev-parse --show-toplevel" => text(&world.repository_root(folder)?),
            "rev-parse --git-dir" => text(&format!("{}/.git", world.repository_root(folder)?)),
            "branch --show-current"
            | "rev-parse --abbrev-ref HEAD"
            | "symbolic-ref --short HEAD" => {
                Some(Stream::Text(Arg::unknown(Origin::CurrentBranch)))
            }
            "ls-files" | "ls-files -z" => {
                Some(Stream::Paths(vec![Arg { spares_git: true, ..everything(".", true) }]))
            }
            line if line.starts_with("ls-files ") => {
                let argv = call.argv("");
                let lists_all = argv.has("-o --others") && argv.operands.len() == 1;
                (lists_all && !argv.has("-i --ignored"))
                    .then(|| Stream::Text(Arg::unknown(Origin::UntrackedFiles)))
            }
            _ => None,
        },
        _ => None,
    }
}

fn is_download(call: &Call) -> bool {
    let starts = |words: &[&str]| {
        call.rest().iter().map(|arg| arg.text.as_str()).take(words.len()).eq(words.iter().copied())
    };
    match call.name() {
        "curl" | "wget" | "fetch" | "http" | "https" | "xh" => true,
        "gh" | "glab" => {
            starts(&["api"]) || starts(&["gist", "view"]) || starts(&["release", "download"])
        }
        "aws" => starts(&["s3", "cp"]),
        "gsutil" => starts(&["cat"]),
        "gcloud" => starts(&["storage", "cat"]),
        _ => false,
    }
}

/// What a call prints, if its own words or here-document say so.
pub fn printed_by(call: &Call) -> Option<Arg> {
    match call.name() {
        "echo" => {
            let flags =
                call.rest().iter().take_while(|arg| among(&arg.text, "-n -e -E -ne -en")).count();
            Some(joined(&call.rest()[flags..], " "))
        }
        "printf" => Some(printed(call.rest())),
        "cat" if call.rest().is_empty() => call.input.text().cloned(),
        _ => None,
    }
}

fn printed(args: &[Arg]) -> Arg {
    match args {
        [format, only] if among(&format.text, r"%s %s\n %b") || format.text == "%s\n" => {
            only.clone()
        }
        [format, values @ ..] if among(&format.text, r"%s\n %s\0") => joined(values, "\n"),
        [format, values @ ..] => {
            let mut values = values.iter().map(|value| value.text.as_str());
            let mut pieces = format.text.split("%s");
            let first = pieces.next().unwrap_or_default().to_owned();
            let text =
                pieces.fold(first, |text, piece| text + values.next().unwrap_or_default() + piece);
            format.with_text(text.replace("\\n", "\n"))
        }
        [] => Arg::default(),
    }
}
