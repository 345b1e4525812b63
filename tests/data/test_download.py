import hashlib
import http.server
import threading

import pytest

from support import Refused, sample


def test_a_url_is_fetched_once_and_must_match_its_checksum(project, monkeypatch):
    content, requests = sample().to_csv(index=False).encode(), []
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        digest = hashlib.sha256(content).hexdigest()
        source = {"path": None, "url": f"http://127.0.0.1:{server.server_port}/d.csv?v=1", "sha256": digest}
        assert project.fit(None, "y ~ a", source)["n"] == 80
        assert project.fit(None, "y ~ a", source | {"filter": "hit == 1"})["n"] < 80
        assert len(requests) == 1
        with pytest.raises(Refused, match=f"has the sha256 {digest}"):
            project.fit(None, "y ~ a", source | {"sha256": "f" * 64})
        server.shutdown()
