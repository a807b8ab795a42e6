import numpy as np
import pandas as pd
import pytest

import khichdi


@pytest.mark.parametrize("student", ["fast", "compact"])
def test_a_student_answers_as_its_teacher(khichdi_command, comments, student):
    pd.DataFrame(comments[:40], columns=["Remark", "Mood", "topic"]).to_csv("dev.csv", index=False)
    printed = khichdi_command(f"distil model --unlabelled train.csv --dev dev.csv --student {student} --out student")
    assert "the teacher's answers on 200 texts" in printed
    texts = [text for text, *_ in comments[:40]]
    teacher, taught = (khichdi.load(folder).predict_proba(texts) for folder in ("model", "student"))
    for task in teacher:
        assert np.abs(teacher[task] - taught[task]).mean() < 0.05
