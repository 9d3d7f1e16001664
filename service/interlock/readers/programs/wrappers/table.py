"""The programs that run another program. A name of several words is a program and its subcommand."""

from itertools import product

from interlock.readers.programs.wrappers.wrapper import ALWAYS, Wrapper

_GROUP = Wrapper(skips=None)
"""Only its subcommands run anything."""

_SYSTEM = {
    "nohup, chronic, unbuffer, busybox, toybox, fakeroot, eatmydata, torsocks, torify, nocache, noglob,"
    " nocorrect, rtk, rtk proxy": Wrapper(is_awaited=True),
    "setsid, catchsegv, winpty, valgrind, firejail, bwrap, proot, systemd-cat, systemd-inhibit, ifne, tini,"
    " dbus-run-session, dumb-init, rlwrap, grc, shx, coreutils, rtk err, rtk test, rtk summary": Wrapper(),
    "command": Wrapper("p v V", inert="-v -V", is_awaited=True),
    "exec": Wrapper("a= c l"),
    "env": Wrapper(
        "u|unset= C|chdir= S|split-string= a|argv0= P= i|ignore-environment",
        chdir="--chdir",
        env="--unset",
        assigns=True,
        is_awaited=True,
        abbreviates=True,
    ),
    "sudo": Wrapper(
        "u|user= g|group= h|host= p|prompt= r|role= t|type= C|close-from= D|chdir= R|chroot= U|other-user="
        " T|command-timeout= preserve-env? s|shell i|login l|list e|edit v|validate n|non-interactive"
        " S|stdin H|set-home k|reset-timestamp A|askpass E",
        chdir="--chdir",
        inert="--list --edit --validate",
        shell="--shell --login",
        assigns=True,
        is_awaited=True,
        abbreviates=True,
    ),
    "doas, pkexec, run0": Wrapper("u|user= C= s n", shell="-s"),
    "su, runuser": Wrapper(
        "c|command= session-command= s|shell= g|group= G|supp-group= u|user= w|whitelist-environment=",
        skips=None,
        marks="--",
        script="--command --session-command",
        shell=ALWAYS,
    ),
    "sg": Wrapper("c=", skips=1, script="-c", joins=True),
    "gosu, su-exec, setuidgid, chroot, taskset, chrt, faketime, setarch": Wrapper(
        "userspec= groups=", skips=1
    ),
    "time": Wrapper("f|format= o|output= p|portability v|verbose l", is_awaited=True, abbreviates=True),
    "timeout": Wrapper(
        "k|kill-after= s|signal= foreground preserve-status", skips=1, is_awaited=True, abbreviates=True
    ),
    "nice": Wrapper("n|adjustment=", is_awaited=True, abbreviates=True),
    "ionice": Wrapper("c|class= n|classdata= p|pid="),
    "stdbuf": Wrapper("i|input= o|output= e|error=", is_awaited=True, abbreviates=True),
    "flock": Wrapper("c|command= w|wait|timeout= E|conflict-exit-code= n x s", skips=1, script="--command"),
    "watch": Wrapper("n|interval= q|equexit= d|differences?", joins=True),
    "script": Wrapper(
        "c|command= T|log-timing= O|log-out= I|log-in= B|log-io= q|quiet", skips=1, script="--command"
    ),
    "strace, ltrace, perf stat, perf record": Wrapper("o|output= e|event= p= s= u= E= a= P= F= f"),
    "unshare, nsenter, prlimit, numactl, setpriv": Wrapper("t|target= S|setuid= G|setgid= reuid= regid="),
    "systemd-run": Wrapper("u|unit= p|property= E|setenv= uid= gid= working-directory=", env="--setenv"),
    "proxychains, proxychains4": Wrapper("f="),
    "sshpass": Wrapper("p= f= d= P="),
    "ssh-agent": Wrapper("a= t= E= P="),
    "xvfb-run": Wrapper("n|server-num= s|server-args= e|error-file= f|auth-file= w|wait= a|auto-servernum"),
    "at, batch": Wrapper(skips=None, shell=ALWAYS),
    "screen": Wrapper("S= c= t= X", inert="-X"),
    "tmux": Wrapper("L= S= f= c=", skips=None),
    "tmux new, tmux new-session, tmux new-window, tmux neww, tmux split-window, tmux splitw, tmux run-shell,"
    " tmux run, tmux send-keys, tmux send": Wrapper(
        "s= n= c= t= e= F= x= y= l= p= d", chdir="-c", joins=True
    ),
    "wsl": Wrapper("d|distribution= u|user= cd=", joins=True),
    "arch": Wrapper("a? x? i? e= d= c h"),
    "caffeinate": Wrapper("t= w= d i m s u"),
    "xcrun": Wrapper("s?"),
    "sandbox-exec": Wrapper("f= n= p= D="),
    "launchctl asuser, launchctl bsexec": Wrapper(skips=1),
    "perf, launchctl": _GROUP,
}

_UV = (
    "p|python= w|with= with-editable= with-requirements= from= project= directory= package= extra= group="
    " no-group= only-group= env-file= index= default-index= i|index-url= extra-index-url= f|find-links="
    " cache-dir= config-file= color= resolution= prerelease= exclude-newer= link-mode= python-preference="
    " frozen locked no-sync no-project isolated all-extras active q|quiet m|module s|script"
)
_NPM = "p|package= c|call= w|workspace= prefix= registry= cache= loglevel= userconfig= y|yes no-install bun"
_PNPM = "F|filter= C|dir= package= reporter= workspace-concurrency= r|recursive w|workspace-root s|silent"
_ENVIRONMENTS = {
    "poetry run, pipenv run, pdm run, hatch run, rye run, pixi run, devbox run, bundle exec, pyenv exec,"
    " rbenv exec, nodenv exec, asdf exec, volta run, composer exec, stack exec, cabal exec, opam exec,"
    " fnm exec, rvm do, dotnet tool run, foreman run, honcho run, spring, corepack": Wrapper(),
    "pipenv, pdm, hatch, rye, pixi, devbox, bundle, pyenv, rbenv, nodenv, asdf, volta, composer, stack,"
    " cabal, opam, fnm, rvm, foreman, honcho, pipx, conda, mamba, micromamba, direnv, mise, nix, lerna,"
    " bun, uv tool, yarn workspaces, coverage, dotnet, dotnet tool": _GROUP,
    "poetry": Wrapper("C|directory= P|project=", skips=None, chdir="--directory"),
    "direnv exec": Wrapper(skips=1),
    "mise exec, mise x": Wrapper(
        "c|command= C|cd=", skips=None, marks="--", script="--command", chdir="--cd"
    ),
    "nix develop, nix shell": Wrapper(skips=None, marks="-c --command"),
    "nix run": Wrapper(names_package=True),
    "rustup, tox": _GROUP,
    "tox exec": Wrapper(skips=None, marks="--"),
    "rustup run": Wrapper(skips=1),
    "nix-shell": Wrapper("command= run=", skips=None, script="--command --run"),
    "uv": Wrapper(_UV, skips=None, chdir="--directory"),
    "uv run, uv tool run, uvx": Wrapper(_UV, chdir="--directory", names_package=True),
    "pipx run": Wrapper("spec= python=", names_package=True),
    "conda run, mamba run, micromamba run": Wrapper("n|name= p|prefix= cwd=", chdir="--cwd"),
    "coverage run, pdb, cprofile, runpy": Wrapper("m|module o= c= s= source= rcfile=", program="python"),
    "npm": Wrapper(_NPM, skips=None),
    "npx, bunx, pnpx, npm exec, npm x, bun x, yarn dlx": Wrapper(_NPM, script="--call", names_package=True),
    "pnpm, pnpm exec, pnpm dlx": Wrapper(_PNPM, chdir="--dir", names_package=True),
    "yarn, yarn run, yarn exec, bun run": Wrapper("cwd= s|silent bun", chdir="--cwd"),
    "yarn workspaces foreach": Wrapper("include= exclude= from= j|jobs="),
    "yarn workspace": Wrapper(skips=1),
    "lerna exec": Wrapper("scope= ignore= concurrency=", joins=True),
    "cross-env": Wrapper(assigns=True, is_awaited=True),
    "cross-env-shell": Wrapper(joins=True),
    "dotenv, dotenv run, env-cmd": Wrapper("e= f|file= v= c="),
    "entr": Wrapper("s=", script="-s"),
    "watchexec": Wrapper("e|exts= w|watch= i|ignore= f|filter= d|debounce= shell=", joins=True),
    "nodemon": Wrapper("x|exec=", skips=None, script="--exec"),
    "concurrently, conc": Wrapper("n|names= c|prefix-colors= p|prefix= s|success=", skips=None, each=True),
    "hyperfine": Wrapper(
        "p|prepare= s|setup= c|cleanup= C|conclude= n|command-name= w|warmup= r|runs=",
        skips=None,
        script="--prepare --setup --cleanup --conclude",
        each=True,
    ),
}

_SECRET_STORES = {
    "doppler, op, infisical, aws-vault, dotenvx, railway, chamber, sops, bws, teller, vercel, vercel env,"
    " netlify": _GROUP,
    "doppler run, op run, infisical run, dotenvx run, bws run, teller run, vercel env run, railway run,"
    " netlify dev:exec": Wrapper("command=", script="--command"),
    "aws-vault exec, chamber exec, envchain": Wrapper(skips=1, marks="--"),
    "sops exec-env": Wrapper(skips=1, joins=True),
}

_DOCKER = "H|host= c|context= config= l|log-level= tlscacert= tlscert= tlskey= n|namespace="
_COMPOSE = "f|file= p|project-name= project-directory= profile= env-file= ansi= progress= parallel="
_CONTAINER = (
    "e|env= env-file= u|user= w|workdir= detach-keys= index= v|volume= volumes-from= mount= tmpfs= name="
    " p|publish= expose= network= net= network-alias= add-host= dns= h|hostname= l|label= label-file="
    " entrypoint= platform= pull= restart= m|memory= memory-swap= cpus= c|cpu-shares= cpuset-cpus= gpus="
    " shm-size= ulimit= device= cap-add= cap-drop= security-opt= group-add= pid= ipc= uts= userns= link="
    " log-driver= log-opt= runtime= a|attach= cidfile= stop-signal= stop-timeout= sysctl= pids-limit= ip="
    " rm i|interactive t|tty T d|detach privileged init read-only no-deps"
)
_KUBECTL = (
    "n|namespace= context= kubeconfig= cluster= user= s|server= token= as= as-group= request-timeout= v="
    " c|container= f|filename= l|selector= o|output= pod-running-timeout= i|stdin t|tty"
)
_ENGINES = ("docker", "podman", "nerdctl")
_COMPOSERS = ("docker-compose", "podman-compose", *(f"{engine} compose" for engine in _ENGINES))
_CONTAINER_GROUPS = (*_ENGINES, *(f"{engine} container" for engine in _ENGINES))


def _each(groups: tuple[str, ...], *verbs: str) -> str:
    return ", ".join(map(" ".join, product(groups, verbs)))


_IN_CONTAINER = Wrapper(_CONTAINER, skips=1, env="--env", chdir="--workdir", is_remote=True)
_ELSEWHERE = {
    "ssh": Wrapper(
        "B= b= c= D= E= e= F= I= i= J= L= l= m= O= o= P= p= Q= R= S= W= w= N G t T A q v n f C",
        skips=1,
        inert="-N -G -W -O -Q",
        shell=ALWAYS,
        joins=True,
        is_remote=True,
    ),
    "ansible": Wrapper("a|args= m|module-name= i|inventory=", skips=None, script="--args", is_remote=True),
    "pssh, parallel-ssh, pdsh": Wrapper("h= H= w= l= p=", joins=True, is_remote=True),
    "autossh": Wrapper(alias_of="ssh"),
    "heroku, vagrant, gcloud, gcloud alpha, gcloud beta, gcloud compute, gcloud alpha compute,"
    " gcloud beta compute, fly, flyctl, fly ssh, flyctl ssh, lxc, incus, multipass, ddev": _GROUP,
    "vagrant ssh, gcloud compute ssh, gcloud alpha compute ssh, gcloud beta compute ssh, fly ssh console,"
    " flyctl ssh console": Wrapper(
        "C|c|command=", skips=None, marks="--", script="--command", joins=True, is_remote=True
    ),
    "heroku run, railway ssh": Wrapper("a|app= r|remote= e|env= s|size=", joins=True, is_remote=True),
    "lxc exec, incus exec, multipass exec": Wrapper(skips=1, marks="--", is_remote=True),
    "sail, lando, ddev exec, microk8s, k3s": Wrapper(),
    ", ".join(_CONTAINER_GROUPS): Wrapper(_DOCKER, skips=None),
    ", ".join(_COMPOSERS): Wrapper(_COMPOSE, skips=None),
    _each(_CONTAINER_GROUPS, "exec"): _IN_CONTAINER,
    _each(_COMPOSERS, "exec", "run"): _IN_CONTAINER,
    _each(_CONTAINER_GROUPS, "run"): Wrapper(
        _CONTAINER, skips=1, env="--env", is_remote=True, starts_container=True
    ),
    "kubectl, oc": Wrapper(_KUBECTL, skips=None),
    _each(("kubectl", "oc"), "exec", "run", "debug"): Wrapper(
        _KUBECTL, skips=None, marks="--", is_remote=True
    ),
    "oc rsh": Wrapper(_KUBECTL, skips=1, is_remote=True),
    "minikube": Wrapper("p|profile=", skips=None),
    "minikube kubectl": Wrapper(skips=None, marks="--", program="kubectl"),
}

_HOMEBREW_GNU = (
    "rm unlink shred mv cp ln install dd tee truncate chmod chown chgrp cat head tail sort base64 sed tar"
    " find xargs grep env timeout nice nohup stdbuf time"
)
"""Homebrew installs each of these with a `g` before its name."""
_OTHER_NAMES = {
    **{f"g{name}": name for name in _HOMEBREW_GNU.split()},
    "fdfind": "fd",
    "aws2": "aws",
    "awsv2": "aws",
    "kubecolor": "kubectl",
    "microk8s.kubectl": "kubectl",
    "podman-remote": "podman",
    "finch": "nerdctl",
    "mariadb-admin": "mysqladmin",
    "sls": "serverless",
    "vc": "vercel",
    "ntl": "netlify",
}

PACKAGE_PROGRAMS = {
    "aws-cdk": "cdk",
    "awscli": "aws",
    "azure-cli": "az",
    "cdktf-cli": "cdktf",
    "dotenv-cli": "dotenv",
    "eas-cli": "eas",
    "firebase-tools": "firebase",
    "netlify-cli": "netlify",
    "trash-cli": "trash",
    "@anthropic-ai/claude-code": "claude",
    "@aws-amplify/cli": "amplify",
    "@google/gemini-cli": "gemini",
    "@mikro-orm/cli": "mikro-orm",
    "@qwen-code/qwen-code": "qwen",
    "@railway/cli": "railway",
    "hermes-agent": "hermes",
    "kimi-cli": "kimi",
    "opencode-ai": "opencode",
}
"""The packages whose program has another name than the last part of their own."""

WRAPPERS: dict[str, Wrapper] = {
    name: wrapper
    for names, wrapper in (_SYSTEM | _ENVIRONMENTS | _SECRET_STORES | _ELSEWHERE).items()
    for name in names.split(", ")
} | {alias: Wrapper(alias_of=program) for alias, program in _OTHER_NAMES.items()}
