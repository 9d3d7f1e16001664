"""A caller's own text, repeated in an error message."""

from interlock.model.errors import InterlockError, Reason
from interlock.model.fields import MAX_PATH
from interlock.model.visible import abridged, visible
from interlock.present.masking import mask


def quoted(text: str) -> str:
    """A caller's text, fit to repeat in an error message."""
    return f"`{abridged(visible(mask(text[:MAX_PATH])), 80)}`"


def id_reused(request_id: str) -> InterlockError:
    message = f"request id {quoted(request_id)} was used with other content; give each request its own id"
    return InterlockError(Reason.ID_REUSED, message)
