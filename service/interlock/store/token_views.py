"""Reading the stored tokens."""

from interlock.model.tokens import Token
from interlock.store import rows
from interlock.store.plain_sql import Connection, Query, columns_of

_TOKENS = f"SELECT {columns_of('tokens', Token.__struct_fields__)} FROM tokens"


def every(connection: Connection) -> list[Token]:
    """Oldest first, the revoked among them."""
    return rows.tokens_in(Query(connection).rows(f"{_TOKENS} ORDER BY created_at"))


def get(connection: Connection, digest: str) -> Token | None:
    query = Query(connection)
    found = rows.tokens_in(query.rows(f"{_TOKENS} WHERE digest = {query.value(digest)}"))
    return found[0] if found else None
