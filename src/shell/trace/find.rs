//! What a `find` command selects, and what it does with it.

use super::{Arg, UNKNOWN};
use crate::text::{among, mentions};

const NAME_TESTS: &str = "-name -iname";
const PATH_TESTS: &str =
    "-path -ipath -wholename -iwholename -regex -iregex -lname -samefile -inum";
const OTHER_TESTS: &str = "-mtime -mmin -atime -amin -ctime -cmin -anewer -cnewer -size \
    -user -group -uid -gid -perm -links -used -fstype";

pub struct Search {
    /// For each starting point, what stands for the files found: `root/*` if nothing narrows the
    /// search, `root/…/PATTERN` for each name test, and an unknown name otherwise.
    pub results: Vec<Arg>,
    /// The commands of `-exec` and its kin.
    pub commands: Vec<Vec<Arg>>,
    pub deletes: bool,
    /// The starting points, if only age, size or owner narrow the search.
    pub sweeps: Vec<Arg>,
}

impl Search {
    pub fn read(args: &[Arg]) -> Self {
        let args =
            &args[args.iter().take_while(|arg| among(&arg.text, "-H -L -P -E -x -d")).count()..];
        let root_count =
            args.iter().take_while(|arg| !arg.text.starts_with(['-', '(', '!'])).count();
        let (roots, expression) = args.split_at(root_count);
        let roots = if roots.is_empty() { vec![Arg::new(".")] } else { roots.to_vec() };

        let (mut names, mut commands, mut deletes) = (Vec::new(), Vec::new(), false);
        let (mut is_narrowed, mut has_other_test, mut only_folders) = (false, false, false);
        let (mut negated, mut negated_groups, mut depth) = (false, None, 0);
        let mut words = expression.iter();
        while let Some(word) = words.next() {
            let excludes = std::mem::take(&mut negated) || negated_groups.is_some();
            match word.text.as_str() {
                "!" | "-not" => negated = true,
                "(" => {
                    depth += 1;
                    negated_groups = negated_groups.or(excludes.then_some(depth));
                }
                ")" => {
                    negated_groups = negated_groups.filter(|opened| *opened != depth);
                    depth -= 1;
                }
                // Tests that come after `-delete` come too late.
                "-delete" => {
                    deletes = true;
                    if words.clone().all(|later| !among(&later.text, "-o -or")) {
                        break;
                    }
                }
                // What came before `-prune -o` is what the search leaves out.
                "-prune"
                    if words.clone().next().is_some_and(|next| among(&next.text, "-o -or")) =>
                {
                    (is_narrowed, only_folders) = (false, false);
                    names.clear();
                }
                "-exec" | "-execdir" | "-ok" | "-okdir" => {
                    let command = words
                        .by_ref()
                        .take_while(|arg| !among(&arg.text, "; +"))
                        .cloned()
                        .collect();
                    // An earlier `-exec` is a test for the later ones.
                    is_narrowed |= !commands.is_empty() || word.text.starts_with("-ok");
                    commands.push(command);
                }
                "-empty" | "-nouser" | "-nogroup" | "-xtype" | "-executable" => {
                    is_narrowed |= !excludes
                }
                "-type" => match words.next().map(|kind| kind.text.as_str()) {
                    Some("d") => only_folders = !excludes,
                    Some("f") | None => {}
                    Some(_) => is_narrowed |= !excludes,
                },
                test if among(test, NAME_TESTS) => names.extend(words.next().filter(|_| !excludes)),
                test if among(test, PATH_TESTS) => {
                    is_narrowed |= words.next().is_some() && !excludes
                }
                test if among(test, OTHER_TESTS) || test.starts_with("-newer") => {
                    has_other_test |= words.next().is_some()
                }
                _ => {}
            }
        }
        // `-delete` removes only the folders that are empty.
        is_narrowed |= only_folders && deletes;
        names.retain(|name| name.text != "*");
        let results_below = |root: &Arg| {
            let below = |rest: &str, glob, tree| Arg {
                glob,
                tree,
                spares_git: spares_git(expression),
                ..root.with_text(format!("{}/{rest}", root.text))
            };
            match names.as_slice() {
                _ if is_narrowed || has_other_test => vec![below(UNKNOWN, false, false)],
                [] => vec![below("*", true, true)],
                names => names.iter().map(|name| below(&name.text, true, false)).collect(),
            }
        };
        let results = roots.iter().flat_map(results_below).take(256).collect();
        let sweeps =
            if has_other_test && !is_narrowed && names.is_empty() { roots } else { Vec::new() };
        Self { results, commands, deletes, sweeps }
    }
}

/// Whether the expression leaves out `.git` or all hidden folders, or stays at the top.
fn spares_git(expression: &[Arg]) -> bool {
    let has = |words| expression.iter().any(|word| among(&word.text, words));
    let is_sparing = |pair: &[Arg]| match pair[0].text.as_str() {
        "-maxdepth" => pair[1].text == "1",
        test if among(test, PATH_TESTS) || (among(test, NAME_TESTS) && has("-prune")) => {
            has("! -not -prune") && mentions(&pair[1].text, &[".git", "/.*", "/\\."])
        }
        _ => false,
    };
    expression.windows(2).any(is_sparing)
}
