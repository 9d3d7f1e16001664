"""What the name of an unknown tool says that it does."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

_WORD = re.compile(r"[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z]+[0-9]*(?:s\b)?")

DELETING = frozenset(
    "delete destroy drop remove purge terminate wipe truncate erase teardown rm nuke"
    " flush empty reset".split()
)
IRREPLACEABLE = frozenset(
    "repository repo project database db schema table collection dataset keyspace bucket container volume"
    " disk snapshot backup cluster namespace instance server droplet vm machine stack environment deployment"
    " service app application site worker function zone domain organization org workspace account tenant team"
    " branch index postgres redis warehouse vault registry queue topic stream group base pvc infrastructure"
    " all everything".split()
)
"""The things whose deletion is held, in the singular."""
_ONLY_AFTER = {
    "group": {"resource"},
    "base": {"knowledge", "data"},
    "container": {"storage", "blob", "cosmos"},
}
"""These name such a thing only after one of the given words, as in `delete_resource_group`."""
_MILD_VERBS = {
    "remove": {"repository", "repo", "project", "database", "db", "bucket", "volume", "cluster", "stack"},
    "reset": {"database", "db", "branch"},
    "empty": {"bucket", "table", "database"},
    "flush": {"database", "db", "all"},
}
"""These verbs often take nothing away for good, so they count only with the given things."""
_ENDS_OBJECT = frozenset("from by in for of on with to and or tool permanently force forever".split())
_ONLY_TALKS = frozenset("get list search describe check can preview plan cancel undo restore how".split())


@dataclass(frozen=True, slots=True)
class ToolName:
    words: tuple[str, ...]
    """The words of the tool's own name, in lower case. They include its server's if the two are not apart."""
    server: tuple[str, ...]

    def says(self, vocabulary: frozenset[str]) -> bool:
        return not vocabulary.isdisjoint(self.words)

    def is_about(self, vocabulary: frozenset[str]) -> bool:
        """Whether the tool's name or its server's has one of these words."""
        return self.says(vocabulary) or not vocabulary.isdisjoint(self.server)


def words_of(text: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(text))


@lru_cache(maxsize=512)
def tool_name(tool: str) -> ToolName:
    server, _, own = tool.rpartition("__")
    return ToolName(words_of(own), words_of(server))


@lru_cache(maxsize=512)
def deleted_thing(words: tuple[str, ...]) -> str:
    """What `delete_repository` or `project_delete` deletes. `delete_project_item` deletes no such thing."""
    at = next((at for at, word in enumerate(words) if word in DELETING), None)
    if at is None or not _ONLY_TALKS.isdisjoint(words[:at]):
        return ""
    after = tuple(takewhile(lambda word: word not in _ENDS_OBJECT, words[at + 1 :]))
    phrase = after or words[:at]
    if not phrase:
        return ""
    thing = _singular(phrase[-1])
    if thing in _ONLY_AFTER and _ONLY_AFTER[thing].isdisjoint(phrase[-2:]):
        return ""
    return thing if thing in _MILD_VERBS.get(words[at], IRREPLACEABLE) else ""


def _singular(word: str) -> str:
    spellings = (word, word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y")
    return next((spelling for spelling in spellings if spelling in IRREPLACEABLE), word)
