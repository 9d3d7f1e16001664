"""Pictures of the inbox, with made-up work: `python -m tests.web.screenshots FOLDER`."""

import sys
import tempfile
from pathlib import Path

from tests.support import agents
from tests.support.browsers import chromium, printed_link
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


def main(output):
    with tempfile.TemporaryDirectory(prefix="src-") as scratch:
        database = agents.backdate(Path(scratch, "log.db"), scenes.month_of_history())
        with Server(scratch, database=database) as server, chromium() as browser:
            camera = Camera(browser, server, output)
            camera.take("sign-in", "")
            camera.take("empty", printed_link(server).rpartition("/")[2])
            waits = scenes.days_work(server, scenes.repository(Path(scratch, "shop"), changed_files=2))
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
