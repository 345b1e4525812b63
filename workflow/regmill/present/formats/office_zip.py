"""Office files are zip archives. These come out the same, byte for byte, whenever they are written."""

import io
import zipfile
import zlib

from regmill import limits
from regmill.problems import Problem


def unzip(content: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.DOCUMENT_BYTES:
                raise Problem(f"the document unpacks to more than {limits.DOCUMENT_BYTES:,} bytes. Split it.")
            return {name: archive.read(name) for name in archive.namelist()}
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise Problem("this is not a whole Office file, or it has a password. Save it again without one.") from None


def zip_parts(parts: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in parts.items():
            packed = name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".mp4"))
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_STORED if packed else zipfile.ZIP_DEFLATED)
    return file.getvalue()
