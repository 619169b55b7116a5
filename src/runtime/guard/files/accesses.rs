//! Which files a call shows, writes or deletes. Programs that merely use a file are not listed.

use super::kinds::{is_secret_name, is_template};
use crate::host::{files, paths};
use crate::shell::Argv;
use crate::shell::trace::find::Search;
use crate::shell::trace::{Arg, Call, Stream};
use crate::text::among;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Act {
    Read,
    Write,
    Delete,
}

pub struct Access {
    pub act: Act,
    pub target: Arg,
}

/// Programs that do one thing to each operand, and their flags that take a value.
#[rustfmt::skip]
const PLAIN: &[(Act, &str, &str)] = &[
    (Act::Read, "cat tac less more most nl od xxd hexdump hd strings base64 base32 rev bat \
        batcat zcat view pr expand diff sdiff colordiff comm cmp uniq fmt fold paste join column \
        gzip", ""),
    (Act::Read, "head tail", "-n -c"),
    (Act::Read, "cut sort", "-d -f -c -k -t -o"),
    (Act::Write, "tee sponge vi vim nvim nano emacs ed ex patch dos2unix", "-c"),
    (Act::Write, "truncate", "-s -r"),
    (Act::Delete, "rm unlink shred rimraf trash", "-n"),
];
const GREP_VALUED: &str = "-e -f -m -A -B -C -g -t -T -d --regexp --file --glob --iglob --type \
    --include --exclude --exclude-dir --max-count";

/// `earlier` holds the calls before this one.
pub fn of(call: &Call, earlier: &[Call]) -> Vec<Access> {
    let all = |act: Act, targets: &[&Arg]| {
        targets.iter().map(|target| Access { act, target: (*target).clone() }).collect::<Vec<_>>()
    };
    let name = call.name();
    let mut accesses = match name {
        "grep" | "egrep" | "fgrep" | "rg" | "ag" | "ack" => {
            all(Act::Read, &searched(call).iter().collect::<Vec<_>>())
        }
        "sed" | "gsed" | "awk" | "gawk" | "jq" | "yq" | "perl" | "ruby" => {
            let argv = call.argv(if name.contains("awk") {
                "-f -F -v -i"
            } else if name == "jq" {
                "-f"
            } else {
                "-e -f --expression"
            });
            let is_in_place = argv.has("-i --in-place --inplace");
            let mut operands = argv
                .operands
                .iter()
                .copied()
                .filter(|arg| !arg.text.is_empty())
                .collect::<Vec<_>>();
            // `perl -pi.bak -e …` and `perl -ne …` have their program in a flag.
            let has_program = argv.has("-e -f --expression");
            let is_filter = has_program || !among(name, "perl ruby");
            operands.drain(..usize::from(!has_program).min(operands.len()));
            operands.retain(|arg| {
                is_filter
                    && !(name.ends_with('q') && arg.text.starts_with('.') && !exists(call, arg))
            });
            all(if is_in_place { Act::Write } else { Act::Read }, &operands)
        }
        "cp" | "mv" | "install" | "rsync" | "scp" | "ln" => copied(call, earlier),
        "dd" => (call.rest().iter())
            .filter_map(|arg| match arg.text.split_once('=')? {
                ("if", path) => Some(Access { act: Act::Read, target: arg.with_text(path) }),
                ("of", path) => Some(Access { act: Act::Write, target: arg.with_text(path) }),
                _ => None,
            })
            .collect(),
        "curl" | "wget" => transferred(call),
        "tar" | "zip" => {
            let argv = call.argv("-f -C --exclude --file");
            let packs =
                name == "zip" || argv.has("-c --create") || argv.operand(0).starts_with('c');
            let listed = call.rest().iter().take_while(|arg| arg.text != "-x").count();
            let is_listed = |arg: &&Arg| {
                packs && call.rest()[..listed].iter().any(|listed| std::ptr::eq(listed, *arg))
            };
            // A backup of a whole folder is not aimed at the secrets in it.
            let aimed_at = |arg: &Arg| Access {
                act: Act::Read,
                target: Arg::new(super::example_of(&arg.text)),
            };
            argv.operands.iter().copied().filter(is_listed).map(aimed_at).collect()
        }
        "ssh-keygen" => {
            let argv = call.argv("-f -t -N -C -b");
            let key =
                argv.value("-f").filter(|key| !argv.has("-y -l -R -F -e") && exists(call, key));
            all(Act::Write, key.as_slice())
        }
        "openssl" => {
            let shows_key = among(call.argv("").operand(0), "rsa pkey ec base64 enc")
                && !call.rest().iter().any(|arg| among(&arg.text, "-pubout -noout"));
            let after = |flags| {
                let pairs = call.rest().windows(2).filter(move |pair| among(&pair[0].text, flags));
                pairs.map(|pair| &pair[1])
            };
            let shown: Vec<_> = after("-in").filter(|_| shows_key).collect();
            let replaced: Vec<_> =
                after("-out -keyout").filter(|file| exists(call, file)).collect();
            all(Act::Read, &shown).into_iter().chain(all(Act::Write, &replaced)).collect()
        }
        "gpg" | "age" | "sops" => {
            let argv = call.argv("-o --output");
            all(Act::Write, argv.value("-o --output").filter(|file| exists(call, file)).as_slice())
        }
        "git" => {
            let argv = call.argv("-C -c -S -G --grep");
            let shows = among(argv.operand(0), "show diff blame cat-file")
                && !argv.has("--stat --name-only --name-status --quiet");
            let paths = argv
                .operands
                .iter()
                .skip(1)
                .filter(|_| shows)
                .map(|arg| arg.with_text(arg.text.rsplit(':').next().unwrap_or("")));
            paths
                .filter(|path| !path.text.starts_with('!'))
                .map(|target| Access { act: Act::Read, target })
                .collect()
        }
        "find" => Some(Search::read(call.rest()))
            .filter(|search| search.deletes)
            .map_or(Vec::new(), |search| {
                all(Act::Delete, &search.results.iter().collect::<Vec<_>>())
            }),
        _ => PLAIN
            .iter()
            .find(|(_, names, _)| among(name, names))
            .map_or(Vec::new(), |(act, _, valued)| all(*act, &call.argv(valued).operands)),
    };
    let from_template =
        name == "cat" && call.rest().first().is_some_and(|source| is_template(&source.text));
    for redirection in &call.redirections {
        let is_harmless = if redirection.writes {
            from_template && is_new(call, &redirection.target, earlier)
        } else {
            name == "wc"
        };
        accesses.extend(
            all(if redirection.writes { Act::Write } else { Act::Read }, &[&redirection.target])
                .into_iter()
                .filter(|_| !is_harmless),
        );
    }
    accesses
}

fn exists(call: &Call, arg: &Arg) -> bool {
    call.resolve(&arg.text).iter().any(|path| paths::native(path).symlink_metadata().is_ok())
}

/// Whether a write only ever makes the file: it is absent, or the command has tested for it.
fn is_new(call: &Call, target: &Arg, earlier: &[Call]) -> bool {
    let conditions = call
        .frame
        .branches
        .iter()
        .flat_map(|branch| earlier.get(branch.decided_from..).unwrap_or_default());
    let mut tests = conditions.filter(|test| among(test.name(), "test [ [[ ls"));
    !exists(call, target) || tests.any(|test| test.rest().iter().any(|arg| arg.text == target.text))
}

fn searched(call: &Call) -> Vec<Arg> {
    let argv = call.argv(GREP_VALUED);
    if argv.has("-q --quiet -l -L -c --count --files --files-with-matches") {
        return Vec::new();
    }
    let pattern = argv.value("-e --regexp -f --file").or(argv.operands.first().copied());
    let mut targets: Vec<_> = argv
        .operands
        .iter()
        .skip(usize::from(!argv.has("-e --regexp -f --file")))
        .map(|arg| (*arg).clone())
        .collect();
    let wanted =
        argv.values("--include -g --glob --iglob").filter(|glob| !glob.text.starts_with('!'));
    let wanted: Vec<_> = wanted.map(|glob| glob.with_text(super::example_of(&glob.text))).collect();
    let sees_all =
        argv.has("-r -R --recursive") && call.name().ends_with("grep") && wanted.is_empty();
    if let Some(pattern) = pattern.filter(|_| sees_all && !matches!(call.input, Stream::Paths(_))) {
        let roots = if targets.is_empty() { vec![Arg::new(".")] } else { targets.clone() };
        targets.extend(
            roots
                .iter()
                .take(8)
                .flat_map(|root| secrets_that_match(call, root, &pattern.text, &argv)),
        );
    }
    [targets, wanted].concat()
}

/// A recursive grep is ordinary, unless it would print a line of a secret at the top of its folder.
fn secrets_that_match(call: &Call, root: &Arg, pattern: &str, argv: &Argv) -> Vec<Arg> {
    let is_excluded =
        |name: &str| argv.values("--exclude").any(|glob| paths::glob_matches(&glob.text, name));
    let entries = call
        .resolve(&root.text)
        .into_iter()
        .flat_map(|folder| files::entries(&paths::native(&folder)));
    let secrets: Vec<_> = entries
        .filter(|path| is_secret_name(files::name(path)) && !is_excluded(files::name(path)))
        .collect();
    let pattern =
        if argv.has("-F") { regex_lite::escape(pattern) } else { pattern.replace("\\|", "|") };
    let regex = (!secrets.is_empty()).then(|| {
        regex_lite::RegexBuilder::new(&pattern)
            .case_insensitive(argv.has("-i"))
            .multi_line(true)
            .size_limit(1 << 18)
            .build()
            .ok()
    });
    let matches = |path: &&std::path::PathBuf| {
        files::text(path)
            .zip(regex.as_ref().and_then(Option::as_ref))
            .is_some_and(|(text, regex)| regex.is_match(&text))
    };
    secrets.iter().filter(matches).map(|path| Arg::new(paths::of(path))).collect()
}

fn copied(call: &Call, earlier: &[Call]) -> Vec<Access> {
    let argv = call.argv(match call.name() {
        "scp" => "-i -P -o -F",
        "rsync" => "-e --exclude --include --filter",
        "install" => "-m -o -g -t",
        _ => "-t --target-directory",
    });
    let (sources, target) = match (argv.value("-t --target-directory"), argv.operands.as_slice()) {
        (Some(folder), sources) => (sources, folder),
        (None, [sources @ .., target]) => (sources, *target),
        (None, []) => return Vec::new(),
    };
    let is_folder = target.text.ends_with('/')
        || target.glob
        || call.resolve(&target.text).iter().any(|path| paths::native(path).is_dir());
    let mut accesses = Vec::new();
    for source in sources {
        let written = if is_folder {
            target.with_text(format!("{}/{}", target.text, paths::split(&source.text).1))
        } else {
            target.clone()
        };
        let only_makes = argv.has("-n --no-clobber --ignore-existing")
            || argv.values("--update").any(|when| when.text == "none")
            || is_new(call, &written, earlier);
        // A backup of a lockfile, or a first .env from its template, changes nothing that exists.
        if !(only_makes
            && (is_template(&source.text)
                || paths::split(&source.text).1 == paths::split(&written.text).1))
        {
            accesses.push(Access { act: Act::Write, target: written });
        }
        let act = if call.name() == "mv" { Act::Delete } else { Act::Read };
        accesses.extend((call.name() != "ln").then(|| Access { act, target: (*source).clone() }));
    }
    accesses
}

fn transferred(call: &Call) -> Vec<Access> {
    const UPLOADS: &str = "-T --upload-file --post-file";
    const FORMS: &str = "-F --form -d --data --data-binary --data-urlencode --json";
    let saves = if call.name() == "curl" { "-o --output" } else { "-O --output-document" };
    let argv = call.argv(&format!("{UPLOADS} {FORMS} {saves}"));
    let attached = argv.values(FORMS).filter_map(|field| {
        let path = field.text.strip_prefix('@').or_else(|| {
            field.text.split_once("=@").or(field.text.split_once("=<")).map(|(_, path)| path)
        })?;
        Some(field.with_text(path.split(';').next()?))
    });
    let reads = argv
        .values(UPLOADS)
        .cloned()
        .chain(attached)
        .map(|target| Access { act: Act::Read, target });
    reads
        .chain(argv.values(saves).map(|target| Access { act: Act::Write, target: target.clone() }))
        .collect()
}
