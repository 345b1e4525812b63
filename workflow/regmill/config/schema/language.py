"""The keys under words."""

from typing import Annotated

from regmill.config.schema.base import checked
from regmill.language.voice import BLANK, catalogue
from regmill.problems import Problem, suggest


def _in_english(words: dict[str, str]) -> dict[str, str]:
    """A phrase may be named in any of the languages, as it is printed."""
    known = {form: english for english, forms in catalogue().items() for form in forms.values()} if words else {}
    found = {}
    for phrase, own in words.items():
        if phrase not in known:
            raise Problem(f"no table or figure says '{phrase}'. {suggest(phrase, known)}")
        english = phrase if phrase in catalogue() else known[phrase]
        if unknown := set(BLANK.findall(own)) - set(BLANK.findall(english)):
            raise Problem(f"'{phrase}' has no {{{min(unknown)}}} to fill in. Remove it.")
        found[english] = own
    return found


Words = Annotated[dict[str, str], checked(_in_english)]
