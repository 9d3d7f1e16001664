"""The decorator, and what it sends as a tool's input."""

import inspect
import pickle
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import Path

import pydantic
import pytest
from google.protobuf.json_format import MessageToDict

from interlock_client import Guard, InterlockError, RefusedError, Settings, guarded
from interlock_client.v1.policy_pb2 import AuthorizeToolRequest, AuthorizeToolResponse


def plain(paid):
    def refund(order, amount=5000):
        paid.append(amount)

    return refund


def coroutine(paid):
    async def refund(order, amount=5000):
        paid.append(amount)

    return refund


def async_generator(paid):
    async def refund(order, amount=5000):
        yield paid.append(amount)

    return refund


async def finished(result):
    if inspect.isasyncgen(result):
        return [each async for each in result]
    return await result if inspect.isawaitable(result) else result


@pytest.mark.parametrize("kind", [plain, coroutine, async_generator])
async def test_a_guarded_function_runs_only_when_it_may(kind, approving, declining):
    paid = []
    refund = kind(paid)
    await finished(declining(refund)("A1", 5))
    await finished(approving(refund)("A1", amount=Decimal("200.10")))
    with pytest.raises(RefusedError, match="too much") as refusal:
        await finished(declining(refund)("A1"))

    assert paid == [5, Decimal("200.10")]
    assert pickle.loads(pickle.dumps(refusal.value)).decision.findings[0].gate == "shop.refund"
    assert inspect.signature(declining(refund)) == inspect.signature(refund)
    assert inspect.iscoroutinefunction(declining(refund)) == (kind is coroutine)


@pytest.mark.parametrize("amount", [float("nan"), "5000", 2**64, None])
def test_an_amount_that_the_rule_cannot_compare_is_held(declining, amount):
    with pytest.raises(RefusedError):
        declining(plain([]))("A1", amount)


def test_with_no_server_it_does_not_run(unreachable):
    paid = []
    with pytest.raises(InterlockError, match="cannot reach"):
        unreachable(plain(paid))("A1", 5)
    assert paid == []


def test_only_a_function_can_be_guarded():
    with pytest.raises(TypeError, match="only a function"):
        guarded("refund")


class Colour(Enum):
    RED = "red"


@dataclass
class Line:
    colour: Colour


class Order(pydantic.BaseModel):
    day: date


def test_arguments_are_sent_by_name_as_json(scripted):
    server = scripted([AuthorizeToolResponse(allowed=True)])
    guard = Guard(settings=Settings(address=server.address), session_id=lambda: "now", agent="shop")

    class Shop:
        @replace(guard, project="/shop")
        def sell(self, order, *lines, note=b"\xff", **more):
            return "sold"

    order = Order(day=date(2020, 1, 2))
    assert Shop().sell(order, Line(Colour.RED), id=2**53 + 1, files={Path("b"), Path("a")}) == "sold"
    sent = AuthorizeToolRequest.FromString(server.requests[0])
    assert (sent.session_id, sent.tool, sent.agent, sent.project) == ("now", "sell", "shop", "/shop")
    assert MessageToDict(sent.input) == {
        "order": {"day": "2020-01-02"},
        "lines": [{"colour": "red"}],
        "note": "\\xff",
        "id": "9007199254740993",
        "files": ["a", "b"],
    }


def test_the_deepest_input_is_read_and_a_deeper_one_is_refused_at_once(agent):
    nested = {}
    for _ in range(30):
        nested = {"in": nested}
    assert agent.classify_tool("note", nested)
    with pytest.raises(InterlockError, match="nested more than 30"):
        agent.classify_tool("note", {"in": nested})
