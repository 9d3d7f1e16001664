"""Combining what several commands print."""

from interlock.model.text import UNKNOWN


class Either(str):
    """What is printed when only one of several texts is. As a string it is all of them, marked unknown."""

    __slots__ = ("texts",)
    texts: list[str]


def any_of(printed: list[str]) -> str:
    if not any(printed):
        return ""
    options = (text.texts if isinstance(text, Either) else [text] for text in printed if text)
    texts = list(dict.fromkeys(text for option in options for text in option))
    if len(texts) < 2:
        return "".join(texts)
    either = Either(f"{UNKNOWN}\n" + "\n".join(texts))
    either.texts = texts
    return either


def all_of(printed: list[str]) -> str:
    texts = list(filter(None, printed))
    return texts[0] if len(texts) == 1 else "".join(texts)
