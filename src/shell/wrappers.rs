//! Programs whose job is to start another program. One more is one row.

use super::trace::Arg;
use super::{Argv, program_name};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Starts a program from the `PATH`.
    Direct,
    /// Finds or fetches the program in its own way, as `npx` does.
    Runner,
    /// Runs it on another machine or in a container that stays.
    Remote,
    /// Runs it in a new container.
    Throwaway,
}

pub struct Wrapper {
    /// The words that name it.
    pub name: &'static str,
    pub reach: Reach,
    /// Its flags that take a value.
    valued: &'static str,
    /// Operands between its flags and the command, such as a duration or a host.
    operands: usize,
}

const fn row(name: &'static str, reach: Reach, valued: &'static str, operands: usize) -> Wrapper {
    Wrapper { name, reach, valued, operands }
}

const CONTAINER_FLAGS: &str = "-e --env --env-file -u --user -w --workdir -v --volume -p \
    --publish --name --network --entrypoint --index -f --file --project-name --profile -H --host \
    --context --platform --mount";

use Reach::{Direct, Remote, Runner, Throwaway};
const WRAPPERS: &[Wrapper] = &[
    row("sudo", Direct, "-u -g -h -p -C -D -R -T -U --user --group --chdir", 0),
    row("doas", Direct, "-u -C", 0),
    row("env", Direct, "-u -C --unset --chdir", 0),
    row("timeout", Direct, "-k -s --kill-after --signal", 1),
    row("gtimeout", Direct, "-k -s --kill-after --signal", 1),
    row("nice", Direct, "-n --adjustment", 0),
    row("ionice", Direct, "-c -n", 0),
    row("nohup", Direct, "", 0),
    row("time", Direct, "-f -o", 0),
    row("command", Direct, "", 0),
    row("builtin", Direct, "", 0),
    row("exec", Direct, "-a", 0),
    row("busybox", Direct, "", 0),
    row("stdbuf", Direct, "-i -o -e", 0),
    row("setsid", Direct, "", 0),
    row("caffeinate", Direct, "-t -w", 0),
    row("watch", Direct, "-n --interval", 0),
    row("flock", Direct, "-w -E --timeout", 1),
    row("xargs", Direct, "-I -n -P -L -d -s -a -E -J --max-args --max-procs --delimiter", 0),
    row("parallel", Direct, "-j -P -n --jobs", 0),
    row("npx", Runner, "-p --package", 0),
    row("bunx", Runner, "-p --package", 0),
    row("pnpx", Runner, "", 0),
    row("uvx", Runner, "--from --with --python", 0),
    row("npm exec", Runner, "-p --package -w --prefix", 0),
    row("pnpm exec", Runner, "--filter -F -C --dir", 0),
    row("pnpm dlx", Runner, "--package", 0),
    row("yarn dlx", Runner, "-p", 0),
    row("yarn exec", Runner, "", 0),
    row("bundle exec", Runner, "", 0),
    row(
        "uv run",
        Runner,
        "--with --python -p --project --directory --env-file --group --extra --package",
        0,
    ),
    row("poetry run", Runner, "-C --directory", 0),
    row("pipenv run", Runner, "", 0),
    row("pipx run", Runner, "--spec", 0),
    row("dotenv", Runner, "-e -f", 0),
    row("cross-env", Runner, "", 0),
    row("direnv exec", Runner, "", 1),
    row("aws-vault exec", Runner, "", 1),
    row("ssh", Remote, "-p -i -l -o -F -J -L -R -D -b -c -E -m -S -W", 1),
    row("docker exec", Remote, CONTAINER_FLAGS, 1),
    row("podman exec", Remote, CONTAINER_FLAGS, 1),
    row("docker compose exec", Remote, CONTAINER_FLAGS, 1),
    row("docker-compose exec", Remote, CONTAINER_FLAGS, 1),
    row("kubectl exec", Remote, "-n --namespace -c --container --context", 1),
    row("heroku run", Remote, "-a --app -r --remote", 0),
    row("docker run", Throwaway, CONTAINER_FLAGS, 1),
    row("podman run", Throwaway, CONTAINER_FLAGS, 1),
    row("docker compose run", Throwaway, CONTAINER_FLAGS, 1),
    row("docker-compose run", Throwaway, CONTAINER_FLAGS, 1),
];

pub struct Unwrapped<'a> {
    pub wrapper: &'static Wrapper,
    pub flags: Argv<'a>,
    /// `NAME=value` words, as `env` and `sudo` take them.
    pub assignments: &'a [Arg],
    pub command: &'a [Arg],
}

/// The command that `args` starts, if its program is a wrapper.
pub fn unwrap(args: &[Arg]) -> Option<Unwrapped<'_>> {
    let program = program_name(&args.first()?.text);
    WRAPPERS.iter().filter(|wrapper| wrapper.name.starts_with(program)).find_map(|wrapper| {
        let mut names = wrapper.name.split(' ');
        names.next().filter(|name| *name == program)?;
        let (mut flags, mut rest) = Argv::leading(&args[1..], wrapper.valued);
        for name in names {
            rest.first().filter(|arg| arg.text == name)?;
            (flags, rest) = Argv::leading(&rest[1..], wrapper.valued);
        }
        if wrapper.operands > 0 {
            rest = Argv::leading(rest.get(wrapper.operands..)?, wrapper.valued).1;
        }
        let assigned = rest.iter().take_while(|arg| arg.assignment().is_some()).count();
        let (assignments, command) = rest.split_at(assigned);
        let only_looks = program == "command" && flags.has("-v -V");
        (!only_looks).then_some(Unwrapped { wrapper, flags, assignments, command })
    })
}
