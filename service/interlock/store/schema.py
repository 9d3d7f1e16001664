"""Bring a database's schema up to date."""

from sqlalchemy import Connection, inspect

from interlock.store.engines import Database, DatabaseError
from interlock.store.plain_sql import MIGRATIONS, VERSIONS


def migrate(database: Database) -> None:
    """Safe when several processes start together: one migrates, and the rest wait for it."""
    with database.transaction() as connection:
        database.lock_schema(connection)
        version = _version(connection)
        if version == VERSIONS[-1]:
            return
        if version is not None and version not in VERSIONS:
            raise DatabaseError(
                f"the database has schema {version}, which is newer than this Interlock's {VERSIONS[-1]};"
                " upgrade Interlock"
            )
        # Alembic is slow to import, and most starts have no use for it.
        from alembic import command
        from alembic.config import Config

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, "head")


def _version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("interlock_version"):
        return None
    return connection.exec_driver_sql("SELECT version_num FROM interlock_version").scalar()
