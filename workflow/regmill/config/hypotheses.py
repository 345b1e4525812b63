"""Hypotheses: expressions in the keys of terms, and in fit(POINT)."""

from functools import lru_cache

from regmill.config.expression import COMPARISONS, Node, Parser
from regmill.problems import Problem

_NOT_NUMBERS = {*COMPARISONS, "and", "or", "not", "in", "not in"}


class _HypothesisParser(Parser):
    def call(self, function: str) -> Node:
        if function != "fit":
            return super().call(function)
        start = self.position
        while self.tokens[self.position][0] != "end" and self.next_sign() != ")":
            self.position += 1
        name = "".join(text for _, text in self.tokens[start : self.position]).strip("'\"`")
        self.expect(")")
        return Node("call", "fit", (Node("text", name),))


@lru_cache(maxsize=4096)
def parse_hypothesis(text: str) -> Node:
    """What is zero if it holds: the left side less the right, or the whole where it has no ==."""
    parser = _HypothesisParser(text)
    tree = parser.expression()
    parser.finish()
    if (tree.kind, tree.value) == ("operator", "=="):
        tree = tree._replace(value="-")
    if any(node.kind == "operator" and node.value in _NOT_NUMBERS for node in tree.walk()):
        raise Problem(f"'{text}' is not one equation. Write a == b, and a list of them for a joint test.")
    if not tree.names() and not points_in(tree):
        raise Problem(f"'{text}' names no term, so there is nothing to test.")
    return tree


def points_in(tree: Node) -> list[str]:
    return [node.args[0].value for node in tree.walk() if node.calls("fit")]
