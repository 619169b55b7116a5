//! Python and JavaScript, as far as their plain text shows what they do.

use std::ops::Range;

use super::ScriptFile;
use crate::shell::trace::{Arg, Call, Site};
use crate::shell::{Interpreter, program_name};
use crate::text::mentions;

const STDIN_READS: &[&str] = &[
    "json.load(sys.stdin)",
    "sys.stdin.read()",
    "readFileSync(0",
    "readFileSync('/dev/stdin'",
    "readFileSync(\"/dev/stdin\"",
];

pub struct Foreign {
    /// The call that runs it.
    pub call: usize,
    pub language: Interpreter,
    /// With its comments and docstrings blanked, so that offsets still hold.
    pub code: String,
    site: Site,
    is_inline: bool,
    /// Its standard input is still the hook's: its own text did not come that way.
    pub has_stdin: bool,
}

impl Foreign {
    pub fn inline(
        index: usize,
        call: &Call,
        language: Option<Interpreter>,
        code: &Arg,
        has_stdin: bool,
    ) -> Option<Self> {
        let language = language
            .filter(|language| matches!(language, Interpreter::Python | Interpreter::JavaScript))?;
        Some(Self {
            call: index,
            language,
            code: without_comments(&code.text, language),
            site: call.site.clone(),
            is_inline: true,
            has_stdin,
        })
    }

    pub fn script(call: usize, script: &ScriptFile, runner: Option<&str>) -> Option<Self> {
        let by_ending = match crate::host::files::extension(&script.document.path) {
            "py" => Some(Interpreter::Python),
            "js" | "mjs" | "cjs" | "ts" => Some(Interpreter::JavaScript),
            _ => None,
        };
        let named =
            runner.or(script.interpreter()).and_then(|name| Interpreter::named(program_name(name)));
        let language = named
            .or(by_ending)
            .filter(|language| matches!(language, Interpreter::Python | Interpreter::JavaScript))?;
        let code = without_comments(&script.document.text, language);
        Some(Self {
            call,
            language,
            code,
            site: Site { unit: script.unit, at: 0..0 },
            is_inline: false,
            has_stdin: true,
        })
    }

    pub fn site(&self, at: Range<usize>) -> Site {
        if self.is_inline { self.site.clone() } else { Site { unit: self.site.unit, at } }
    }

    /// Each place where it ends with this status.
    pub fn exits(&self, status: u8) -> Vec<Range<usize>> {
        let returns = mentions(
            &self.code,
            &["exit(main(", "Exit(main(", "exit(await main(", "exitCode = main("],
        )
        .then(|| format!("return {status}"));
        let forms = [
            format!("exit({status})"),
            format!("Exit({status})"),
            format!("exitCode = {status}"),
            format!("? {status} :"),
            format!("exit({status} if"),
        ];
        // Python prints a message that it is told to exit with, and exits with 1.
        let with_message = ["exit(\"", "exit('", "exit(f\"", "exit(f'", "Exit(\"", "Exit(f\""]
            .into_iter()
            .filter(|_| status == 1 && self.language == Interpreter::Python);
        let found = |form: String| {
            self.code.match_indices(&form).map(|(at, _)| at..at + form.len()).collect::<Vec<_>>()
        };
        let mut places: Vec<_> = forms
            .into_iter()
            .chain(returns)
            .chain(with_message.map(str::to_owned))
            .flat_map(found)
            .filter(|at| !self.code[at.end..].starts_with(|c: char| c.is_ascii_digit()))
            .collect();
        places.sort_by_key(|at| at.start);
        places
    }

    pub fn exit(&self, status: u8) -> Option<Range<usize>> {
        self.exits(status).into_iter().next()
    }

    pub fn has_computed_status(&self) -> bool {
        let after = ["exit(", "Exit(", "exitCode = "]
            .into_iter()
            .flat_map(|form| self.code.split(form).skip(1));
        after.into_iter().any(|rest| {
            rest.starts_with(|c: char| c.is_alphabetic() || c == '_')
                && !rest.starts_with("main()")
                && !rest.starts_with("f\"")
                && !rest.starts_with("f'")
        })
    }

    /// The line of an offset and those that lead up to it, back to the test or handler that they belong to.
    pub fn lead_up(&self, at: usize) -> &str {
        let starts =
            self.code[..at].rmatch_indices('\n').map(|(end, _)| end + 1).take(8).chain([0]);
        let opens = |start: &usize| {
            ["if ", "if(", "elif ", "else", "except", "} catch", "catch", "} else"]
                .iter()
                .any(|word| self.code[*start..].trim_start().starts_with(word))
        };
        let start = starts.clone().take(8).find(opens).or(starts.take(3).last());
        &self.code
            [start.unwrap_or(0)..self.code[at..].find('\n').map_or(self.code.len(), |end| at + end)]
    }

    pub fn reads_stdin(&self) -> bool {
        self.has_stdin && (self.code.contains("stdin") || self.code.contains("readFileSync(0"))
    }

    /// Each read of all standard input, in order.
    pub fn stdin_reads(&self) -> Vec<Range<usize>> {
        let places = STDIN_READS.iter().flat_map(|form| self.code.match_indices(form));
        let mut reads: Vec<_> = places.map(|(at, form)| at..at + form.len()).collect();
        reads.sort_by_key(|at| at.start);
        reads
    }

    /// The programs that it starts by name, unless it is ready for one to be missing.
    pub fn programs(&self) -> Vec<(Range<usize>, &str)> {
        let forms = [
            "subprocess.run(",
            "subprocess.call(",
            "check_call(",
            "check_output(",
            "Popen(",
            "os.system(",
            "execSync(",
            "execFileSync(",
            "spawnSync(",
        ];
        let is_ready = mentions(
            &self.code,
            &[
                "which",
                "FileNotFoundError",
                "OSError",
                "except Exception",
                "except:",
                "catch",
                "platform",
                "PATH",
            ],
        );
        let name_after = |(at, form): (usize, &str)| {
            let rest = self.code[at + form.len()..]
                .trim_start_matches(['[', ' ', '\n', 'f'])
                .strip_prefix(['"', '\'', '`'])?;
            let name = &rest[..rest.find(['"', '\'', '`', ' '])?];
            let start = self.code.len() - rest.len();
            (crate::shell::is_bare(name) && !name.contains(['/', '=']))
                .then_some((start..start + name.len(), name))
        };
        forms
            .iter()
            .filter(|_| !is_ready)
            .flat_map(|form| self.code.match_indices(form))
            .filter_map(name_after)
            .collect()
    }

    /// Where it refuses at its top level, before anything could have ended it.
    pub fn certain_refusal(&self) -> Option<Range<usize>> {
        let mut start = 0;
        for line in self.code.split_inclusive('\n') {
            let is_top = !line.starts_with([' ', '\t']) && !mentions(line, &["if ", "if(", " ? "]);
            let answers = mentions(line, &["print(", "console.log("])
                && mentions(line, &["\"block\"", "'block'", "\"deny\"", "'deny'"]);
            if is_top
                && (answers
                    || line.starts_with("sys.exit(2)")
                    || line.starts_with("process.exit(2)"))
            {
                return Some(start..start + line.trim_end().len());
            }
            (!mentions(line, &["exit(", "Exit(", "return"])).then_some(())?;
            start += line.len();
        }
        None
    }

    /// The environment variables that it reads.
    pub fn variables(&self) -> Vec<(Range<usize>, &str)> {
        let forms =
            ["environ.get(", "environ[", "getenv(", "process.env.", "process.env[", "env.get("];
        let name_after = |(at, form): (usize, &str)| {
            let rest = self.code[at + form.len()..].trim_start_matches(['"', '\'', ' ']);
            let start = self.code.len() - rest.len();
            let name = identifier(rest);
            let is_set =
                rest[name.len()..].trim_start_matches(['"', '\'', ']', ' ']).starts_with("= ");
            (!name.is_empty() && !is_set).then_some((start..start + name.len(), name))
        };
        forms.iter().flat_map(|form| self.code.match_indices(form)).filter_map(name_after).collect()
    }

    /// The payload fields that it reads. Those on one line stand together, as alternatives may.
    pub fn payload_reads(&self) -> Vec<Vec<(Range<usize>, Vec<&str>)>> {
        // Each name that holds the payload or a part of it, and the path of that part.
        let mut holders: Vec<(&str, Vec<&str>)> = Vec::new();
        let mut raw_names = Vec::new();
        let (mut groups, mut start) = (Vec::new(), 0);
        for line in self.code.split_inclusive(['\n', ';']) {
            let assigned = line
                .split_once(" = ")
                .or(line.split_once('=').filter(|_| self.is_inline))
                .map(|(left, right)| (left.split_whitespace().last().unwrap_or(""), right.trim()));
            let is_raw = |text: &str| {
                mentions(text, &["stdin", "readFileSync(0"])
                    || raw_names.iter().any(|name| text.contains(&format!("({name})")))
            };
            let mut group = Vec::new();
            let direct = ["json.load(sys.stdin)"].into_iter().map(|form| (form, Vec::new()));
            for (name, base) in holders.iter().cloned().chain(direct) {
                for (at, _) in line.match_indices(name).filter(|(at, _)| {
                    !line[..*at].ends_with(|c: char| c.is_alphanumeric() || "_.\"'".contains(c))
                }) {
                    let (keys, length) = self.keys(&line[at + name.len()..]);
                    let is_written =
                        line[at + name.len() + length..].trim_start().starts_with("= ");
                    if !keys.is_empty() && !is_written {
                        group.push((
                            start + at..start + at + name.len() + length,
                            [base.clone(), keys].concat(),
                        ));
                    }
                }
            }
            if line.trim_start().starts_with("def ") || line.trim_start().starts_with("function ") {
                holders.retain(|(name, _)| {
                    !line
                        .split(|c: char| !c.is_alphanumeric() && c != '_')
                        .any(|word| word == *name)
                });
            }
            if let Some((name, value)) =
                assigned.filter(|(name, _)| !name.is_empty() && identifier(name) == *name)
            {
                holders.retain(|(known, _)| *known != name);
                let parses = ["json.load", "JSON.parse"].iter().any(|form| value.starts_with(form));
                let is_from_stdin = is_raw(value)
                    || (self.language == Interpreter::JavaScript
                        && self.code.matches("JSON.parse").count() == 1
                        && self.reads_stdin());
                match group.as_slice() {
                    [(_, path)] if path == &["tool_input"] => holders.push((name, path.clone())),
                    [] if parses
                        && is_from_stdin
                        && value.trim_end_matches(';').ends_with(".tool_input") =>
                    {
                        holders.push((name, vec!["tool_input"]))
                    }
                    [] if parses && is_from_stdin && !mentions(value, &[").", ")["]) => {
                        holders.push((name, Vec::new()))
                    }
                    [] if is_raw(value) => raw_names.push(name),
                    _ => {}
                }
            }
            groups.extend((!group.is_empty()).then_some(group));
            start += line.len();
        }
        groups
    }

    /// The keys of a chain such as `.get("a", {})["b"]` or `?.a.b`, and its length.
    fn keys<'t>(&self, text: &'t str) -> (Vec<&'t str>, usize) {
        let (mut keys, mut rest) = (Vec::new(), text);
        loop {
            let quoted = [".get(", "["]
                .iter()
                .find_map(|form| rest.strip_prefix(form)?.strip_prefix(['"', '\'']));
            let dotted = rest
                .strip_prefix("?.")
                .or(rest.strip_prefix('.'))
                .filter(|_| self.language == Interpreter::JavaScript);
            let (key, after) = match (quoted, dotted) {
                (Some(inside), _) => {
                    (identifier(inside), inside.find([')', ']']).map(|end| &inside[end + 1..]))
                }
                (_, Some(inside)) => (
                    identifier(inside),
                    Some(&inside[identifier(inside).len()..])
                        .filter(|after| !after.starts_with('(')),
                ),
                _ => break,
            };
            let Some(after) = after.filter(|_| !key.is_empty()) else { break };
            keys.push(key);
            rest = after;
        }
        (keys, text.len() - rest.len())
    }
}

fn identifier(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())]
}

fn without_comments(code: &str, language: Interpreter) -> String {
    let (line_marks, block): (&[_], _) = match language {
        Interpreter::Python => (&["#"], ("\"\"\"", "\"\"\"")),
        _ => (&["//", "#!"], ("/*", "*/")),
    };
    let mut in_block = false;
    let blanked = |line: &str| {
        let text = line.trim();
        let opens = !in_block && text.starts_with(block.0);
        let is_comment = in_block || opens || line_marks.iter().any(|mark| text.starts_with(mark));
        in_block =
            (in_block || opens) && !text[if opens { block.0.len() } else { 0 }..].contains(block.1);
        let kept = if is_comment {
            0
        } else {
            line.find(&format!("  {} ", line_marks[0])).unwrap_or(line.len())
        };
        let blanks = line[kept..].bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
        line[..kept].chars().chain(blanks).collect::<String>()
    };
    code.split_inclusive('\n').map(blanked).collect()
}
