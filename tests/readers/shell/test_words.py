"""What the reader tells about words, apart from their text."""

import pytest

from interlock.model.requests import Dialect
from interlock.model.text import FOUND, pattern_of
from tests.readers.shell.recording import predict


@pytest.mark.parametrize(
    ("script", "pattern"),
    [
        ("rm app/*.tsx", "/p/app/*.tsx"),
        ("rm 'app/[id]/page.tsx'", "/p/app/[[]id]/page.tsx"),
        (r"rm app/\[id]/*", "/p/app/[[]id]/*"),
        ('d="a?"; rm "$d"/*', "/p/a[?]/*"),
        ("d=*.o; rm $d", "/p/*.o"),
        ('d=*.o; rm "$d"', "/p/[*].o"),
        ("export d='[a]'; rm \"${d%x}\"", "/p/[[]a]"),
        ('for f in *.o; do rm "$f"; done', "/p/*.o"),
        ("f() { rm \"$1\"; }; f '*'", "/p/[*]"),
        ("cd 'app/[id]' && rm *.tsx", "/p/app/[[]id]/*.tsx"),
        ("shopt -s globstar; rm a/**/b", f"/p/a/{FOUND}b"),
    ],
)
def test_a_path_says_which_globs_are_live(script, pattern):
    assert pattern_of(predict(script).files[-1][-1]) == pattern


@pytest.mark.parametrize(
    ("script", "pattern"),
    [
        ("d=*.o; rm $d", "/p/[*].o"),
        ("d=*.o; rm $~d", "/p/*.o"),
        ("noglob rm *.o", "/p/[*].o"),
        ("rm *.o(N.)", "/p/*.o"),
        ("rm a/**/*.o", f"/p/a/{FOUND}*.o"),
        ("rm (a|b)/c", "/p/b/c"),
        ("rm a/b/*(:h)", "/p/a/b"),
        ("setopt extendedglob; rm a/^keep", "/p/a/*"),
    ],
)
def test_the_globs_of_zsh(script, pattern):
    assert pattern_of(predict(script, dialect=Dialect.ZSH).files[-1][-1]) == pattern


def test_the_project_the_working_folder_and_the_home_are_three_things():
    recorder = predict(
        "rm ../a ~/b; export d=~/c; rm $d; cd; rm e", "/w/[p]/web", project="/w/[p]", home="/data/me"
    )
    assert recorder.files == [["/w/[p]/a", "/data/me/b"], ["/data/me/c"], ["/data/me/e"]]
    assert pattern_of(recorder.files[0][0]) == "/w/[[]p]/a"


def test_the_paths_of_git_bash_and_windows_are_the_same_paths():
    recorder = predict(r"rm a ~/b /c/Users/me/c 'D:\d'", r"C:\Users\me\p", home="C:/Users/me/")
    assert recorder.files == [["/mnt/c/Users/me/p/a", "/mnt/c/Users/me/b", "/mnt/c/Users/me/c", "/mnt/d/d"]]


def test_assignments_and_builtins_are_noted_with_the_spans_of_their_words():
    script = "a=one; export b='two'; c=(three) d=four run; printf five"
    words = [word for run in predict(script).notes for word in run.argv[1:]]
    written = {str(word): script[slice(*word.span)] for word in words}
    assert written.items() >= {"one": "one", "two": "b='two'", "three": "three", "five": "five"}.items()
    assert "four" in written


@pytest.mark.parametrize(
    ("script", "readings"),
    [
        ('d=build; run $d "$HOME/a b" *.o {a,b} | run $(run)', 1),
        ("run <<'E'\nprint ${(f)a} $b[1] **/c\nE", 1),
        ("find . -exec run {} +; bash -c 'v=\"a b\"; run $v'", 1),
        ("v='a b'; run $v", 2),
        ("v=(a b); run $v", 2),
        ("run $v:h", 2),
    ],
)
def test_a_command_with_no_dialect_is_read_again_only_if_zsh_could_differ(script, readings):
    assert len(predict(script, dialect=None).runs) == readings * len(predict(script).runs)
