"""Fetches a url once, and believes it only if it has the declared checksum."""

import logging

from regmill.files import DOWNLOADS
from regmill.problems import Problem


def download(url: str, sha256: str) -> str:
    import pooch

    pooch.get_logger().setLevel(logging.ERROR)
    try:
        return str(pooch.retrieve(url, f"sha256:{sha256}", fname=sha256, path=DOWNLOADS))
    except OSError as error:
        raise Problem(f"{url} could not be fetched ({error}). Check the address and the connection.", "url") from None
    except ValueError as error:
        found = str(error).partition("but got ")[2][:64]
        message = f"the file at {url} has the sha256 {found}. If that file is the one you want, write this value."
        raise Problem(message, "sha256") from None
