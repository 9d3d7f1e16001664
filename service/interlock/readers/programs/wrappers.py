"""Programs that run another program, and how to find it among their arguments."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from interlock.model.paths import SOME_HOME
from interlock.model.text import Arg, arg, joined
from interlock.readers.invocation import ELSEWHERE, Invocation, Launch, shell_argv
from interlock.readers.programs import containers
from interlock.readers.programs.options import Options, Parsed


@dataclass(frozen=True)
class Wrapper:
    """Each field after the first two names options by their last spelling in `table`."""

    table: str = ""
    """Its options that take a value, and those named below."""
    skips: int | None = 0
    """How many operands precede the command. None if operands are never the command."""
    script: str = ""
    """Their value is shell text."""
    chdir: str = ""
    env: str = ""
    """Their value is NAME=VALUE, or a NAME to unset."""
    inert: str = ""
    """With one of these it runs nothing."""
    shell: str = ""
    """With one of these and no command, it starts a shell. `always` needs none."""
    joins: bool = False
    """It hands its operands to a shell as one string."""
    each: bool = False
    """Each operand is shell text."""
    separated: bool = False
    """The command is what follows `--`."""
    assigns: bool = False
    """NAME=VALUE operands may precede the command."""
    abbreviates: bool = False

    @property
    def runs_text(self) -> bool:
        return bool(self.script or self.joins or self.each or self.shell)

    @cached_property
    def options(self) -> Options:
        return Options(self.table, exact="help version", abbreviates=self.abbreviates)


_GROUP = Wrapper(skips=None)
_SEPARATED = Wrapper(separated=True)
_UV = (
    "p|python= w|with= with-editable= with-requirements= from= project= directory= package= extra= group="
    " no-group= only-group= env-file= index= default-index= i|index-url= extra-index-url= f|find-links="
    " cache-dir= config-file= color= resolution= prerelease= exclude-newer= link-mode= python-preference="
)
_UV_RUN = Wrapper(_UV, chdir="--directory")
_NPM = "p|package= c|call= w|workspace= prefix= registry= cache= loglevel= userconfig="
_NPX = Wrapper(_NPM, script="--call")
_PNPM = "F|filter= C|dir= package= reporter= workspace-concurrency="
_CONTAINER = (
    "e|env= env-file= u|user= w|workdir= detach-keys= index= v|volume= volumes-from= mount= tmpfs= name="
    " p|publish= expose= network= net= network-alias= add-host= dns= h|hostname= l|label= label-file="
    " entrypoint= platform= pull= restart= m|memory= memory-swap= cpus= c|cpu-shares= cpuset-cpus= gpus="
    " shm-size= ulimit= device= cap-add= cap-drop= security-opt= group-add= pid= ipc= uts= userns= link="
    " log-driver= log-opt= runtime= a|attach= cidfile= stop-signal= stop-timeout= sysctl= pids-limit= ip="
)
_IN_CONTAINER = Wrapper(_CONTAINER, skips=1, env="--env", chdir="--workdir")
DOCKER_OPTIONS = "H|host= c|context= config= l|log-level= tlscacert= tlscert= tlskey="
COMPOSE_OPTIONS = "f|file= p|project-name= project-directory= profile= env-file= ansi= progress= parallel="
KUBECTL_OPTIONS = (
    "n|namespace= context= kubeconfig= cluster= user= s|server= token= as= as-group= request-timeout= v="
    " c|container= f|filename= l|selector= o|output= pod-running-timeout="
)

WRAPPERS: dict[str, Wrapper] = {
    name: wrapper
    for names, wrapper in {
        "nohup, setsid, chronic, unbuffer, busybox, toybox, catchsegv, fakeroot, eatmydata, torsocks, torify,"
        " nocache, noglob, nocorrect, winpty, valgrind, firejail, systemd-cat, dbus-run-session, microk8s,"
        " k3s, sail, ifne, tini, dumb-init, corepack, rtk, rtk proxy, rtk err, rtk test, rtk summary,"
        " poetry run, pipenv run, pdm run, hatch run, rye run, pixi run, devbox run, bundle exec, pyenv exec,"
        " rbenv exec, nodenv exec, asdf exec, volta run, composer exec, stack exec, cabal exec, opam exec,"
        " yarn exec, yarn dlx, bun x, railway run": Wrapper(),
        "poetry, pipenv, pdm, hatch, rye, pixi, devbox, bundle, pyenv, rbenv, nodenv, asdf, volta, composer,"
        " stack, cabal, opam, railway, pipx, conda, mamba, micromamba, direnv, mise, doppler, op, infisical,"
        " aws-vault, dotenvx, heroku, vagrant, nix, perf, bun, lerna, gcloud,"
        " gcloud compute": _GROUP,
        "mise exec, mise x, doppler run, op run, infisical run, aws-vault exec, dotenvx run": _SEPARATED,
        "lerna exec": Wrapper("scope= ignore= concurrency=", joins=True),
        "minikube": Wrapper("p|profile=", skips=None),
        "minikube kubectl": _SEPARATED,
        "command": Wrapper("v V", inert="-v -V"),
        "exec": Wrapper("a="),
        "env": Wrapper(
            "u|unset= C|chdir= S|split-string= a|argv0= P= i|ignore-environment",
            chdir="--chdir",
            env="--unset",
            assigns=True,
            abbreviates=True,
        ),
        "cross-env": Wrapper(assigns=True),
        "dotenv, dotenv run": Wrapper("e= f|file= v= c="),
        "sudo": Wrapper(
            "u|user= g|group= h|host= p|prompt= r|role= t|type= C|close-from= D|chdir= R|chroot="
            " U|other-user= T|command-timeout= preserve-env? s|shell i|login l|list e|edit v|validate",
            chdir="--chdir",
            inert="--list --edit --validate",
            shell="--shell --login",
            assigns=True,
            abbreviates=True,
        ),
        "doas, pkexec, run0": Wrapper("u|user= C= s", shell="-s"),
        "su, runuser": Wrapper(
            "c|command= session-command= s|shell= g|group= G|supp-group= u|user= w|whitelist-environment=",
            script="--command --session-command",
            shell="always",
            separated=True,
        ),
        "sg": Wrapper("c=", skips=1, script="-c", joins=True),
        "gosu, su-exec, setuidgid, chroot, taskset, chrt, direnv exec, faketime": Wrapper(
            "userspec= groups=", skips=1
        ),
        "time": Wrapper("f|format= o|output=", abbreviates=True),
        "timeout, gtimeout": Wrapper("k|kill-after= s|signal=", skips=1, abbreviates=True),
        "nice": Wrapper("n|adjustment=", abbreviates=True),
        "ionice": Wrapper("c|class= n|classdata= p|pid="),
        "stdbuf": Wrapper("i|input= o|output= e|error=", abbreviates=True),
        "flock": Wrapper("c|command= w|wait|timeout= E|conflict-exit-code=", skips=1, script="--command"),
        "watch": Wrapper("n|interval= q|equexit= d|differences?", joins=True),
        "script": Wrapper(
            "c|command= T|log-timing= O|log-out= I|log-in= B|log-io=", skips=1, script="--command"
        ),
        "strace, ltrace, perf stat, perf record": Wrapper("o|output= e|event= p= s= u= E= a= P= F="),
        "caffeinate": Wrapper("t= w="),
        "unshare, nsenter, prlimit, numactl, setpriv": Wrapper("t|target= S|setuid= G|setgid= reuid= regid="),
        "systemd-run": Wrapper("u|unit= p|property= E|setenv= uid= gid= working-directory=", env="--setenv"),
        "proxychains, proxychains4": Wrapper("f="),
        "sshpass": Wrapper("p= f= d= P="),
        "ssh-agent": Wrapper("a= t= E= P="),
        "xvfb-run": Wrapper("n|server-num= s|server-args= e|error-file= f|auth-file= w|wait="),
        "entr": Wrapper("s=", script="-s"),
        "watchexec": Wrapper("e|exts= w|watch= i|ignore= f|filter= d|debounce= shell=", joins=True),
        "nodemon": Wrapper("x|exec=", skips=None, script="--exec"),
        "concurrently": Wrapper("n|names= c|prefix-colors= p|prefix= s|success=", skips=None, each=True),
        "hyperfine": Wrapper(
            "p|prepare= s|setup= c|cleanup= C|conclude= n|command-name= w|warmup= r|runs=",
            skips=None,
            script="--prepare --setup --cleanup --conclude",
            each=True,
        ),
        "wsl": Wrapper("d|distribution= u|user= cd=", joins=True),
        "pwsh, powershell": Wrapper(joins=True),
        "screen": Wrapper("S= c= t= X", inert="-X"),
        "tmux": Wrapper("L= S= f= c=", skips=None),
        "tmux new, tmux new-session, tmux new-window, tmux neww, tmux split-window, tmux splitw,"
        " tmux run-shell, tmux run, tmux send-keys, tmux send": Wrapper(
            "s= n= c= t= e= F= x= y= l= p=", chdir="-c", joins=True
        ),
        "ssh": Wrapper(
            "B= b= c= D= E= e= F= I= i= J= L= l= m= O= o= P= p= Q= R= S= W= w= N G",
            skips=1,
            inert="-N -G -W -O -Q",
            shell="always",
            joins=True,
        ),
        "vagrant ssh, gcloud compute ssh, nix-shell": Wrapper(
            "c|command= run=", skips=None, script="--command --run"
        ),
        "nix develop, nix shell": Wrapper(skips=None),
        "heroku run": Wrapper("a|app= r|remote= e|env= s|size=", joins=True),
        "uv": Wrapper(_UV, skips=None, chdir="--directory"),
        "uv tool": _GROUP,
        "uv run, uv tool run, uvx": _UV_RUN,
        "pipx run": Wrapper("spec= python="),
        "conda run, mamba run, micromamba run": Wrapper("n|name= p|prefix= cwd=", chdir="--cwd"),
        "npm": Wrapper(_NPM, skips=None),
        "npx, bunx, pnpx, npm exec, npm x": _NPX,
        "pnpm, pnpm exec, pnpm dlx": Wrapper(_PNPM, chdir="--dir"),
        "yarn": Wrapper("cwd=", chdir="--cwd"),
        "yarn workspaces": _GROUP,
        "yarn workspaces foreach": Wrapper("include= exclude= from= j|jobs="),
        "yarn workspace": Wrapper(skips=1),
        "docker, podman, nerdctl": Wrapper(DOCKER_OPTIONS, skips=None),
        "docker container": _GROUP,
        "docker compose, docker-compose, podman compose": Wrapper(COMPOSE_OPTIONS, skips=None),
        "docker exec, docker run, docker container exec, docker container run, podman exec, podman run,"
        " nerdctl exec, nerdctl run, docker compose exec, docker compose run, docker-compose exec,"
        " docker-compose run, podman compose exec": _IN_CONTAINER,
        "kubectl, oc": Wrapper(KUBECTL_OPTIONS, skips=None),
        "kubectl exec, kubectl run, kubectl debug, oc exec": Wrapper(KUBECTL_OPTIONS, separated=True),
        "oc rsh": Wrapper(KUBECTL_OPTIONS, skips=1),
    }.items()
    for name in names.split(", ")
}

_REMOTE = {
    "ssh",
    "docker",
    "docker-compose",
    "podman",
    "nerdctl",
    "kubectl",
    "oc",
    "heroku",
    "vagrant",
    "gcloud",
}
_ASSIGNMENT = re.compile(r"[^=\s/]+=")
_PACKAGE_VERSION = re.compile(r"(?<=\w)@[^/]*\Z")


def unwrap(invocation: Invocation) -> Iterator[Launch]:
    """What a program in `WRAPPERS` would start."""
    name, args = invocation.program, invocation.argv[1:]
    cwd = ""
    while True:
        wrapper = WRAPPERS[name]
        parsed = wrapper.options.parse(args, stops=True)
        if parsed.first("--help", "--version"):
            return
        cwd = parsed.last(*wrapper.chdir.split()) or cwd
        if not parsed.operands or f"{name} {parsed.operands[0]}" not in WRAPPERS:
            break
        name, args = f"{name} {parsed.operands[0]}", parsed.operands[1:]

    parsed, command = _command(name, wrapper, args, parsed)
    if parsed.first(*wrapper.inert.split()):
        return
    settings = parsed.all(*wrapper.env.split())
    if wrapper.assigns:
        count = next((at for at, word in enumerate(command) if not _ASSIGNMENT.match(word)), len(command))
        settings, command = settings + command[:count], command[count:]
    env = {
        key: value if equals else None for key, equals, value in (word.partition("=") for word in settings)
    }
    if name.partition(" ")[0] in _REMOTE:
        env[ELSEWHERE] = "yes"
    if name == "ssh":
        env["HOME"] = cwd = SOME_HOME
    elif wrapper is _IN_CONTAINER and name.endswith(" run") and "compose" not in name:
        mounts, cwd = containers.settings(parsed, invocation)
        env |= mounts

    if name == "uv run" and command[:1] == ["-"]:
        command.insert(0, arg("python", command[0].span))
    elif name == "minikube kubectl":
        command.insert(0, arg("kubectl", invocation.argv[0].span))

    if scripts := parsed.all(*wrapper.script.split()) + (parsed.operands if wrapper.each else []):
        yield from (Launch(shell_argv(script), env, cwd) for script in scripts)
    elif command and wrapper.joins:
        yield Launch(shell_argv(joined(command)), env, cwd)
    elif command:
        yield Launch([arg(_PACKAGE_VERSION.sub("", command[0]), command[0].span), *command[1:]], env, cwd)
    elif wrapper.shell == "always" or parsed.first(*wrapper.shell.split()):
        yield Launch([arg("sh", invocation.argv[0].span)], env, cwd)


def _command(name: str, wrapper: Wrapper, args: list[Arg], parsed: Parsed) -> tuple[Parsed, list[Arg]]:
    """The wrapper's own options, and the command after them."""
    operands = parsed.operands
    if wrapper.separated or wrapper.skips is None:
        parsed = wrapper.options.parse(args)
        marks = ("-c", "--command") if name.startswith("nix ") else ("--",) if wrapper.separated else ()
        at = next((at for at, word in enumerate(args) if word in marks), len(args))
        return parsed, args[at + 1 :]
    if name == "env":
        operands = operands[operands[:1] == ["-"] :]
        if (text := parsed.last("--split-string")) is not None:
            rest = [word for word in args if word.span[0] >= text.span[1]] or operands
            return parsed, [arg(word, text.span) for word in ["env", *split_quoted(text)]] + rest
    if not wrapper.skips:
        return parsed, operands
    # Options may also follow the skipped operand: `ssh host -t command`, `flock file -c command`.
    own = args[: len(args) - len(operands) - (parsed.separator is not None)]
    parsed = wrapper.options.parse(own + operands[wrapper.skips :], stops=True)
    starts = wrapper is _IN_CONTAINER and name.endswith(" run") and operands
    return parsed, (containers.entrypoint(parsed, operands[0]) if starts else []) + parsed.operands


def split_quoted(text: str) -> list[str]:
    """Split at blanks, respecting quotes and expanding nothing, as xargs and `env -S` do."""
    if not any(quote in text for quote in "'\"\\"):
        return text.split()
    try:
        return shlex.split(text)
    except ValueError:
        return text.split()
