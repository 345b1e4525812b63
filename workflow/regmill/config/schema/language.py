"""The keys under words."""

from collections.abc import Collection, Iterator

from regmill.language.voice import BLANK, Language, catalogue, in_english
from regmill.problems import Problem, suggest


def unusable_words(words: dict[str, str], language: Language, labels: Collection[str]) -> Iterator[Problem]:
    """Each replaces a phrase of the catalogue, or one of the config's own labels and units."""
    for phrase, own in words.items():
        if (english := in_english(phrase)) is None:
            if phrase not in labels:
                known = [*labels, *catalogue(), *(forms[language] for forms in catalogue().values())]
                message = f"no table or figure says '{phrase}', and it is no label or unit in the config."
                yield Problem(f"{message} {suggest(phrase, known)}", "words", phrase)
        elif unknown := set(BLANK.findall(own)) - set(BLANK.findall(english)):
            yield Problem(f"'{phrase}' has no {{{min(unknown)}}} to fill in. Remove it.", "words", phrase)
