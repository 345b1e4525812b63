"""One HTML page for a whole project. It needs no network and no server."""
