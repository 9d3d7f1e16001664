"""Telling the reviewer what a command would lose, without ever holding a prompt back for long."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import structlog

from interlock.evidence import what_would_be_lost
from interlock.policy.policy import Policy
from interlock.policy.prompts import ApprovalQuestion, with_evidence

_PATIENCE = 7

log = structlog.get_logger()


class Evidence:
    def __init__(self) -> None:
        # Its own threads, so that no other work queues behind a slow disk.
        self._threads = ThreadPoolExecutor(4, "evidence")

    async def added_to(
        self, question: ApprovalQuestion, policy: Policy, command: str, cwd: str
    ) -> ApprovalQuestion:
        def gather() -> ApprovalQuestion:
            lines = what_would_be_lost(policy, command, cwd)
            return with_evidence(question, command, lines) if lines else question

        try:
            return await asyncio.wait_for(asyncio.wrap_future(self._threads.submit(gather)), _PATIENCE)
        except Exception:
            log.warning("asking without evidence", exc_info=True)
            return question
