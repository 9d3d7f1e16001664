"""`cd`, `pushd` and `popd`."""

from collections.abc import Callable

from interlock.model.paths import resolve
from interlock.model.text import UNKNOWN, Arg, pattern_of, with_pattern
from interlock.readers.limits import ITEM_SIZE
from interlock.readers.shell import detours
from interlock.readers.shell.detours import MAX_PATH_LENGTH, MAX_PUSHED, Move, Place
from interlock.readers.shell.evaluate.context import Context
from interlock.readers.shell.evaluate.merging import union
from interlock.readers.shell.evaluate.outcome import Outcome, both
from interlock.readers.shell.scope import Choices, Kind, Value

_STACK = [(Kind.PUSHED_FOLDER, str(place)) for place in range(MAX_PUSHED)]


def folder_value(cwd: str, target: str) -> Value:
    """The value of `PWD` after a move from `cwd` to `target`."""
    folder = resolve(cwd, target)
    if len(folder) > MAX_PATH_LENGTH:
        return (UNKNOWN,)
    pattern = resolve(pattern_of(cwd), pattern_of(target))
    return (folder if pattern == folder else with_pattern(folder, pattern, (0, 0)),)


def _cd(argv: list[Arg], context: Context) -> Outcome:
    """It moves from each folder that the shell may be in. `pushd FOLDER` does so too."""
    scope = context.scope
    operands = [word for word in argv[1:] if word == "-" or not word.startswith("-")]
    if operands[:1] == ["-"]:
        move_detours(detours.going_back, context)
        return _move([_known(value) for value in scope.choices("OLDPWD")], context)
    target = operands[0] if operands else scope.scalar("HOME") or UNKNOWN
    folders = [_known(value)[0] for value in scope.choices("PWD")]
    if len(operands) == 2:  # In zsh, `cd old new` replaces a part of the path.
        context.note_zsh_may_differ()
        if context.is_zsh:
            move_detours(detours.going_anywhere, context)
            return _move(
                [folder_value("/", each.replace(target, operands[1], 1)) for each in folders], context
            )
    outcome = _note_failure(target, folders, argv[0] == "pushd", context)
    _move([folder_value(folder, target) for folder in folders], context)
    return outcome


def _note_failure(target: str, folders: list[str], pushes: bool, context: Context) -> Outcome:
    """Keep where the shell stays if it cannot enter `target`. The move is then a step, which may succeed."""
    reading, scope = context.reading, context.scope
    if not reading.inspector.sees_disk or context.site.is_remote:
        return context.undecided()
    move_detours(detours.entering(target, pushes), context)
    step = context.next_step().number
    places = detours.places_in(scope, context.after)
    previous = _only_folder(scope.choices("OLDPWD"))
    pushed = tuple(filter(None, (_only_folder(scope.choices(key)) for key in _STACK)))
    for cwd in folders:
        folder = resolve(cwd, target)
        if UNKNOWN not in folder and detours.may_be_missing(folder, cwd):
            places.append(Place(step, folder, str(cwd), previous, pushed))
    detours.keep(places, scope)
    reading.has_detours = True
    return Outcome("", both(context.after, frozenset([step])), context.after)


def move_detours(move: Move, context: Context) -> None:
    if context.reading.has_detours:
        places = detours.places_in(context.scope, context.after)
        context.reading.budget.produce(ITEM_SIZE * len(places))
        detours.keep([moved for place in places for moved in move(place)], context.scope)


def _only_folder(choices: Choices) -> str:
    """Nothing if there is none, and unknown if there are several."""
    if len(choices) > 1:
        return UNKNOWN
    return str(choices[0][0]) if choices[0] else ""


def _pushd(argv: list[Arg], context: Context) -> Outcome:
    scope = context.scope
    stack = [scope.choices("PWD"), *map(scope.choices, _STACK)]
    if any(word[:1] not in "-+" for word in argv[1:]):
        outcome = _cd(argv, context)
    else:  # It turns the stack, so any folder there may be next.
        move_detours(detours.going_anywhere, context)
        outcome = _move([_known(value) for choices in stack for value in choices if value], context)
    deepest = union(_STACK[-1], stack[-2:], context.reading.budget)
    scope.values.update(zip(_STACK, [*stack[:-2], deepest], strict=True))
    return outcome


def _popd(_: list[Arg], context: Context) -> Outcome:
    """With an empty stack, it stays where it is."""
    scope = context.scope
    move_detours(detours.popping, context)
    top, *rest = map(scope.choices, _STACK)
    folders = [value for value in top if value]
    if len(folders) == len(top):
        outcome = _move([*folders], context)
    else:
        previous = scope.choices("OLDPWD")
        outcome = _move([*folders, *scope.choices("PWD")], context)
        moved_from = [scope.choices("OLDPWD")] if folders else []
        scope.values["OLDPWD"] = union("OLDPWD", [previous, *moved_from], context.reading.budget)
    scope.values.update(zip(_STACK, [*rest, rest[-1]], strict=True))
    return outcome


def _move(folders: list[Value], context: Context) -> Outcome:
    scope, budget = context.scope, context.reading.budget
    budget.produce(ITEM_SIZE * len(folders))
    choices: Choices = (*folders,)
    scope.values["OLDPWD"] = scope.choices("PWD")
    scope.values["PWD"] = union("PWD", [choices], budget) if len(choices) > 1 else choices or ((UNKNOWN,),)
    return context.undecided()


def _known(value: Value) -> tuple[str, ...]:
    return value if value and value[0] else (UNKNOWN,)


BUILTINS: dict[str, Callable[[list[Arg], Context], Outcome]] = {"cd": _cd, "pushd": _pushd, "popd": _popd}
