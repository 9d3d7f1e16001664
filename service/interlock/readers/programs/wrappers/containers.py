"""What a new container runs, and which folders of the host it sees."""

from dataclasses import replace

from interlock.model.text import Arg, arg
from interlock.readers.invocation import Invocation, Launch
from interlock.readers.programs.options import Parsed

_IMAGE_PROGRAMS = {
    "git": "git",
    "terraform": "terraform",
    "opentofu": "tofu",
    "kubectl": "kubectl",
    "helm": "helm",
    "aws-cli": "aws",
    "rclone": "rclone",
}


def entrypoint(parsed: Parsed, image: Arg) -> list[Arg]:
    """The program that a container passes its command to, if one is given or its image is named for one."""
    if (given := parsed.last("--entrypoint")) is not None:
        return [given] if given else []
    program = _IMAGE_PROGRAMS.get(image.rpartition("/")[2].partition(":")[0])
    return [arg(program, image.span)] if program else []


def in_new_container(launch: Launch, parsed: Parsed, invocation: Invocation) -> Launch:
    """`launch`, with the mounts and the working folder that `docker run` gives it."""
    if parsed.first("--volumes-from"):  # Any path might then be another container's data.
        return replace(launch, cwd=parsed.last("--workdir") or "/")
    pairs = [volume.split(":")[:2] for volume in parsed.all("--volume") if ":" in volume]
    for mount in parsed.all("--mount"):
        keys = {key: value for key, _, value in (setting.partition("=") for setting in mount.split(","))}
        target = keys.get("target") or keys.get("dst") or keys.get("destination", "/")
        pairs.append([keys.get("source") or keys.get("src", ""), target])
    mounts = {}
    for source, inside in pairs:
        is_named_volume = "/" not in source and source != "."
        mounts[inside.rstrip("/")] = invocation.path(f"/volumes/{source}" if is_named_volume else source)
    return replace(launch, mounts=mounts, cwd=parsed.last("--workdir") or next(iter(mounts), "/app"))
