"""Package scripts, makefiles and justfiles. Where the real program is at hand, it says what runs."""

import json
import shutil
import subprocess

import pytest

from tests.policy.labelled import gates
from tests.readers.programs.on_disk import echoes, findings


def package(name, *scripts, **fields):
    """A manifest in which each plain script prints its own name."""
    table = dict(each if isinstance(each, tuple) else (each, f"echo {name}/{each}") for each in scripts)
    return json.dumps({"name": name, "version": "1.0.0", "scripts": table, **fields}, indent=2)


MONOREPO = {
    "package.json": package(
        "root",
        *("pretest", "test", "posttest", "lint:js", "lint:css", "lint:css:fix", "preversion", "postinstall"),
        ("check", "npm run lint:js && npm test"),
        ("again", "echo once && npm run again"),
        workspaces=["packages/*"],
    ),
    "packages/api/package.json": package("@shop/api", "test", "build"),
    "packages/api/src/index.js": "",
    "packages/web/package.json": package("web", "prebuild", "build"),
}
TEST = ["root/pretest", "root/test", "root/posttest"]


def really_printed(folder, command):
    program = command.split()[0]
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    ran = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True, check=True)
    return ran.stdout.splitlines()


@pytest.mark.parametrize(
    "arguments",
    [
        "run check",
        "t --ignore-scripts",
        "run lint:js -- --fix 'a b'",
        "--prefix packages/web run build",
        "run build -w @shop/api",
        "run build --workspaces",
    ],
)
def test_npm_runs_what_is_read(arguments, tmp_path):
    command = f"npm --silent {arguments}"
    assert echoes(tmp_path, MONOREPO, command) == really_printed(tmp_path, command)


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("pnpm test", TEST),
        ("yarn -s run test", TEST),
        ("bun run test", TEST),
        ("bun test", []),
        ("node --run test", ["root/test"]),
        ("npm ci", ["root/postinstall"]),
        ("yarn", ["root/postinstall"]),
        ("npm install left-pad", []),
        ("npm version patch", ["root/preversion"]),
        ("npm run missing", []),
        ("npm run again", ["once"]),
        ("npx run-s 'lint:*'", ["root/lint:js", "root/lint:css"]),
        ("run-p 'lint:css:** -- -x'", ["root/lint:css:fix -x"]),
        ("concurrently npm:lint:js", ["root/lint:js"]),
        ("pnpm -r test", ["@shop/api/test"]),
        ("pnpm --filter api run build", ["@shop/api/build"]),
        ("pnpm -F '!web' build", ["@shop/api/build"]),
        ("pnpm -C packages/api -w test", TEST),
        ("yarn workspace web build", ["web/prebuild", "web/build"]),
        ("yarn workspaces foreach -A run test", ["@shop/api/test"]),
        ("turbo run build --filter ./packages/web", ["web/prebuild", "web/build"]),
        ("cd packages/api/src && npm test", ["@shop/api/test"]),
        ("ssh host npm test", []),
    ],
)
def test_package_scripts(command, expected, tmp_path):
    assert list(dict.fromkeys(echoes(tmp_path, MONOREPO, command))) == expected


def test_pnpm_lists_its_packages_in_a_file_of_its_own(tmp_path):
    files = MONOREPO | {
        "package.json": package("root"),
        "pnpm-workspace.yaml": "packages:\n  # All\n  - 'packages/*'\n  - '!packages/web'\nx: 1\n",
    }
    assert echoes(tmp_path, files, "pnpm -r build") == ["@shop/api/build"]


@pytest.mark.parametrize(
    "text", ["", "[]", "{", '{"scripts": {"test": 1}}', '{"scripts": []}', "[" * 100_000]
)
def test_a_manifest_that_npm_would_refuse_runs_nothing(text, tmp_path):
    assert not findings(tmp_path, {"package.json": text}, "npm test")


MAKEFILE = r"""
NAME := shop
LATE = $(NAME)-$(SUFFIX)
SUFFIX ?= dev
PARTS = a.c
PARTS += b.c
include more.mk
.DEFAULT_GOAL := all
define announce
@echo first $(1)
@echo second $(1)
endef
ifeq ($(SUFFIX),dev)
MODE = debug
else ifeq ($(SUFFIX),qa)
MODE = checked
else
MODE = release
endif

other: ; @echo other
all: one two # a comment
	@echo $@ $^ $(LATE) $(MODE)
one two: zero
	-@echo $@ \
	continued
zero:
	@echo $(PARTS:.c=.o) $(addprefix x/,$(PARTS)) $(foreach p,$(PARTS),$(p)+) $(EXTRA)
canned: WHO = me
canned:
	$(call announce,$(WHO))
say-%:
	@echo $*
nested:
	@$(MAKE) -s other
export GREETING = hello
exported:
	@echo $$GREETING
"""


@pytest.mark.parametrize(
    "arguments",
    ["", "SUFFIX=qa", "all SUFFIX=x", "other two", "canned", "say-hi", "nested", "exported", "-j 1 other"],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_make_runs_what_is_read(arguments, newline, tmp_path):
    files = {"Makefile": MAKEFILE, "more.mk": "EXTRA = included\n"}
    command = f"make -s {arguments}"
    read = echoes(
        tmp_path, {name: "\ufeff" + text.replace("\n", newline) for name, text in files.items()}, command
    )
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert read == really_printed(tmp_path, command)


JUSTFILE = """
name := "shop"
folder := name / "out"
alias b := build

default: (greet "all") && build
    @echo default

# Says hello.
[private]
greet who="you" *rest:
    @echo hello {{who}} {{ rest }}

build:
    -@echo {{ folder + "/x" }}

script:
    #!/usr/bin/env bash
    word=inside
    echo $word
"""


@pytest.mark.parametrize("arguments", ["", "greet", "greet me a b", "b script", "name=store build"])
def test_just_runs_what_is_read(arguments, tmp_path):
    command = f"just {arguments}"
    assert echoes(tmp_path, {"justfile": JUSTFILE}, command) == really_printed(tmp_path, command)


@pytest.mark.parametrize(
    ("name", "text", "command", "line"),
    [
        ("package.json", package("a", "x", ("preship", "git push -f"), "ship"), "npm run ship", 6),
        ("Makefile", "ship: push\npush:\n\ttrue\n\t$(Q)git push -f\n", "make ship", 4),
        ("Makefile", "X := $(shell git push -f)\nall:\n", "make", 1),
        ("justfile", "a:\n  true\n\nship flag='-f':\n  git push {{flag}}\n", "just ship", 5),
    ],
)
def test_a_finding_names_its_file_and_line(name, text, command, line, tmp_path):
    (finding,) = findings(tmp_path, {name: text}, command)
    assert (finding.gate, finding.script.path, finding.script.line) == (
        "git.force-push",
        f"{tmp_path}/{name}",
        line,
    )
    assert "git push" in finding.script.text
    assert not gates(command, str(tmp_path))


@pytest.mark.parametrize(
    "text",
    [
        "all:\n\trm -rf $(OUT)/ $(shell go env GOCACHE)\n\t$(CC) $(FLAGS)\n",
        "OUT = build\nifdef WIPE\nOUT = /\nendif\nall:\n\trm -rf $(OUT)\n",
        "A = $(A)\nall: all\n\t$(MAKE) all $(A)\n",
    ],
)
def test_only_a_definite_finding_counts(text, tmp_path):
    assert not findings(tmp_path, {"Makefile": text}, "make")


def test_a_makefile_past_a_limit_is_held(tmp_path):
    text = "A = x\n" + "A := $(A)$(A)\n" * 60 + "all:\n\ttrue\n"
    assert [each.gate for each in findings(tmp_path, {"Makefile": text}, "make")] == ["shell.unreadable"]
