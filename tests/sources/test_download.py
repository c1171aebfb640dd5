import hashlib

import pytest

from m4forge import InputError
from m4forge.errors import PullError
from m4forge.sources.io.download import NotFound, download


def kept_files(workspace):
    return [path for path in workspace.downloads.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once_through_redirects(site, workspace):
    site.pages["/old.JSON"] = (302, {"Location": "/new"}, b"")
    site.pages["/new"] = b"content"
    checksum = hashlib.sha256(b"content").hexdigest().upper()

    paths = {download(f"{site.url}/old.JSON", workspace, checksum) for _ in range(2)}

    assert [(path.suffix, path.read_bytes()) for path in paths] == [(".json", b"content")]
    assert site.requests == ["/old.JSON", "/new"]


def test_a_file_with_the_wrong_checksum_is_not_kept(site, workspace):
    site.pages["/a"] = b"content"
    with pytest.raises(InputError, match=hashlib.sha256(b"content").hexdigest()):
        download(f"{site.url}/a", workspace, "0" * 64)
    assert kept_files(workspace) == []


@pytest.mark.parametrize(
    ("page", "error"),
    [
        ((404, {}, b""), NotFound),
        ((403, {}, b""), NotFound),
        ((429, {}, b""), PullError),
        ((503, {}, b""), PullError),
        ((200, {"Content-Length": 100}, b"cut short"), PullError),
    ],
)
def test_only_passing_faults_ask_for_another_try(site, workspace, page, error):
    site.pages["/a"] = page
    with pytest.raises(error):
        download(f"{site.url}/a", workspace)
    assert kept_files(workspace) == []


@pytest.mark.parametrize("url", ["http://127.0.0.1:port/a.jpg", "http://[/a.jpg", "http:///a.jpg"])
def test_a_malformed_url_is_not_tried_again(workspace, url):
    with pytest.raises(NotFound):
        download(url, workspace)


def test_a_url_cannot_choose_where_it_is_saved(site, workspace):
    path = "/..%2F..%2Fescape." + "x" * 300
    site.pages[path] = b"content"
    assert download(site.url + path, workspace).parent.parent == workspace.downloads
