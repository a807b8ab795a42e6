"""The choices that commands and estimators share. This imports nothing heavy, so that help is quick."""

from typing import Literal

Preset = Literal["default", "fast"]
Metric = Literal["macro-f1", "weighted-f1", "accuracy"]
DeviceName = Literal["auto", "cpu", "cuda"]
Format = Literal["csv", "tsv", "xlsx", "json", "jsonl", "parquet", "fasttext", "lines"]
Quotes = Literal["standard", "literal"]
