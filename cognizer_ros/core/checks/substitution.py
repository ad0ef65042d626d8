"""Writing values and other names into the text of a check."""

import re
from collections.abc import Callable

from cognizer_ros.core.checks.syntax import require_short
from cognizer_ros.core.si import NUMBER

# Quoted text, and a number with the unit behind it, are matched only to be left alone.
_TOKEN = re.compile(rf"""["“][^"”]*["”]|'[^']*'|{NUMBER}\s*°?\w*|(?P<name>[^\W\d]\w*)""")


def substitute(check: str, written: Callable[[str, str, str], str | None]) -> str:
    """`written` gets each name with the text before and after it, and gives `None` to keep it."""
    require_short(grown := len(check))

    def replaced(token: re.Match[str]) -> str:
        nonlocal grown
        before, after = check[: token.start()], check[token.end() :]
        if not token["name"] or (text := written(token["name"], before, after)) is None:
            return token[0]
        require_short(grown := grown + len(text) - len(token[0]))
        binds_tightly = before.endswith(("*", "/")) or after.startswith(("*", "/"))
        return f"({text})" if binds_tightly and not text.isidentifier() else text

    return _TOKEN.sub(replaced, check)


def names_in(check: str) -> list[str]:
    return [token["name"] for token in _TOKEN.finditer(check) if token["name"]]
