"""Code in other languages, inline and on disk."""

import shlex

import pytest

from interlock.model.text import UNKNOWN
from tests.policy.labelled import gates
from tests.readers.programs.on_disk import examined, findings
from tests.readers.programs.test_access import summary


def python(code):
    return f"python -c {shlex.quote(code)}"


def node(code):
    return f"node -e {shlex.quote(code)}"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (python("import shutil; shutil.rmtree('a'); shutil.rmtree(x)"), "delete a+, delete ?+"),
        (python("open('a', 'w'); open('b', mode='a'); open('c')"), "overwrite a, edit b, read c"),
        (python("from os import remove as r; r(f'out/{n}.txt')"), "delete out/?.txt"),
        (python("from pathlib import Path; (Path.home() / 'a').write_text('')"), "overwrite /h/a"),
        (python("import os; os.chdir('d'); os.rename('a', 'b/')"), "move d/a+, overwrite d/b/a"),
        (python("import os; os.remove(os.path.join('d', '/e', 'f'))"), "delete /e/f"),
        (python("import glob, os\nfor f in glob.glob('d/*.o'): os.remove(f)"), "delete d/?.o"),
        (python("import os; os.rename('a', new)"), "move a+, overwrite ?"),
        (python("text.replace('a', 'b'); items.remove('a'); tab.open(url)"), ""),
        (python("path.open('w'); old.rename(new)"), "overwrite ?, move ?+"),
        (python("import zipfile; zipfile.ZipFile('a', 'w'); torch.save(m, 'b')"), "overwrite a, overwrite b"),
        (python("import os; os.open('a', os.O_WRONLY | os.O_TRUNC); os.open('b', 0)"), "overwrite a"),
        (python("import logging; logging.basicConfig(filename='a', filemode='w')"), "overwrite a"),
        (node("const {writeFileSync: save} = require('fs'); save('a', text)"), "overwrite a"),
        (python("import os; list(map(os.remove, names))"), "overwrite ?"),
        (python("import zipfile; archive.extract('a', 'd'); open('b')"), "overwrite d/?+, read b"),
        (node("names.forEach(fs.unlinkSync)"), "delete ?"),
        (python("from os import *; remove('a')"), "delete a"),
        (node("fs.openSync('a', 'w'); fs.openSync('b')"), "overwrite a, read b"),
        (python("from pathlib import Path; Path('a').replace('b/')"), "move a+, overwrite b/a"),
        (python("z.extractall('d'); shutil.unpack_archive('a.zip')"), "overwrite d/?+, overwrite ?+"),
        (python("import fileinput; fileinput.input('a', inplace=True)"), "overwrite a"),
        (
            python("table.to_csv('a.csv'); book.save('b.xlsx'); image.save(path)"),
            "overwrite a.csv, overwrite b.xlsx, overwrite ?",
        ),
        ("""awk '$1 > 2 { print > "a"; print $2 >> "b" }'""", "overwrite a, edit b"),
        (node("fs.rmSync('a', {force: true, maxRetries: 1, retryDelay: 1, recursive: true})"), "delete a+"),
        (node("fs.writeFileSync(path.join(os.homedir(), 'a'), '')"), "overwrite /h/a"),
        (node("['a', 'b'].forEach(f => fs.unlinkSync(`d/${f}`))"), "delete d/a, delete d/b"),
        (node("const quote = /'/; fs.appendFileSync('a', x); fs.rmSync(name)"), "edit a, delete ?"),
        ('ruby -e \'FileUtils.rm_rf "a"; File.open("b", "w")\'', "delete a+, overwrite b"),
        ("""perl -e 'open(F, ">a"); open(my $f, ">>", "b"); open(G, "<c")'""", "overwrite a, edit b"),
        ('perl -e \'unlink "a" . ".bak"\'', "delete a.bak"),
    ],
)
def test_file_effects(command, expected):
    assert summary(command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (python("import sqlite3; sqlite3.connect('a.db').execute('drop table t')"), {"db.drop"}),
        (python("import sqlite3; sqlite3.connect(':memory:').execute('drop table t')"), set()),
        (python("import psycopg2\nfor t in ['a']: c.execute(f'delete from {t}')"), {"db.unfiltered-write"}),
        (python("import psycopg; c.execute('delete from t where id = %s', [1])"), set()),
        (python("import requests; requests.delete('https://example.com/db/1')"), {"infra.api-delete"}),
        (python("import requests; requests.delete('http://localhost:8000/db/1')"), set()),
        (node("fetch('https://example.com/db/1', {method: 'DELETE'})"), {"infra.api-delete"}),
        (node("fetch('https://example.com/db/1', {method: 'POST'}); fetch(url)"), set()),
    ],
)
def test_a_client_library_is_judged_as_its_command_would_be(command, expected):
    assert set(gates(command)) == expected


@pytest.mark.parametrize(
    ("listing", "expected"),
    [
        ("Path('.').rglob('__pycache__')", set()),
        ("glob.glob('**/*.egg-info', recursive=True)", set()),
        ("Path('.').glob('*')", {"fs.recursive-delete"}),
        ("Path.home().rglob('build')", {"fs.recursive-delete"}),
    ],
)
def test_code_may_delete_the_folders_of_one_name_in_the_project(listing, expected):
    code = f"import glob, shutil\nfrom pathlib import Path\nfor each in {listing}: shutil.rmtree(each)"
    assert set(gates(python(code))) == expected


def test_a_script_on_disk_that_replaces_rows_is_cause_to_save(tmp_path):
    script = "import sqlite3\nsqlite3.connect('a.db').execute('DELETE FROM t')"
    acts = examined(tmp_path, {"seed.py": script}, "python seed.py").acts
    assert [(each.access, each.path) for act in acts for each in act.files] == [("overwrite", UNKNOWN)]
    assert not any(act.findings for act in acts)


def test_a_script_on_disk_that_deletes_unknown_files_says_so_and_raises_no_gate(tmp_path):
    script = "import glob, os\nfor name in glob.glob('src/*.py'): os.remove(name)\nos.remove(input())"
    acts = examined(tmp_path, {"tidy.py": script}, "python tidy.py").acts
    deleted = [effect.path for act in acts for effect in act.files]
    assert deleted == [f"{tmp_path}/src/{UNKNOWN}.py", UNKNOWN]
    assert not any(act.findings for act in acts)


HARMLESS = [f"echo {number}" for number in range(1_000)]
VALUES = [*HARMLESS, "git push -f"]
WORDS = [*(f"w{number}" for number in range(40)), "push", "-f"]


@pytest.mark.parametrize(
    "command",
    [
        python(f"import os\nfor c in {VALUES}: os.system(c)"),
        python("import os\n" + "".join(f"c = {each!r}\n" for each in VALUES) + "os.system(c)"),
        python(f"import os\nfor a in {WORDS}:\n for b in {WORDS}: os.system(f'git {{a}} {{b}}')"),
        python("import os; os.system(" + "'' + " * 200 + "'git push -f')"),
        node(f"const cp = require('child_process'); for (const c of {VALUES}) cp.execSync(c)"),
        node(
            "const cp = require('child_process');"
            + "".join(f"c = {each!r};" for each in VALUES)
            + "cp.exec(c)"
        ),
        "ls | awk '{"
        + "".join(f'print "echo {n} " $1; ' for n in range(40))
        + 'print "git push -f " $1}\' | sh',
        "ls | awk '{print \"ls\\ngit push -f " + "x" * 2_000 + '" $1 | "sh"}\'',
        "ls | sed 's/^/git push -f " + "x" * 2_000 + " /' | sh",
        "parallel git ::: status push ::: -v -f",
    ],
    ids=lambda command: command[:30],
)
def test_no_value_is_dropped_at_a_cap(command):
    assert "git.force-push" in gates(command)


def test_values_past_the_limit_make_the_command_unreadable():
    assert gates(python(f"import os\nfor a in {WORDS}: os.system(f'true {'{a}' * 8}')")) == {
        "shell.unreadable"
    }


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (
            python("import os, shutil\nfor d in ['a', '/srv']: os.chdir(d); shutil.rmtree('x')"),
            "fs.recursive-delete",
        ),
        (
            python("import os\nfor v in '1', '0': os.environ['HUSKY'] = v; os.system('git commit')"),
            "git.no-verify",
        ),
        ("rm -rf $(dirname build/a /srv/data/b)", "fs.recursive-delete"),
        ("rm -rf /home/dev/project/.gi" + "*" * 300, "fs.recursive-delete"),
    ],
    ids=lambda each: each[:30],
)
def test_later_values_count_like_the_first(command, expected):
    assert gates(command) == {expected}


TASKS = """\
import os, shutil, subprocess, sys
from pathlib import Path

def release():
    subprocess.run(["git", "push", "--force"])

def clean(folder=None):
    shutil.rmtree(Path(__file__).parent.parent / "build")
    shutil.rmtree(folder)

if sys.argv[1] == "wipe":
    shutil.rmtree(Path.home() / "exports")
elif sys.argv[1] == "ship":
    release()
else:
    clean()
"""


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("python tools/tasks.py ship", [("git.force-push", 5)]),
        ("uv run tools/tasks.py wipe", [("fs.recursive-delete", 12)]),
        ("python3 -m tools.tasks ship", [("git.force-push", 5)]),
        ("python tools/tasks.py clean", []),
        ('python tools/tasks.py "$JOB"', [("git.force-push", 5), ("fs.recursive-delete", 12)]),
        ("node tools/ship.mjs", [("git.force-push", 3)]),
    ],
)
def test_a_script_on_disk_is_read_as_far_as_its_arguments_lead(command, expected, tmp_path):
    ship = "import {execSync} from 'node:child_process'\nexecSync(other)\nexecSync('git push -f')\n"
    found = findings(tmp_path, {"tools/tasks.py": TASKS, "tools/ship.mjs": ship}, command)
    assert [(each.gate, each.script.line) for each in found] == expected


@pytest.mark.parametrize(
    ("code", "arguments"),
    [
        ("os.system(f'rsync -a --delete out/ {host()}:/')", ""),
        ("shutil.rmtree(args.out_dir)", "--out-dir /srv/data"),
        ("shutil.rmtree(sys.argv[1])", "/srv/data"),
    ],
)
def test_a_finding_is_definite_once_its_target_is(code, arguments, tmp_path):
    found = findings(tmp_path, {"job.py": f"import os, shutil, sys\n{code}"}, f"python job.py {arguments}")
    assert [each.gate for each in found] == ["fs.recursive-delete"]


def test_a_script_on_disk_has_only_the_effects_of_the_job_that_is_run(tmp_path):
    acts = examined(tmp_path, {"tools/tasks.py": TASKS}, "python tools/tasks.py clean").acts
    assert [(each.access, each.path) for act in acts for each in act.files] == [
        ("delete", f"{tmp_path}/build"),
        ("delete", UNKNOWN),
    ]
