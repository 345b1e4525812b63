"""Predictors that `derive` makes from other predictors, such as a square or a product made by hand."""

from regmill.config.expression import DRAWS, Node, parse_expression
from regmill.config.names import match_column
from regmill.config.schema.datasets import Dataset

_LONGEST = 400  # characters of a definition, after those that it uses are put in


def definitions_in(datasets: dict[str, Dataset], name: str | None) -> dict[str, str]:
    """The last of each column. A later step may undo one, so whoever follows it checks it against the rows."""
    lineage: dict[str, Dataset] = {}
    while name in datasets and name not in lineage:
        lineage[name], name = datasets[name], datasets[name].parent
    groups = [own for one in reversed(lineage.values()) for own in (*(step.derive for step in one.steps), one.derive)]
    return {column: text for own in groups if own for column, text in own.items()}


def derived_predictors(definitions: dict[str, str], predictors: list[str]) -> list[tuple[str, str]]:
    """Each with its definition, in the predictors that are not derived from the others."""
    known: dict[str, Node] = {}  # in the order of definition, so each can use those before it

    def in_predictors(node: Node) -> Node | None:
        if node.kind == "name":
            column, predictor = match_column(node.value, known), match_column(node.value, predictors)
            return known[column] if column else node._replace(value=predictor) if predictor else None
        args = [found for arg in node.args if (found := in_predictors(arg))]
        return node._replace(args=tuple(args)) if len(args) == len(node.args) and not node.calls(*DRAWS) else None

    for column, text in definitions.items():
        tree = in_predictors(parse_expression(text))
        if tree and tree.names() and not match_column(column, tree.names()) and len(str(tree)) < _LONGEST:
            known[column] = tree
    return [(name, str(known[made])) for name in predictors if (made := match_column(name, known))]
