import io

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from regmill.present.figures.raster import as_png


@pytest.mark.parametrize("angle", [0, 40, 90])
@pytest.mark.parametrize("colour", ["black", "#e0d0ff"])
def test_a_png_has_the_pixels_that_matplotlib_draws(angle, colour):
    figure = Figure((3.25, 2.5), 120, facecolor="#406080")
    for place, text in enumerate(["Åge (yéars) jq", " ", "−1.5", "−1.5"]):
        figure.text(
            40 + 70 * place, 30 + 20 * place, text, transform=None, color=colour, rotation=angle, rotation_mode="anchor"
        )
    (canvas := FigureCanvasAgg(figure)).draw()
    picture = Image.open(io.BytesIO(as_png(figure)))
    assert picture.info["dpi"] == pytest.approx((120, 120), abs=0.1)
    expected = np.asarray(canvas.buffer_rgba())[..., :3].astype(int)
    assert np.ptp(expected[..., 0]) > 50 and np.abs(np.asarray(picture) - expected).max() <= 3
