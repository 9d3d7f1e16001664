"""What a path in a new container is on the host."""

from interlock.model.text import Arg, arg
from interlock.readers.invocation import MOUNTS, Invocation
from interlock.readers.programs.options import Parsed

_TOOL_IMAGES = {
    "git": "git",
    "terraform": "terraform",
    "opentofu": "tofu",
    "kubectl": "kubectl",
    "helm": "helm",
}
_TOOL_IMAGES |= {"aws-cli": "aws"}


def entrypoint(parsed: Parsed, image: Arg) -> list[Arg]:
    """The program that a container passes its command to, if one is given or its image is named for one."""
    if (given := parsed.last("--entrypoint")) is not None:
        return [given] if given else []
    tool = _TOOL_IMAGES.get(image.rpartition("/")[2].partition(":")[0])
    return [arg(tool, image.span)] if tool else []


def settings(parsed: Parsed, invocation: Invocation) -> tuple[dict[str, str], str]:
    """The environment that carries a `docker run`'s mounts, and its working folder."""
    pairs = [volume.split(":")[:2] for volume in parsed.all("--volume") if ":" in volume]
    for mount in parsed.all("--mount"):
        keys = dict(setting.partition("=")[::2] for setting in mount.split(","))
        pairs.append([keys.get("source") or keys.get("src", ""), keys.get("target") or keys.get("dst", "/")])
    mounts = {
        inside.rstrip("/"): invocation.path(
            source if "/" in source or source == "." else f"/volumes/{source}"
        )
        for source, inside in pairs
    }
    lines = "\n".join(f"{inside}\n{source}" for inside, source in mounts.items())
    if parsed.first("--volumes-from"):  # Any path might then be another container's data.
        return {}, parsed.last("--workdir") or "/"
    return {MOUNTS: lines}, parsed.last("--workdir") or next(iter(mounts), "/app")
