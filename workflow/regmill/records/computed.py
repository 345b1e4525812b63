"""What is known of a computed column, such as lag(x), without computing it."""

from itertools import pairwise

from regmill.config.expression import Node, calls_within
from regmill.config.names import tidy
from regmill.problems import Problem

IN_TIME = ("lag", "lead", "diff", "cumsum")


def reads_time(tree: Node) -> bool:
    return any(call.calls(*IN_TIME) for call in calls_within(tree))


def source_column(tree: Node) -> str | None:
    """The column whose unit and levels an expression keeps: x for x, lag(x) and mean(x), but not for log(x)."""
    if not (call := tree.unfolded):
        return tree.value if tree.kind == "name" else None
    keeps = call.calls("lag", "lead", "diff", "mean", "median", "quantile", "min", "max", "sd", "sum", "cumsum")
    return source_column(call.args[0]) if keeps else None


def own_levels(tree: Node) -> list[str] | None:
    """The labels of bin(), in their order, where those are the expression's values."""
    if not (call := tree.unfolded):
        return None
    return bin_labels(call) if call.calls("bin") else own_levels(call.args[0]) if call.calls("lag", "lead") else None


def bin_labels(call: Node) -> list[str]:
    breaks = [str(one) for one in call.args[1].args] if call.args[1].kind == "list" else []
    if not breaks:
        raise Problem(f"in {call}, give the breaks as a list, such as [18, 65].")
    if len(call.args) == 2:
        return [f"<{breaks[0]}", *(f"[{low}, {high})" for low, high in pairwise(breaks)), f"≥{breaks[-1]}"]
    labels = [tidy(one.value) for one in call.args[2].args if one.kind == "text"]
    if not len(set(labels)) == len(call.args[2].args) == len(breaks) + 1:
        raise Problem(
            f"in {call}, give {len(breaks) + 1} different labels in quotes: one below the first break, and one from "
            "each break on."
        )
    return labels


def needs_time(subject: object) -> str:
    return (
        f"{subject} needs the order of the rows. Give the dataset time: COLUMN, or a panel: with its unit and time. "
        "If the rows are in order already, derive t: row_number() and set time: t."
    )
