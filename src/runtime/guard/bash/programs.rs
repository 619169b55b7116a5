//! Commands that are destructive by their words alone. A rule for one more program is one row.

use super::{CRONTAB, DATABASE, DELETE_BRANCH, DISK, INFRASTRUCTURE, Objection, Rule};
use crate::shell::trace::{Arg, Call};
use crate::text::{among, wildcard};

/// The rule, the programs, and the words that must be there.
///
/// Plain words come in order, the first of them before any other operand unless the row starts with
/// `..`. Flags may stand anywhere. `a|b` is either, `*` is any text, and `!word` must be absent.
#[rustfmt::skip]
const ROWS: &[(&Rule, &str, &str)] = &[
    (DATABASE, "dropdb", ""),
    (DATABASE, "mysqladmin mariadb-admin", "drop"),
    (DATABASE, "pg_restore", "--clean|-c"),
    (DATABASE, "mongorestore", "--drop"),
    (DATABASE, "prisma", "migrate reset"),
    (DATABASE, "prisma", "db push --force-reset|--accept-data-loss"),
    (DATABASE, "supabase", "db reset"),
    (DATABASE, "rails rake", ".. db:drop|db:drop:*|db:reset|db:purge|db:migrate:reset|db:schema:load|db:truncate_all"),
    (DATABASE, "python python3", "*manage.py flush|reset_db"),
    (DATABASE, "manage.py django-admin", "flush|reset_db"),
    (DATABASE, "php sail", "artisan migrate:fresh|migrate:reset|migrate:refresh|db:wipe"),
    (DATABASE, "php console symfony", ".. doctrine:database:drop|doctrine:schema:drop"),
    (DATABASE, "mix", "ecto.drop|ecto.reset"),
    (DATABASE, "mix", "do ecto.drop*|ecto.reset*"),
    (DATABASE, "alembic flask", ".. downgrade base"),
    (DATABASE, "gradle gradlew", ".. flywayClean|*:flywayClean|dropAll|liquibaseDropAll"),
    (DATABASE, "mvn mvnw", ".. flyway:clean|liquibase:dropAll"),
    (DATABASE, "goose", ".. reset"),
    (DATABASE, "migrate", "drop"),
    (DATABASE, "migrate", "down -all"),
    (DATABASE, "atlas", "schema clean"),
    (DATABASE, "mikro-orm", "schema:drop|schema:fresh|migration:fresh !--dump"),
    (DATABASE, "node", "ace migration:fresh|migration:reset|migration:refresh|db:wipe|db:truncate"),
    (DATABASE, "wp", "db reset|drop|clean"),
    (DATABASE, "drush", "sql-drop|sql:drop"),
    (DATABASE, "pscale neonctl", "database|databases|projects delete"),
    (DATABASE, "sequelize sequelize-cli", "db:drop|db:migrate:undo:all"),
    (DATABASE, "typeorm", "schema:drop"),
    (DATABASE, "knex", "migrate:rollback --all"),
    (DATABASE, "diesel sqlx", "database|db drop|reset"),
    (DATABASE, "dbmate", "drop"),
    (DATABASE, "dotnet", "ef database drop"),
    (DATABASE, "flyway", "clean"),
    (DATABASE, "liquibase", "dropAll|drop-all"),
    (DATABASE, "heroku", "pg:reset"),
    (DATABASE, "turso", "db destroy"),
    (DATABASE, "firebase", "firestore:delete|database:remove"),
    (DATABASE, "bq", "rm"),
    (DATABASE, "npm pnpm yarn bun make just task", ".. db:reset|db:drop|db-reset|db-drop|reset-db|drop-db !-n"),
    (INFRASTRUCTURE, "terraform tofu terragrunt", "destroy"),
    (INFRASTRUCTURE, "terraform tofu terragrunt", ".. apply -destroy"),
    (INFRASTRUCTURE, "terraform tofu", "workspace delete -force"),
    (INFRASTRUCTURE, "terragrunt", "run-all|run destroy"),
    (INFRASTRUCTURE, "pulumi", "destroy|down !--preview-only"),
    (INFRASTRUCTURE, "pulumi", "stack rm"),
    (INFRASTRUCTURE, "cdk aws-cdk cdktf vagrant helmfile", "destroy"),
    (INFRASTRUCTURE, "serverless sls sst", "remove"),
    (INFRASTRUCTURE, "sam amplify", "delete"),
    (INFRASTRUCTURE, "kubectl oc", "delete namespace*|ns|ns/*|pv|pv/*|pvc*|persistentvolume*|crd*|node*|all|all/*|statefulset*|sts*|deploy*"),
    (INFRASTRUCTURE, "kubectl oc", "delete --all|-A|--all-namespaces|-f|-k"),
    (INFRASTRUCTURE, "helm", "uninstall|delete|del|un"),
    (INFRASTRUCTURE, "eksctl kops", "delete"),
    (INFRASTRUCTURE, "aws", "s3 rb"),
    (INFRASTRUCTURE, "aws", "s3 rm --recursive"),
    (INFRASTRUCTURE, "aws", "* terminate-instances|schedule-key-deletion|delete-stack*|delete-db-*|delete-*cluster|delete-table|delete-bucket"),
    (INFRASTRUCTURE, "aws", "* delete-function|delete-volume|delete-vpc|delete-hosted-zone|delete-file-system|delete-repository|delete-service|delete-user-pool"),
    (INFRASTRUCTURE, "gcloud", ".. projects|instances|clusters|databases|disks|buckets|services|functions delete"),
    (INFRASTRUCTURE, "gcloud", "storage rm -r|--recursive"),
    (INFRASTRUCTURE, "gsutil", "rm -r|-R"),
    (INFRASTRUCTURE, "gsutil", "rb"),
    (INFRASTRUCTURE, "az", ".. group|vm|aks|account|server|flexible-server|db|webapp|cosmosdb|keyvault delete"),
    (INFRASTRUCTURE, "doctl", ".. droplet|cluster|databases delete"),
    (INFRASTRUCTURE, "fly flyctl", ".. destroy"),
    (INFRASTRUCTURE, "heroku", "apps:destroy|destroy|addons:destroy"),
    (INFRASTRUCTURE, "vercel", "remove|rm"),
    (INFRASTRUCTURE, "vercel supabase", "project|projects remove|rm|delete"),
    (INFRASTRUCTURE, "netlify", "sites:delete"),
    (INFRASTRUCTURE, "railway wrangler", "delete"),
    (INFRASTRUCTURE, "wrangler", "d1 delete"),
    (INFRASTRUCTURE, "gh glab", "repo delete"),
    (INFRASTRUCTURE, "docker podman", "system prune --volumes"),
    (INFRASTRUCTURE, "docker podman", "volume prune|rm|remove"),
    (INFRASTRUCTURE, "docker podman", "compose down -v|--volumes"),
    (INFRASTRUCTURE, "docker-compose podman-compose", "down -v|--volumes"),
    (DISK, "lvremove vgremove format-volume clear-disk remove-partition initialize-disk", ""),
    (DISK, "diskutil", ".. erase*|zeroDisk|randomDisk|secureErase|partitionDisk|reformat|deleteContainer|deleteVolume"),
    (DISK, "zpool zfs", "destroy !-n !*@*"),
    (DISK, "format", "*:"),
    (DELETE_BRANCH, "gh", "api DELETE */heads/main|*/heads/master"),
    (DELETE_BRANCH, "gh", "api */heads/main|*/heads/master DELETE"),
    (CRONTAB, "crontab", "-r|-ri"),
];

const REHEARSALS: &str = "--dry-run --dry-run=client --dry-run=server --dry-run=true --dryrun --help -help help --what-if -WhatIf --preview";

pub fn judge(call: &Call) -> Option<Objection> {
    // `pnpm prisma …` runs prisma.
    let through_manager = among(call.name(), "pnpm yarn bun").then(|| call.rest());
    [Some(call.args.as_slice()), through_manager].into_iter().flatten().find_map(|words| {
        let (program, args) = words.split_first()?;
        let name = crate::shell::program_name(&program.text).split('@').next()?;
        let (rule, ..) = ROWS
            .iter()
            .find(|(_, programs, pattern)| among(name, programs) && matches(pattern, args))?;
        let is_rehearsal = args.iter().any(|arg| among(&arg.text, REHEARSALS));
        (!is_rehearsal).then(|| {
            rule.objects(format!("run `{}`", format!("{} {}", call.name(), call.line()).trim_end()))
        })
    })
}

fn matches(pattern: &str, args: &[Arg]) -> bool {
    let is = |word: &str, arg: &Arg| word.split('|').any(|choice| wildcard(choice, &arg.text));
    let is_flag = |index: usize| args[index].text.starts_with('-');
    let (mut from, mut is_anchored) = (0, true);
    pattern.split_ascii_whitespace().all(|word| match word {
        ".." => std::mem::replace(&mut is_anchored, false),
        _ if word.starts_with('!') => !args.iter().any(|arg| is(&word[1..], arg)),
        _ if word.starts_with('-') => args.iter().any(|arg| is(word, arg)),
        _ => {
            let Some(found) =
                (from..args.len()).find(|index| !is_flag(*index) && is(word, &args[*index]))
            else {
                return false;
            };
            // Only flags and their values may come before the subcommand.
            let leads = (0..found).all(|index| is_flag(index) || (index > 0 && is_flag(index - 1)));
            from = found + 1;
            !std::mem::replace(&mut is_anchored, false) || leads
        }
    })
}
