"""The calls in the transcripts that agents keep. They are only read, and never run."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from interlock import agents
from interlock.agents.agent import Agent, RecordedCall
from interlock.agents.events import json_object
from interlock.model.errors import InterlockError
from interlock.model.requests import Request

_SUFFIXES = (".jsonl", ".json", ".db")


@dataclass(frozen=True, slots=True)
class Transcript:
    path: Path
    agent: Agent
    size: int
    """In bytes."""


def find_transcripts(agent_names: Collection[str] = ()) -> list[Transcript]:
    """The user's transcripts from these agents or, with none named, from all."""
    chosen = map(agents.named, dict.fromkeys(agent_names or agents.NAMES))
    return [
        Transcript(path, agent, path.stat().st_size)
        for agent in chosen
        for path in sorted(agent.transcript_files())
        if path.is_file()
    ]


def transcripts_at(path: Path) -> list[Transcript]:
    """The transcript in a file, or those under a folder. Each is known by its format."""
    files = [path]
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.suffix in _SUFFIXES and file.is_file())
    return [Transcript(file, agent, file.stat().st_size) for file in files if (agent := _author_of(file))]


def read_requests(transcript: Transcript, seen: set[str] | None = None) -> Iterator[Request]:
    """Raises `OSError`. Pass the same `seen` for every transcript, so that a copied call counts once."""
    seen = set() if seen is None else seen
    home = str(Path.home())
    for call in transcript.agent.recorded_calls(transcript.path):
        if call.identity in seen:
            continue
        if call.identity:
            seen.add(call.identity)
        if request := _request(transcript.agent, call, home):
            yield request


def _request(agent: Agent, call: RecordedCall, home: str) -> Request | None:
    """None for a call that is malformed, which the agent did not run either."""
    if not (call.tool and isinstance(call.tool, str)):
        return None
    cwd, project = (place if isinstance(place, str) else "" for place in (call.cwd, call.project))
    try:
        request = agent.request(call.tool, json_object(call.arguments, "the call"), cwd, project, home)
    except InterlockError:
        return None
    return msgspec.structs.replace(request, cwd=request.cwd or project)


def _author_of(file: Path) -> Agent | None:
    """Some formats differ only in the names of their tools, so an agent whose shell is used comes first."""
    readers = []
    for agent in agents.every_agent():
        with suppress(OSError):
            for call in agent.recorded_calls(file):
                if isinstance(call.tool, str) and call.tool in agent.shell_tools:
                    return agent
                if agent not in readers:
                    readers.append(agent)
    return readers[0] if readers else None
