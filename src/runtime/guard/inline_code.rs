//! Reads `python -c` and `node -e` code for the plain ways to delete, read or write a file or run a
//! command or SQL, and says the same in shell.

use std::collections::HashMap;

use crate::shell::quote;
use crate::text::{among, mentions};

const DELETES_TREE: &str =
    "rmtree rmSync rmdirSync rm rm_rf rm_r remove_tree removeSync emptyDirSync";
const DELETES: &str = "remove unlink unlinkSync";
const READS: &str =
    "readFileSync readFile read file_get_contents dotenv_values readTextFile readlines";
const WRITES: &str =
    "writeFileSync writeFile appendFileSync appendFile write file_put_contents writeTextFile";
const RUNS: &str =
    "system popen execSync exec run call check_call check_output Popen spawnSync shell_exec";
const QUERIES: &str = "execute executescript exec_driver_sql query raw executeRawUnsafe";

/// The shell word for each variable that holds a known path.
type Paths<'a> = HashMap<&'a str, String>;

pub fn to_shell(code: &str) -> String {
    let (mut lines, mut known) = (Vec::new(), Paths::new());
    let has_real_database = !mentions(code, &[":memory:", "/tmp/", "tempfile", "tmpdir"]);
    let mut rest = code;
    while let Some(c) = rest.chars().next().filter(|_| lines.len() < 256) {
        let name_length =
            rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len());
        let length = match c {
            '\'' | '"' | '`' => literal(rest).1,
            _ if rest.starts_with("# ") || rest.starts_with("// ") => {
                rest.find('\n').unwrap_or(rest.len())
            }
            _ if name_length == 0 => c.len_utf8(),
            _ => {
                let (name, after) = rest.split_at(name_length);
                let after = &after[..after.floor_char_boundary(1000)];
                match after.strip_prefix('(') {
                    Some(inside) if among(name, QUERIES) => {
                        lines.extend(query(inside).filter(|_| has_real_database))
                    }
                    Some(inside) => lines.extend(call(name, inside, &known)),
                    None => note_variable(name, after, &mut known),
                }
                name_length
            }
        };
        rest = &rest[length..];
    }
    lines.join("\n")
}

/// The content of the string that `text` starts with, and its length with quotes.
fn literal(text: &str) -> (&str, usize) {
    let mark =
        if text.starts_with("'''") || text.starts_with("\"\"\"") { &text[..3] } else { &text[..1] };
    let body = &text[mark.len()..];
    let end = body
        .match_indices(mark)
        .map(|(at, _)| at)
        .find(|at| !body[..*at].ends_with('\\') || body[..*at].ends_with("\\\\"));
    end.map_or((body, text.len()), |end| (&body[..end], end + 2 * mark.len()))
}

struct Argument<'a> {
    text: &'a str,
    strings: Vec<&'a str>,
}

/// The arguments of a call whose opening parenthesis has been read, and the code after it.
fn arguments(text: &str) -> (Vec<Argument<'_>>, &str) {
    let (mut all, mut strings, mut depth, mut start, mut at) = (Vec::new(), Vec::new(), 0, 0, 0);
    while let Some(c) = text[at..].chars().next() {
        match c {
            '\'' | '"' | '`' => {
                let (content, length) = literal(&text[at..]);
                strings.push(content);
                at += length;
                continue;
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ',' if depth == 0 => {
                all.push(Argument {
                    text: text[start..at].trim(),
                    strings: std::mem::take(&mut strings),
                });
                start = at + 1;
                if c == ')' {
                    break;
                }
            }
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
        at += c.len_utf8();
    }
    (all, &text[start..])
}

/// Remembers `name = PATH`, and forgets a name that is given anything else.
fn note_variable<'a>(name: &'a str, after: &str, known: &mut Paths<'a>) {
    let after = after.trim_start_matches(' ');
    let value = after.strip_prefix('=').filter(|value| !value.starts_with('='));
    let word = value.and_then(|value| {
        let statement = format!("{})", value.split([';', '\n']).next()?);
        path(arguments(&statement).0.first()?, known)
    });
    let is_rebound =
        value.is_some() || ["in ", "of ", "/=", "+="].iter().any(|way| after.starts_with(way));
    match word {
        Some(word) => drop(known.insert(name, word)),
        None if is_rebound => drop(known.remove(name)),
        None => {}
    }
}

fn query(inside: &str) -> Option<String> {
    Some(format!("sql {}", quote(arguments(inside).0.first()?.strings.first()?)))
}

fn call(name: &str, inside: &str, known: &Paths) -> Option<String> {
    if ![DELETES_TREE, DELETES, READS, WRITES, RUNS, "open Path"]
        .iter()
        .any(|names| among(name, names))
    {
        return None;
    }
    let (arguments, after) = arguments(inside);
    let first = arguments.first()?;
    if among(name, RUNS) {
        let words = || {
            arguments
                .iter()
                .take(2)
                .filter(|argument| !argument.text.contains('='))
                .flat_map(|argument| &argument.strings)
        };
        return match first.strings.as_slice() {
            [line] if line.contains(' ') && first.text.len() <= line.len() + 6 => {
                crate::shell::parse(line).is_ok().then(|| line.to_string())
            }
            _ if first.text.starts_with('[') || name == "spawnSync" => {
                Some(words().map(|word| quote(word)).collect::<Vec<_>>().join(" "))
            }
            _ => None,
        };
    }
    let mode =
        arguments.get(1).and_then(|mode| mode.strings.first().filter(|text| text.len() <= 3));
    let program = match name {
        _ if among(name, DELETES_TREE) => "rm -r",
        _ if among(name, DELETES) => "rm",
        "Path" if after.starts_with(".write_") => "tee",
        "Path" if !after.starts_with(".read_") && !after.starts_with(".open") => return None,
        "open" if mode.is_some_and(|mode| mode.contains(['w', 'a', '+', '>'])) => "tee",
        // `stream.write(".env")` writes text, not a file.
        "write" if arguments.len() < 2 => return None,
        _ if among(name, WRITES) => "tee",
        _ => "cat",
    };
    Some(format!("{program} -- {}", path(first, known)?))
}

/// The shell word for a path expression made of strings and the home or working folder.
fn path(argument: &Argument, known: &Paths) -> Option<String> {
    if let Some(word) = known.get(argument.text) {
        return Some(word.clone());
    }
    let code = argument
        .strings
        .iter()
        .fold(argument.text.to_owned(), |code, string| code.replacen(string, "", 1));
    let plain = "os path join Path pathlib expanduser expandvars environ getenv get home homedir \
        getcwd cwd process env require str resolve abspath HOME Dir ENV r";
    code.split(|c: char| !c.is_alphanumeric() && c != '_')
        .all(|word| word.is_empty() || among(word, plain))
        .then_some(())?;
    let pieces: Vec<_> = argument
        .strings
        .iter()
        .copied()
        .filter(|text| !among(text, "HOME os path node:os node:path"))
        .collect();
    let joined = pieces.join("/");
    let in_home = |rest: &str| format!("~/{}", quote(rest.trim_start_matches('/')));
    match joined.strip_prefix('~').or(joined.strip_prefix("$HOME")) {
        Some(rest) if code.contains("expand") => Some(in_home(rest)),
        _ if mentions(&code, &["home", "HOME"]) || argument.strings.contains(&"HOME") => {
            Some(in_home(&joined))
        }
        _ if code.contains("cwd") => Some(quote(&format!("./{joined}")).into_owned()),
        _ => (!joined.is_empty()).then(|| quote(&joined).into_owned()),
    }
}
