"""An audit's findings as people read them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from khichdi.errors import list_some
from khichdi.evaluation.audit_advice import ADVICE, overlap_advice
from khichdi.evaluation.scorecard import Mistake
from khichdi.evaluation.verdict import Verdict
from khichdi.reports.sections import Page, note_cut, place, quote, show_mistakes

Findings = Mapping[str, Any]
_RARE_SCRIPT = 0.05  # of the rows
_REPEATS_SHOWN = 3  # lines, of one text
_MATCHES_SHOWN = 20  # more, as the user is to find and remove them


def show_audit(page: Page, findings: Findings) -> None:
    rows = findings["rows"]
    words = findings["words"]
    duplicates = findings["duplicates"]
    page.verdict(Verdict(findings["verdict"], findings["next_step"], findings["warnings"]))
    page.heading(f"Texts: {rows:,} rows")
    page.paragraph(
        f"Length in words: median {words['median']:g}, 95% at most {words['95th_percentile']:g}, "
        f"longest {words['longest']:,}. {_counted('Rows with no words', words['rows_with_none'], 'no_words')}"
    )
    _show_shares(page, "script", findings["scripts"], rows)
    if min(findings["scripts"].values()) < _RARE_SCRIPT * rows:
        page.paragraph(ADVICE["scripts"])
    if findings.get("languages"):
        _show_shares(page, "main language", findings["languages"], rows)
    page.heading("Duplicates")
    page.paragraph(_counted("Rows with the same words as an earlier row", duplicates["rows"], "duplicates"))
    _show_rows(page, duplicates["examples"], duplicates["texts"])
    if "overlap" in findings:
        _show_overlap(page, findings["overlap"])
    for name in findings["tasks"]:
        _show_task(page, findings, name)


def _show_overlap(page: Page, overlap: Findings) -> None:
    page.heading("Overlap with the test file")
    count = f"Test rows that also occur in training: {overlap['rows']:,} of {overlap['test_rows']:,}."
    page.paragraph(f"{count} {overlap_advice(overlap)}" if overlap["rows"] else count)
    _show_matches(page, overlap, overlap["examples"], overlap["rows"])


def _show_task(page: Page, findings: Findings, name: str) -> None:
    task = findings["tasks"][name]
    page.heading(f"Labels: {name}")
    unlabelled = {"(no label)": task["unlabelled"]} if task["unlabelled"] else {}
    _show_shares(page, "class", task["classes"] | unlabelled, findings["rows"])
    if unlabelled:
        page.paragraph(ADVICE["unlabelled"])
    if "sources" in findings:
        rows = []
        for source, part in findings["sources"].items():
            rows.append([source, *(f"{count:,}" for count in part["classes"][name].values())])
        page.table(["source", *task["classes"]], rows)
    page.heading("Conflicting labels", level=3)
    page.paragraph(_counted("Texts with more than one label", task["conflicts"]["texts"], "conflicts"))
    _show_rows(page, task["conflicts"]["examples"], task["conflicts"]["texts"], "labels")
    found = task.get("test_conflicts")
    if found:
        page.paragraph(_counted("Test rows whose text has another label in training", found["rows"], "test_conflicts"))
        _show_matches(page, findings["overlap"], found["examples"], found["rows"], "label", "training_labels")
    elif findings.get("overlap", {}).get("rows"):
        page.paragraph("No labels of this task were found in the test file, so none was compared with training's.")
    if task["disputed_rows"]:
        page.heading("Most likely mislabelled", level=3)
        page.paragraph("A model that never saw these rows is surest that they have another label. Check them.")
        show_mistakes(page, [Mistake(**suspect) for suspect in task["suspects"]], task["disputed_rows"])


def _counted(title: str, count: int, kind: str) -> str:
    return f"{title}: {count:,}. {ADVICE[kind]}" if count else f"{title}: 0."


def _show_shares(page: Page, title: str, counts: Mapping[str, int], rows: int) -> None:
    ranked = Counter(counts).most_common()
    page.table([title, "rows", "share"], ([name, f"{count:,}", f"{count / rows:.1%}"] for name, count in ranked))


def _show_rows(page: Page, examples: Sequence[Findings], total: int, *label_keys: str) -> None:
    if not examples:
        return
    rows = []
    for example in examples:
        places = _places(example["lines"], example.get("sources"), _REPEATS_SHOWN)
        rows.append([places, *_label_and_text_cells(example, label_keys)])
    page.table(["lines", *_label_and_text_titles(label_keys)], rows)
    note_cut(page, len(examples), total)


def _show_matches(page: Page, overlap: Findings, examples: Sequence[Findings], total: int, *label_keys: str) -> None:
    """Test rows, each beside the training rows that have its text."""
    if not examples:
        return
    rows = []
    for example in examples:
        in_test = _places(example["lines"], example.get("sources"), _MATCHES_SHOWN)
        in_training = _places(example["training_lines"], example.get("training_sources"), _MATCHES_SHOWN)
        rows.append([in_test, in_training, *_label_and_text_cells(example, label_keys)])
    test_title = _with_file("test line", overlap["test_files"])
    training_title = _with_file("training lines", overlap["training_files"])
    page.table([test_title, training_title, *_label_and_text_titles(label_keys)], rows)
    note_cut(page, len(examples), total)


def _with_file(title: str, files: Sequence[str]) -> str:
    """Where there are several files, each cell names its own."""
    return f"{title} in {files[0]}" if len(files) == 1 else title


def _label_and_text_titles(label_keys: Sequence[str]) -> list[str]:
    return [*(key.replace("_", " ") for key in label_keys), "text"]


def _label_and_text_cells(example: Findings, label_keys: Sequence[str]) -> list[str]:
    return [*(_labels(example[key]) for key in label_keys), quote(example["text"])]


def _labels(found: str | Mapping[str, int]) -> str:
    return found if isinstance(found, str) else ", ".join(f"{label} ×{count}" for label, count in found.items())


def _places(lines: Sequence[int], sources: Sequence[str | None] | None, most: int) -> str:
    return list_some(list(map(place, sources or [None] * len(lines), lines)), most)
