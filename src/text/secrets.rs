//! Masks what is evidently a secret, for logs and diffs. It cannot know every secret.

use super::{among, mentions};

pub const MASK: &str = "••••";

const TOKEN_PREFIXES: &[&str] = &[
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "AKIA",
    "ASIA",
    "AIza",
    "eyJ",
    "npm_",
    "hf_",
    "pypi-",
];
const SECRET_NAMES: &[&str] = &[
    "token",
    "secret",
    "password",
    "passwd",
    "apikey",
    "api_key",
    "api-key",
    "access_key",
    "private_key",
    "credential",
    "authorization",
    "cookie",
];
/// Addresses whose path is itself the credential.
const SECRET_ADDRESSES: &[&str] =
    &["hooks.slack.com/", "/api/webhooks/", "ntfy.sh/", "api.telegram.org/", "webhook.office.com/"];

/// Returns `text` with evident secrets replaced by [`MASK`].
pub fn mask(text: &str) -> String {
    if let Some(start) = text.find("-----BEGIN").filter(|_| text.contains("PRIVATE KEY")) {
        return format!("{}{MASK}", mask_words(&text[..start]));
    }
    mask_words(text)
}

pub fn holds_secret(text: &str) -> bool {
    mask(text) != text
}

fn mask_words(text: &str) -> String {
    let is_break = |c: char| c.is_whitespace() || "\"'`,;&?(){}\\".contains(c);
    let mut masked = String::with_capacity(text.len());
    let mut previous = "";
    let mut value_follows = false;
    // The quote around a secret that is being masked: it may hold spaces.
    let mut inside = None;
    // The query of a masked address goes with it.
    let mut in_query = false;
    for piece in text.split_inclusive(is_break) {
        let word = piece.strip_suffix(is_break).unwrap_or(piece);
        let gap = &piece[word.len()..];
        if let Some(quote) = inside {
            if gap.starts_with([quote, '\n']) {
                inside = None;
                masked.push_str(gap);
            }
            continue;
        }
        if in_query {
            in_query = among(gap, "? & ,");
            masked.extend((!in_query).then_some(gap));
            continue;
        }
        if word.is_empty() || (value_follows && among(word, ": = Bearer Basic bearer")) {
            masked.push_str(piece);
            continue;
        }
        let is_login =
            among(previous, "-u --user") && word.contains(':') && !is_user_and_group(word);
        let is_password = previous == "-p" && mentions(text, &["sshpass -p", " login "]);
        if (value_follows || is_login || is_password) && !word.starts_with(['$', '-']) {
            inside = masked.chars().last().filter(|c| "\"'".contains(*c) && gap == " ");
            masked.push_str(MASK);
        } else {
            masked.push_str(&mask_word(word, text));
        }
        in_query = gap == "?" && word.contains("://") && masked.ends_with(MASK);
        if inside.is_none() && !in_query {
            masked.push_str(gap);
        }
        let names_value = word.ends_with([':', '='])
            || word.starts_with("--")
            || gap == "\""
            || (previous == "set" && word.contains('_'));
        let is_bare_name = !word.trim_end_matches([':', '=']).contains(['=', ':', '/', '$', '.']);
        let is_key = gap != "\"" || word.ends_with('=') || is_json_key(text, piece);
        value_follows =
            word == "Bearer" || (names_value && is_bare_name && is_key && is_secret_name(word));
        previous = word;
    }
    masked
}

fn is_user_and_group(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_digit() || c == ':')
}

/// Whether a colon follows `piece`, which is a part of `text`.
fn is_json_key(text: &str, piece: &str) -> bool {
    let end = piece.as_ptr() as usize - text.as_ptr() as usize + piece.len();
    text[end..].starts_with(':')
}

fn mask_word(word: &str, context: &str) -> String {
    if let Some((name, value)) = word.split_once('=')
        && !value.is_empty()
        && !value.starts_with('$')
        && !value.starts_with("env:")
    {
        let secret = is_secret_name(name) || among(name, "--ntfy --webhook");
        return format!("{name}={}", if secret { MASK.into() } else { mask_value(value) });
    }
    if word.len() > 2 && word.starts_with("-p") && context.trim_start().starts_with("mysql") {
        return format!("-p{MASK}");
    }
    mask_value(word)
}

fn mask_value(word: &str) -> String {
    if let Some((scheme, rest)) = word.split_once("://")
        && let Some((login, host)) = rest.rsplit_once('@')
        && let Some((user, password)) = login.split_once(':')
        && !user.contains('/')
        && !password.starts_with('$')
    {
        return format!("{scheme}://{user}:{MASK}@{host}");
    }
    let address_end = SECRET_ADDRESSES.iter().find_map(|a| Some(word.find(a)? + a.len()));
    if let Some(end) = address_end.filter(|end| *end < word.len() && !word.contains('$')) {
        return format!("{}{MASK}", &word[..end]);
    }
    let is_token =
        |part: &str| part.len() >= 20 && TOKEN_PREFIXES.iter().any(|p| part.starts_with(p));
    match word.split([':', '/', '@']).find(|part| is_token(part)) {
        Some(token) => word.replace(token, MASK),
        None => word.to_owned(),
    }
}

pub fn is_secret_name(name: &str) -> bool {
    let name = name.trim_end_matches([':', '=']).to_ascii_lowercase();
    let is_about_one =
        ["tokens", "-file", "_file", "-stdin", "_path"].iter().any(|s| name.ends_with(s));
    !is_about_one
        && (mentions(&name, SECRET_NAMES)
            || name.ends_with("_key")
            || name.ends_with("_pass")
            || among(&name, "sig signature"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evident_secrets_are_masked() {
        for (text, expected) in [
            ("API_TOKEN=abc123 make", "API_TOKEN=•••• make"),
            ("export DB_PASSWORD='two words' && go", "export DB_PASSWORD='••••' && go"),
            ("curl -H 'Authorization: Bearer abc' x", "curl -H 'Authorization: Bearer ••••' x"),
            ("psql postgres://app:hunter2@db/app", "psql postgres://app:••••@db/app"),
            ("login --password hunter2 -v", "login --password •••• -v"),
            ("curl -u me:hunter2 x", "curl -u •••• x"),
            ("mysql -uroot -phunter2", "mysql -uroot -p••••"),
            (r#"{"api_key": "abc", "a": 1}"#, r#"{"api_key": "••••", "a": 1}"#),
            ("echo ghp_0123456789abcdefghij", "echo ••••"),
            (
                "run notify '--webhook=https://x.test/a?v=1&s=abc' -v",
                "run notify '--webhook=••••' -v",
            ),
            ("sshpass -p hunter2 ssh x", "sshpass -p •••• ssh x"),
            (
                "aws configure set aws_secret_access_key abc",
                "aws configure set aws_secret_access_key ••••",
            ),
            ("curl https://ntfy.sh/mine", "curl https://ntfy.sh/••••"),
            ("curl 'https://x.test/?a=1&token=abc'", "curl 'https://x.test/?a=1&token=••••'"),
        ] {
            assert_eq!(mask(text), expected);
        }
    }

    #[test]
    fn ordinary_text_stays() {
        for text in
            ["grep \"token\" src/a.rs", "TOKEN=$TOKEN make", "run notify --ntfy=env:NTFY_URL"]
        {
            assert_eq!(mask(text), text);
        }
    }
}
