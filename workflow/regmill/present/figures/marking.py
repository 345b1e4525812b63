"""Chosen rows, with their residuals drawn."""

import numpy as np

from regmill.present.figures.panel import EVERY_MARK_UP_TO, Panel
from regmill.present.figures.subject import Subject
from regmill.present.number_text import signed
from regmill.problems import Problem


def mark_residuals(panel: Panel, subject: Subject, x: np.ndarray, fitted: np.ndarray, y: np.ndarray) -> bool:
    """Whether the figure asks for any."""
    wanted, voice = subject.choices.mark, subject.look.voice
    if wanted == ("all",):
        if len(x) > EVERY_MARK_UP_TO:
            raise Problem(f"the residuals of {len(x):,} rows would hide one another. Name a few.", "mark")
        panel.segments((x, fitted), (x, y), panel.grey, voice("Residual"), linewidth=1.1, zorder=1.9)
    elif wanted:
        rows = np.array(subject.rows.find(wanted, "mark"))
        panel.segments((x[rows], fitted[rows]), (x[rows], y[rows]), panel.colours[2], voice("Residual"), zorder=3.5)
        panel.marks(x[rows], fitted[rows], panel.colours[2], 9, marker="_", mew=2, zorder=3.5)
        sizes = [signed(float(y[row] - fitted[row]), "+.3g", voice.decimal) for row in rows]
        names = [f"{subject.rows.text(row)} ({size})" for row, size in zip(rows, sizes, strict=True)]
        panel.name_points(x[rows], y[rows], names if subject.look.controls.labels != 0 else [""] * len(rows))
    return bool(wanted) and subject.look.controls.labels is None
