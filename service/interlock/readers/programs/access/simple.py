"""Programs that do the same thing to each file that they are given."""

from collections.abc import Iterator
from dataclasses import dataclass

from interlock.model.effects import Access
from interlock.model.text import Quoted, arg
from interlock.readers.invocation import Invocation
from interlock.readers.programs.access.usage import Touch, Usage, any_option, by_program, each
from interlock.readers.programs.options import Options, Parsed

ALWAYS = "always"


@dataclass(frozen=True)
class _Simple:
    """Each string after `table` lists options by their last spelling in it."""

    access: Access | None
    """What it does to its operands."""
    table: str = ""
    expression: str = ""
    """Its first operand is an expression or a mode, unless one of these supplies that."""
    recursive: str = ""
    """Options with which it descends into folders. `ALWAYS` needs none."""
    inert: str = ""
    """Options with which it leaves its operands alone, or shows nothing of them."""
    variant: tuple[str, Access] | None = None
    """Options that change what it does to its operands, and to what."""
    outputs: str = ""
    """Options whose value is a file that it overwrites."""
    expands_globs: bool = False
    """Whether it expands a glob that quotes have kept from the shell."""
    abbreviates: bool = True

    def usage(self) -> Usage:
        accesses = {self.access, self.variant[1] if self.variant else None}
        if self.outputs:
            accesses.add(Access.OVERWRITE)
        options = Options(self.table, abbreviates=self.abbreviates)
        changes_with = None
        if self.access in (None, Access.READ) and accesses - {None, Access.READ}:
            changing = f"{self.outputs} {self.variant[0] if self.variant else ''}"
            changes_with = any_option(options, *changing.split())
        return Usage(options, self._touches, frozenset(filter(None, accesses)), changes_with=changes_with)

    def _touches(self, parsed: Parsed, _: Invocation) -> Iterator[Touch]:
        yield from each(Access.OVERWRITE, parsed.all(*self.outputs.split()))
        access = self.access
        if self.variant and parsed.first(*self.variant[0].split()):
            access = self.variant[1]
        if access is None or parsed.first(*self.inert.split()):
            return
        files = parsed.operands
        if self.expression and not parsed.first(*self.expression.split()):
            files = files[1:]
        if self.expands_globs:
            files = [*files, *(arg(word, word.span) for word in files if isinstance(word, Quoted))]
        is_recursive = self.recursive == ALWAYS or bool(parsed.first(*self.recursive.split()))
        yield from each(access, files, is_recursive)


_READ, _OVERWRITE, _EDIT = Access.READ, Access.OVERWRITE, Access.EDIT

_TABLE = {
    "cat tac rev less more most bat batcat zcat bzcat xzcat zless hexdump hd column fold fmt expand pr comm"
    " join": _Simple(_READ),
    "head tail": _Simple(_READ, "n|lines= c|bytes= pid= s|sleep-interval="),
    "nl": _Simple(_READ, "b|body-numbering= n|number-format= s|number-separator= v= w|number-width= i="),
    "od": _Simple(_READ, "A|address-radix= j|skip-bytes= N|read-bytes= t|format="),
    "strings": _Simple(_READ, "n|bytes= t|radix= e|encoding="),
    "cut": _Simple(_READ, "b|bytes= c|characters= d|delimiter= f|fields= output-delimiter="),
    "paste": _Simple(_READ, "d|delimiters="),
    "base64 base32": _Simple(_READ, "w|wrap= b|break= o|output=", outputs="--output"),
    "iconv": _Simple(_READ, "f|from-code= t|to-code= o|output=", outputs="--output"),
    "shuf": _Simple(
        _READ, "n|head-count= i|input-range= e|echo o|output=", inert="--echo", outputs="--output"
    ),
    "sort": _Simple(
        _READ,
        "o|output= k|key= t|field-separator= S|buffer-size= T|temporary-directory= parallel= sort=",
        outputs="--output",
    ),
    "diff": _Simple(
        _READ,
        "r|recursive q|brief x|exclude= X|exclude-from= I|ignore-matching-lines= U= C= W|width= L|label=",
        recursive="--recursive",
        inert="--brief",
    ),
    "jq": _Simple(_READ, "f|from-file indent= L=", expression="--expression", abbreviates=False),
    "yq": _Simple(
        _READ,
        "i|inplace|in-place o|output-format= p|input-format= I|indent= from-file|expression=",
        expression="--expression",
        variant=("--in-place", _OVERWRITE),
    ),
    "rm": _Simple(Access.DELETE, "r|R|recursive f|force d|dir i I v|verbose", recursive="--recursive"),
    "srm": _Simple(Access.DELETE, "r|R|recursive", recursive="--recursive"),
    "unlink rmdir": _Simple(Access.DELETE),
    "rimraf del-cli premove": _Simple(
        Access.DELETE,
        "d|dry-run cwd= impl= tmp= max-retries=",
        recursive=ALWAYS,
        inert="--dry-run",
        expands_globs=True,
    ),
    "shred": _Simple(
        _OVERWRITE, "n|iterations= s|size= random-source= u remove?", variant=("-u --remove", Access.DELETE)
    ),
    "trash trash-put": _Simple(Access.MOVE, "trash-dir=", recursive=ALWAYS),
    "tee sponge": _Simple(_OVERWRITE, "a|append", variant=("--append", _EDIT)),
    "vi vim nvim nano ed ex emacs": _Simple(_OVERWRITE, "c|cmd= u= S= p|prompt= eval=", abbreviates=False),
    "dos2unix unix2dos": _Simple(_EDIT),
    "chown chgrp": _Simple(
        _EDIT, "R|recursive reference= from=", expression="--reference", recursive="--recursive"
    ),
    "chattr chflags setfacl": _Simple(_EDIT, "R|recursive m|modify= x|remove=", recursive="--recursive"),
    "cc c++ gcc g++ clang clang++ pandoc": _Simple(None, "o|output=", outputs="--output", abbreviates=False),
    "mogrify": _Simple(_OVERWRITE, abbreviates=False),
    "venv virtualenv": _Simple(
        None, "clear p|python= prompt=", recursive=ALWAYS, variant=("--clear", Access.DELETE)
    ),
    "jupyter jupyter-nbconvert nbconvert": _Simple(
        None, "inplace clear-output to=", variant=("--inplace --clear-output", _OVERWRITE), abbreviates=False
    ),
    "pg_dump pg_dumpall": _Simple(None, "f|file=", outputs="--file"),
    "mysqldump": _Simple(None, "r|result-file= p|password? u|user= h|host=", outputs="--result-file"),
}
USAGES = by_program({programs: simple.usage() for programs, simple in _TABLE.items()})
