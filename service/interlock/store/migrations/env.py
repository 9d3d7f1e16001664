"""Alembic's entry point. It runs inside the transaction that `interlock.store.schema` has opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="interlock_version")
context.run_migrations()
