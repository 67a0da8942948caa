"""The library's messages, in the words of a Python call."""

import re

# What stands in quotes is the user's text, or a command for the shell.
_QUOTED_OR_FLAG = re.compile(r'"(?:\\.|[^"\\])*"|`[^`]*`|(?<![^\s(])--([a-z][a-z0-9-]*)')


def with_keywords(message: str) -> str:
    """With `weight_decay` for each flag such as --weight-decay."""
    return _QUOTED_OR_FLAG.sub(
        lambda found: f"`{found[1].replace('-', '_')}`" if found[1] else found[0], message
    )
