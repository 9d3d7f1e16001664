"""The server's own log, in a file and on a terminal."""

import json
import subprocess
import sys

LOGGING = """
import logging, sys
from interlock.server import logs
sys.stderr.isatty = lambda: sys.argv[1] == "terminal"
logs.configure("info")
logging.getLogger("interlock.part").debug("too fine")
logging.getLogger("interlock.part").info("it began", extra={"cause": "password=hunter2\\nforged", "pid": 7})
logging.getLogger("library").error("token=%s", "hunter2", exc_info=ValueError("password=hunter2"))
"""


def logged(where):
    return subprocess.run([sys.executable, "-c", LOGGING, where], capture_output=True, text=True).stderr


def test_each_event_is_a_masked_line_of_json():
    ours, of_library = map(json.loads, logged("file").splitlines())
    assert ours.pop("timestamp").endswith("Z")
    assert ours == {"level": "info", "event": "it began", "cause": "password=[masked]\\nforged", "pid": 7}
    assert (of_library["event"], of_library["exception"]) == (
        "token=[masked]",
        "ValueError: password=[masked]",
    )


def test_a_terminal_gets_masked_columns():
    ours, of_library, exception = logged("terminal").splitlines()
    assert ours.split()[1:] == ["info", "it", "began", r"cause='password=[masked]\\nforged'", "pid=7"]
    assert (of_library.split()[1:], exception) == (
        ["error", "token=[masked]"],
        "ValueError: password=[masked]",
    )
