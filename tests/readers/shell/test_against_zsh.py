"""Real zsh is the judge of what a script runs, both when the dialect is given and when it is not."""

import random
import shlex
import shutil

import pytest

from interlock.model.requests import Dialect
from tests.readers.shell.recording import ROUNDS, Sandbox, predict
from tests.readers.shell.scripts import CAT, NEVER, Scripts

ZSH = shutil.which("zsh")
VALUES = {
    "'a  b'": [
        *'$V ${=V} $=V "${=V}" x${=V}y ${(z)V} ${(U)V} ${V:u} ${(C)V} $V[1] ${V[1,3]} ${V[-1]}'.split(),
        *"${(j:-:)${=V}} ${${=V}[2]} ${(Q)${(q)V}} ${V:-x} ${V:+y} ${V/a/c} ${V:1:3}".split(),
    ],
    "": ["$V", '"$V"', "${V:-a b}", "${=V:-a b}", "${V:=z} $V", "${V::=z} $V", "x$V"],
    "a,b,,c": ["${(s:,:)V}", '"${(@s:,:)V}"', "${(s.,.)V}", "${${(s:,:)V}[-1]}", "${(j/+/)${(s/,/)V}}"],
    "/a/b/c.tar.gz": [
        *'$V:h $V:t $V:r $V:e ${V:h:t} $V:h:h/x "$V:t" ${V:t:r:r} ${${V:h}:t} $V:u ${V:s/b/z/}'.split(),
        *"${V:gs/a/z/} ${V:a} ${${V%.gz}##*/} $V:/x".split(),
    ],
    "(c 'a b' '' d c)": [
        *'$V "$V" "${V[@]}" "$V[@]" "${(@)V}" ${V[*]} "${V[*]}" $V[1] ${V[2]} ${V[-1]} ${V[2,4]}'.split(),
        *'"${V[2,4]}" x$V ${(u)V} ${(o)V} ${(O)V} ${(Oa)V} ${(j:,:)V} ${(F)V} ${V:#c} ${V:1} ${V[9]}'.split(),
        *"${V/c/z} ${V:u} ${V[0]}".split(),
    ],
    "(ab)": ["$V[1]", "${V[2]}", "${${V[1]}[2]}"],
    "(a/x.c b/y.c)": ["${V:t}", "$V:r", "${V%.c}"],
}
SNIPPETS = [
    'V=(a b c); V[2]=z; V[5]=y; run "${V[@]}"',
    "V=(a b); V+=c; V+=(d); run $V",
    "V=(a b c); unset 'V[2]'; run \"${V[@]}\"",
    "typeset -A V; V=(k 1 l 2); V[m]=3; run $V[l] ${V[m]}",
    "typeset -A V=(k 1); run ${(k)V} ${(kv)V}",
    "set -A V a b; run $V[2]",
    "set -- a 'b c'; run $@ $* \"$*\" $argv[2] ${@[1]} $# ${@:2} $@[-1]",
    "V=W; W=z; run ${(P)V}",
    "run ${(f)\"$(printf 'a b\\nc\\n')\"}",
    'V=("${(@f)$(print -l a b)}"); run $V[1]',
    "run $(print a b) \"$(print -r -- 'a\\tb')\" \"$(print -n 'a\\tb')\"",
    "print -v V a b; run $V",
    "echo a b | read V W; run $W $V",
    "echo a b | read -A V; run $V[2]",
    "( setopt sh_word_split; V='a b'; run $V )",
    "( emulate sh; V=(a 'b c'); run ${V[1]} $V )",
    "V='a b'; emulate sh -c 'run $V'; run $V",
    "noglob run a* '['",
    "nocorrect run a",
    "run a >! V; run b >>! V; run c &>! V; run d >| V",
    "for V W in a b c d; do run $W $V; done",
    "V() run $1; V a",
    "function V W { run $1 }; V a; W b",
    "autoload zargs; zargs -- a b -- run c",
    "V='run a'; ${=V}",
    "V=(run a); $V",
]

pytestmark = pytest.mark.skipif(not ZSH, reason="zsh is not installed")


class ZshScripts(Scripts):
    def simple(self):
        v = f"v{next(self.numbers)}"
        if self.random.random() < 0.3:
            return "{ " + self.random.choice(SNIPPETS).replace("V", v).replace("W", f"w{v}") + "\n}"
        value, uses = self.random.choice(list(VALUES.items()))
        return f"{{ {v}={value}; run {self.word()} {self.random.choice(uses).replace('V', v)}\n}}"

    def word(self):
        return self.quoted(self.random.choice(["-f", "a b", "it's", "$x", "é", "#", "(x)", "`x`", "{a,b}"]))

    def forms(self):
        q = shlex.quote
        return [
            lambda s, v: f"{s()}\n{s()}",
            lambda s, v: f"{{ {s()}\n}} && {{ run a }} || {{run no}}",
            lambda s, v: f"repeat 2 {{ {s()}\n}}",
            lambda s, v: f"repeat 1 run {self.word()} && run b; {s()}",
            lambda s, v: f"repeat 1; do {s()}\ndone",
            lambda s, v: f"for {v} (a 'b c') run ${v}; {s()}",
            lambda s, v: f"for {v} (a b) {{ run ${v}; {s()}\n}}",
            lambda s, v: f"for {v} (a); do run ${v}; {s()}\ndone",
            lambda s, v: f"for {v} in a b; run ${v}\n{s()}",
            lambda s, v: f"for (({v}=0; {v}<1; {v}++)) run a; {s()}",
            lambda s, v: f"foreach {v} (a b)\nrun ${v}; {s()}\nend",
            lambda s, v: f"if [[ -n a ]] {{ {s()}\n}}\ntrue",
            lambda s, v: f"if [[ -z a ]] {{ run a }} elif (( 0 )) {{ }} else {{ {s()}\n}}",
            lambda s, v: f"if [[ -n a ]] run {self.word()}; {s()}",
            lambda s, v: f"if {{ true }} then {s()}\nelse fi",
            lambda s, v: f"while [[ -n a ]] {{ {s()}\nbreak }}",
            lambda s, v: f"while true; do; {s()}\nbreak; done",
            lambda s, v: f"case a in (b) ;; (a|c) run a ;| *) {s()}\nesac",
            lambda s, v: f"case a {{ a) {s()}\n;; }}",
            lambda s, v: f"{{ run a }} always {{ {s()}\n}}",
            lambda s, v: f"() {{ run $1; {s()}\n}} {self.word()}",
            lambda s, v: f"function {{ run $@; {s()}\n}} a b",
            lambda s, v: f"{v}() {{ {s()}\n}}; {v}",
            lambda s, v: f"true &! true &| {s()}",
            lambda s, v: f"{CAT} =( {s()}\n) >/dev/null",
            lambda s, v: f": none*.o(N) none(a|b)(N) none<1-5>(N.); {s()}",
            lambda s, v: f": bin(e:'run q':); {s()}",
            lambda s, v: f"{v}=$( {s()}\n)",
            lambda s, v: f"{{ {s()}\n}} 2>&1 | {CAT}",
            lambda s, v: f"{CAT} <<{v} >/dev/null\n$( {s()}\n) \\$({NEVER})\n{v}",
            lambda s, v: f"print {q(NEVER)} >/dev/null # ; {NEVER}\n{s()}",
            lambda s, v: f"eval {q(s())}",
            lambda s, v: f"{ZSH} -fc {q(s())}",
            lambda s, v: f"print -r -- {q(s())} | {ZSH} -f",
        ]


def judge(script, sandbox):
    runs, errors = sandbox.run(ZSH, "-f", "-c", script)
    assert not errors, script
    for dialect in (Dialect.ZSH, None):
        predicted = predict(script, sandbox.folder, dialect)
        assert set(runs) - predicted.argvs == set(), (dialect, script)
        assert not any(argv[0] == "never" for argv in {*runs, *predicted.argvs}), (dialect, script)
        assert not predicted.malformed, (dialect, script)
    return runs


def test_each_expansion_gives_exactly_the_words_that_zsh_does(tmp_path):
    sandbox = Sandbox(tmp_path)
    scripts = [f"V={value}; run {use}" for value, uses in VALUES.items() for use in uses]
    for script in scripts + SNIPPETS:
        runs = judge(script, sandbox)
        predicted = predict(script, tmp_path, Dialect.ZSH).argvs
        assert {argv for argv in predicted if argv[0] == "run"} == set(runs), script


@pytest.mark.parametrize("seed", range(2 * ROUNDS))
def test_every_run_is_predicted_and_no_text_is(seed, tmp_path):
    sandbox, scripts = Sandbox(tmp_path), ZshScripts(random.Random(seed))
    assert sum(len(judge(scripts.script(depth=1 + number % 3), sandbox)) for number in range(120)) > 120
