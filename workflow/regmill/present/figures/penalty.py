"""The path of a penalised fit."""

import numpy as np

from regmill.present.figures.lettering import shorten
from regmill.present.figures.panel import blend
from regmill.present.figures.scales import Axis
from regmill.present.figures.sheet import NothingToDraw, Sheet
from regmill.present.figures.subject import Subject
from regmill.present.labels import coefficient_label


def penalty(subject: Subject) -> Sheet:
    if (path := subject.record.path) is None:
        raise NothingToDraw("penalty")
    voice, chosen, x = subject.look.voice, np.log10(subject.record.numbers["lambda"]), np.log10(path.strengths)
    sheet, curves, label = (
        Sheet(subject.look, 2 if path.errors else 1),
        np.array(path.coefficients),
        voice("log10 lambda"),
    )
    panel, room_for_names = sheet.panels[0], x[-1] - 0.5 * np.ptp(x)
    panel.frame(
        voice("Coefficient path"), Axis(label, x, [chosen, room_for_names]), Axis(voice("Coefficient per SD"), curves)
    )
    largest = np.argsort(-np.abs(curves[:, -1]), kind="stable")[: len(panel.colours)].tolist()
    faint = blend(panel.grey, subject.look.style.background, 0.5)
    for index, curve in enumerate(curves):
        panel.line(x, curve, panel.colours[largest.index(index)] if index in largest else faint, linewidth=2)
    if subject.look.controls.labels != 0:
        names = [coefficient_label(subject.record.coefficients[index + 1], subject.labels, voice) for index in largest]
        panel.name_points([x[-1]] * len(names), curves[largest, -1], [shorten(one, 14) for one in names], ringed=False)
        panel.names_leftwards = True
    if path.errors:
        (errors, spread), panel = np.array(path.errors), sheet.panels[1]
        up = Axis(voice("Mean squared error"), errors, [errors - spread, errors + spread])
        panel.frame(voice("Cross-validation"), Axis(label, x), up)
        if subject.look.controls.shows("confidence"):
            panel.band(x, errors - spread, errors + spread, panel.main, 0.2, voice("±1 standard error"))
        panel.line(x, errors, panel.main)
    for panel in sheet.panels:
        panel.guide(x=chosen, label=voice("Lambda used"))
    return sheet
