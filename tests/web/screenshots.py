"""Pictures of the inbox, with made-up work: `python -m tests.web.screenshots FOLDER`."""

import shutil
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from tests.support import agents
from tests.support.browsers import chromium
from tests.support.server import Server
from tests.web import scenes

DESKTOP, PHONE = (960, 900), (390, 720)


class Camera:
    def __init__(self, browser, server, output):
        self._server, self._output = server, output
        self.page = browser.new_page(device_scale_factor=1.5)
        self.page.on("pageerror", print)

    def take(self, name, route, size=DESKTOP, scheme="light", click=None):
        self.page.set_viewport_size({"width": size[0], "height": size[1]})
        self.page.emulate_media(color_scheme=scheme)
        self.page.goto("about:blank")
        self.page.goto(f"http://{self._server.http}/{route}")
        self.page.locator(".status[data-status=live]" if route else "h1").wait_for()
        if click:
            self.page.get_by_text(click).first.click()
        self.page.wait_for_timeout(1_000)
        self.page.screenshot(path=self._output / f"{name}.png")


def new_token(server, name, role):
    return server.cli("token", "new", name, "--role", role).stdout.strip()


def main(output):
    shop = Path(tempfile.gettempdir(), "shop")  # A path that reads well.
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        database = agents.backdate(Path(scratch, "log.db"), scenes.month_of_history())
        server = stack.enter_context(Server(scratch, database=database, reviewer_token=None))
        server.agent_token = new_token(server, "laptop", "agent")
        server.reviewer_token = new_token(server, "on-call", "reviewer")
        camera = Camera(stack.enter_context(chromium()), server, output)
        camera.take("sign-in", "")
        camera.take("empty", server.cli("inbox").stdout.strip().rpartition("/")[2])
        scenes.repository(shop, changed_files=2)
        stack.callback(shutil.rmtree, shop)
        waits = scenes.days_work(server, shop)
        camera.take("inbox", "#/", size=(960, 1_120))
        camera.take("phone", "#/", PHONE, "dark")
        camera.take("history", "#/history", (960, 800), "dark")
        camera.take("phone-history", "#/history", (390, 1_300))
        camera.take("sessions", "#/sessions", PHONE)
        camera.take("session", f"#/session?id={scenes.SESSION}", (960, 1_400))
        camera.take("standing", "#/standing", PHONE, "dark")
        waits += scenes.crowd(server)
        camera.take("crowd", "#/")
        camera.take("inbox-phone", "#/", PHONE, "dark")
        camera.take("scopes", f"#/prompt?id={waits[2].id}", (390, 1_100), click="Approve for longer")
        camera.take("snapshot", "#/snapshots", click="rm retry.py")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
