import ast
import subprocess
import sys

from regmill.cli.schema import config_schema
from support import ROOT

PACKAGE = ROOT / "workflow/regmill"
# A package may import from its own row's left, and from the rows below.
LAYERS = [
    "cli",
    "notebook",
    "review",
    "engine",
    "stages",
    "present",
    "data",
    "analysis",
    "estimators",
    "records",
    "config",
]


def imports():
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            names = [node.module] if isinstance(node, ast.ImportFrom) else []
            for name in names or ([alias.name for alias in node.names] if isinstance(node, ast.Import) else []):
                yield file.relative_to(PACKAGE).parts[0].removesuffix(".py"), name, file.name


def rank(part):
    return LAYERS.index(part) if part in LAYERS else len(LAYERS)


def test_imports_point_one_way():
    own = [(part, name, file) for part, name, file in imports() if name.startswith("regmill.") and part != "__init__"]
    assert len(own) > 100
    assert [(file, name) for part, name, file in own if rank(name.split(".")[1]) < rank(part)] == []


def test_only_the_engine_knows_snakemake_and_statistics_knows_no_paths():
    assert {part for part, name, _ in imports() if name.startswith("snakemake")} == {"engine"}
    assert not {name for part, name, _ in imports() if part in ("analysis", "estimators")} & {
        "os",
        "pathlib",
        "regmill.files",
    }


def test_nothing_is_posix_only():
    assert not {name for _, name, _ in imports()} & {"fcntl", "pwd", "grp", "resource", "termios"}


def test_the_scheduling_process_never_loads_the_numeric_libraries():
    code = "import sys, regmill.cli.check, regmill.engine.runner; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pandas", "matplotlib", "snakemake"} & set(loaded)


def test_the_committed_schema_is_current():
    assert (ROOT / "config/config.schema.json").read_bytes() == config_schema()
