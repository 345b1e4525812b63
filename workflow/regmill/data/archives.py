"""Compressed files, and a file inside a zip."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import IO, Any

from regmill import limits
from regmill.data.source import require_small
from regmill.problems import Problem, listing, suggest

_STREAMS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
# What travels with a table: macOS's shadows, documentation, and the World Bank's notes on countries and indicators.
_NOT_DATA = re.compile(r"^__MACOSX/|(^|/)(\.|readme|licen[cs]e|metadata_)|\.(pdf|md|html?|docx?|json|xml|do)$", re.I)


def unpack(file: io.BytesIO, name: str, member: str | None) -> tuple[io.BytesIO, str]:
    """The content and the name of what is inside, or of the file itself."""
    try:
        if file.getvalue().startswith(b"PK\x03\x04") and not name.lower().endswith((".xlsx", ".ods")):
            file, name = _from_zip(file, name, member)
        return decompress(file), re.sub(r"(?i)\.(gz|bz2|xz)$", "", name)
    except _DAMAGE as error:
        raise Problem(f"the compressed file is damaged ({error}). Download it again.") from None


def decompress(file: io.BytesIO) -> io.BytesIO:
    file.seek(0)
    for start, opener in _STREAMS.items():
        if re.match(start, file.getvalue()):
            with file, opener(file) as stream:
                return _within_limits(stream, file.tell)
    return file


def _from_zip(file: io.BytesIO, name: str, member: str | None) -> tuple[io.BytesIO, str]:
    with zipfile.ZipFile(file) as archive:
        names = [entry.filename for entry in archive.infolist() if not entry.is_dir()]
        if {"[Content_Types].xml", "mimetype"} & set(names):  # a workbook
            return file, name
        tables = [one for one in names if not _NOT_DATA.search(one)] or names
        if member:
            tables = [member] if member in names else [one for one in names if PurePosixPath(one).match(member)]
            if not tables:
                raise Problem(f"the zip has no file '{member}'. {suggest(member, names)}", "member")
        if len(tables) != 1:
            raise Problem(f"the zip has several files: {listing(tables, 12)}. Choose one with member: NAME.")
        entry = archive.getinfo(tables[0])
        require_small(entry.file_size)
        try:
            with archive.open(entry) as stream:
                return _within_limits(stream, lambda: entry.compress_size), entry.filename
        except (RuntimeError, NotImplementedError):
            raise Problem("the zip has a password or a rare kind of compression. Unpack it yourself.") from None


def _within_limits(stream: IO[bytes], packed_size: Callable[[], int]) -> io.BytesIO:
    unpacked = io.BytesIO()
    while unpacked.write(stream.read(1 << 24)):
        require_small(unpacked.tell())
        if unpacked.tell() > max(limits.GZIP_RATIO * packed_size(), 1 << 28):
            raise Problem(f"the file unpacks to over {limits.GZIP_RATIO} times its size. Unpack it yourself.")
    unpacked.seek(0)
    return unpacked
