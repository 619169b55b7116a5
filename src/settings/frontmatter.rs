//! Hooks in the YAML frontmatter of skills and subagents.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::json::Node;
use super::{Document, Fault, Source, SourceKind, Unread};
use crate::host::files;

/// Frontmatter stands at the top, so the rest of a long file is left unread.
const HEAD_BYTES: u64 = 64 * 1024;
const FOLDER_DEPTH: usize = 5;

/// The skills, commands and subagents of these `.claude` folders, the one that wins first.
pub fn sources(folders: &[PathBuf]) -> Vec<Source> {
    let mut sources = Vec::new();
    for (index, folder) in folders.iter().enumerate() {
        let skills = files::entries(&folder.join("skills"));
        let skills = skills.iter().map(|skill| skill.join("SKILL.md"));
        let skills = skills.chain(markdown_below(&folder.join("commands"), FOLDER_DEPTH));
        sources.extend(skills.filter_map(|path| read(SourceKind::Skill, &path)));
        for mut agent in agents(folder).filter_map(|path| read(SourceKind::Subagent, &path)) {
            let is_namesake = |path: &PathBuf| {
                head(path)
                    .is_some_and(|head| name(&Document::plain(path, Some(head))) == agent.owner)
            };
            let winner =
                folders[..index].iter().flat_map(|folder| agents(folder)).find(is_namesake);
            agent.unread = winner.map(Unread::Overridden);
            sources.push(agent);
        }
    }
    sources
}

fn agents(folder: &Path) -> impl Iterator<Item = PathBuf> {
    markdown_below(&folder.join("agents"), FOLDER_DEPTH).into_iter()
}

fn markdown_below(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let found = |path: PathBuf| match files::extension(&path) {
        "md" => vec![path],
        "" if depth > 0 => markdown_below(&path, depth - 1),
        _ => Vec::new(),
    };
    files::entries(folder).into_iter().flat_map(found).collect()
}

fn head(path: &Path) -> Option<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    let read = path.is_file().then(|| File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head));
    read?.ok().map(|_| head)
}

fn frontmatter(document: &Document) -> Option<&str> {
    Some(document.text.strip_prefix("---")?.split_once("\n---")?.0)
}

fn name(document: &Document) -> Option<String> {
    let path = document.path.as_path();
    let named = if files::name(path) == "SKILL.md" { path.parent()? } else { path };
    Some(match frontmatter(document)?.lines().find_map(|line| line.strip_prefix("name:")) {
        Some(name) => name.trim().trim_matches(['"', '\'']).into(),
        None => named.file_stem()?.to_string_lossy().into_owned(),
    })
}

fn read(kind: SourceKind, path: &Path) -> Option<Source> {
    let head = head(path).filter(|head| memchr::memmem::find(head, b"\nhooks:").is_some())?;
    let mut document = Document::plain(path, Some(head));
    let (yaml, owner) = (frontmatter(&document)?, name(&document)?);
    let hooks_at = yaml.find("\nhooks:")? + 4;
    // The client forgives prose such as an unquoted colon in a description, so only `hooks` is parsed.
    let lines = document.text[hooks_at..3 + yaml.len()].split_inclusive('\n');
    let is_inside = |(index, line): &(usize, &str)| {
        *index == 0 || line.starts_with([' ', '\t', '\r', '\n', '#'])
    };
    let block: String = lines.enumerate().take_while(is_inside).map(|(_, line)| line).collect();
    match serde_saphyr::from_str::<Value>(&block) {
        Ok(value) => document.root = Some(Node::placed(&value, &document.text, &mut { hooks_at })),
        Err(error) => {
            // Its line numbers count from `hooks`, so they are left out.
            let report = error.to_string();
            let cause =
                report.lines().next().and_then(|line| line.rsplit(": ").next()).unwrap_or("");
            document.fault = Some(Fault::Syntax {
                message: format!("the frontmatter is not valid YAML ({cause})"),
                at: hooks_at,
            });
        }
    }
    Some(Source { owner: Some(owner), ..Source::new(kind, document) })
}
