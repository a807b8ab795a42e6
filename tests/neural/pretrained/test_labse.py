import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pooch
import pytest

from khichdi.errors import InputError
from khichdi.neural.pretrained import labse
from tests.tiny_checkpoints import write_published_bert


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return write_published_bert(tmp_path_factory.mktemp("published"))


@pytest.fixture
def published(original, tmp_path, monkeypatch):
    monkeypatch.delenv("KHICHDI_CACHE", raising=False)
    monkeypatch.setattr(labse, "CHECKSUMS", {name: pooch.file_hash(original / name) for name in labse.CHECKSUMS})
    return shutil.copytree(original, tmp_path / "hub" / labse._REVISION)


@pytest.fixture
def hub(tmp_path):
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_download_leaves_only_the_cut_copy(published, hub, capsys):
    labse.keep_encoder(hub)
    assert "100%" in capsys.readouterr().err
    assert [path.name for path in labse.kept_folder().parent.iterdir()] == ["labse"]
    pieces = set(labse.kept_encoder().pieces.rows)
    assert {"kill", "##ing", "त"} <= pieces
    assert not {"Kill", "нет"} & pieces


def test_a_folder_stands_in_for_the_hub_and_mends_a_damaged_copy(published):
    labse.keep_encoder(str(published))
    next(labse.kept_folder().glob("weights-*")).write_bytes(b"cut short")
    with pytest.raises(InputError, match="`khichdi warm ready:moderation` downloads it"):
        labse.kept_encoder()
    labse.keep_encoder(str(published))
    assert labse.is_kept()


def test_other_weights_are_refused_and_nothing_is_kept(published, hub):
    (published / "model.safetensors").write_bytes(b"other")
    for source in (hub, str(published)):
        with pytest.raises(InputError, match=r"model\.safetensors does not match its checksum"):
            labse.keep_encoder(source)
    assert not list(labse.kept_folder().parent.iterdir())


def test_a_wrong_folder_is_told_what_it_lacks(tmp_path):
    with pytest.raises(InputError, match=r"has no config\.json"):
        labse.keep_encoder(str(tmp_path))
