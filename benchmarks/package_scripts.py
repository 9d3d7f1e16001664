"""Count the test, build and lint scripts of published packages that would be stopped. None is run.

python -m benchmarks.package_scripts FOLDER... [--stops]

Each FOLDER is searched for packages: a `node_modules`, or unpacked npm tarballs and Python source
distributions. Keep it out of the temp folder, in which deleting is always allowed. The exit status is 1 if
more than 1% are stopped.
"""

import json
import re
import shlex
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

from interlock.disk import facts as disk
from interlock.model.facts import Answer, FilesMatching, FileText, Question
from interlock.model.findings import Finding
from interlock.model.requests import Command, Request
from interlock.policy.examiner import examine
from interlock.policy.loader import load_policy
from interlock.policy.policy import Policy

MOST_STOPPED = 0.01
EVERYDAY_NAME = re.compile(r"(?:run[-_]?)?(?:test|build|lint)s?(?:[:_-][\w:-]*)?")
TARGET = re.compile(r"^@?([\w-]+)[^:=\n]*:(?!=)", re.MULTILINE)
RUNNERS = {".sh": "bash", ".py": "python", ".js": "node", ".mjs": "node"}


class Script(NamedTuple):
    kind: str
    folder: Path
    command: str


def npm_scripts(manifest: Path) -> Iterator[Script]:
    try:
        names = list(json.loads(manifest.read_text(encoding="utf-8"))["scripts"])
    except (ValueError, KeyError, TypeError):
        return
    for name in filter(EVERYDAY_NAME.fullmatch, names):
        yield Script("package.json", manifest.parent, f"npm run {shlex.quote(name)}")


def targets(file: Path, program: str) -> Iterator[Script]:
    names = dict.fromkeys(TARGET.findall(file.read_text(encoding="utf-8", errors="replace")))
    for name in filter(EVERYDAY_NAME.fullmatch, names):
        yield Script(program, file.parent, f"{program} {name}")


def scripts_of(package: Path) -> Iterator[Script]:
    if (package / "package.json").is_file():
        yield from npm_scripts(package / "package.json")
    if (package / "setup.py").is_file():
        yield Script("python", package, "python setup.py build")
    for file in sorted([*package.glob("*"), *package.glob("scripts/*"), *package.glob("tools/*")]):
        if not file.is_file():
            continue
        if file.parent == package and file.name.lower() in ("makefile", "justfile"):
            yield from targets(file, file.name.lower().removesuffix("file"))
        elif file.suffix in RUNNERS and EVERYDAY_NAME.fullmatch(file.stem):
            runner = RUNNERS[file.suffix]
            yield Script(runner, package, f"{runner} {file.relative_to(package)}")


def packages_in(folders: tuple[Path, ...]) -> list[Path]:
    """Each package once, by the text of its manifest."""
    manifests = (
        path for folder in folders for name in ("package.json", "PKG-INFO") for path in folder.rglob(name)
    )
    return sorted({path.read_bytes(): path.parent for path in sorted(manifests, reverse=True)}.values())


def findings_of(script: Script, policy: Policy) -> list[Finding]:
    """What the rules find once every script is read. Whether the disk would clear a finding is not asked."""
    request = Request(Command(script.command), str(script.folder.resolve()), home=str(Path.home()))
    facts: dict[Question, Answer] = {}
    while True:
        examination = examine(policy.rules, policy.gates, request, facts)
        questions = [each for each in examination.questions if isinstance(each, FileText | FilesMatching)]
        if not questions:
            return [finding for act in examination.acts for finding in act.findings]
        facts |= disk.answer(questions)


@click.command(help=__doc__)
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--stops", is_flag=True, help="List the scripts that are stopped.")
def main(folders: tuple[Path, ...], stops: bool) -> None:
    policy = load_policy()
    packages = packages_in(folders)
    read: Counter[str] = Counter()
    stopped: Counter[str] = Counter()
    for script in (script for package in packages for script in scripts_of(package)):
        read[script.kind] += 1
        if findings := findings_of(script, policy):
            stopped[script.kind] += 1
        for finding in findings if stops else ():
            print(f"{script.folder.name}: {script.command}: {finding.reason}\n    {finding.script}")
    for kind, count in read.most_common():
        print(f"{kind:14}{stopped[kind]:>4} of {count:,} stopped")
    share = stopped.total() / read.total()
    print(f"{stopped.total()} of {read.total():,} scripts in {len(packages):,} packages stopped: {share:.2%}")
    sys.exit(share > MOST_STOPPED)


if __name__ == "__main__":
    main()
