"""Standing approvals: who holds each, and the list of those in force."""

from interlock.app import paging
from interlock.model import fields
from interlock.model.grants import ApprovalScope, StandingApproval
from interlock.model.prompts import ApprovalQuestion, Prompt
from interlock.store import prompts
from interlock.store.store import Store
from interlock.store.transaction import clock


def holder_key(scope: ApprovalScope, session_id: str, requester: str, root: str) -> str:
    """Identifies who may use a standing approval, and in the project with which root."""
    return fields.digest(scope, session_id if scope is ApprovalScope.SESSION else requester, root)


class StandingApprovals:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def page(
        self, session_id: str = "", project: str = "", page_size: int = 0, page_token: str = ""
    ) -> tuple[list[StandingApproval], str]:
        """Those in force, newest first, and the token of the next page if there is one."""
        fields.optional("session_id", session_id, fields.MAX_NAME)
        fields.optional("project", project, fields.MAX_PATH)
        listing = ("standing", session_id, project)
        before = paging.decode(page_token, listing, paging.Position)
        size = paging.page_size(page_size)
        found = await self._store.read(prompts.standing_page, session_id, project, before, size + 1)
        shown, now = found[:size], clock()
        next_token = ""
        if len(found) > size and (last := shown[-1].grant):
            next_token = paging.encode(listing, last.position)
        return [_listed(prompt) for prompt in shown if prompt.is_usable(now)], next_token


def _listed(prompt: Prompt) -> StandingApproval:
    assert isinstance(prompt.question, ApprovalQuestion)
    assert prompt.grant
    assert prompt.grant.expires_at
    scope = ApprovalScope(prompt.grant.scope)
    return StandingApproval(
        prompt_id=prompt.id,
        scope=scope,
        covers=next(offer.covers for offer in prompt.question.offers if offer.scope is scope),
        session_id=prompt.session_id,
        project=prompt.asker.project,
        agent=prompt.asker.agent,
        requester=prompt.asker.requester,
        reviewer=prompt.reviewer,
        granted_at=prompt.grant.granted_at,
        expires_at=prompt.grant.expires_at,
        uses=prompt.grant.uses,
    )
