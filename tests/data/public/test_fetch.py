import hashlib
import io
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from zipfile import ZipFile

import pytest

from khichdi.cli import main
from khichdi.data.public.catalogue import Download, PublicSet

PLAIN = b"text,label\n" * 5000
archive = io.BytesIO()
with ZipFile(archive, "w") as zipped:
    zipped.writestr("inner/train.csv", "a,b\n")
FILES = {"/repo/plain%281%29.csv": PLAIN, "/repo/pack.zip": archive.getvalue()}
DOWNLOADS = [
    Download("repo/plain(1).csv", hashlib.sha256(PLAIN).hexdigest(), ["test.csv"]),
    Download("repo/pack.zip", hashlib.sha256(archive.getvalue()).hexdigest(), ["train.csv"]),
]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        body = FILES[self.path]
        self.send_response(404 if self.server.fault == "absent" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:100], "corrupt": body.upper()}.get(self.server.fault, body))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    toy = {"toy": PublicSet("toy", "A toy", "Its makers", "Be kind", DOWNLOADS)}
    monkeypatch.setattr("khichdi.data.public.catalogue.catalogue", lambda: toy)
    monkeypatch.setattr("khichdi.cli.data.catalogue", lambda: toy)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.fault, server.requests = None, 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def fetch(server, invoke, tmp_path):
    mirror = f"http://127.0.0.1:{server.server_port}"
    return lambda name="toy": invoke(main, "data", "fetch", name, "--data", tmp_path, "--mirror", mirror)


def test_a_set_is_fetched_once_with_its_terms_shown(fetch, server, invoke, tmp_path):
    assert "toy (absent)" in invoke(main, "data", "list", "--data", tmp_path)[1]
    code, _, notes = fetch()
    assert code == 0
    assert "Be kind" in notes
    assert (tmp_path / "toy/test.csv").read_bytes() == PLAIN
    assert (tmp_path / "toy/train.csv").read_text() == "a,b\n"
    assert "toy (present)" in invoke(main, "data", "list", "--data", tmp_path)[1]
    fetch()
    assert server.requests == 2


@pytest.mark.parametrize(("fault", "cause"), [("cut", "cut off"), ("corrupt", "checksum"), ("absent", "404")])
def test_a_failed_download_leaves_nothing_and_can_be_repeated(fetch, server, tmp_path, fault, cause):
    server.fault = fault
    assert cause in fetch()[0]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    server.fault = None
    assert fetch()[0] == 0


def test_a_damaged_file_is_fetched_again(fetch, tmp_path):
    fetch()
    (tmp_path / "toy/test.csv").write_text("damaged")
    fetch()
    assert (tmp_path / "toy/test.csv").read_bytes() == PLAIN


def test_a_wrong_name_lists_the_right_ones(fetch, server):
    assert "choose from toy" in fetch("tyo")[0]
    assert server.requests == 0
