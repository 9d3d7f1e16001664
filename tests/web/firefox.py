"""Debian's Firefox, driven by WebDriver BiDi, with the few methods of Playwright's `Page` that tests need."""

import asyncio
import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

import aiohttp

from tests.support.server import clean_environment, until

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")


class FirefoxPage:
    def __init__(self, run, socket):
        self._run, self._socket, self._ids = run, socket, count()
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]
        self.mouse = self

    def set_viewport_size(self, viewport):
        self._call("browsingContext.setViewport", context=self._context, viewport=viewport)

    def goto(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def evaluate(self, expression):
        target, as_json = {"context": self._context}, f"JSON.stringify(({expression}) ?? null)"
        reply = self._call("script.evaluate", expression=as_json, target=target, awaitPromise=False)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def click(self, x, y):
        steps = [
            {"type": "pointerMove", "x": round(x), "y": round(y)},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerUp", "button": 0},
        ]
        actions = [{"type": "pointer", "id": "mouse", "actions": steps}]
        self._call("input.performActions", context=self._context, actions=actions)

    def _call(self, method, **params):
        call_id = next(self._ids)
        self._run(self._socket.send_json({"id": call_id, "method": method, "params": params}))
        while (reply := self._run(self._socket.receive_json(timeout=120))).get("id") != call_id:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]


@contextmanager
def firefox_page(folder):
    profile, log = folder / "profile", folder / "firefox.log"
    profile.mkdir()
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with log.open("w") as output, asyncio.Runner() as runner:
        process = subprocess.Popen(command, env=clean_environment(folder), stdout=output, stderr=output)
        client = runner.run(_new_client())
        try:
            url = until(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()), "Firefox to listen")[0]
            yield FirefoxPage(runner.run, runner.run(_connect(client, f"{url}/session")))
        finally:
            runner.run(client.close())
            process.terminate()
            process.wait()


async def _new_client():
    return aiohttp.ClientSession()


async def _connect(client, url):
    return await client.ws_connect(url)
