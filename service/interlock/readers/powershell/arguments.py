"""From a command's words to the arguments of a cmdlet, a function or a program."""

from collections.abc import Iterator

from interlock.model.text import UNKNOWN, Arg, Span, Unresolved, arg
from interlock.readers.powershell.expressions import Expressions
from interlock.readers.powershell.parameters import Argument
from interlock.readers.powershell.syntax import Template, Variable, Word
from interlock.readers.powershell.values import Item, Table, Value, as_text, text_of


class ParameterName(str):
    """An item of `$args` that was written as `-Name`, and that is a parameter again when it is splatted."""

    __slots__ = ()


def arguments_of(word: Word, span: Span, expressions: Expressions) -> Iterator[Argument]:
    values = [expressions.item(item) for item in word.items]
    value = values[0] if len(values) == 1 else tuple(item for each in values for item in each)
    if not word.is_splat:
        is_plain_list = len(values) > 1 and all(isinstance(item, Template) for item in word.items)
        yield Argument(span, value if values else None, word.parameter, is_plain_list)
        return
    for item in value:
        if isinstance(item, Table):
            yield from (Argument(span, given, name) for name, given in item.entries.items())
        elif isinstance(item, ParameterName):
            yield Argument(span, None, item[1:])
        else:
            yield Argument(span, (item,))


def as_items(arguments: list[Argument]) -> Value:
    """The arguments as `$args` holds them."""
    items: list[Item] = []
    for argument in arguments:
        if argument.parameter:
            items.append(ParameterName("-" + argument.parameter))
        items += argument.value or ()
    return tuple(items)


def as_words(arguments: list[Argument]) -> list[Arg]:
    """The arguments as a program gets them."""
    words = []
    for span, value, parameter, is_plain_list in arguments:
        if parameter:
            words.append(
                arg(f"-{parameter}" if value is None else f"-{parameter}:{as_text(value, ',')}", span)
            )
        elif is_plain_list:
            words.append(arg(as_text(value or (), ","), span))
        else:
            words += (arg(text_of(item), span) for item in value or ())
    return words


def program_word(name: str, word: Word, span: Span) -> Arg:
    """Even when it is not known, the name of a program is one word, as `"$NAME"` is in bash."""
    if name != UNKNOWN:
        return arg(name, span)
    unresolved = Unresolved(name)
    unresolved.span, unresolved.quoted = span, True
    first = word.items[0] if word.items else None
    unresolved.name = first.name.rpartition(":")[2] if isinstance(first, Variable) else ""
    return unresolved
