"""Values as a config would write them."""

import json
import re

_WORDS = {"null", "true", "false"}


def scalar_text(text: str) -> str:
    """After a key. It is in quotes where YAML would read it as something else."""
    return (
        text if re.match(r"\w", text) and not re.search(r": | #|[{}]", text) else json.dumps(text, ensure_ascii=False)
    )


def name_text(name: str) -> str:
    """Inside brackets or braces."""
    is_plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in _WORDS
    return name if is_plain else json.dumps(name, ensure_ascii=False)
