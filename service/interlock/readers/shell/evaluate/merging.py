"""Merging the values of variables after a branch, in such a way that they cannot multiply for ever.

Each `[ -n "$X" ] && ARGS="$ARGS --x"` would double the values of `ARGS`. Past `MAX_VALUES`, enough of
them are kept to show each word, and an unknown value stands for any word that does not fit.
"""

from collections.abc import Iterable

from interlock.model.text import UNKNOWN
from interlock.readers.limits import ITEM_SIZE, Budget
from interlock.readers.shell import detours
from interlock.readers.shell.scope import Choices, Key, Kind, Scope, Value

MAX_VALUES = 32
MAX_FOLDERS = 8
_SHORTEST_KEPT = 24
_LONGEST_KEPT = 4


def merge(scope: Scope, layers: list[Scope], budget: Budget) -> None:
    """Take on the state after exactly one of `layers`, each of which lies over `scope`."""
    if len(layers) == 1:
        scope.values.update(layers[0].values)
        return
    assigned: dict[Key, list[Choices]] = {}
    for layer in layers:
        for key, choices in layer.values.items():
            assigned.setdefault(key, []).append(choices)
    for key, options in assigned.items():
        if len(options) < len(layers):
            options.append(scope.choices(key))
        scope.values[key] = union(key, options, budget)


def union(key: Key, options: list[Choices], budget: Budget) -> Choices:
    """All the values of `options`. They are thinned only where they multiply, not where they add up."""
    values = tuple(dict.fromkeys([value for choices in options for value in choices]))
    budget.produce(ITEM_SIZE * len(options) + len(values))
    if key == detours.KEY:
        return detours.thinned(values)
    if len(values) > MAX_FOLDERS and is_folder(key):
        return _thinned_folders(values)
    if len(values) <= MAX_VALUES:
        return values
    multiple = [len(choices) for choices in options if len(choices) > 1]
    return thinned(key, values, budget) if len(multiple) > 1 and len(values) > max(multiple) else values


def thinned(key: Key, values: Choices, budget: Budget) -> Choices:
    """The shortest values, which show words alone, and the longest, which show them together."""
    if not isinstance(key, str) or is_folder(key):
        return values
    budget.produce(ITEM_SIZE * len(values) + sum(map(size_of, values)))
    by_size = sorted(((value, words_of(value)) for value in values), key=lambda pair: size_of(pair[0]))
    kept = [by_size[0], *_covering(by_size, _SHORTEST_KEPT), *_covering(by_size[::-1], _LONGEST_KEPT)]
    shown = {word for _, words in kept for word in words}
    lost = [value for value, words in by_size if not words <= shown]
    result = [value for value, _ in kept]
    return tuple(dict.fromkeys([*result, summary(key, lost)] if lost else result))


def summary(key: Key, values: Iterable[Value]) -> Value:
    """A partly unknown value that stands for all of `values`: what they start with, and then anything."""
    texts = [value[0] if value and len(value) == 1 else "" for value in values]
    first, last = min(texts), max(texts)
    length = next((at for at, pair in enumerate(zip(first, last, strict=False)) if pair[0] != pair[1]), None)
    start = first[:length].partition(UNKNOWN)[0]
    if any(".." in text[max(len(start) - 1, 0) :] for text in texts):  # A path may then lead anywhere.
        return (UNKNOWN,)
    if is_folder(key) or start.startswith("/"):
        is_whole_name = all(text == start or text.startswith(start + "/") for text in texts)
        folder = start if is_whole_name else start.rpartition("/")[0]
        return (f"{folder.rstrip('/')}/{UNKNOWN}" if start else UNKNOWN,)
    return (start + UNKNOWN,)


def size_of(value: Value) -> int:
    return sum(map(len, value)) + len(value) if value else 0


def is_folder(key: Key) -> bool:
    return key in ("PWD", "OLDPWD") or key[0] is Kind.PUSHED_FOLDER


def words_of(value: Value) -> frozenset[str]:
    return frozenset(" ".join(value or ()).split())


def _covering(pairs: list[tuple[Value, frozenset[str]]], most: int) -> list[tuple[Value, frozenset[str]]]:
    """The first values that each bring a new word."""
    kept = []
    seen: set[str] = set()
    for value, words in pairs:
        if not words <= seen:
            kept.append((value, words))
            seen |= words
        if len(kept) == most:
            break
    return kept


def _thinned_folders(values: Choices) -> Choices:
    """The folders that lie below another become one unknown folder below it. Hidden ones are kept."""
    kept: dict[Value, None] = {}
    roots: set[str] = set()
    for value in sorted(values, key=size_of):
        folder = value[0] if value else ""
        root = _visible_root(folder, roots)
        if root is None:
            roots.add(folder)
        kept[value if root is None else (f"{root}/{UNKNOWN}",)] = None
    return tuple(kept)


def _visible_root(folder: str, roots: set[str]) -> str | None:
    """The one of `roots` that `folder` lies below, if no name between them starts with a dot."""
    parent, _, name = folder.rpartition("/")
    while parent and not name.startswith("."):
        if parent in roots:
            return parent
        parent, _, name = parent.rpartition("/")
    return None
