"""The keys that ask for figures."""

from typing import Literal

ModelFigure = Literal[
    "diagnostics", "cooks", "scatter", "histogram", "residuals", "order", "added_variable", "partial_residual",
    "influence", "binned", "coefficients", "penalty",
]  # fmt: skip
