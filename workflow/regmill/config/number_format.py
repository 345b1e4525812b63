"""The grammar of a number's format."""

import re

from regmill.problems import Problem

FORMAT = re.compile(
    r"(?P<minus>−)?(?P<sign>\+)?(?P<thousands>,)?(?:(?:\.(?P<digits>[0-9]{1,2}))?(?P<kind>[feg%p])|(?P<whole>d))?"
)


def check_format(text: str) -> str:
    if not FORMAT.fullmatch(text):
        raise Problem(f"'{text}' is not a number format. Write one like ',.0f', '.1%', '.3g', '.2e', ',d' or 'p'.")
    return text
