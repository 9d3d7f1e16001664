"""What Gemini CLI and its fork, Qwen Code, have in common in their settings."""

import os
from pathlib import Path

from interlock.agents.settings.documents import Document, JsonDocument
from interlock.agents.settings.layout import Layout, SettingsFiles


class GeminiFamilyLayout(Layout):
    """The user, the project and the system each have one file, which is JSON with comments."""

    ticks_per_second = 1000
    project_folder: str
    system_files: tuple[str, ...]
    system_file_variable: str
    """It names a file to read in place of `system_files`."""

    def user_folder(self) -> Path:
        raise NotImplementedError

    def files(self, project: Path | None) -> SettingsFiles:
        file = (project / self.project_folder if project else self.user_folder()) / "settings.json"
        return SettingsFiles(file, file)

    def open(self, path: Path) -> Document:
        return JsonDocument(path, comments=True)

    def files_in_force(self, project: Path) -> list[Path]:
        moved = os.environ.get(self.system_file_variable)
        system = map(Path, [moved] if moved else self.system_files)
        return [self.files(None).hooks, self.files(project).hooks, *system]
