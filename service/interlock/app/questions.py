"""What a reviewer is shown about a command: the command, masked, and what it would lose."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import structlog

from interlock.app.classifier import at_once
from interlock.app.helpers import LONG_TEXT, Helpers
from interlock.disk.facts import what_would_be_lost
from interlock.model.findings import Finding
from interlock.model.prompts import ApprovalQuestion
from interlock.policy.policy import Policy
from interlock.present.questions import approval_question, with_evidence

_EVIDENCE_PATIENCE = 7

log = structlog.get_logger()


class Questions:
    def __init__(self, helpers: Helpers) -> None:
        self._helpers = helpers
        # Its own threads, so that no other work queues behind a slow disk.
        self._threads = ThreadPoolExecutor(4, "evidence")

    async def about(
        self, policy: Policy, command: str, cwd: str, why: str, findings: tuple[Finding, ...]
    ) -> ApprovalQuestion:
        if len(command) <= LONG_TEXT:
            return _question(policy, command, cwd, why, findings)
        return await self._helpers.run(_question, policy, command, cwd, why, findings)

    async def add_evidence(
        self, policy: Policy, command: str, cwd: str, question: ApprovalQuestion
    ) -> ApprovalQuestion:
        """Evidence never holds a prompt back for long."""
        job = (policy, command, cwd, question)
        try:
            async with asyncio.timeout(_EVIDENCE_PATIENCE):
                if len(command) <= LONG_TEXT and at_once(policy, command, cwd):
                    return await asyncio.wrap_future(self._threads.submit(_with_evidence, *job))
                return await self._helpers.run(_with_evidence, *job)
        except Exception:
            log.warning("asking without evidence", exc_info=True)
            return question


def _question(
    policy: Policy, command: str, cwd: str, why: str, findings: tuple[Finding, ...]
) -> ApprovalQuestion:
    return approval_question(command, cwd, why, findings, policy.gates)


def _with_evidence(policy: Policy, command: str, cwd: str, question: ApprovalQuestion) -> ApprovalQuestion:
    lines = what_would_be_lost(policy, command, cwd)
    return with_evidence(question, command, lines) if lines else question
