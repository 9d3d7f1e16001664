"""CPU time and peak memory of reading one command, at a usual size and at 10 and 100 times that."""

import time
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial

from interlock.model.requests import Command, Request
from interlock.policy.evaluate import evaluate
from interlock.policy.loader import load_policy

USUAL = 10
FACTORS = (1, 10, 100)
SHAPES: dict[str, Callable[[int], str]] = {
    "pipeline": lambda size: "grep -v 'a b' | " * size,
    "&& chain": lambda size: "".join(f"v{n}=$HOME && mkdir -p out/{n} && " for n in range(size)),
    "lines": lambda size: "if test -f a; then cp a b; fi\n" * size,
    "quoted heredoc": lambda size: "cat >f <<'E'\n" + "some $text of a `file`\n" * 4 * size + "E\n",
    "live heredoc": lambda size: "cat >f <<E\n" + "some $text of a file\n" * 4 * size + "E\n",
    "arguments": lambda size: "rm -rf " + "build/a 'build/b c' " * size + "; ",
    "cd and back": lambda size: "".join(f"cd s{n} && rm -rf dist && make && cd ..\n" for n in range(size)),
    "optional words": lambda size: "".join(f'[ "$O" ] && A="$A -{n}"\n' for n in range(size // 2)),
}


def main() -> None:
    policy = load_policy()
    print(f"{'':16}" + "".join(f"{f'{factor}x':>22}" for factor in FACTORS))
    for name, shape in SHAPES.items():
        cells = []
        for factor in FACTORS:
            read = partial(evaluate, policy, Request(Command(shape(USUAL * factor) + "git push -f")))
            assert [finding.gate for finding in read().findings] == ["git.force-push"], "read to the end"
            seconds = min(timeit.repeat(read, timer=time.process_time, number=1, repeat=3))
            tracemalloc.start()
            read()
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            cells.append(f"{seconds * 1000:.1f} ms {peak / 1e6:5.2f} MB")
        print(f"{name:16}" + "".join(f"{cell:>22}" for cell in cells))


if __name__ == "__main__":
    main()
