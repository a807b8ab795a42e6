"""Many writers and readers of one folder. The processes are forks, which start in milliseconds."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from khichdi import InputError
from khichdi.storage import folder as folders
from khichdi.storage.files import write_text
from khichdi.storage.folder import read_folder, updating, write_folder
from khichdi.storage.locking import locked

forks = multiprocessing.get_context("fork")


def save(folder, number):
    write_folder(folder, {"kind": "count", "number": number}, {"numbers": np.full(5000, number)})


def load(folder):
    def checked(arrays, kind, number):
        assert (arrays["numbers"] == number).all()
        return number

    return read_folder(folder, {"count": checked})


def in_processes(jobs):
    start = forks.Barrier(len(jobs))
    processes = [forks.Process(target=lambda job=job: (start.wait(), job())) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0] * len(jobs)


def in_threads(jobs):
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(lambda job: job(), jobs))


def names_in(folder):
    return sorted(path.name.partition("-")[0] for path in folder.iterdir())


@pytest.mark.parametrize("together", [in_processes, in_threads])
def test_racing_writers_and_readers_always_find_a_whole_model(tmp_path, together):
    def write(number):
        for _ in range(5):
            save(tmp_path, number)
            load(tmp_path)

    save(tmp_path, 0)
    together([lambda n=n: write(n) for n in range(6)] + [lambda: [load(tmp_path) for _ in range(100)]] * 3)
    assert load(tmp_path) in range(6)
    assert names_in(tmp_path) == ["model.json", "weights"]


def test_writers_may_race_for_a_folder_that_is_not_there_yet(tmp_path):
    in_processes([lambda n=n: save(tmp_path / "new", n) for n in range(6)])
    assert load(tmp_path / "new") in range(6)


@pytest.mark.parametrize("together", [in_processes, in_threads])
def test_no_update_is_lost(tmp_path, together):
    def count():
        for _ in range(4):
            with updating(tmp_path):
                save(tmp_path, load(tmp_path) + 1)

    save(tmp_path, 0)
    together([count] * 6)
    assert load(tmp_path) == 24


def test_a_reader_whose_weights_are_removed_under_it_gets_the_new_model(tmp_path, monkeypatch):
    save(tmp_path, 1)
    read, newer = folders._read_weights, [2, 3]
    monkeypatch.setattr(folders, "_read_weights", lambda *at: (newer and save(tmp_path, newer.pop(0)), read(*at))[1])
    assert load(tmp_path) == 3


def test_a_reader_neither_waits_nor_writes(tmp_path):
    save(tmp_path, 1)
    with locked(tmp_path):
        changed = tmp_path.stat().st_mtime_ns
        in_processes([lambda: load(tmp_path)])
        assert tmp_path.stat().st_mtime_ns == changed


def test_a_killed_writer_bars_no_other(tmp_path):
    def die():
        with locked(tmp_path):
            (tmp_path / ".tmpGkSAvD").touch()  # as safetensors does
            os.kill(os.getpid(), signal.SIGKILL)

    (writer := forks.Process(target=die)).start()
    writer.join()
    assert len(names_in(tmp_path)) == 2
    save(tmp_path, 1)
    assert names_in(tmp_path) == ["model.json", "weights"]


def test_a_long_wait_gets_a_note(tmp_path, monkeypatch):
    noted = threading.Event()
    monkeypatch.setattr("khichdi.storage.locking._SECONDS_BEFORE_A_NOTE", 0)
    monkeypatch.setattr("khichdi.storage.locking.note", lambda message: str(tmp_path) in message and noted.set())
    with locked(tmp_path):
        (writer := threading.Thread(target=save, args=(tmp_path, 1))).start()
        assert noted.wait(30)
    writer.join()
    assert load(tmp_path) == 1


def test_updating_makes_no_folder(tmp_path):
    with pytest.raises(InputError, match="not a model folder"), updating(tmp_path / "typo"):
        load(tmp_path / "typo")
    assert not names_in(tmp_path)


def test_racing_threads_leave_one_whole_file(tmp_path):
    in_threads([lambda n=n: [write_text(tmp_path / "a", str(n) * 10**5) for _ in range(5)] for n in range(6)])
    assert [(len(text := path.read_text()), len(set(text))) for path in tmp_path.iterdir()] == [(10**5, 1)]
