"""Conditions that listings share with the queries in plain SQL."""

from sqlalchemy import Connection, TextClause, text

from interlock.store.plain_sql import Query


def in_project(connection: Connection, column: str, project: str) -> TextClause:
    query = Query(connection)
    condition = query.is_project(column, project)
    return text(condition).bindparams(**query.values)
