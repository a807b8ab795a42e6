import json

import pytest
from fastapi import HTTPException

from khichdi import InputError
from khichdi.serving.feedback import Feedback


def test_rows_survive_an_edit_and_a_move_and_a_new_file_is_private(tmp_path):
    path = tmp_path / "feedback.jsonl"
    path.write_text('{"text": "old"}')
    feedback = Feedback(path)
    feedback.append({"text": "ok \ud83d"})
    moved = path.rename(tmp_path / "moved.jsonl")
    feedback.append({"text": "नया"})
    assert [json.loads(line)["text"] for line in moved.read_bytes().splitlines()] == ["old", "ok \ud83d"]
    assert path.read_text("utf-8") == '{"text": "नया"}\n'
    assert path.stat().st_mode & 0o077 == 0


def test_a_file_that_cannot_serve_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"rows\.jsonl"):
        Feedback(tmp_path / "rows.csv")
    with pytest.raises(InputError, match="cannot write"):
        Feedback(tmp_path / "missing/rows.jsonl")
    path = tmp_path / "rows.jsonl"
    feedback = Feedback(path)
    path.unlink()
    path.mkdir()
    with pytest.raises(HTTPException, match="503"):
        feedback.append({"text": "mast"})
