"""File effects, judged by a table and by the real programs."""

import shutil
import subprocess
from fnmatch import fnmatchcase

import pytest

from interlock.model.effects import Access
from interlock.model.requests import Command, Request
from interlock.model.text import FOUND, UNKNOWN
from interlock.readers.programs import access
from interlock.readers.programs.command_line import CommandLine
from interlock.readers.programs.options import Options, Parsed
from interlock.readers.shell.evaluate.reader import read


class Collector:
    """An inspector that keeps every file effect."""

    sees_disk = False

    def __init__(self):
        self.effects = []

    def inspect(self, invocation):
        self.effects += access.file_effects(CommandLine(invocation.program, Options(), Parsed(), invocation))
        return ()

    def touch(self, effect):
        self.effects.append(effect)

    def __getattr__(self, name):
        return lambda *_: None


def effects(command, cwd="/p"):
    collector = Collector()
    read(command, Request(Command(command), cwd, home="/h"), collector)
    return collector.effects


def summary(command):
    """Effects as `delete a+`, where `+` is recursive, `?` is unknown, and the working folder is left out."""
    lines = []
    for effect in effects(command):
        path = effect.path.removeprefix("/p/").replace(FOUND, "**/").replace(UNKNOWN, "?")
        lines.append(f"{effect.access} {path}{'+' if effect.is_recursive else ''}")
    return ", ".join(dict.fromkeys(lines))


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm a -- -b", "delete a, delete -b"),
        ("rm --rec ../a", "delete /a+"),
        ("shred -n 3 a; shred -u b", "overwrite a, delete b"),
        ("trash a", "move a+"),
        ("mv a b", "move a+, overwrite b, overwrite b/a"),
        ("mv -n a b/", "move a+, edit b/a"),
        ("mv -nf a b/", "move a+, overwrite b/a"),
        ("mv -t d a x/b", "move a+, move x/b+, overwrite d/a, overwrite d/b"),
        ("cp -rT a b", "overwrite b+"),
        ("cp -r a/. .", "overwrite ?+"),
        ("cp key /dev/stdout", "read key"),
        ("ln -s a b; ln -sf ../c", "edit b, edit b/a, overwrite c"),
        ("install -m 644 a d/; install -d e", "overwrite d/a, edit e"),
        ("rsync -a --delete a/ b", "overwrite b, overwrite b/?+, delete b+"),
        ("rsync -a --del a b/ --timeout 30", "overwrite b/a+, delete b/a+"),
        ("rsync -an --delete a/ b", ""),
        ("scp -r a web:b; scp web:c/d .", "read a+, overwrite d"),
        ("aws s3 cp a s3://b; aws s3 ls a s3://b", "read a+"),
        ("echo > a; echo >> b; echo 2>| c; echo &>> d", "overwrite a, edit b, overwrite c, edit d"),
        ("echo > /dev/stderr | tee -a a /dev/null", "edit a"),
        ("truncate -s 0 a; truncate -s +1 b", "overwrite a, edit b"),
        ("dd if=a of=b", "read a, overwrite b"),
        ("sed -i s/a/b/ a; sed -n p b; sed -e p -i c", "overwrite a, read b, overwrite c"),
        ("sed -i.bak p a; sed -i .o p b", "overwrite a, overwrite a.bak, overwrite b, overwrite b.o"),
        ("sed -n -e '/x/w a' -e 's,x,y,gw b c' d", "read d, overwrite a, overwrite b c"),
        ("sed 's/x/ w y/; /w /d; a w z' a", "read a"),
        (
            "cp -b a b/; mv -S .old a c/",
            "overwrite b/a, overwrite b/a~, move a+, overwrite c/a, overwrite c/a.old",
        ),
        ("patch -b a < fix.diff", "read fix.diff, overwrite a, overwrite a.orig"),
        ("patch -p1 -i fix.diff", "overwrite ?"),
        ("""awk '$1 > "a" {print ($1 > 2) >> "b"; print > "c/" $1}'""", "edit b, overwrite c/?"),
        ("sqlite3 :memory: '.once -x a' '.backup b'", "overwrite a, overwrite b"),
        (
            "perl -0pi -e s/a/b/ a; perl -l012 -0777pi.o -e s/a/b/ b",
            "overwrite a, overwrite b, overwrite b.o",
        ),
        ("perl -pi -e s/a/b/ a; perl -Mstrict x.pl b", "overwrite a"),
        ("awk -i inplace 1 n=1 a", "overwrite a"),
        ("sort -k 2 -o a b", "overwrite a, read b"),
        ("grep -rn key; grep -l key a; rg key b", "read /p+, read b+"),
        ("grep -r key a --include=*.py; rg -tgo key b", "read a, read a/**/*.py, read b, read b/**/*.go"),
        ("grep -r key a --include=*.py --include=*.pem; rg -g '!*.py' key b", "read a+, read b+"),
        ("rg key ~; rg -u key ~", "read /h/*+, read /h+"),
        ("sqlite3 a 'insert into t values (1)'", "read a, edit a"),
        ("echo 'UPDATE t SET n = 1 WHERE id = 2' | sqlite3 a", "read a, overwrite a"),
        ("gcc -O2 -o a b.c; ffmpeg -y -i b c; ffmpeg -i b d", "overwrite a, overwrite c"),
        ("python -m venv a; python -m venv --clear b", "delete b+"),
        ("python -m json.tool --indent 2 a b", "read a, overwrite b"),
        ("shopt -s globstar; rm **/*.o", "delete **/*.o+"),
        ("cat a | wc -l; curl -T b h | wc -l", "read b"),
        ("curl -sLo a h; curl -O --output-dir d h/b?c", "overwrite a, overwrite d/b"),
        ("curl -d to=me@example.com -F 'f=@a;type=b' h", "read a"),
        ("wget -qO- h; wget h/a; wget -N h/b", "edit a, overwrite b"),
        ("tar xzf a.tgz -C d; tar -xf a.tar e; tar tf a.tar", "overwrite d/?+, overwrite e+"),
        ("tar czf a.tgz src", "read src+, overwrite a.tgz"),
        ("unzip -o a.zip -d d; unzip -l a.zip; unzip a.zip b", "overwrite d/?+, edit b+"),
        ("unzip -o a.zip 'src/*.py'", "overwrite src/?+"),
        ("gzip a; gunzip -kf b.gz", "edit a.gz, move a, overwrite b"),
        ("printf -- '--- a/x/y\\n+++ /dev/null\\n' | patch -p1", "delete x/y"),
        ("apply_patch <<E\n*** Begin Patch\n*** Delete File: a\n*** End Patch\nE", "delete a"),
        ("chmod 755 a; chmod 0 b; chown -R me c", "edit a, edit b+, edit c+"),
        ("find src -name '*.o' -delete", "delete src/**/*.o+"),
        ("find a -name b -delete -o -name c -exec rm {} + -o -print", "delete a/**/b+, delete a/**/c+"),
        ("find src -regex '.*o' -delete", "delete src/**/?+"),
    ],
)
def test_effects(command, expected):
    assert summary(command) == expected


FILES = ("a", "b", "d/a", "d/c", "e/a", "e/d/a", "e/d/z", "a.gz")


@pytest.mark.parametrize(
    "command",
    [
        *("rm a d/c", "rm -r d", "unlink a", "shred -u a", "truncate -s 2 a", "dd if=a of=b", "sort -o b a"),
        *("mv a b", "mv a d", "mv -t d a b", "mv -T a b", "mv d/* e", "ln -f a b", "ln -sf ../a d"),
        *("cp a b", "cp a d", "cp -r d e", "cp -r d/. e", "cp -rT d e", "cp --parents d/a e", "cp d/* ."),
        *(
            "install a d",
            "echo | tee a b",
            "echo > a",
            "sed -i s/./x/g a",
            "perl -pi -e s/./x/g a",
            "uniq a b",
        ),
        *("rsync -aI d e", "rsync -aI d/ e", "rsync -a --delete d e", "rsync -a --delete d/ e", "gzip -f a"),
        *("tar cf b d", "tar c -C d . | tar x", "find . -name a -delete", "find . -path '*/d/*' -delete"),
        *("find . -iname A -exec rm {} +", "find e -type f | xargs rm"),
    ],
)
def test_every_file_that_the_real_program_loses_is_named(command, tmp_path):
    program = command.split()[0]
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"<{name}>")
    subprocess.run(["bash", "-c", command], cwd=tmp_path, check=True, capture_output=True)
    changed = [
        str(path)
        for name in FILES
        if not (path := tmp_path / name).exists() or f"<{name}>".encode() != path.read_bytes()
    ]

    globs = []
    for effect in effects(command, str(tmp_path)):
        if effect.access not in (Access.READ, Access.EDIT):
            glob = effect.path.replace(FOUND, "*").replace(UNKNOWN, "*")
            globs += [glob, f"{glob}/*"] if effect.is_recursive else [glob]
    assert changed
    assert [path for path in changed if not any(fnmatchcase(path, glob) for glob in globs)] == []
