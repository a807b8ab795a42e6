from khichdi.serving.replies import as_json, as_json_in_steps


def test_both_encoders_give_the_same_bytes():
    content = {"words": [{"word": "मस्त \ud83d\n", "start": 0, "confidence": 1e-07, "tag": None}], "tasks": {}}
    assert as_json_in_steps(content) == as_json(content)
