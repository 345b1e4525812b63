import copy
import subprocess
import sys

import pytest

from regmill.engine.deferred import deferred


@pytest.fixture
def library(tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text("class Shape: sides = 4\nsquare = Shape()\ndef twice(x): return 2 * x\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield "slow_library"
    sys.modules.pop("slow_library", None)


def test_a_deferred_module_is_imported_when_it_is_used(library):
    with deferred(library):
        import slow_library
        from slow_library import square, twice
    assert library not in sys.modules
    assert (twice(x=3), copy.deepcopy(square).sides) == (6, 4)
    assert slow_library.square is sys.modules[library].square


def test_a_class_is_always_the_real_one(library):
    with deferred(library):
        from slow_library import Shape
    assert Shape is sys.modules[library].Shape


def test_a_workers_artists_lack_only_their_help():
    code = "from regmill.engine import worker; worker._preload(3); from matplotlib import artist, patches\n"
    code += "box = patches.Rectangle((0, 0), 1, 1); box.set(lw=3)\n"
    code += "print(box.get_linewidth(), 'hatch' in patches.Rectangle.__init__.__doc__, 'hatch' in artist.kwdoc(box))"
    said = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert said.split() == ["3.0", "False", "True"]


def test_a_worker_starts_without_what_it_seldom_uses():
    code = "import sys; from regmill.engine import worker; worker._preload(3); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"statsmodels.regression.linear_model", "statsmodels.genmod.families", "matplotlib.figure"} <= set(loaded)
    assert not {"scipy.stats", "scipy.optimize", "formulaic", "numpy.f2py"} & set(loaded)
