"""The tools that agents bring with them, and the names of their arguments.

The agents are Claude Code, Codex, Gemini CLI, Copilot CLI, Cursor, Pi, OpenCode, Qwen Code, Kimi CLI, Hermes
and VS Code. Names are compared without case, `_` or `-`, so `write_file` stands for `WriteFile` too.
"""

from enum import Enum, auto

from interlock.readers.tools.use import keys


class Kind(Enum):
    SHELL = auto()
    POWERSHELL = auto()
    READ = auto()
    READ_MANY = auto()
    """It takes globs and folders."""
    SEARCH = auto()
    WRITE = auto()
    EDIT = auto()
    NOTEBOOK_EDIT = auto()
    DELETE = auto()
    PATCH = auto()
    EDITOR = auto()
    """Its `command` argument says whether it views, creates or edits."""
    FETCH = auto()
    TEXT = auto()
    """Its arguments are only text, whatever their names."""


_NAMES = {
    Kind.SHELL: "Bash Shell run_shell_command exec_command shell_command local_shell terminal run_in_terminal"
    " run_terminal_cmd monitor",
    Kind.POWERSHELL: "PowerShell pwsh",
    Kind.READ: "Read view read_file ReadMediaFile NotebookRead view_image",
    Kind.READ_MANY: "read_many_files",
    Kind.SEARCH: "Grep grep_search search_file_content search_files rg",
    Kind.WRITE: "Write write_file create create_file write_to_file",
    Kind.EDIT: "Edit MultiEdit replace str_replace StrReplaceFile edit_file search_replace"
    " replace_string_in_file multi_replace_string_in_file insert_edit_into_file",
    Kind.NOTEBOOK_EDIT: "NotebookEdit edit_notebook edit_notebook_file",
    Kind.DELETE: "Delete delete_file",
    Kind.PATCH: "apply_patch patch",
    Kind.EDITOR: "str_replace_editor str_replace_based_edit_tool",
    Kind.FETCH: "WebFetch FetchURL fetch_webpage",
    Kind.TEXT: "Glob LS list find list_directory list_dir file_search semantic_search codebase_search"
    " WebSearch google_web_search SearchWeb Task Agent delegate_task TodoWrite TodoRead write_todos"
    " SetTodoList update_plan ExitPlanMode EnterPlanMode AskUserQuestion ask_user Skill SlashCommand"
    " ToolSearch BashOutput TaskOutput save_memory report_intent run_vscode_command get_errors Think",
}
KINDS = {name: kind for kind, names in _NAMES.items() for name in keys(names)}

COMMON_WORDS = keys("create view replace patch delete read write edit monitor terminal search_files")
"""Other people's tools bear these names too. One with none of the arguments below is not the agent's own."""

SCRATCH_TOOLS = {"copilot": ("sql", "session_store_sql")}
"""By agent. They act only on a database of its own notes, which ends with the session."""

INTERLOCK_TOOLS = ("request_approval", "record_departure", "wait_for_user_ack")
"""They only ask about the command that they are given."""

PATH = keys(
    "file_path path notebook_path absolute_path target_file target_notebook file filename dir_path"
    " relative_path file_paths paths"
)
GLOBS = keys("paths include")
FILE_FILTER = keys("glob include include_pattern file_glob")
CONTENT = keys("content contents file_text")
OLD_TEXT = keys("old_string old_str old_text old")
NEW_TEXT = keys("new_string new_str new_text new new_source insert_text code code_edit new_code")
EDITS = keys("edits edit replacements")
"""Each holds one edit or a list of them, with the arguments above."""
PATCH = keys("patch patch_text input command diff")
COMMAND = keys("command cmd commands command_line cli_command shell_command")
FOLDER = keys("cwd workdir directory dir_path working_directory working_dir")
URL = keys("url urls")
