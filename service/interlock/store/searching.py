"""Conditions that several listings share."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, func, or_


def contains(connection: Connection, columns: Iterable[ColumnElement[str]], text: str) -> ColumnElement[bool]:
    """Whether `text` occurs, in either case, in any of the columns."""
    if connection.dialect.name == "sqlite" and not text.isascii():
        return or_(*(func.instr(func.unicode_lower(column), text.lower()) > 0 for column in columns))
    return or_(*(column.icontains(text, autoescape=True) for column in columns))


def is_project(column: ColumnElement[str], project: str) -> ColumnElement[bool]:
    """Whether the column holds the root `project`, or a root whose last name that is."""
    name = project.rstrip("/\\") or project
    endings = (column.endswith(separator + name, autoescape=True) for separator in "/\\")
    return or_(column == name, *endings)
