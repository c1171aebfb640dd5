"""Links from the pages, which are files, to `m4forge browse`."""

from urllib.parse import urlencode

BROWSING_PORT = 8766


def browsing_link(benchmark: str, **place: str) -> str:
    """It names the benchmark, so that a server that shows another can say so."""
    fields = urlencode({"of": benchmark, **place}, errors="replace")
    return f"http://127.0.0.1:{BROWSING_PORT}/#{fields}"
