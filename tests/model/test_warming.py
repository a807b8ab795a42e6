import khichdi
from khichdi.model.warming import warm
from khichdi_kernels.compiling import Kernel


def test_a_ready_model_warms_the_kernels_of_any_fast_model(monkeypatch, comments):
    texts, moods, _ = zip(*comments[:80], strict=True)
    trained = khichdi.Classifier("fast", anywhere=moods[0]).fit(texts, moods)
    called, call = set(), Kernel.__call__

    def watched(kernel, *arguments):
        called.add(kernel.__name__)
        return call(kernel, *arguments)

    monkeypatch.setattr(Kernel, "__call__", watched)
    warm(khichdi.load("ready:abuse").model_)
    warmed = set(called)
    trained.predict([" ".join(texts[:4]), "এটা ভালো না " * 4])
    assert called == warmed
