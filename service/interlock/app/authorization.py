"""What the guard is asked, and what it answers."""

from dataclasses import dataclass

import msgspec

from interlock.app.deliveries import Delivery
from interlock.app.disk import Disk
from interlock.app.requests import check_request
from interlock.model import fields
from interlock.model.evaluation import ORDINARY, Evaluation
from interlock.model.prompts import Prompt, PromptState, checked_timeout
from interlock.model.requests import Request
from interlock.present import advice


class AuthorizationRequest(msgspec.Struct, frozen=True, kw_only=True):
    session_id: str
    request: Request
    call_id: str = ""
    """The tool call's id or, when asking ahead of time, the request's. If empty, there is no replay."""
    wait_for_reviewer: bool = False
    timeout: float | None = None
    delivery: Delivery | None = None
    """How the call reached a hook, if it did. The call's id is then worked out from it."""
    fallback_disk: Disk | None = None
    """The disk to ask if the server does not share the call's folder."""

    def check(self, call_id_field: str = "tool_call_id") -> None:
        fields.session_id(self.session_id)
        fields.optional(call_id_field, self.call_id, fields.MAX_CALL_ID)
        check_request(self.request)
        if self.timeout:
            checked_timeout(self.timeout, 0)
        if self.delivery:
            fields.optional("timestamp", self.delivery.id, fields.MAX_CALL_ID)


@dataclass(frozen=True, slots=True)
class Authorization:
    """Progress or, last in its stream, the decision."""

    evaluation: Evaluation
    allowed: bool = False
    reason: str = ""
    """In words for the model."""
    prompt: Prompt | None = None
    """The prompt that holds or covers the call. Its state may read unavailable."""
    snapshot_id: str = ""

    @property
    def is_pending(self) -> bool:
        return self.prompt is not None and self.prompt.state is PromptState.PENDING


UNGATED = Authorization(ORDINARY, allowed=True, reason=advice.passed(ORDINARY))
"""The one result for every ordinary call."""
