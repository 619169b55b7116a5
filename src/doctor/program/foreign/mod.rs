//! Python and JavaScript, as far as their plain text shows what they do.

mod endings;
mod payload;

use std::cell::OnceCell;
use std::collections::HashMap;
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
    constants: OnceCell<HashMap<String, Option<u8>>>,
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
            constants: OnceCell::new(),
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
            constants: OnceCell::new(),
        })
    }

    pub fn site(&self, at: Range<usize>) -> Site {
        if self.is_inline { self.site.clone() } else { Site { unit: self.site.unit, at } }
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
