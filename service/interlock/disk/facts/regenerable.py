"""Dependencies, caches and build output: what tools make again, and so is never at stake."""

import os

_CACHE_NAMES = frozenset(
    """
    node_modules bower_components .pnpm-store .next .nuxt .svelte-kit .turbo .parcel-cache .angular .astro
    .docusaurus .vite .nyc_output .eslintcache .stylelintcache
    __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox .nox .eggs .coverage htmlcov
    .gradle .dart_tool .zig-cache .sass-cache .jekyll-cache .stack-work CMakeFiles .DS_Store Thumbs.db
    """.split()
)
_CACHE_ENDINGS = (".pyc", ".pyo", ".egg-info", ".tsbuildinfo")
_OUTPUT_NAMES = frozenset(
    """
    build .build _build dist out .output target bin obj coverage .cache vendor deps Pods DerivedData
    venv .venv _site storybook-static playwright-report test-results zig-out dist-newstyle .terraform
    cmake-build-debug cmake-build-release coverage.xml coverage.out lcov.info
    """.split()
)
_OUTPUT_ENDINGS = tuple(".o .a .so .dylib .dll .exe .class .whl .js.map .css.map .min.js .min.css".split())


def is_cache(name: str) -> bool:
    """Whether only tools make files or folders of this name."""
    return name in _CACHE_NAMES or name.endswith(_CACHE_ENDINGS)


def is_output(name: str) -> bool:
    """Whether this names build output or dependencies if git ignores it. People write a `build/` too."""
    return name in _OUTPUT_NAMES or name.endswith(_OUTPUT_ENDINGS)


def is_marked(folder: str) -> bool:
    """Whether the disk itself shows that a tool made this folder, which holds outside a repository too."""
    if os.path.basename(folder) == "node_modules":
        return os.path.isfile(os.path.join(os.path.dirname(folder), "package.json"))
    # `python -m venv .` leaves its mark among a project's own files, so the name must fit as well.
    if "env" in os.path.basename(folder) and os.path.isfile(os.path.join(folder, "pyvenv.cfg")):
        return True
    return os.path.isfile(os.path.join(folder, "CACHEDIR.TAG"))
