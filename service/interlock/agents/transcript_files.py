"""The two kinds of file in which agents keep transcripts. Either may be cut short or still growing."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from interlock.agents.events import Payload


def json_lines(path: Path, *markers: bytes) -> Iterator[Payload]:
    """The objects on those lines that hold any of the markers. Most lines hold none."""
    with path.open("rb") as file:
        for line in file:
            if any(marker in line for marker in markers) and isinstance(record := json_value(line), dict):
                yield record


def json_value(text: str | bytes) -> Any:
    """None if the text is not JSON."""
    try:
        return json.loads(text)
    except (ValueError, TypeError, RecursionError):
        return None


def sqlite_rows(path: Path, query: str) -> Iterator[Any]:
    """There are none in a file that is no database, or has other tables."""
    address = f"{path.absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(address, uri=True)) as connection:
        yield from connection.execute(query)
