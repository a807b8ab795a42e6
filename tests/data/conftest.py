import pytest

from khichdi.data.labels.spelling import LabelMap
from khichdi.data.merging import training_rows
from khichdi.data.sources import sources_of
from khichdi.settings import Layout


@pytest.fixture
def read(tmp_path):
    def rows_of(files, *, labels=(), maps=None, weight=None, multi_label=False):
        for name, content in files.items():
            (tmp_path / name).write_text(content, "utf-8")
        paths = [tmp_path / name for name in files if name.endswith(".toml")] or [tmp_path / name for name in files]
        sources = sources_of(paths, "train", Layout(), None, labels, LabelMap.parse(maps), weight)
        return training_rows(sources, multi_label=multi_label)

    return rows_of
