import hashlib
import pickle
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from graphpae.datasets import load_dataset
from graphpae.datasets.files import Remote, fetch, remotes
from graphpae.errors import InputError

NAME = "minesweeper/minesweeper.npz"


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Give a function that makes a loopback server the source of one file. No other file has a source."""
    served = tmp_path / "served"
    served.mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("GRAPHPAE_DATA", raising=False)
    monkeypatch.setenv("GRAPHPAE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    sources = {}
    monkeypatch.setattr("graphpae.datasets.files.remotes", lambda: sources)

    def publish(name, content, sha256=None):
        path = served / name.split("/")[-1]
        path.write_bytes(content)
        sources[name] = Remote(f"http://127.0.0.1:{server.server_port}/{path.name}", sha256)
        return path

    yield publish
    server.shutdown()
    server.server_close()


def test_a_set_is_downloaded_once_and_then_read_from_the_cache(serve):
    original = serve("moleculenet/Lipophilicity.csv", b"id,exp,smiles\n" + b"a,1.5,CCO \n" * 4200)
    assert load_dataset("lipo").data[0] == "CCO"
    original.unlink()
    assert load_dataset("lipo").labels["exp"].sum() == 6300


def test_a_download_with_the_wrong_checksum_is_refused_and_not_kept(serve, tmp_path):
    serve(NAME, b"changed", hashlib.sha256(b"published").hexdigest())
    with pytest.raises(InputError, match="SHA256"):
        fetch(NAME)
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_a_damaged_cached_file_is_downloaded_again(serve):
    serve(NAME, b"published", hashlib.sha256(b"published").hexdigest())
    fetch(NAME).write_bytes(b"pub")
    assert fetch(NAME).read_bytes() == b"published"


def test_a_failed_download_says_where_to_put_the_file(serve):
    serve(NAME, b"").unlink()
    with pytest.raises(InputError, match=r"(?s)404.*save that file as .*minesweeper\.npz"):
        fetch(NAME)


@pytest.mark.parametrize(
    ("content", "message"), [(b"exp,smiles\n1,C\n", "should have 4,200 molecules"), (b"<html>", "damaged")]
)
def test_a_file_without_a_checksum_must_have_the_right_shape(serve, content, message):
    serve("moleculenet/Lipophilicity.csv", content)
    with pytest.raises(InputError, match=message):
        load_dataset("lipo")


def test_a_pickle_with_another_checksum_is_never_opened(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHPAE_DATA", str(tmp_path))
    with pytest.raises(InputError, match=r"ind\.cora\.allx is missing"):
        load_dataset("cora")
    (tmp_path / "cora").mkdir()
    (tmp_path / "cora/ind.cora.allx").write_bytes(pickle.dumps([1]))
    monkeypatch.setattr(pickle, "load", lambda *_, **__: pytest.fail("opened"))
    with pytest.raises(InputError, match="published checksum"):
        load_dataset("cora")


def test_pinned_checksums_match_the_public_files(data):
    pinned = {name: remote.sha256 for name, remote in remotes().items() if remote.sha256}
    assert pinned == {name: hashlib.sha256((data / name).read_bytes()).hexdigest() for name in pinned}
