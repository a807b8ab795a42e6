import numpy as np

from khichdi.evaluation.verdict import Verdict
from khichdi.reports import charts
from khichdi.reports.report import Report, amend_report


def test_users_text_stays_text(tmp_path):
    text = '"><script>alert(1)</script>\ud83d'
    report = Report(text, text)
    report.verdict(Verdict(text, text, [text]), text)
    report.legend({text: "red"})
    report.matrix([text], np.array([[1]]))
    for add in (report.heading, report.paragraph, report.warning):
        add(text)
    report.table([text], [[text]])
    report.chart(charts.reliability(*np.array([[0.6], [0.5], [10]])), text)
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 17
    assert "http" not in page.split("base64")[0]


def test_a_verdict_opens_the_report_whenever_it_is_given(tmp_path):
    report = Report("Title")
    report.heading("Scores")
    report.verdict(Verdict("Fine.", "Ship."))
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert page.index("<h1>") < page.index("Fine.") < page.index("Ship.") < page.index("Scores")


def test_an_amendment_replaces_the_last_on_its_topic_and_can_be_undone(tmp_path):
    amend_report(tmp_path, "rules", Report("First"))
    path = tmp_path / "report.html"
    assert not path.exists()
    Report("Training").save(path)
    original = path.read_bytes()
    for topic, title in [("rules", "First"), ("a --> (b", r"Other \1"), ("rules", "Second")]:
        amend_report(tmp_path, topic, Report(title))
    assert [title in path.read_text("utf-8") for title in ("First", r"Other \1", "Second")] == [False, True, True]
    for topic in ("a --> (b", "rules"):
        amend_report(tmp_path, topic, None)
    assert path.read_bytes() == original
