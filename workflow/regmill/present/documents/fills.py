"""What takes a placeholder's place."""

from collections.abc import Mapping
from dataclasses import dataclass

from regmill.present.equation import Equation
from regmill.present.tables.neutral import Table


@dataclass(frozen=True)
class Picture:
    file: str  # under the results
    alt: str
    stored: str  # where its bytes can be read now


Fill = str | Equation | Table | Picture  # a str is a number, or a text, as it is printed
Fills = Mapping[str, Fill]  # by what stands between the braces
