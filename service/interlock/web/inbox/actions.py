"""The calls about one prompt, grant or snapshot. The use cases refuse whoever may not make them."""

from aiohttp import web

from interlock.app.credentials import Principal
from interlock.app.service import Interlock
from interlock.model.grants import ApprovalScope
from interlock.model.prompts import Prompt, PromptState
from interlock.present.cards import Card, card
from interlock.web.inbox.messages import Named, body_of, query_of


class _Answer(Named):
    choice: str
    comment: str = ""
    scope: ApprovalScope | None = None


def card_for(service: Interlock, viewer: Principal, prompt: Prompt) -> Card:
    is_pending = prompt.state is PromptState.PENDING
    return card(prompt, service.prompts.why_not_approve(viewer, prompt) if is_pending else "")


class Actions:
    def __init__(self, service: Interlock) -> None:
        self._service = service

    async def prompt(self, viewer: Principal, request: web.Request) -> Card:
        prompt = await self._service.prompts.get(viewer, query_of(request, Named).id)
        return card_for(self._service, viewer, prompt)

    async def answer(self, viewer: Principal, request: web.Request) -> Card:
        answer = await body_of(request, _Answer)
        prompt = await self._service.prompts.answer(
            viewer, answer.id, answer.choice, answer.comment, answer.scope
        )
        return card_for(self._service, viewer, prompt)

    async def close_departure(self, viewer: Principal, request: web.Request) -> None:
        await self._service.departures.close(viewer, (await body_of(request, Named)).id)

    async def revoke_approval(self, viewer: Principal, request: web.Request) -> None:
        await self._service.prompts.revoke_approval(viewer, (await body_of(request, Named)).id)
