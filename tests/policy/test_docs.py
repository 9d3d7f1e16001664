import re
from pathlib import Path

from interlock.policy.loader import load_policy
from scripts import gate_reference

ROOT = Path(__file__).parents[2]


def test_the_gate_reference_is_current():
    assert gate_reference.PAGE.read_text(encoding="utf-8") == gate_reference.page(), "run `dev.py generate`"


def test_every_policy_file_that_a_page_shows_loads():
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/**/*.md"))
    examples = re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
    assert len({load_policy(example).revision for example in examples}) == len(examples) > 2


def test_every_link_between_pages_leads_somewhere():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("clients/*/README.md")]
    broken = []
    for page in pages:
        for path, anchor in re.findall(
            r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
        ):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
