"""Logs on standard error: JSON lines, or columns on a terminal.

An event is a fixed message, and its particulars go in `extra`.
"""

import json
import logging
import sys
from datetime import UTC, datetime
from typing import Any

from interlock.model.visible import visible
from interlock.present.masking import mask

_IN_EVERY_RECORD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


def configure(level: str) -> None:
    """Libraries' logs take the same road, so that they too are masked."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Columns() if sys.stderr.isatty() else _JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("interlock").setLevel(level.upper())


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(self.fields_of(record), default=lambda value: _safe(repr(value)))

    def fields_of(self, record: logging.LogRecord) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "timestamp": f"{datetime.fromtimestamp(record.created, UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
            "level": record.levelname.lower(),
            "event": _safe(record.getMessage()),
        }
        if record.name.startswith("interlock."):
            for name, value in vars(record).items():
                if name not in _IN_EVERY_RECORD:
                    fields[name] = _safe(value) if isinstance(value, str) else value
        if record.exc_info:
            fields["exception"] = _safe(self.formatException(record.exc_info), keep="\n")
        return fields


class _Columns(_JsonLines):
    def format(self, record: logging.LogRecord) -> str:
        fields = self.fields_of(record)
        start = f"{fields.pop('timestamp')} {fields.pop('level'):8} {fields.pop('event'):30}"
        exception = fields.pop("exception", "")
        particulars = " ".join(f"{name}={value!r}" for name, value in fields.items())
        return f"{start} {particulars}\n{exception}".rstrip()


def _safe(text: str, keep: str = "") -> str:
    return visible(mask(text), keep=keep)
