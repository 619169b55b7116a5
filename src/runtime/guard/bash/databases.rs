//! Statements that a database client is given.

use super::{DATABASE, Objection};
use crate::shell::trace::Call;
use crate::text::{among, mentions};

const SQL_CLIENTS: &str = "sql psql pgcli mysql mariadb mycli sqlite3 sqlite duckdb sqlcmd \
    sqlplus cqlsh clickhouse clickhouse-client cockroach snowsql usql bq wrangler turso prisma \
    influx trino";

pub fn judge(call: &Call) -> Option<Objection> {
    let name = call.name();
    let is_destructive: fn(&str) -> Option<String> = match name {
        "mongo" | "mongosh" => mongo,
        "redis-cli" | "valkey-cli" | "keydb-cli" => redis,
        _ if among(name, SQL_CLIENTS)
            || call.rest().iter().take(2).any(|arg| among(&arg.text, "dbshell pg:psql")) =>
        {
            sql
        }
        _ => return None,
    };
    let is_scratch = |path: &str| path == ":memory:" || path.starts_with("/tmp/");
    if among(name, "sqlite3 sqlite duckdb") && call.rest().iter().any(|arg| is_scratch(&arg.text)) {
        return None;
    }
    // The statement may be attached to its flag: `-eDROP …`, `--command=DROP …`.
    let texts = call.rest().iter().map(|arg| match arg.text.strip_prefix('-') {
        Some(flag) if flag.starts_with('-') => {
            flag.split_once('=').map_or(arg.text.as_str(), |(_, value)| value)
        }
        Some(flag) => flag.get(1..).unwrap_or_default(),
        None => &arg.text,
    });
    let statement =
        texts.chain(call.input.text().map(|text| text.text.as_str())).find_map(is_destructive)?;
    Some(DATABASE.objects(format!("run `{statement}` in a database")))
}

fn sql(text: &str) -> Option<String> {
    let code = without_strings_and_comments(text);
    code.split(';').find_map(|statement| {
        let lines = statement.lines().filter(|line| !line.trim_start().starts_with(['\\', '.']));
        let words: Vec<_> = lines.flat_map(str::split_whitespace).collect();
        let is = |index: usize, options: &str| {
            words.get(index).is_some_and(|word| among(&word.to_lowercase(), options))
        };
        let is_unconditional =
            || !words.iter().any(|word| among(&word.to_lowercase(), "where limit"));
        let destroys = (is(0, "drop") && is(1, "database schema table keyspace owned"))
            || (is(0, "truncate") && words.len() > 1)
            || (is(0, "delete") && is(1, "from") && is_unconditional());
        destroys.then(|| crate::text::shorten(&words.join(" "), 60).into_owned())
    })
}

fn without_strings_and_comments(mut sql: &str) -> String {
    let mut code = String::new();
    while let Some(at) = sql.find(['\'', '-', '/']) {
        code += &sql[..at];
        let pairs = [("'", "'"), ("--", "\n"), ("/*", "*/")];
        sql = match pairs
            .iter()
            .find_map(|(opening, closing)| Some((sql[at..].strip_prefix(opening)?, closing)))
        {
            Some((inside, closing)) => {
                code.push('\n');
                inside.split_once(closing).map_or("", |(_, rest)| rest)
            }
            None => {
                code += &sql[at..=at];
                &sql[at + 1..]
            }
        };
    }
    code + sql
}

fn mongo(text: &str) -> Option<String> {
    let code: String = text.split_whitespace().collect();
    mentions(&code, &["dropDatabase(", ".drop()", "deleteMany({})", "deleteMany()", ".remove({})"])
        .then(|| crate::text::shorten(text.trim(), 60).into_owned())
}

fn redis(text: &str) -> Option<String> {
    let mut commands = text.lines().filter_map(|line| line.split_whitespace().next());
    commands.find(|command| among(&command.to_lowercase(), "flushall flushdb")).map(str::to_owned)
}
