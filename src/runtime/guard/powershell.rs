//! Says in POSIX shell what PowerShell (or cmd) text does, so that one set of rules judges both.

use std::iter::Peekable;
use std::str::Chars;

use crate::shell::escape_in_quotes;
use crate::text::among;

const DEPTH_LIMIT: usize = 12;

/// Each cmdlet with its aliases, and the program that does the same.
const CMDLETS: &[(&str, &str)] = &[
    ("remove-item ri rm del erase rd rmdir", "rm"),
    ("set-location sl cd chdir push-location pushd", "cd"),
    ("get-location gl", "pwd"),
    ("get-content gc cat type", "cat"),
    ("select-string sls", "grep"),
    ("set-content sc add-content ac out-file clear-content", "tee"),
    ("copy-item cpi copy cp", "cp"),
    ("move-item mi move mv", "mv"),
    ("get-childitem gci ls dir", "find"),
    ("invoke-webrequest iwr invoke-restmethod irm", "curl"),
    ("invoke-expression iex", "eval"),
    ("write-output write-host", "echo"),
];
/// Parameters whose value is not a path.
const VALUED: &str = "-erroraction -ea -encoding -value -exclude -totalcount -tail -first -last";

struct Word {
    /// The word as written, without quotes, in lower case.
    plain: String,
    shell: String,
}

pub fn to_shell(text: &str) -> String {
    statements(&mut text.chars().peekable(), 0)
}

fn statements(chars: &mut Peekable<Chars>, depth: usize) -> String {
    if depth > DEPTH_LIMIT {
        // Not valid shell, so the guard asks.
        return chars.by_ref().last().map_or_else(String::new, |_| "((((".into());
    }
    let (mut shell, mut words, mut is_piped) = (String::new(), Vec::new(), false);
    loop {
        let next = chars.peek().copied();
        match next {
            Some(' ' | '\t' | '\r' | ',') => drop(chars.next()),
            Some('#') => while chars.next_if(|c| *c != '\n').is_some() {},
            Some('&') if words.is_empty() => drop(chars.next()),
            None | Some(';' | '\n' | '|' | '&' | ')' | '{' | '}') => {
                chars.next();
                let is_double =
                    next.is_some_and(|c| "|&".contains(c) && chars.next_if_eq(&c).is_some());
                if words.is_empty() && next == Some('\n') {
                    continue;
                }
                shell += &command(&std::mem::take(&mut words), is_piped);
                is_piped = next == Some('|') && !is_double;
                match next {
                    None => return shell,
                    Some(')') if depth > 0 => return shell,
                    Some('&') if is_double => shell += " && ",
                    _ => shell += if is_piped { " | " } else { "\n" },
                }
            }
            Some(_) => words.push(word(chars, depth)),
        }
    }
}

fn word(chars: &mut Peekable<Chars>, depth: usize) -> Word {
    let (mut plain, mut shell, mut quote) = (String::new(), String::new(), None);
    while let Some(c) = chars.next_if(|c| quote.is_some() || !" \t\r\n,;|&){}".contains(*c)) {
        plain.push(c.to_ascii_lowercase());
        let is_name = |c: &char| c.is_ascii_alphanumeric() || "_:".contains(*c);
        match (c, quote) {
            ('\'' | '"', None) => quote = plain.pop(),
            (_, Some(open)) if c == open => quote = plain.pop().and(None),
            ('`', None | Some('"')) => shell.extend(
                chars
                    .next()
                    .filter(|c| !c.is_whitespace())
                    .map(|c| format!("\"{}\"", escape_in_quotes(&c.to_string()))),
            ),
            ('$', None | Some('"')) if chars.peek() == Some(&'(') => {}
            ('(', _) if quote.is_none() || plain.ends_with("$(") => {
                shell += &format!("\"$( {}\n)\"", statements(chars, depth + 1))
            }
            ('$' | '%', None | Some('"'))
                if chars.peek().is_some_and(|c| c.is_ascii_alphabetic() || "{_".contains(*c)) =>
            {
                let is_braced = chars.next_if_eq(&'{').is_some();
                let name: String = std::iter::from_fn(|| chars.next_if(is_name)).collect();
                chars.next_if(|end| (is_braced && *end == '}') || (c == '%' && *end == '%'));
                plain += &name.to_lowercase();
                shell += &variable(&name);
            }
            ('\\', _) => shell.push('/'),
            ('~', _) if shell.is_empty() => shell += "\"$HOME\"",
            ('*' | '?', _) => shell.push(c),
            _ if c.is_alphanumeric() || "-_./:=+".contains(c) => shell.push(c),
            _ => shell += &format!("\"{}\"", escape_in_quotes(&c.to_string())),
        }
    }
    if plain.contains(".downloadstring") {
        shell = "\"$(curl)\"".into();
    }
    Word { plain, shell: if shell.is_empty() { "''".into() } else { shell } }
}

fn variable(name: &str) -> String {
    let name = name.to_uppercase();
    match name.strip_prefix("ENV:").unwrap_or(&name) {
        "HOME" | "USERPROFILE" => "\"$HOME\"".into(),
        "SYSTEMROOT" | "WINDIR" => "C:/Windows".into(),
        "SYSTEMDRIVE" | "HOMEDRIVE" => "C:".into(),
        "TEMP" | "TMP" => "/tmp".into(),
        "_" | "PSITEM" | "PSSCRIPTROOT" => "\"$RANDOM\"".into(),
        name => format!("\"${{{}}}\"", name.replace(':', "_")),
    }
}

fn command(words: &[Word], is_piped: bool) -> String {
    let Some((first, rest)) = words.split_first() else { return ":".into() };
    if let [equals, value @ ..] = rest
        && let Some(name) = first.plain.strip_prefix('$').filter(|_| equals.plain == "=")
    {
        let name: String =
            name.trim_start_matches("env:").chars().filter(char::is_ascii_alphanumeric).collect();
        let is_value = value.len() == 1
            && (value[0].shell.contains(['/', '$']) || !value[0].plain.contains('-'));
        let value = if is_value {
            value[0].shell.clone()
        } else {
            format!("\"$( {}\n)\"", command(&value[..value.len().min(64)], false))
        };
        return format!(
            "{}={value}",
            if name.starts_with(char::is_alphabetic) { name.to_uppercase() } else { "_".into() }
        );
    }
    let has = |names: &str| {
        rest.iter().any(|word| among(word.plain.split(':').next().unwrap_or(""), names))
    };
    let mut operands = Vec::new();
    for (index, word) in rest.iter().enumerate() {
        let before = index.checked_sub(1).map_or("", |before| rest[before].plain.as_str());
        let is_switch =
            word.plain.starts_with('-') || (word.plain.starts_with('/') && word.plain.len() == 2);
        if word.plain == ">" || word.plain == ">>" {
            operands.push(word.plain.as_str());
        } else if !is_switch && !among(before, VALUED) {
            operands.push(&word.shell);
        }
    }
    if operands.last().is_some_and(|last| last.starts_with('>')) {
        operands.pop();
    }
    let operands = operands.join(" ");
    match CMDLETS.iter().find(|(names, _)| among(&first.plain, names)).map(|(_, program)| *program)
    {
        Some("rm") if has("-whatif") => ":".into(),
        Some("rm" | "find") if has("-filter -include") => "echo \"$RANDOM\"".into(),
        Some("rm") if is_piped && operands.is_empty() => "xargs rm -r".into(),
        Some("rm") if has("-recurse -r -rec -rf -fr /s") => format!("rm -r {operands}"),
        Some("eval") if is_piped => "sh".into(),
        Some("tee") => format!(
            "tee {}",
            operands
                .split(' ')
                .next()
                .filter(|word| word.matches('"').count() % 2 == 0)
                .unwrap_or(&operands)
        ),
        Some(program) => format!("{program} {operands}"),
        None if first.shell.starts_with('"') && rest.is_empty() => format!("echo {}", first.shell),
        // `command` keeps PowerShell's keywords from being read as the shell's.
        None => {
            let args = rest.iter().map(|word| {
                if word.plain == ">" || word.plain == ">>" {
                    word.plain.as_str()
                } else {
                    &word.shell
                }
            });
            let program =
                if first.plain.chars().all(|c| c.is_ascii_alphanumeric() || "-.".contains(c)) {
                    &first.plain
                } else {
                    &first.shell
                };
            format!(
                "command {program} {}",
                args.collect::<Vec<_>>().join(" ").trim_end_matches('>')
            )
        }
    }
}
