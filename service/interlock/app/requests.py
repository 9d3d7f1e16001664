"""Checking a request, and the digests that identify its action without keeping its text."""

import hashlib
import json

from interlock.model import fields
from interlock.model.prompts import BLANKS
from interlock.model.requests import Action, Command, Request
from interlock.model.text import Span
from interlock.readers.limits import MAX_COMMAND_LENGTH

MAX_TOOL_INPUT_BYTES = 32 << 20


def check_request(request: Request) -> None:
    check_action(request.action)
    check_circumstances(request)


def check_action(action: Action) -> None:
    if not isinstance(action, Command):
        fields.required("tool", action.tool, fields.MAX_NAME)
        return
    text = fields.optional("command", action.text, MAX_COMMAND_LENGTH)
    if not text.isascii() and len(text.encode()) > MAX_COMMAND_LENGTH:
        raise fields.invalid("`command` is over 1 MiB as UTF-8; shorten it")


def check_circumstances(request: Request) -> None:
    """Check all that a request says beside its action."""
    together = f"{request.cwd}{request.project}{request.home}{request.agent}{request.description}"
    if len(together) <= fields.MAX_NAME and together.isascii() and "\0" not in together:
        return
    fields.optional("cwd", request.cwd, fields.MAX_PATH)
    fields.optional("project", request.project, fields.MAX_PATH)
    fields.optional("home", request.home, fields.MAX_PATH)
    fields.optional("agent", request.agent, fields.MAX_NAME)
    fields.optional("description", request.description)


def whole_span(action: Action) -> Span:
    """The span of a finding that no word in particular raises."""
    return (0, len(action.text) if isinstance(action, Command) else 0)


def action_digest(action: Action) -> str:
    """Identifies a command or a tool call, wherever it runs. Its form is stored."""
    return fields.digest(_identity(action))


def command_digest(request: Request) -> str:
    """Identifies an action in its folder, by its text before masking. Its form is stored."""
    return fields.digest(_identity(request.action), request.cwd)


def _identity(action: Action) -> str | tuple[str, str]:
    if isinstance(action, Command):
        return action.text.strip(BLANKS)
    # Unlike msgspec, `json` can write the lone surrogates that a file's text may hold.
    arguments = json.dumps(action.input, sort_keys=True)
    return action.tool, hashlib.sha256(arguments.encode()).hexdigest()
