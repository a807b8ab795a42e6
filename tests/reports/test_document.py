import pytest

from khichdi.reports.document import Document


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ("text", "For `rude`, see `khichdi evaluate --json`."),
        ("markdown", r"For \`rude\`, see `khichdi evaluate --json`."),
        ("latex", r"For `rude`, see \texttt{khichdi evaluate -{}-json}."),
        ("html", "<p>For `rude`, see <code>khichdi evaluate --json</code>.</p>"),
    ],
)
def test_a_command_is_set_as_code_and_a_users_backticks_are_not(style, expected):
    document = Document(lambda page: page.paragraph("For `rude`, see `khichdi evaluate --json`."))
    assert document.render(style) == expected
