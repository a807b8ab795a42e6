"""An output keeps what the user made of its place: a mode, a link, a pipe."""

import multiprocessing
import os
import signal
import stat

import pytest

from khichdi.storage.files import replacing, write_text
from khichdi.storage.folder import write_folder

forks = multiprocessing.get_context("fork")


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def exit_code_of(job):
    process = forks.Process(target=job)
    process.start()
    process.join()
    return process.exitcode


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_a_file_keeps_its_mode_and_its_draft_is_private(tmp_path, mode):
    path = tmp_path / "out"
    path.touch()
    path.chmod(mode)
    with replacing(path) as draft:
        draft.write_text("new")
        assert mode_of(draft) == 0o600
    assert (path.read_text(), mode_of(path)) == ("new", mode)


@pytest.mark.parametrize("target_exists", [True, False])
def test_a_link_is_followed(tmp_path, target_exists):
    link, target = tmp_path / "link", tmp_path / "target"
    link.symlink_to("target")
    if target_exists:
        target.write_text("old")
    write_text(link, "new")
    assert link.is_symlink()
    assert target.read_text() == "new"


def test_redirected_standard_output_is_appended_to(tmp_path):
    def write():
        os.dup2(os.open(log, os.O_WRONLY | os.O_APPEND), 1)
        write_text(tmp_path / "stdout", "new\n")

    log = tmp_path / "log"
    log.write_text("old\n")
    (tmp_path / "stdout").symlink_to("/dev/stdout")
    assert exit_code_of(write) == 0
    assert log.read_text() == "old\nnew\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_stop_signal_leaves_the_old_file_and_no_draft(tmp_path, number):
    def write_half():
        signal.signal(number, signal.SIG_DFL)
        with replacing(tmp_path / "out") as draft:
            draft.write_text("half")
            signal.raise_signal(number)

    (tmp_path / "out").write_text("old")
    assert exit_code_of(write_half) == -number
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_writing_leaves_the_signals_as_they_were(tmp_path):
    before = signal.getsignal(signal.SIGTERM)
    write_text(tmp_path / "out", "new")
    assert signal.getsignal(signal.SIGTERM) is before


def test_a_private_model_stays_private(tmp_path):
    write_folder(tmp_path, {}, {})
    (tmp_path / "model.json").chmod(0o600)
    write_folder(tmp_path, {}, {"weights": [1.0]})
    assert [mode_of(path) for path in tmp_path.iterdir()] == [0o600, 0o600]


def test_saving_into_a_folder_of_links_spares_the_model_that_they_lead_to(tmp_path):
    write_folder(tmp_path / "real", {}, {})
    before = {path: path.read_bytes() for path in (tmp_path / "real").iterdir()}
    (tmp_path / "links").mkdir()
    for path in before:
        (tmp_path / "links" / path.name).symlink_to(path)
    write_folder(tmp_path / "links", {}, {"weights": [1.0]})
    assert {path: path.read_bytes() for path in (tmp_path / "real").iterdir()} == before


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def write_half():
        with replacing(tmp_path / "file") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "file").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
