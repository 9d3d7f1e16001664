"""The calls that list snapshots, and undo those whose files this server holds."""

from collections import defaultdict

import msgspec
from aiohttp import web

from interlock.app.credentials import Principal
from interlock.app.service import Interlock
from interlock.disk.snapshots.undo import Outcome
from interlock.model.errors import InterlockError, Reason
from interlock.model.saved_work import SnapshotRecord
from interlock.model.visible import visible
from interlock.present.cards import Evidence
from interlock.present.pieces import counted, headline, marked, origin
from interlock.web.inbox.messages import Named, body_of, query_of

_PAGE = 50
_MOST_LISTED = 1_000
_HEADINGS = {"restore": "Bring back", "overwrite": "Overwrite", "remove": "Remove", "reset": "Reset"}


class _Query(msgspec.Struct):
    project: str = ""
    page: str = ""


class SnapshotCalls:
    def __init__(self, service: Interlock) -> None:
        self._snapshots = service.snapshots

    async def page(self, _: Principal, request: web.Request) -> object:
        query = query_of(request, _Query)
        found, token = await self._snapshots.page("", query.project, _PAGE, query.page)
        return {"items": list(map(_row, found)), "next": token}

    async def plan(self, _: Principal, request: web.Request) -> object:
        snapshot_id = query_of(request, Named).id
        try:
            outcome = await self._snapshots.preview(snapshot_id)
        except InterlockError as error:
            if error.reason is not Reason.NOT_FOUND:
                raise
            advice = f"If the agent's hook saved it, run `interlock undo {snapshot_id}` on that machine."
            why_not = f"This server cannot restore it ({str(error).replace('`', '')}). {advice}"
            return {"call": [], "changes": [], "whyNot": visible(why_not)}
        return {
            "call": marked(outcome.snapshot.label, ()),
            "changes": _changes(outcome),
            "whyNot": "" if outcome.changes else "There is nothing to undo.",
        }

    async def undo(self, viewer: Principal, request: web.Request) -> object:
        outcome = await self._snapshots.restore(viewer, (await body_of(request, Named)).id)
        if not outcome.changes:
            return {"message": "There was nothing to undo."}
        left = f", and left {counted(len(outcome.refused), 'path')} alone" if outcome.refused else ""
        made = f"Restored, with {counted(len(outcome.changes), 'change')}{left}."
        return {"message": f"{made} To take this back, run `interlock undo {outcome.saved_as}`."}


def _row(record: SnapshotRecord) -> object:
    who = origin(
        session_id=record.session_id, project=record.project, agent=record.agent, requester=record.requester
    )
    call = headline(marked(record.call, ()))
    return {"id": record.id, "takenAt": record.taken_at, "origin": who, "headline": call}


def _changes(outcome: Outcome) -> list[Evidence]:
    paths = defaultdict(list)
    for change in outcome.changes:
        paths[_HEADINGS[change.action]].append(change.subject)
    for path, why in outcome.refused:
        paths[f"Leave alone, because {why}"].append(path)
    return [
        Evidence(visible(f"{heading} ({len(listed):,}):"), list(map(visible, listed[:_MOST_LISTED])))
        for heading, listed in paths.items()
    ]
