"""Which snapshots belong to the project around a folder."""

import os
from collections.abc import Iterable
from pathlib import Path


def projects_around(folder: Path, projects: Iterable[str]) -> list[str]:
    """Those of `projects` that a user in `folder` means.

    They are the nearest one that holds the folder and, in a repository, those below the folder: an agent
    that names no project has its snapshots filed under whichever folder it was in.
    """
    known = [Path(project) for project in projects]
    work_tree = _work_tree(folder)
    holders = [project for project in known if folder.is_relative_to(project)]
    if work_tree:
        below = [each for each in known if each.is_relative_to(folder) and _work_tree(each) == work_tree]
        above = [each for each in holders if each.is_relative_to(work_tree)]
        if below or above:
            return [str(project) for project in {*below, *above}]
        # A session that was started in the home folder does not make all repositories one project.
        holders = [project for project in holders if not Path.home().is_relative_to(project)]
    return [str(max(holders))] if holders else []


def _work_tree(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)
