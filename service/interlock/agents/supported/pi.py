"""Pi. Its extension calls the server itself, so only its transcripts are read here."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from interlock.agents.agent import Agent, RecordedCall
from interlock.agents.events import objects_in, within
from interlock.agents.settings.layout import settings_folder
from interlock.agents.transcript_files import json_lines
from interlock.model.requests import Dialect


class Pi(Agent):
    name = "pi"
    title = "Pi"
    instead_of_install = (
        "Pi takes an extension, which comes with the TypeScript client; docs/pi.md has the command"
    )
    shell_tools: Mapping[str, Dialect | None] = {"bash": Dialect.BASH, "powershell": Dialect.POWERSHELL}

    def transcript_files(self) -> Iterable[Path]:
        return settings_folder("PI_CODING_AGENT_DIR", ".pi/agent").glob("sessions/**/*.jsonl")

    def recorded_calls(self, transcript: Path) -> Iterator[RecordedCall]:
        cwd = None
        for record in json_lines(transcript, b'"cwd"', b'"toolCall"'):
            if record.get("type") == "session":
                cwd = record.get("cwd")
            for item in objects_in(within(record, "message", "content")):
                if item.get("type") == "toolCall":
                    yield RecordedCall(item.get("name"), item.get("arguments"), cwd, cwd)


AGENT = Pi()
