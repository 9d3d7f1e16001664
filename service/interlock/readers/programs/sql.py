"""The statements in SQL text that destroy data."""

import re
from collections.abc import Iterator

from interlock.model.text import UNKNOWN
from interlock.readers.limits import MAX_NESTING, LimitError

DROP_WORDS = "drop|truncate"
"""A regular expression that all text with a drop holds, in some case."""
WRITE_WORDS = "delete|update"
"""The same for a write to every row."""

_CLIENT_COMMAND = re.compile(r"^[ \t]*(?:\\|\.[a-z]).*$|\\[gG]\b|^[ \t]*(?i:go)[ \t]*$", re.MULTILINE)
"""What a client acts on itself, and what so ends a statement: `\\c shop`, `.mode csv`, `\\G` or `GO`."""
_BODY_QUOTE = re.compile(r"\$\w*\$|\A'|'\Z")
_RUN_BY_MYSQL = re.compile(r"/\*!\d*")
_ONLY_EXPLAINS = re.compile(r"\bexplain\s*\((?:(?!analy)[\w\s,])++\)", re.IGNORECASE)
_STRING, _NAME = "'", "_"
_TAKES_THE_REST = ("DO", "EXPLAIN", "EXECUTE", "EXEC", "PRINT")
_STARTS = frozenset({"(", ")", ";", "ANALYZE", "VERBOSE", "BEGIN", "THEN", "ELSE", "LOOP"})
"""A statement may start after one of these."""
_OBJECTS = frozenset({"TABLE", "DATABASE", "SCHEMA", "KEYSPACE"})
"""`DROP` or `TRUNCATE` with one of these is a statement even with no semicolon before it, as T-SQL allows."""
_NAMES_A_PRIVILEGE = frozenset({"GRANT", "REVOKE", "DENY", "EXPLAIN", "SHOW", "CREATE"})
"""In a statement that starts with one of these, such words are not run."""
_HOLDS_NO_DATA = frozenset({"CONSTRAINT", "DEFAULT", "NOT", "INDEX", "FOREIGN", "CHECK", "KEY", "PRIMARY"})
_FILTERS = frozenset({"WHERE", "LIMIT", "JOIN", "TOP"})
_ALWAYS_TRUE = ("TRUE", "1", "1 = 1", "ID IS NOT NULL", "ID > 0", "ID >= 0")
_LONGEST_SUCH_TEST = max(len(test.split()) for test in _ALWAYS_TRUE)


def drops(text: str, dialect: str = "mysql") -> Iterator[str]:
    """Each statement that drops or truncates, by its first words. `dialect` is a name that sqlglot knows."""
    if not re.search(DROP_WORDS, text, re.IGNORECASE):
        return
    words = _statement_words(text, dialect)
    first_word = ""
    is_altering = False
    for before, word, after in zip([";", *words], words, [*words[1:], ";"], strict=False):
        if before == ";":
            first_word, is_altering = word, False
        is_altering = is_altering or word == "ALTER"
        if word not in ("DROP", "TRUNCATE") or after in ("(", ")"):
            continue
        if before in _STARTS or (after in _OBJECTS and first_word not in _NAMES_A_PRIVILEGE):
            yield f"DROP {after}" if word == "DROP" else word
        elif word == "DROP" and is_altering and after not in _HOLDS_NO_DATA:
            yield "DROP COLUMN"


def unfiltered_writes(text: str, dialect: str = "mysql") -> Iterator[str]:
    """`DELETE` or `UPDATE`, for each such statement that changes every row."""
    if not re.search(WRITE_WORDS, text, re.IGNORECASE):
        return
    words = [";", *_statement_words(text, dialect), ";"]
    verbs = [""]  # At each depth of parentheses, the DELETE or UPDATE that nothing has limited yet.
    first_word = ""
    for at, word in enumerate(words):
        if words[at - 1] == ";":
            first_word = word
        starts_write = _starts_write(words, at, first_word)
        if word in (")", ";") or starts_write:
            if verb := verbs.pop():
                yield verb
            if starts_write or not verbs:
                verbs.append(word if starts_write else "")
        elif word == "(":
            verbs.append("")
        elif word in _FILTERS and not _is_always_true(words, at):
            verbs[-1] = ""


def _starts_write(words: list[str], at: int, first_word: str) -> bool:
    if words[at] not in ("DELETE", "UPDATE") or words[at + 1] == "SET":
        return False
    if words[at - 1] in _STARTS:
        return True
    is_whole_phrase = words[at : at + 2] in (["DELETE", "FROM"], ["DELETE", "WHERE"]) or words[
        at + 2 : at + 3
    ] == ["SET"]
    return is_whole_phrase and words[at - 1] != "ON" and first_word not in _NAMES_A_PRIVILEGE


def _is_always_true(words: list[str], at: int) -> bool:
    """Whether the filter at `at` is `WHERE 1 = 1` or the like, and so spares no row."""
    following = words[at + 1 : at + _LONGEST_SUCH_TEST + 2]
    if words[at] != "WHERE" or ";" not in following:
        return False
    match words[max(at - 4, 0) : at], following[: following.index(";")]:
        case ["SET", column, "=", "NULL"], [tested, "IS", "NOT", "NULL"] if tested == column:
            return True
        case _, test:
            return " ".join(test) in _ALWAYS_TRUE


def _statement_words(text: str, dialect: str) -> list[str]:
    sql = _CLIENT_COMMAND.sub(";", text.replace(UNKNOWN, _NAME))
    sql = _ONLY_EXPLAINS.sub("EXPLAIN ", _RUN_BY_MYSQL.sub(" ", sql))
    return _words(sql, dialect, depth=0)


def _words(sql: str, dialect: str, depth: int) -> list[str]:
    """Keywords, names and punctuation in upper case, with no comments, and with strings as `_STRING`."""
    from sqlglot import Dialect, TokenType  # It takes 100 ms to import, and few commands need it.
    from sqlglot.errors import TokenError

    if depth > MAX_NESTING:
        raise LimitError(f"its SQL nests more than {MAX_NESTING} levels deep")
    try:
        tokens = Dialect.get_or_raise(dialect).tokenizer().tokenize(sql)
    except TokenError:  # The client runs the statements before the fault.
        return re.findall(r"\w+|\S", sql.upper())
    words: list[str] = []
    for token in tokens:
        if token.token_type == TokenType.IDENTIFIER:
            words.append(_NAME)
        elif token.token_type not in (TokenType.STRING, TokenType.HEREDOC_STRING, TokenType.NATIONAL_STRING):
            words += token.text.upper().split()
        elif words and words[-1] in _TAKES_THE_REST and len(token.text) < len(sql):
            # The tokenizer leaves all that follows these words as one string.
            is_run = words[-1] not in ("EXPLAIN", "PRINT")
            body = ";" + _BODY_QUOTE.sub(";", token.text) if is_run else f"{_NAME} {token.text}"
            words += _words(body, dialect, depth + 1)
        else:
            words.append(_STRING)
    return words
