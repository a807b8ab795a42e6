"""Known exports and found groups, through the commands."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd

import khichdi

FAST = "--preset fast --out new"


def held_out_score(printed):
    return float(re.search(r"macro F1\D+(\d\.\d+)", printed)[1])


def write_threads(comments, size):
    """Each thread has a word of its own, and a random label."""
    threads = np.arange(len(comments)) // size
    texts = [f"{text} {chr(0x4E00 + thread) * 2}" for (text, *_), thread in zip(comments, threads, strict=True)]
    labels = np.random.default_rng(0).permutation(np.arange(threads.max() + 1) % 2)[threads]
    pd.DataFrame({"thread_id": threads, "text": texts, "label": labels}).to_csv("threads.csv", index=False)


def test_random_labels_by_thread_score_as_chance(khichdi_command, comments):
    write_threads(comments, size=6)
    printed = khichdi_command(f"train threads.csv {FAST}")
    assert "'thread_id' stay on one side" in printed
    assert held_out_score(printed) < 0.7
    assert held_out_score(khichdi_command(f"train threads.csv {FAST} --no-group")) > 0.9
    assert "give one" in khichdi_command(f"train threads.csv {FAST} --no-group --group thread_id", fails=True)


def test_doccanos_rows_with_no_label_are_learned_as_none(khichdi_command, comments):
    records = [
        {"text": text, "label": ["rude"] * (mood == "bad") + ["film"] * (topic == "film")}
        for text, mood, topic in comments
    ]
    Path("doccano.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert "--no-multi-label" in khichdi_command(f"train doccano.jsonl {FAST}")
    assert khichdi.load("new").classes_.tolist() == ["film", "rude"]
    assert ",none," in khichdi_command("predict new doccano.jsonl --out-format csv")
    khichdi_command("train doccano.jsonl --preset fast --out plain --no-multi-label")
    assert khichdi.load("plain").classes_.tolist() == ["film", "film,rude", "rude"]


def test_a_chats_senders_are_not_scored(khichdi_command):
    Path("chat.txt").write_text("".join(f"03/02/24, 9:14 pm - {name}: khana\n" for name in ("idiot", "mast")))
    one, other = (line.split(",khana,")[1] for line in khichdi_command("predict model chat.txt").splitlines()[1:])
    assert one == other


def test_more_folds_than_threads_give_a_fold_for_each(khichdi_command, comments):
    write_threads(comments[:60], size=10)
    assert "6-fold cross-validation" in khichdi_command(f"train threads.csv {FAST} --folds 10")
