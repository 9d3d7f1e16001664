"""Programs that upload files, and download onto them."""

import re
from collections.abc import Iterator

from interlock.model.effects import Access
from interlock.model.paths import basename
from interlock.model.text import Arg, arg
from interlock.readers.invocation import Invocation
from interlock.readers.programs.access.usage import (
    READS,
    WRITES,
    Touch,
    Usage,
    any_option,
    by_program,
    each,
    inside,
)
from interlock.readers.programs.options import Options, Parsed

CURL = Options(
    "o|output= O|remote-name-all|remote-name output-dir= no-clobber d|data= data-binary= data-raw="
    " data-ascii="
    " data-urlencode= json= F|form= form-string= T|upload-file= H|header= X|request= u|user= A|user-agent="
    " b|cookie= c|cookie-jar= e|referer= m|max-time= connect-timeout= w|write-out= x|proxy= E|cert= key="
    " trace= trace-ascii= stderr= etag-save="
    " cacert= K|config= D|dump-header= proto= retry= retry-delay= url= resolve= r|range= C|continue-at="
    " unix-socket= limit-rate= max-redirs="
    " oauth2-bearer= s|silent S|show-error f|fail L|location k|insecure i|include v|verbose"
)
WGET = Options(
    "O|output-document= o|output-file= a|append-output= P|directory-prefix= post-file= body-file= post-data="
    " body-data= header= method= N|timestamping spider T|timeout= t|tries= U|user-agent= i|input-file= n="
    " user= password= q|quiet"
)
_HTTPIE = Options("o|output= a|auth= A|auth-type= p|print= session= verify= timeout= offline")
_GH = Options("R|repo=")
_CURL_LOGS = ("--dump-header", "--cookie-jar", "--trace", "--trace-ascii", "--stderr", "--etag-save")
_CURL_OUTPUTS = any_option(CURL, "--output", "--remote-name", *_CURL_LOGS)
_CURL_BODIES = ("--data", "--data-binary", "--data-ascii", "--data-urlencode", "--json", "--form")
_FILE_IN_BODY = re.compile(r"(?:[\w.\[\]-]*=?)[@<]([^;]*)")
"""`@FILE`, `name=@FILE;type=...`, `name@FILE` or `name=<FILE`."""


def _files_in(bodies: list[Arg]) -> Iterator[Arg]:
    for body in bodies:
        if found := _FILE_IN_BODY.match(body):
            yield arg(found[1], body.span)


def _named_for_urls(urls: list[Arg], folder: Arg | None) -> Iterator[Arg]:
    for url in urls:
        yield inside(folder, arg(basename(re.split(r"[?#]", url)[0]), url.span))


def _curl(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    yield from each(Access.READ, parsed.all("--upload-file"))
    yield from each(Access.READ, _files_in(parsed.all(*_CURL_BODIES)))
    folder = parsed.last("--output-dir")
    outputs = [inside(folder, name) for name in parsed.all("--output")]
    if parsed.first("--remote-name"):
        outputs += _named_for_urls(parsed.operands + parsed.all("--url"), folder)
    yield from each(Access.EDIT if parsed.first("--no-clobber") else Access.OVERWRITE, outputs)
    yield from each(Access.OVERWRITE, parsed.all(*_CURL_LOGS))


def _wget(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    yield from each(Access.READ, parsed.all("--post-file", "--body-file"))
    yield from each(Access.OVERWRITE, parsed.all("--output-document", "--output-file"))
    if not parsed.first("--output-document", "--spider"):
        # Unless it compares times, it gives a download whose name is taken a new name.
        access = Access.OVERWRITE if parsed.first("--timestamping") else Access.EDIT
        yield from each(access, _named_for_urls(parsed.operands, parsed.last("--directory-prefix")))


def _httpie(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    yield from each(Access.READ, _files_in(parsed.operands[1:]))
    yield from each(Access.OVERWRITE, parsed.all("--output"))


def _gh(parsed: Parsed, _: Invocation) -> Iterator[Touch]:
    if parsed.operands[:1] == ["gist"] or parsed.operands[:2] in (
        ["release", "upload"],
        ["release", "create"],
    ):
        yield from each(Access.READ, parsed.operands[2:])


USAGES = by_program(
    {
        "curl": Usage(CURL, _curl, READS | WRITES, changes_with=_CURL_OUTPUTS),
        "wget": Usage(WGET, _wget, READS | WRITES),
        "http https xh": Usage(_HTTPIE, _httpie, READS | WRITES),
        "gh": Usage(_GH, _gh, READS),
    }
)
