"""All that these tests take from private modules. When one moves, only this file changes."""


def tokenize_by_version_1(text):
    from khichdi.text.tokens import tokens_of

    return tokens_of(text, rules=1)


def tokens_with_punctuation(texts):
    """What the classifiers read, by version 1 of the text rules."""
    from khichdi.text.tokens import sentences_of

    return sentences_of(texts, rules=1)


def served_app(folder):
    """What `khichdi serve` runs, with no socket."""
    from khichdi.serving.app import new_app
    from khichdi.serving.reloading import Live
    from khichdi.serving.service import Service

    return new_app(Live(Service.of(folder, "cpu")))


def joshi(data):
    """The train, dev and test rows, each as texts and labels."""
    from khichdi.data.public import splits

    rows = splits.joshi(data)
    return [tuple(zip(*part, strict=True)) for part in (rows.train, rows.dev, rows.test)]
