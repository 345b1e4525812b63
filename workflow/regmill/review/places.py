"""Where the documents show each number."""

from collections import defaultdict

from regmill.engine.ledger import Ledger
from regmill.present.keys import resolve
from regmill.problems import Problem
from regmill.records.documents import Use
from regmill.stages.numbers import Numbers
from regmill.stages.protocol import NotReady
from regmill.stages.scan import scan_of
from regmill.stages.showable import find_equation, find_figure, find_table


class Places:
    def __init__(self, ledger: Ledger) -> None:
        self.of_key: dict[str, list[str]] = defaultdict(list)
        self.formats: dict[str, str | None] = {}
        self.of_entry: dict[str, list[str]] = defaultdict(list)  # through a table or a figure, by 'section.name'
        self.of_table: dict[str, list[str]] = defaultdict(list)
        self.ledger, self.numbers = ledger, Numbers.of(ledger)
        for path in ledger.project.config.documents:
            if ledger.is_done(scan := scan_of(path)):
                for use in ledger.record(scan).uses:
                    try:
                        self._add(use, path + use.place)
                    except (NotReady, Problem):  # the build has reported it
                        continue
                for section, name, place in ledger.record(scan).includes:
                    self._add_entry(section, name, path + place)

    def _add(self, use: Use, place: str) -> None:
        if use.kind == "number":
            key = use.key
            key = ".".join(resolve(self.numbers.tree, f"numbers.{key}" if key in self.numbers.config.numbers else key))
            self.of_key[key].append(place)
            self.formats.setdefault(key, use.format or self.numbers.format_of(key))
        elif use.kind == "equation":
            self._add_entry("models", find_equation(self.ledger, use.key)[0].name, f"{place} ({use.text})")
        else:
            task = find_table(self.ledger, use.key)[0] if use.kind == "table" else find_figure(self.ledger, use.key)
            self._add_entry(task.section, task.name, f"{place} ({use.text})")

    def _add_entry(self, section: str, name: str, place: str) -> None:
        self.of_table[f"{section}.{name}"].append(place)
        lineup = self.numbers.config.tables.get(name) if section == "tables" else None
        for entry in [f"models.{model}" for model in lineup.models] if lineup else [f"{section}.{name}"]:
            self.of_entry[entry].append(place)
