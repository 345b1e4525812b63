"""YAML to plain values with their lines, by the YAML 1.2 rules under which NO is text and 1e-3 a number.

libyaml parses; typing is done here because PyYAML's own follows YAML 1.1 and lets duplicate keys pass.
"""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from regmill import limits
from regmill.problems import ConfigPath

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
# Leading zeros mark a code, such as the level 01, so those stay text.
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]{0,30})(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?")


class YamlError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass
class Tree:
    value: Any = None
    lines: dict[ConfigPath, int] = field(default_factory=dict)
    duplicates: list[YamlError] = field(default_factory=list)

    def line(self, path: ConfigPath) -> int:
        """The line of a key, or of the nearest key above it that the file has."""
        return next((self.lines[path[:end]] for end in range(len(path), 0, -1) if path[:end] in self.lines), 1)


def read_yaml(text: str) -> Tree:
    # Text pasted from a web page has no-break spaces where YAML needs plain ones: in indents, and after a key.
    text = re.sub(r"(?m)^[ \xa0-]+|(?<=\w:)\xa0", lambda found: found[0].replace("\xa0", " "), text)
    try:
        _refuse_deep_nesting(text)
        root = yaml.compose(text, _LOADER)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YamlError(
            line,
            f"this is not valid YAML: {error.problem} {error.context or ''}".strip()
            + ". Indent with spaces, and put quotes around a value that has ': ', brackets, backticks or commas.",
        ) from None
    except yaml.YAMLError:
        raise YamlError(1, "this is not a YAML text: it holds control characters. Save it as plain text.") from None
    tree = Tree()
    tree.value = None if root is None else _Builder(tree).value(root, ())
    return tree


def _refuse_deep_nesting(text: str) -> None:
    """Composing recurses in C, so depth is measured first on the flat stream of events."""
    depth = 0
    for event in yaml.parse(text, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > limits.NESTING:
            raise _too_deep(event)


def _too_deep(part: Any) -> YamlError:
    return YamlError(part.start_mark.line + 1, f"values nest more than {limits.NESTING} deep. Flatten them.")


def _names_a_level(path: ConfigPath) -> bool:
    """As numbers, the levels 1.1 and 1.10 would be one."""
    return path[2:3] == ("columns",) and path[4:5] in (("reference",), ("levels",))


class _Builder:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.count = 0

    def value(self, node: yaml.Node, path: ConfigPath) -> Any:
        self.count += 1
        line = node.start_mark.line + 1
        if self.count > limits.CONFIG_VALUES:
            raise YamlError(line, f"the config has more than {limits.CONFIG_VALUES:,} values. Split it.")
        if len(path) > limits.NESTING:
            raise _too_deep(node)
        if not node.tag.endswith((":str", ":seq", ":map")):
            raise YamlError(line, f"the YAML tag {node.tag} is not supported. Remove it, or quote the value.")
        self.tree.lines.setdefault(path, line)
        if isinstance(node, yaml.MappingNode):
            return self.mapping(node, path)
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*path, index)) for index, item in enumerate(node.value)]
        text: str = node.value
        if isinstance(node, yaml.ScalarNode) and node.style:
            return text
        if _NUMBER.fullmatch(text) and not _names_a_level(path):
            return int(text) if text.lstrip("+-").isdigit() else float(text)
        return _WORDS.get(text.lower(), text)

    def mapping(self, node: yaml.MappingNode, path: ConfigPath) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, item in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise YamlError(line, "a key must be a plain name. Put quotes around a value that has braces.")
            if key.value == "<<":
                for source in item.value if isinstance(item, yaml.SequenceNode) else [item]:
                    inherited = self.value(source, (*path, "<<"))
                    if not isinstance(inherited, dict):
                        raise YamlError(line, "<< takes the alias of a mapping.")
                    merged = inherited | merged
            elif key.value in own:
                first = self.tree.lines[(*path, key.value)]
                message = f"duplicate key '{key.value}', first given on line {first}. Rename or remove one."
                self.tree.duplicates.append(YamlError(line, message))
            else:
                self.tree.lines[(*path, key.value)] = line
                own[key.value] = self.value(item, (*path, key.value))
        return merged | own
