"""Redraws the pictures of docs/figures.md from the config on that page, small enough to commit."""

import re
import tempfile

from PIL import Image

from support import ROOT, Project

WIDTH, COLOURS = 600, 40

if __name__ == "__main__":
    page = (ROOT / "docs/figures.md").read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder:
        project = Project(folder)
        project.write("config/config.yaml", "".join(re.findall(r"config.yaml -->\n```yaml\n(.*?)```", page, re.DOTALL)))
        for file in project.compute().root.glob("results/figures/*.png"):
            picture = Image.open(file)
            picture.thumbnail((WIDTH, WIDTH), Image.Resampling.BOX)
            picture.quantize(COLOURS, Image.Quantize.FASTOCTREE).save(ROOT / "docs/gallery" / file.name, optimize=True)
