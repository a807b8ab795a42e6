from khichdi.evaluation.reports import plots
from khichdi.evaluation.reports.report import Report


def test_users_text_stays_text(tmp_path):
    text = '"><script>alert(1)</script>\ud83d'
    report = Report(text)
    for add in (report.heading, report.paragraph, report.warning):
        add(text)
    report.table([text], [[text]])
    report.figure(plots.reliability([0.6], [0.5], [10]), text)
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 8
    assert "http" not in page.split("base64")[0]
