"""What one check of the mean hands back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from regmill.analysis.appraisal.trial import Trial
from regmill.records.findings import Finding, Step

LEAST_SHARE = 0.01  # of the residual variation, that a fault of the mean has to explain
Mend = tuple[Step, Trial | None]


@dataclass(frozen=True)
class Lead:
    finding: Finding
    share: float = 0.0  # the lead that explains most is followed first
    mends: Callable[[], Iterable[Mend]] = tuple  # the best first; each is fitted only when it is reached
