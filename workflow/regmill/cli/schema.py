"""regmill schema."""

import sys
from argparse import Namespace

from regmill.config.grids import allow_for_each
from regmill.config.schema.project import Config
from regmill.files import to_json


def config_schema() -> bytes:
    schema = Config.model_json_schema()
    for entry in ("Model", "Selection"):
        schema["$defs"][entry].pop("required")  # a formula may come from defaults
    allow_for_each(schema)
    return to_json(schema, pretty=True)


def run(arguments: Namespace) -> int:
    sys.stdout.buffer.write(config_schema())
    return 0
