"""Serves the results to this machine alone, and has the report reload itself after each build."""

import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_REPORT, _NEWS = "/report/index.html", "/.news/"
_WAIT_SECONDS = 20
_RELOADER = """<script>(async () => {
  const seen = %d, say = (text) => (document.getElementById("toast").textContent = text);
  if (%d) say("This is the last build that ran. The terminal says what stops the next.");
  let builds = seen;
  while (builds === seen) builds = await fetch("%s" + seen).then((answer) => answer.json(), () => null);
  if (builds === null) say("regmill watch has ended.");
  else location.reload();
})()</script>"""


class ReportServer(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.results: Path | None = None
        self.builds, self.refused = 0, False
        self.changed = threading.Condition()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_port}{_REPORT}"

    def announce(self, results: str | None, refused: bool = False) -> None:
        """A build that is `refused`, as for a mistake in the config, leaves the report as it was."""
        with self.changed:
            self.results, self.refused, self.builds = Path(results) if results else None, refused, self.builds + 1
            self.changed.notify_all()


class _Handler(SimpleHTTPRequestHandler):
    server: ReportServer

    def handle(self) -> None:
        with suppress(ConnectionError):  # the page was closed or reloaded
            super().handle()

    def send_head(self) -> Any:
        server, path = self.server, urlsplit(self.path).path
        # Another site's page can have its own name point to this machine.
        if self.headers.get("Host", "").partition(":")[0] not in ("127.0.0.1", "localhost"):
            return self.send_error(HTTPStatus.FORBIDDEN)
        if path.startswith(_NEWS):
            with server.changed:
                server.changed.wait_for(lambda: str(server.builds) != path.removeprefix(_NEWS), _WAIT_SECONDS)
            return self._send(str(server.builds).encode(), "application/json")
        if path == "/":
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", _REPORT)
            return self.end_headers()
        if path == _REPORT:
            script, page = (
                _RELOADER % (server.builds, int(server.refused), _NEWS),
                b'<p id="toast">There is no report yet.</p>',
            )
            with suppress(OSError):
                page = (server.results / _REPORT[1:]).read_bytes() if server.results else page
            return self._send(page + script.encode(), "text/html; charset=utf-8")
        self.directory = str(server.results)
        file = Path(self.translate_path(self.path)).resolve()
        if not (server.results and file.is_file() and file.is_relative_to(server.results.resolve())):
            return self.send_error(HTTPStatus.NOT_FOUND)
        return super().send_head()

    def _send(self, content: bytes, kind: str) -> BytesIO:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return BytesIO(content)

    def guess_type(self, path: Any) -> str:
        is_text = str(path).endswith((".txt", ".csv", ".md", ".tex", ".typ", ".yml", ".qmd"))
        return "text/plain; charset=utf-8" if is_text else super().guess_type(path)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def log_message(self, *_: Any) -> None:
        """The terminal is for builds."""
