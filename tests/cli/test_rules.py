import shutil
from contextlib import redirect_stdout
from pathlib import Path

import pytest

import khichdi


def test_rules_are_previewed_saved_listed_and_removed(khichdi_command):
    Path("new.txt").write_text("mast zorba\nmast\nidiot zorba\nZORBA mast goal\n")
    saved = Path("model/model.json").read_bytes()
    preview = khichdi_command("rules model --flag zorba --as bad --on new.txt --most 1")
    assert "1 Mood good bad mast zorba The answer changes for 2 of 4 rows: --most" in " ".join(preview.split())
    assert Path("model/model.json").read_bytes() == saved
    assert "has no rules" in khichdi_command("rules model")

    assert "Added 2 and removed 0" in khichdi_command("rules model --flag zorba --as bad --ignore idiot")
    assert "2 rules" in Path("model/report.html").read_text("utf-8")
    Path("new.csv").write_text("Remark,topic\nmovie,film\ngoal,sport\n")
    khichdi_command("threshold model new.csv --class film --recall 0.8")
    assert khichdi_command("rules model").split()[1:] == ["flag,zorba,Mood,bad,false", "ignore,idiot,,,false"]
    assert "flag zorba as bad" in khichdi_command("predict model new.txt --explain")
    assert "what the saved rules do" in khichdi_command("rules model --on new.txt")

    khichdi_command("rules model --remove zorba --remove idiot --out other")
    assert (len(khichdi.load("model").rules_), khichdi.load("other").rules_) == (2, [])
    khichdi_command("rules other --copy-from model")
    assert khichdi.load("other").rules_ == khichdi.load("model").rules_


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("list.txt", "go die\r\n\r\n कुत्ता \r\n", "utf-8-sig"),
        ("list.txt", "go die\nकुत्ता", "utf-16"),
        ("list.csv", "go die\nकुत्ता\nकुत्ता\n", "utf-8"),
        ("list.csv", "added by;Word\nthe night team;go die\nthe day team;कुत्ता\n", "utf-8"),
        ("list.jsonl", '{"slur": "go die"}\n{"slur": "कुत्ता"}', "utf-8"),
        ("list.json", '["go die", "कुत्ता"]', "utf-8"),
    ],
)
def test_a_list_is_read_as_people_save_it(khichdi_command, name, content, encoding):
    Path(name).write_bytes(content.encode(encoding))
    khichdi_command(f"rules model --ignore-file {name}")
    assert [rule.phrase for rule in khichdi.load("model").rules_] == ["go die", "कुत्ता"]
    assert "removed 2" in khichdi_command(f"rules model --remove-file {name}")


def test_mistakes_are_named(khichdi_command):
    Path("empty.txt").write_text("\n")
    causes = {
        "--flag a": "go together",
        "--ignore a --as bad": "go together",
        "--flag a --as worse": "no class 'worse'",
        "--ignore a --task mood": "absent for every task",
        "--across-scripts": "goes with",
        "--ignore a --on train.csv --out other": "saves nothing",
        "--ignore-file empty.txt": "has no word",
        "--copy-from model": "has no rules",
    }
    assert "add --out" in khichdi_command("rules ready:abuse --ignore a", fails=True)
    for options, cause in causes.items():
        assert cause in khichdi_command(f"rules model {options}", fails=True)


@pytest.mark.parametrize("option", ["--flag-file", "--as good --flag-file", "--ignore-file"])
def test_the_listing_reads_back_as_the_same_rules(khichdi_command, option):
    shutil.copytree("model", "new")
    model = khichdi.load("model").flag(["go die", "NA", "007"], "bad").flag("go die", "film")
    with pytest.warns(UserWarning, match="Punctuation"):
        model.ignore(['a, "b"; c', "-ve vibes"]).ignore("बकवासपुर", across_scripts=True).save("model")
    with Path("saved.csv").open("w") as saved, redirect_stdout(saved):
        khichdi_command("rules model")
    khichdi_command(f"rules new {option} saved.csv")
    assert khichdi.load("new").rules_ == model.rules_
    assert "Rules in new: 0" in khichdi_command("rules new --remove-file saved.csv")


def test_a_listing_with_an_unknown_action_names_its_line(khichdi_command):
    Path("saved.csv").write_text("action,phrase,task,label,across_scripts\nignore,a,,,FALSE\nblock,b,Mood,bad,\n")
    assert "line 3: the action is flag or ignore" in khichdi_command("rules model --flag-file saved.csv", fails=True)
