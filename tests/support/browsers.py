"""Debian's Chromium, driven by Playwright."""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium")
_QUIET = ["--disable-background-networking", "--disable-component-update", "--no-proxy-server"]

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=_QUIET)
        yield browser
        browser.close()


def printed_link(server):
    return re.search(r"http\S+#sign-in=\w+", server.output)[0]


def sign_in(page, server, route="", token=None):
    page.goto(f"http://{server.http}/{route}")
    page.get_by_label("reviewer token").fill(token or server.reviewer_token)
    page.get_by_role("button", name="Sign in").click()
    expect(page.locator(".status")).to_have_text("Live")


def card_of(page, wait):
    return page.locator(f"#{wait.id}")


def npm_package(name):
    folder = Path(__file__).parents[2] / "clients" / "typescript" / "node_modules" / name
    if not folder.exists():
        pytest.skip(f"{name} is not installed (run clients/typescript/install)")
    return folder


def accessibility_faults(page):
    """What axe finds wrong with the page as it stands."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {(npm_package('axe-core') / 'axe.min.js').read_text()} }}")
    violations = page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })")["violations"]
    return [(v["id"], node["html"], node["failureSummary"]) for v in violations for node in v["nodes"]]


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()
