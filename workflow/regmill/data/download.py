"""Fetches a url once, and believes it only if it has the declared checksum.

A library's error quotes the whole url, token and all, so none of their words reach a message.
"""

import hashlib
import io
import logging
import re
from functools import partial
from pathlib import Path

from regmill.data.archives import unpack
from regmill.data.source import require_small
from regmill.files import file_digests
from regmill.privacy import public_address
from regmill.problems import Problem

_TIMEOUT_SECONDS = 30
_RETRIES = 3


def download(url: str, sha256: str, folder: str) -> str:
    import pooch

    pooch.get_logger().setLevel(logging.ERROR)
    logging.getLogger("urllib3").setLevel(logging.CRITICAL)
    fetch = partial(_fetch, sha256)
    return str(pooch.retrieve(url, f"sha256:{sha256}", fname=sha256, path=folder, downloader=fetch))


def _fetch(sha256: str, url: str, path: str, _: object) -> None:
    address = public_address(url)
    encoded = _save(url, path)
    if (found := file_digests(path)[0]) != sha256 and encoded:
        # A server that calls its answer gzip-encoded may have compressed a file, or be sending one that is a .gz.
        content = unpack(io.BytesIO(Path(path).read_bytes()), "", None)[0].getvalue()
        if (inner := hashlib.sha256(content).hexdigest()) == sha256 or not address.endswith(".gz"):
            Path(path).write_bytes(content)
            found = inner
    if found == sha256:
        return
    with open(path, "rb") as file:
        if re.search(rb"(?i)<!doctype html|<html[ >]", file.read(1000)):
            message = f"{address} gave a web page, perhaps a login, and not the data. Use a direct link to the file."
            raise Problem(message, "url")
    message = f"the file at {address} has the sha256 {found}. If that file is the one you want, write this value."
    raise Problem(message, "sha256")


def _save(url: str, path: str) -> bool:
    """The bytes as they were sent. Returns whether the server calls them gzip-encoded."""
    import requests
    import urllib3

    retries = urllib3.Retry(
        _RETRIES,
        status_forcelist=(429, 500, 502, 503, 504),
        backoff_factor=0.5,
        raise_on_status=False,
        respect_retry_after_header=False,
    )
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retries))
            answer = session.get(url, headers={"Accept-Encoding": "identity"}, stream=True, timeout=_TIMEOUT_SECONDS)
            if answer.ok:
                with open(path, "wb") as file:
                    while file.write(answer.raw.read(1 << 20)):
                        require_small(file.tell())
                return "gzip" in answer.headers.get("Content-Encoding", "")
            cause = f"the server answered {answer.status_code}"
    except requests.exceptions.SSLError:
        cause = "its certificate is not trusted"
    except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError):
        cause = "no answer, or one that broke off"
    raise Problem(f"{public_address(url)} could not be fetched ({cause}). Check the address and the connection.", "url")
