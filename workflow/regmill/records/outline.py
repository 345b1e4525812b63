"""The shape of a document, beside its placeholders."""

import re
from bisect import bisect_right

from msgspec import Struct


class Outline(Struct, frozen=True):
    titles: list[tuple[int, str]]  # the line, slide or paragraph from which each holds
    includes: list[tuple[str, str]]  # the path of each file that it includes or links to, and the place

    def title_at(self, place: str) -> str:
        found = re.match(r"(?::|, slide |, paragraph )(\d+)", place)
        index = bisect_right(self.titles, int(found[1]), key=lambda title: title[0]) if found else 0
        return self.titles[index - 1][1] if index else ""
