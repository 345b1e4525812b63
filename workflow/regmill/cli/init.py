"""regmill init."""

import io
import json
import os
from argparse import Namespace
from pathlib import Path

from regmill import packaged
from regmill.cli.schema import config_schema
from regmill.engine.workspace import DEFAULT_CONFIG
from regmill.problems import Problem, UsageError

# Where each file goes, and where the package has it.
_FILES = {
    DEFAULT_CONFIG: "starter/config.yaml",
    "slides/lecture.md": "starter/lecture.md",
    "Snakefile": "starter/Snakefile",
    "profiles/default/config.yaml": "profiles/default/config.yaml",
    ".github/workflows/regmill.yml": "starter/github-workflow.yml",
    ".gitignore": "starter/gitignore",
}


def run(arguments: Namespace) -> int:
    root = Path(arguments.folder)
    files = {name: Path(packaged(source)).read_bytes() for name, source in _FILES.items()}
    files |= {"config/config.schema.json": config_schema(), "requirements.txt": _requirement().encode()}
    if arguments.data:
        files |= _from_data(Path(arguments.data), root)
    if arguments.example or (root / DEFAULT_CONFIG).exists():
        del files["slides/lecture.md"]  # it shows the numbers of another config
    if arguments.example:
        files |= _from_example(arguments.example, root)
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        try:
            with open(root / name, "xb") as file:
                file.write(content)
            print(f"wrote {name}")
        except FileExistsError:
            print(f"kept  {name}")
    if arguments.data:
        print("The .gitignore of init keeps data/ out of git. It says what to change if CI may have the data.")
    print(f"Next: {'' if arguments.folder == '.' else f'cd {arguments.folder}, then '}regmill build")
    return 0


def _requirement() -> str:
    """Where CI gets regmill: from where this one came, if that is an address."""
    from importlib.metadata import distribution

    origin = json.loads(distribution("regmill").read_text("direct_url.json") or "{}")
    if not origin.get("url", "").startswith(("https:", "ssh:")):
        return "# Say here where CI gets regmill: the path of a wheel, or regmill @ git+https://HOST/regmill@COMMIT\n"
    if vcs := origin.get("vcs_info"):
        return f"regmill @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}\n"
    return f"regmill @ {origin['url']}\n"


def _from_example(name: str, root: Path) -> dict[str, bytes]:
    for own in (DEFAULT_CONFIG, "Snakefile"):  # without either, the rest would not build
        if (root / own).exists():
            raise UsageError(f"{root / own} exists, and init overwrites nothing. Name a new folder for the {name}.")
    folder = Path(packaged(f"examples/{name}"))
    files = (file for file in sorted(folder.rglob("*")) if file.is_file() and "__pycache__" not in file.parts)
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def _from_data(file: Path, root: Path) -> dict[str, bytes]:
    from regmill.data.dataset import typed_table
    from regmill.data.options import Reading
    from regmill.data.readers import read_file
    from regmill.files import UserFile, file_digests
    from regmill.present.first_config import first_project

    if (root / DEFAULT_CONFIG).exists():
        raise UsageError(
            f"{root / DEFAULT_CONFIG} exists, and init overwrites nothing. Add {file} to it, or name a new folder."
        )
    if not file.is_file():
        raise UsageError(f"There is no file {file}. Give --data the path of a data file.")
    inside = file.resolve().is_relative_to(root.resolve())
    path = Path(os.path.relpath(file.resolve(), root.resolve())).as_posix() if inside else f"data/{file.name}"
    try:
        content = UserFile(str(file), str(file), *file_digests(str(file))).read()
        source = read_file(io.BytesIO(content), file.name, Reading())
        config, deck = first_project(path, source.reading, typed_table(source, Reading()))
    except Problem as problem:
        raise UsageError(f"{file}: {problem.message}\nRun `regmill init` alone, and give that in its config.") from None
    if not inside and (root / path).exists() and (root / path).read_bytes() != content:
        raise UsageError(f"{root / path} exists and is another file. Rename one of them.")
    return {DEFAULT_CONFIG: config.encode(), "slides/lecture.md": deck.encode()} | ({} if inside else {path: content})
