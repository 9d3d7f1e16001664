"""Makes the calls that it reads, a JSON object a line, with the `sync` or the `async` Python client."""

import asyncio
import inspect
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

from google.protobuf.json_format import MessageToDict, ParseDict
from google.protobuf.message import Message

from interlock_client import Ack, AsyncClient, Client, InterlockError, Settings
from interlock_client.v1 import hosts_pb2, policy_pb2
from interlock_client.v1.prompts_pb2 import PromptState

# For each RPC: the client's method, and the field of the reply that it returns, if not the whole.
METHODS = {
    "ClassifyCommand": ("classify", None),
    "ClassifyCommands": ("classify_many", "responses"),
    "AuthorizeCommand": ("authorize", None),
    "ClassifyTool": ("classify_tool", None),
    "AuthorizeTool": ("authorize_tool", None),
    "RequestApproval": ("request_approval", None),
    "AwaitUserAck": ("await_user_ack", None),
    "CancelPrompt": ("cancel_prompt", "state"),
    "RecordDeparture": ("record_departure", None),
    "UseDeparture": ("use_departure", "departure"),
    "GetSession": ("get_session", "session"),
    "UpdateSession": ("update_session", "session"),
    "ListGates": ("list_gates", None),
    "ResolveResumeMode": ("resolve_resume_mode", None),
    "BuildRunArgs": ("build_run_args", None),
    "ResolveInteraction": ("resolve_interaction", None),
}


def emit(key, value):
    print(json.dumps({key: value}), flush=True)


def arguments(rpc, fields):
    kind = getattr(policy_pb2, f"{rpc}Request", None) or getattr(hosts_pb2, f"{rpc}Request")
    request = ParseDict(fields, kind())
    if rpc == "ClassifyCommands":
        return {"commands": [each.command for each in request.requests]}
    if rpc == "ResolveInteraction":
        return {"facts": request}
    given = {field.name: value for field, value in request.ListFields()}
    if "input" in given:
        given["input"] = fields["input"]
    if "timeout" in given:
        given["timeout"] = request.timeout.ToTimedelta().total_seconds()
    if hasattr(request, "timeout"):
        given["on_pending"] = lambda prompt_id: emit("pending", prompt_id)
    return given


def plain(result):
    match result:
        case Message():
            return MessageToDict(result)
        case Ack():
            return {"choice": result.choice, "timedOut": result.timed_out, "comment": result.comment}
        case list():
            return [plain(each) for each in result]
        case int():
            return PromptState.Name(result)
    return None


async def finish(result):
    return await result if inspect.isawaitable(result) else result


def described(error):
    return {"code": error.code.value[0], "reason": error.reason, "message": error.message}


async def together(client, steps):
    """Each step's result or error. The sync client gets a thread for each."""

    async def outcome(step):
        method = getattr(client, METHODS[step["rpc"]][0])
        given = arguments(step["rpc"], step["request"])
        try:
            if isinstance(client, Client):
                return {"result": plain(await asyncio.wrap_future(threads.submit(method, **given)))}
            return {"result": plain(await method(**given))}
        except InterlockError as error:
            return {"error": described(error)}

    with ThreadPoolExecutor(len(steps)) as threads:
        return await asyncio.gather(*map(outcome, steps))


async def main(kind):
    client = None
    for line in sys.stdin:
        step = json.loads(line)
        try:
            if connect := step.get("connect"):
                if client:
                    await finish(client.close())
                os.environ.update(connect["env"])
                client = kind(
                    Settings(reconnect_timeout=connect["reconnect"], heartbeat_timeout=connect["heartbeat"])
                )
                emit("result", None)
            elif "together" in step:
                emit("result", await together(client, step["together"]))
            else:
                method, field = METHODS[step["rpc"]]
                result = plain(
                    await finish(getattr(client, method)(**arguments(step["rpc"], step["request"])))
                )
                emit("result", {field: result} if field else result)
        except InterlockError as error:
            emit("error", described(error))


asyncio.run(main({"sync": Client, "async": AsyncClient}[sys.argv[1]]))
