"""Tokens that their own shape gives away, wherever they stand."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from interlock.present.masking.secret import Secret, looks_generated


class Shape(NamedTuple):
    issuer: str
    prefix: str
    """A pattern for the fixed start."""
    example: str
    """A start that fits. A long run of letters and digits completes it."""
    body: str = r"[\w-]{16,}+(?:\.[\w-]{8,}+){0,4}"
    is_wordlike: bool = False
    """Whether a branch or a folder could start so too. The rest must then look generated."""


SHAPES = (
    Shape("1Password", r"ops_", "ops_", is_wordlike=True),
    Shape("age", r"AGE-SECRET-KEY-", "AGE-SECRET-KEY-"),
    Shape("Airtable", r"pat[A-Za-z0-9]{14}\.", "patA1b2C3d4E5f6G7."),
    Shape("Anthropic, OpenAI and others", r"sk[-_]", "sk-ant-", is_wordlike=True),
    Shape("Atlassian", r"AT[AC]TT3|ATBB", "ATATT3", body=r"[\w=-]{16,}+"),
    Shape("AWS", r"A[KS]IA", "AKIA", body=r"[A-Z0-9]{16,}+"),
    Shape("Buildkite", r"bk[ua]a_", "bkua_"),
    Shape("CircleCI", r"CCIP(?:AT|RJ)_", "CCIPAT_"),
    Shape("crates.io", r"cio", "cio", body=r"[A-Za-z0-9]{32}\b", is_wordlike=True),
    Shape("Databricks", r"dapi", "dapi", is_wordlike=True),
    Shape("DigitalOcean", r"do[opr]_v1_", "dop_v1_"),
    Shape("Docker", r"dckr_[op]at_|SWMTKN-1-", "dckr_pat_"),
    Shape("Doppler", r"dp\.(?:pt|st|sa|ct)\.(?:\w{1,32}\.)?", "dp.st.prd."),
    Shape("Figma", r"figd_", "figd_"),
    Shape("Fly.io", r"fo1_|fm[12][ar]?_", "fm2_", body=r"[\w+/=-]{16,}+"),
    Shape("GitHub", r"gh[pousr]_|github_pat_", "ghp_"),
    Shape("GitLab", r"gl(?:pat|ptt|rt|dt|cbt|oas|agent)-|GR1348941", "glpat-"),
    Shape("Google", r"AIza|ya29\.|GOCSPX-|1//0", "AIza"),
    Shape("Grafana", r"glsa_|glc_", "glsa_"),
    Shape("Groq", r"gsk_", "gsk_"),
    Shape("HashiCorp", r"hv[sbr]\.|[A-Za-z0-9]{14}\.atlasv1\.", "hvs."),
    Shape("Heroku", r"HRKU-", "HRKU-"),
    Shape("Hugging Face", r"hf_", "hf_", is_wordlike=True),
    Shape("Interlock", r"ilk_", "ilk_reviewer_"),
    Shape("JFrog", r"AKCp|cmVmdGtu", "AKCp"),
    Shape("JSON web token", r"eyJ", "eyJ"),
    Shape("LangSmith", r"lsv2_", "lsv2_pt_"),
    Shape("Linear", r"lin_(?:api|oauth)_", "lin_api_"),
    Shape("Mailgun", r"key-", "key-", body=r"[A-Za-z0-9]{32}\b", is_wordlike=True),
    Shape("Neon", r"n(?:api|pg)_", "napi_", is_wordlike=True),
    Shape("Netlify", r"nf[pcou]_", "nfp_"),
    Shape("New Relic", r"NR(?:AK|II|AA)-", "NRAK-"),
    Shape("Notion", r"ntn_|secret_", "ntn_", is_wordlike=True),
    Shape("npm", r"npm_", "npm_", is_wordlike=True),
    Shape("NuGet", r"oy2", "oy2", is_wordlike=True),
    Shape("Perplexity", r"pplx-", "pplx-", is_wordlike=True),
    Shape("PlanetScale", r"pscale_(?:tkn|pw|oauth)_", "pscale_pw_"),
    Shape("PostHog", r"phx_", "phx_", is_wordlike=True),
    Shape("Postman", r"PMAK-", "PMAK-"),
    Shape("Pulumi", r"pul-", "pul-", is_wordlike=True),
    Shape("PyPI", r"pypi-", "pypi-", is_wordlike=True),
    Shape("Render", r"rnd_", "rnd_", is_wordlike=True),
    Shape("Replicate", r"r8_", "r8_", is_wordlike=True),
    Shape("Resend", r"re_", "re_", is_wordlike=True),
    Shape("RubyGems", r"rubygems_", "rubygems_", is_wordlike=True),
    Shape("SendGrid", r"SG\.", "SG.", is_wordlike=True),
    Shape("Sentry", r"sntry[su]_", "sntrys_", body=r"[\w+/=-]{16,}+"),
    Shape("Shopify", r"shp(?:at|ca|pa|ss)_", "shpat_"),
    Shape("Slack", r"xox[abeprs]-|xapp-[0-9]-", "xoxb-"),
    Shape("SonarQube", r"sq[apu]_", "sqp_", is_wordlike=True),
    Shape("Square", r"sq0(?:atp|csp)-|EAAA", "sq0atp-"),
    Shape("Stripe", r"[rs]k_(?:live|test)_|whsec_", "sk_live_"),
    Shape("Supabase", r"sbp_|sb_secret_", "sbp_"),
    Shape("Tailscale", r"tskey-", "tskey-auth-"),
    Shape("Telegram", r"(?:bot)?[0-9]{8,10}:AA", "123456789:AA"),
    Shape("Twilio", r"SK", "SK", body=r"[A-Za-z0-9]{32}\b", is_wordlike=True),
    Shape("xAI", r"xai-", "xai-", is_wordlike=True),
)

_PREFIXES = "|".join(f"({shape.prefix})" for shape in SHAPES)
_ANY_PREFIX = re.compile(rf"(?<![A-Za-z0-9])(?=[\w.:/+=-]{{16}})(?:{_PREFIXES})")
"""The number of the group that matched is that of the row."""
_BODIES = [re.compile(shape.body, re.ASCII) for shape in SHAPES]
_NAMES_A_KEY = ("--access-key-id ", "--access-key-id=")
"""After these, AWS's id of a key is the target of the command."""

_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[nr]|[A-Za-z0-9+/=:,]|-(?!-))*+")
_KEY_LINE = re.compile(r"(?:\\[nr])?([A-Za-z0-9+/=]+)")
_SHORTEST_KEY_LINE = 16


def tokens_in(text: str) -> Iterator[Secret]:
    position = 0
    while prefix := _ANY_PREFIX.search(text, position):
        row = (prefix.lastindex or 1) - 1
        body = _BODIES[row].match(text, prefix.end())
        position = (body or prefix).end()
        if not body or text.endswith(_NAMES_A_KEY, 0, prefix.start()):
            continue
        if not SHAPES[row].is_wordlike or looks_generated(body[0]):
            yield Secret(prefix.start(), body.end(), is_token=True)
    yield from _private_keys(text)


def _private_keys(text: str) -> Iterator[Secret]:
    """Each line of a key is a secret of its own, so that the text keeps its lines."""
    for block in _PRIVATE_KEY.finditer(text):
        start = text.index("-----", block.start()) + len("-----")
        for line in _KEY_LINE.finditer(text, start, block.end()):
            is_long = len(line[1]) >= _SHORTEST_KEY_LINE and not line[1].islower()
            if is_long or line[1].endswith("="):
                yield Secret(*line.span(1), is_token=True)
