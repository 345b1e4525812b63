import gzip
import hashlib
import http.server
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from regmill.config.load import load_project
from regmill.data.download import download
from regmill.problems import Problem, UsageError
from support import Refused, sample, serving


def test_a_url_is_fetched_once_and_must_match_its_checksum(project):
    requests = []
    with serving(sample().to_csv(index=False).encode(), lambda: requests.append(1)) as address:
        source = {"path": None, **address}
        assert project.fit(None, "y ~ a", source)["n"] == 80
        assert project.fit(None, "y ~ a", source | {"filter": "hit == 1"})["n"] < 80
        assert len(requests) == 1
        with pytest.raises(Refused, match=f"has the sha256 {address['sha256']}"):
            project.fit(None, "y ~ a", source | {"sha256": "f" * 64})


@contextmanager
def answering(*answers):
    """A loopback server that gives each (status, headers, body) in turn."""
    waiting = list(answers)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = waiting.pop(0)
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://me:SECRET@127.0.0.1:{server.server_port}/d.csv?token=SECRET"
        finally:
            server.shutdown()


TEXT = b"a,b\n1,2\n"
PACKED = gzip.compress(TEXT, mtime=0)


@pytest.mark.parametrize("wanted", [TEXT, PACKED])
def test_a_busy_server_is_asked_again_and_gzip_encoding_fits_either_checksum(tmp_path, wanted):
    with answering((503, {}, b""), (200, {"Content-Encoding": "gzip"}, PACKED)) as url:
        assert Path(download(url, hashlib.sha256(wanted).hexdigest(), tmp_path)).read_bytes() == wanted


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((200, {}, b"\n<!DOCTYPE html><p>Sign in"), "a web page"),
        ((403, {}, b""), "answered 403"),
        ((200, {}, TEXT), "has the sha256"),
        ((200, {"Content-Length": "99"}, TEXT), "broke off"),
    ],
)
def test_no_failure_shows_a_token(tmp_path, answer, words):
    with answering(answer) as url, pytest.raises(Problem, match=words) as refusal:
        download(url, "f" * 64, tmp_path)
    assert "SECRET" not in refusal.value.message


@pytest.mark.parametrize(
    "entry",
    [
        "'https://me:SECRET@x.test/d?k=SECRET'",
        "'http://[::1]/d?k=SECRET'",
        "'http://me:SECRET@[x/d'",
        "{url: 'ftp://me:SECRET@x.test/d'}",
    ],
)
def test_no_mistake_in_the_config_shows_a_token(entry):
    with pytest.raises(UsageError) as refusal:
        load_project(f"datasets:\n  d: {entry}\n", "c.yaml")
    assert "datasets.d" in str(refusal.value) and "SECRET" not in str(refusal.value)
