"""Sign-ins to the inbox, and the webhook's deliveries."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "sign_ins",
        sa.Column("digest", sa.Text(), primary_key=True),
        *(sa.Column(name, sa.Text(), nullable=False) for name in ("kind", "reviewer", "token_digest")),
        sa.Column("expires_at", sa.Double(), nullable=False),
    )
    op.create_table(
        "notices",
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column("held_until", sa.Double(), nullable=False),
    )
    op.create_index("notices_by_age", "notices", ["held_until"])
