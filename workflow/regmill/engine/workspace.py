"""A project's folder, one of its configs, and where regmill keeps things for them."""

import os
from typing import NamedTuple

from regmill.files import CACHE, checksum
from regmill.problems import UsageError

DEFAULT_CONFIG = "config/config.yaml"
SNAKEFILES = ("Snakefile", "workflow/Snakefile")


class Workspace(NamedTuple):
    root: str  # absolute
    config: str  # from the root

    def path(self, *parts: str) -> str:
        return os.path.join(self.root, *parts)

    def cache(self, *parts: str) -> str:
        """The configs of one folder share it."""
        return os.path.join(self.root, CACHE, *parts)

    @property
    def own_cache(self) -> str:
        """This config's part of the cache, from the root."""
        usual = self.config == DEFAULT_CONFIG
        return f"{CACHE}/build" if usual else f"{CACHE}/build-{checksum(os.fsencode(self.config))[:12]}"


def find_workspace(given: str | None, here: str) -> Workspace:
    if given is None:
        root = here
        while not os.path.isfile(os.path.join(root, DEFAULT_CONFIG)):
            if root == (root := os.path.dirname(root)):
                raise UsageError(
                    f"There is no {DEFAULT_CONFIG} here or above. Run `regmill init`, or give --config FILE."
                )
        return Workspace(root, DEFAULT_CONFIG)
    config = os.path.abspath(os.path.join(here, given))
    if not os.path.isfile(config):
        raise UsageError(f"There is no file {given}. Give --config the path of a config.")
    folder = os.path.dirname(config)
    owners = [os.path.dirname(one) for one in (folder, os.path.dirname(folder)) if os.path.basename(one) == "config"]
    root = owners[0] if owners else here if config.startswith(os.path.join(here, "")) else folder
    return Workspace(root, os.path.relpath(config, root).replace(os.sep, "/"))
