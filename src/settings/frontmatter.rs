//! Hooks in the YAML frontmatter of skills and subagents.

use std::io::Read;
use std::path::Path;

use serde_json::Value;

use super::json::Node;
use super::{Document, Fault, Source, SourceKind};
use crate::host::files;

/// Frontmatter stands at the top, so the rest of a long file is left unread.
const HEAD_BYTES: u64 = 64 * 1024;

pub fn sources(folder: &Path) -> Vec<Source> {
    let markdown = |name: &str| {
        files::entries(&folder.join(name)).into_iter().filter(|path| files::extension(path) == "md")
    };
    let skills =
        files::entries(&folder.join("skills")).into_iter().map(|skill| skill.join("SKILL.md"));
    let skills =
        skills.chain(markdown("commands")).filter_map(|path| read(SourceKind::Skill, &path));
    skills.chain(markdown("agents").filter_map(|path| read(SourceKind::Subagent, &path))).collect()
}

fn read(kind: SourceKind, path: &Path) -> Option<Source> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    path.is_file()
        .then(|| std::fs::File::open(path)?.take(HEAD_BYTES).read_to_end(&mut head))?
        .ok()?;
    memchr::memmem::find(&head, b"\nhooks:")?;
    let mut document = Document::plain(path, Some(head));
    let (yaml, _) = document.text.strip_prefix("---")?.split_once("\n---")?;
    let hooks_at = yaml.find("\nhooks:")? + 4;
    let named = if files::name(path) == "SKILL.md" { path.parent()? } else { path };
    let mut owner = named.file_stem()?.to_string_lossy().into_owned();
    // The client forgives prose such as an unquoted colon in a description, so only `hooks` is parsed.
    let lines = document.text[hooks_at..3 + yaml.len()].split_inclusive('\n');
    let is_inside = |(index, line): &(usize, &str)| {
        *index == 0 || line.starts_with([' ', '\t', '\r', '\n', '#'])
    };
    let block: String = lines.enumerate().take_while(is_inside).map(|(_, line)| line).collect();
    if let Some(name) = yaml.lines().find_map(|line| line.strip_prefix("name:")) {
        owner = name.trim().trim_matches(['"', '\'']).into();
    }
    match serde_saphyr::from_str::<Value>(&block) {
        Ok(value) => document.root = Some(Node::placed(&value, &document.text, &mut { hooks_at })),
        Err(error) => {
            let cause = error.to_string().lines().next().unwrap_or_default().to_owned();
            document.fault = Some(Fault::Syntax {
                message: format!("the frontmatter is not valid YAML ({cause})"),
                at: hooks_at,
            });
        }
    }
    Some(Source { owner: Some(owner), ..Source::new(kind, document) })
}
