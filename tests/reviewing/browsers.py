"""Debian's Chromium, driven by Playwright."""

import re
import shutil
from contextlib import contextmanager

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
