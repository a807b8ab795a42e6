"""All that these tests take from private modules. When one moves, only this file changes."""


def tokens_with_punctuation(texts):
    """What the classifiers read, by version 1 of the text rules."""
    from khichdi.text.tokens import sentences_of

    return sentences_of(texts)


def served_app(folder):
    """What `khichdi serve` runs, with no socket."""
    from khichdi.estimators.loading import load_served
    from khichdi.serving.app import new_app
    from khichdi.serving.service import Service

    return new_app(Service(*load_served(folder, "cpu")))


def joshi(data):
    """The train, dev and test rows, each as texts and labels."""
    from khichdi.data import splits

    rows = splits.joshi(data)
    return [tuple(zip(*part, strict=True)) for part in (rows.train, rows.dev, rows.test)]
