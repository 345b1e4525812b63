"""How a build went."""

from dataclasses import dataclass, field


@dataclass
class Outcome:
    ran: list[dict[str, str]] = field(default_factory=list)  # stage, name, why
    cached: int = 0
    failed: list[dict[str, str]] = field(default_factory=list)  # stage, name, message
    blocked: list[str] = field(default_factory=list)  # names of what depends on a failure
    warnings: list[str] = field(default_factory=list)
    overtaken: bool = False  # a file was saved during the build
