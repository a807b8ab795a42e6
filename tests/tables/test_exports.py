"""What labelling tools and APIs export, and compressed files."""

import json

import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from khichdi import InputError
from khichdi.data.labels.spelling import LabelMap
from khichdi.data.merging import scoring_rows, training_rows
from khichdi.data.reading import read_for_scoring, read_for_training, read_texts
from khichdi.data.sources import Source, sources_of
from khichdi.data.tagged.files import Columns, read_tagged
from khichdi.data.tasks import NO_LABEL, Task
from khichdi.settings import Layout
from khichdi.tables import open_table
from khichdi.tables.writing import write_table


@pytest.fixture
def save(tmp_path):
    def save(content, name="file.jsonl"):
        if not isinstance(content, str):
            content = "\n".join(map(json.dumps, content)) if name.endswith(".jsonl") else json.dumps(content)
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return save


def labels_of(examples, task=0):
    return [None if at == NO_LABEL else examples.tasks[task].labels[at] for at in examples.targets[:, task]]


def read_examples(path, layout, text, labels, maps=()):
    return read_for_training(Source("file", path, layout, text, labels, maps)).with_one_label_a_row()


def read_like(path, tasks):
    return read_for_scoring(Source("file", path), tasks, "text").with_one_label_a_row()


def train(path, *labels, **layout):
    return read_examples(path, Layout(**layout), None, labels)


def training(*paths, **options):
    return training_rows(sources_of(paths, "train", Layout()), **options)


def answers_of(examples):
    return examples.tasks[0].answers(examples.targets)


def cells_of(path):
    with open_table(path, labelled=True) as table:
        return [row.cells for row in table.rows]


def studio(text, *annotations, **more):
    return {"id": 1, "data": {"text": text}, "annotations": list(annotations), **more}


def chose(*choices, question=None, **more):
    return {"result": [{"value": {"choices": list(choices)}} | ({"from_name": question} if question else {})], **more}


def thread(**fields):
    return {"id": "a", "snippet": {"topLevelComment": {"snippet": fields}}}


@pytest.mark.parametrize("name", ["file.jsonl", "file.json", "file.csv", "file.parquet"])
def test_a_list_of_labels_is_a_list(tmp_path, name):
    cells = [["pos"], [], ["neg"], ["hate", "targeted"], ["Targeted", "hate", "hate"], ["hate", "targeted"]]
    frame, path = pd.DataFrame({"text": "mast film", "label": cells}), tmp_path / name
    if "json" in name:
        frame.to_json(path, orient="records", lines=name.endswith("l"))
    else:
        (frame.to_csv if name.endswith("csv") else frame.to_parquet)(path, index=False)
    assert labels_of(train(path)) == ["pos", None, "neg", *["hate,targeted"] * 3]


def test_a_model_of_spelled_lists_is_scored_on_lists(save):
    path, tasks = save([{"text": "a", "label": ["pos"]}]), [Task("label", ["['neg']", "['pos']"])]
    assert labels_of(read_like(path, tasks)) == ["['pos']"]


def test_rows_that_prodigy_turned_down_have_no_label(save):
    verdicts = ["accept", "reject", "ignore"]
    path = save([{"text": "mast", "label": "neg", "answer": each} for each in verdicts])
    assert labels_of(rows := train(path)) == ["neg", None, None]
    assert len(rows.notes) == 1
    assert "2, in line 2, 3" in rows.notes[0]
    assert labels_of(train(path, "answer")) == verdicts
    retyped = save("text,label,answer\na,neg,Accept\nb,neg,REJECT \nc,neg,unsure\n", "file.csv")
    assert labels_of(train(retyped)) == ["neg", None, "neg"]
    options = [{"id": "pos", "text": "Positive one"}, {"id": "neg", "text": "Negative one"}]
    rows = train(save([{"text": "a", "options": options, "accept": ["pos"], "answer": each} for each in verdicts]))
    assert (rows.tasks[0].name, labels_of(rows)) == ("label", ["pos", None, None])


@pytest.mark.parametrize("name", ["file.json", "file.jsonl"])
def test_label_studio_is_read_with_no_option(save, name):
    tasks = [
        *[studio("not done yet", predictions=[chose("neg")], drafts=[chose("neg")])] * 501,
        studio("mast film", chose("pos")),
        studio("skipped", chose("neg", was_cancelled=True), chose("pos", was_cancelled=False)),
        studio("outvoted", chose("pos"), chose("neg"), chose("Neg"), {"result": []}),
        studio("tied", chose("pos"), chose("neg")),
        studio("both", chose("pos", "neg"), chose("neg", "pos")),
    ]
    rows = train(path := save(tasks, name))
    assert (rows.text_column, rows.tasks[0].name, rows.texts[501]) == ("text", "label", "mast film")
    assert labels_of(rows)[500:] == [None, "pos", "pos", "neg", None, "neg,pos"]
    for kind, line in [("cancelled", 503), ("majority's", 504), ("no majority", 505)]:
        assert any(kind in note and note.endswith(f" {line}") for note in rows.notes)
    again = read_like(path, rows.tasks)
    assert labels_of(again) == labels_of(rows)


def test_a_records_own_label_comes_before_its_annotated_spans(save):
    record = {"text": "mast film", "label": "pos", "annotations": [{"label": "WORK", "start": 5}]}
    assert labels_of(train(save([record] * 2))) == ["pos", "pos"]


def test_each_question_of_label_studio_is_a_column(save):
    both = {"result": chose("pos", question="mood")["result"] + chose("film", question="topic")["result"]}
    path = save([studio("mast film", both)], "file.json")
    with pytest.raises(InputError, match=r"--label.*'mood', 'topic'$"):
        train(path)
    assert train(path, "topic", "mood").tasks == [Task("topic", ["film"]), Task("mood", ["pos"])]
    assert train(save(studio("one task", chose("pos", question="mood")), "file.json")).tasks == [Task("mood", ["pos"])]


@pytest.mark.parametrize("name", ["file.json", "file.jsonl"])
def test_the_text_inside_an_api_reply(save, name):
    def reply(*items):
        page = {"kind": "list", "pageInfo": {"total": 1}, "items": list(items)}
        return save(page if name == "file.json" else [page], name)

    replies = {"replies": {"comments": [{"snippet": {"textOriginal": "a reply"}}]}}
    path = reply(thread(textOriginal="ghatiya film", authorDisplayName="Some Body") | replies)
    assert read_texts(path, Layout(), "text").texts == ["ghatiya film"]
    with pytest.raises(InputError, match=r"holds objects.*'snippet.topLevelComment.snippet.textOriginal'"):
        read_texts(path, Layout(), "text", "snippet")
    path = reply(thread(textDisplay="a &amp; b", textOriginal="a & b"))
    with pytest.raises(InputError, match=r"--text one of '[\w.]+textDisplay', '[\w.]+textOriginal'$"):
        read_texts(path, Layout(), "text")
    assert read_texts(path, Layout(), "text", "snippet.topLevelComment.snippet.textOriginal").texts == ["a & b"]


def test_a_post_with_comments_is_no_page_of_rows(save):
    posts = [{"post": {"text": "mast"}, "comments": [{"text": "ok"}]}, {"post": {"text": "bura"}, "comments": []}]
    assert read_texts(save(posts), Layout(), "text", "post.text").texts == ["mast", "bura"]


def test_an_object_is_never_a_text_or_a_class(save, tmp_path):
    records = [{"text": {"body": "mast film"}, "label": {"name": "pos", "score": 0.5 + at}} for at in range(9)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), tmp_path / "file.parquet")
    for path in (save(records), tmp_path / "file.parquet"):
        assert (train(path).texts, labels_of(train(path))) == (["mast film"] * 9, ["pos"] * 9)
        with pytest.raises(InputError, match=r"holds objects.*'label.name'"):
            train(path, "label")
    for odd in ({"text": {"a": "b"}}, {"label": {"a": "b"}}, {"label": [["a"]]}):
        with pytest.raises(InputError, match=r"line 3: .* holds an object"):
            train(save([{"text": "a", "label": "b"}] * 2 + [{"text": "a", "label": "b"} | odd]))


@given(
    st.recursive(
        st.none() | st.integers() | st.text("a "),
        lambda inner: (
            st.lists(inner, max_size=2)
            | st.dictionaries(st.sampled_from(["text", "label", "data", "annotations", "choices", "from_name"]), inner)
        ),
        max_leaves=8,
    )
)
def test_any_json_gives_rows_or_a_message(save, content):
    for name, saved in [("file.json", json.dumps(content)), ("file.jsonl", [content] * 2)]:
        try:
            rows = train(save(saved, name))
        except InputError:
            continue
        assert not any("{" in each for each in [*rows.texts, *rows.tasks[0].labels])


def hugging_face(path, names, numbers):
    features = {"label": {"names": names, "_type": "ClassLabel"}, "text": {"dtype": "string"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a", "b", "c"], "label": numbers}, metadata=metadata), path)
    return path


def test_hugging_face_class_names(tmp_path):
    path = hugging_face(tmp_path / "file.parquet", ["neg", "pos"], [1, -1, 0])
    numbers, names = train(path, label_names=False), train(path)
    assert (labels_of(numbers), labels_of(names)) == (["1", None, "0"], ["pos", None, "neg"])
    for rows in (numbers, names):
        for task in ("label", "mood"):
            tasks = [Task(task, rows.tasks[0].labels)]
            assert labels_of(read_like(path, tasks)) == labels_of(rows)
    for renames in (["0=bad", "1=good"], ["neg=bad", "pos=good"]):
        assert labels_of(read_examples(path, Layout(), None, [], [LabelMap.parse(renames)])) == ["good", None, "bad"]


def test_files_that_number_their_classes_differently_are_matched_by_name(tmp_path):
    one = hugging_face(tmp_path / "one.parquet", ["neg", "pos"], [1, -1, 0])
    other = hugging_face(tmp_path / "other.parquet", ["pos", "neg"], [0, -1, 1])
    assert labels_of(training(one, other)) == ["pos", None, "neg"] * 2
    scored = scoring_rows(sources_of([other], "test", Layout()), training(one).tasks, "text")
    assert labels_of(scored) == ["pos", None, "neg"]


@pytest.mark.parametrize("name", ["file.txt", "file.csv"])
@pytest.mark.parametrize("start", ["__label__pos, ", "__label__pos , ", "__label__pos; ", "__label__pos\t"])
def test_a_mark_after_a_fasttext_label_is_no_part_of_it(save, name, start):
    rows = train(save(f"{start}mast film\n__label__pos mast gaana\n", name))
    assert (rows.texts, labels_of(rows)) == (["mast film", "mast gaana"], ["pos", "pos"])


def test_fasttext_labels_with_commas(save):
    rows = train(save("__label__b __label__a one\n__label__a,__label__b two\n__label__a,b three\n", "file.txt"))
    assert (rows.texts, labels_of(rows)) == (["one", "two", "three"], ["a,b"] * 3)
    rows = train(save("__label__a,one x\n__label__a,two\n__label__a three\n", "file.txt"))
    assert (rows.texts, labels_of(rows)) == (["one x", "two", "three"], ["a"] * 3)


def conllu(index, word, last):
    return f"{index}\t{word}\t_\tNOUN\t_\t_\t0\troot\t_\t{last}\n"


CONLLU = (
    "# newdoc\n# text = yeh and/or\n"
    + conllu(1, "yeh", "Lang=hi")
    + conllu("2-3", "both", "_")
    + conllu(2, "and/or", "Lang=en|SpaceAfter=No")
    + conllu(2.1, "unsaid", "Lang=hi")
    + conllu(3, "/", "_")
    + "\n# sent_id = 2\n"
    + conllu(1, "mast", "SpaceAfter=No|Lang=hi")
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conllu", CONLLU),
        ("a.txt", "yeh/hi and/or/en //O\n\nmast/hi\n"),
        ("a.txt", "yeh\\hi\tand/or\\en\t/\\O\nmast\\hi\n"),
        ("a.csv", "id,tagged\n1,yeh/hi and/or/en //O\n2,mast/hi\n"),
        (
            "a.jsonl",
            [
                {"tokens": [{"text": word, "lang": tag} for word, tag in pairs]}
                for pairs in ([("yeh", "hi"), ("and/or", "en"), ("/", "O")], [("mast", "hi")])
            ],
        ),
    ],
)
def test_tagged_words_as_other_tools_write_them(save, name, content):
    text = read_tagged(save(content, name))
    assert (text.sentences, text.tags) == ([["yeh", "and/or", "/"], ["mast"]], [["hi", "en", "O"], ["hi"]])


def test_tags_are_renamed_or_else_must_be_the_taggers(save):
    path = save("yeh/Hin film/Eng\n", "a.txt")
    assert read_tagged(path, like=["EN", "HI"], maps=[LabelMap.parse(["hin=HI", "eng=EN"])]).tags == [["HI", "EN"]]
    with pytest.raises(InputError, match="--map"):
        read_tagged(path, like=["EN", "HI"])


def test_tagged_words_that_lack_a_tag(save):
    with pytest.raises(InputError, match="line 3: 'gaana' is not written as word/tag"):
        read_tagged(save("yeh/hi film/en mast/hi\n" * 2 + "mast/hi gaana\n", "a.txt"))
    path = save(CONLLU.replace("Lang", "Gloss"), "a.conllu")
    with pytest.raises(InputError, match=r"no Lang=.*--tag one of.*gloss"):
        read_tagged(path)
    assert read_tagged(path, given=Columns(tag="UPOS")).tags == [["NOUN"] * 3, ["NOUN"]]


def compressed(path, ending):
    with pyarrow.output_stream(packed := path.with_name(f"{path.name}.{ending}")) as stream:
        stream.write(path.read_bytes())
    return packed


@pytest.mark.parametrize("ending", ["gz", "zst", "bz2"])
def test_a_compressed_file_opens_like_a_plain_one(save, tmp_path, ending):
    rows = [["तू बुरा है, yaar", "bad"], ["mast", "good"]]
    for form in ("csv", "tsv", "json", "jsonl", "xlsx", "parquet"):
        write_table(tmp_path / f"file.{form}", ["text", "label"], [rows])
        with open_table(compressed(tmp_path / f"file.{form}", ending), names=["text"]) as table:
            assert [row.cells for row in table.rows] == rows
    assert read_tagged(compressed(save(CONLLU, "a.conllu"), ending)).tags == [["hi", "en", "O"], ["hi"]]
    packed = tmp_path / f"file.csv.{ending}"
    with pytest.raises(InputError, match="is compressed"):
        train(packed.rename(tmp_path / "misnamed.csv"))
    packed.write_bytes((tmp_path / "misnamed.csv").read_bytes()[:-9])
    with pytest.raises(InputError, match="cut off"):
        train(packed)


@pytest.mark.parametrize("name", ["file.csv", "file.json"])
def test_label_studios_flat_exports_need_no_flag(save, name):
    rows = [
        {"annotation_id": at, "annotator": 1, "created_at": "2024-01-01", "mood": "ab"[at % 2], "text": f"film {at}"}
        for at in range(4)
    ]
    content = pd.DataFrame(rows).to_csv(index=False) if name.endswith("csv") else rows
    assert labels_of(train(save(content, name))) == list("abab")


@pytest.mark.parametrize(
    "beside", [{"annotations": [{"label": "PER", "start": 0, "end": 3}]}, {"prediction": {"label": "x"}}]
)
def test_spans_and_a_models_answers_are_not_the_labels(save, beside):
    assert labels_of(train(save([{"text": "mast film", "mood": mood} | beside for mood in "abab"]))) == list("abab")


def test_a_fasttext_label_with_more_kinds_after_its_comma_than_before(save):
    labels = ["hate,caste", "hate,faith", "hate,gender", "none"] * 12
    assert labels_of(train(save("".join(f"__label__{each} some words\n" for each in labels), "file.txt"))) == labels


def lists(*labels):
    return [{"text": "mast", "label": list(each)} for each in labels]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("doccano.jsonl", lists("a", "", "ba")),
        ("doccano.csv", "id,text,Comments,label\n1,mast,[],a\n2,mast,[],\n3,mast,[],b#a\n"),
        ("prodigy.jsonl", [{"text": "mast", "accept": list(each), "answer": "accept"} for each in ("a", "", "ba")]),
        ("studio.json", [studio("mast", each) for each in (chose("a"), {"result": []}, chose("b", "a"))]),
        (
            "studio.csv",
            'annotation_id,annotator,text,kind\n1,1,mast,a\n2,1,mast,\n3,1,mast,"{""choices"": [""b"", ""a""]}"\n',
        ),
    ],
)
def test_lists_with_several_labels_need_no_flag(save, name, content):
    rows = training(path := save(content, name))
    assert answers_of(rows) == ["a", "none", "a,b"]
    assert answers_of(scoring_rows(sources_of([path], "test", Layout()), rows.tasks, "text")) == ["a", "none", "a,b"]
    assert labels_of(training(path, multi_label=False)) == ["a", None, "a,b"]


def test_what_makes_lists_sets(save):
    assert labels_of(training(save(lists("a", "", "b", "aA")))) == ["a", None, "b", "a"]
    assert answers_of(training(save(lists("a", "")))) == ["a", "none"]
    assert answers_of(training(save(lists(*"a" * 600, "", "ab"))))[-2:] == ["none", "a,b"]
    assert answers_of(training(save(lists("a", "b", ""), "one.jsonl"), save(lists("ab")))) == ["a", "b", "none", "a,b"]
    assert labels_of(training(save('text,label\nx,"a,b"\ny,a\n', "file.csv"))) == ["a,b", "a"]


@pytest.mark.parametrize("question", ["mood", None])
def test_label_studios_pre_labels_are_never_read(save, question):
    def task(chosen, suggested):
        guess = chose(suggested, question=question)
        annotation = chose(chosen, question=question) if chosen else {"result": []}
        return studio("mast", annotation | {"prediction": guess}, predictions=[guess], drafts=[guess])

    rows = training(path := save([task("pos", "neg"), task("neg", "pos"), task(None, "pos")], "file.json"))
    assert labels_of(rows) == ["pos", "neg", None]
    assert labels_of(scoring_rows(sources_of([path], "test", Layout()), rows.tasks, "text")) == ["pos", "neg", None]
    with pytest.raises(InputError, match="no annotator's label"):
        training(save([task(None, "neg"), task(None, "pos")], "file.json"))


def test_label_studios_csv_with_an_imported_label_asks_which_to_read(save):
    path = save("annotation_id,annotator,label,sentiment,text\n1,1,neg,pos,mast\n2,1,pos,neg,bura\n", "file.csv")
    with pytest.raises(InputError, match=r"--label one of 'label', 'sentiment'$"):
        train(path)
    with pytest.raises(InputError, match=r"--label one of 'label', 'sentiment'$"):
        read_like(path, [Task("label", ["neg", "pos"])])
    assert labels_of(train(path, "sentiment")) == ["pos", "neg"]


def test_youtubes_comments_are_read_as_they_were_typed(save):
    item = thread(textDisplay="a &amp; b", textOriginal="a & b") | {"kind": "youtube#commentThread"}
    assert read_texts(save({"items": [item]}, "file.json"), Layout(), "text").texts == ["a & b"]


CHAT = {
    "name": "Match day",
    "id": 7,
    "messages": [
        {"id": 0, "type": "service", "action": "create_group", "text": ""},
        {"id": 1, "text": "kal milte hain"},
        {"id": 2, "text": [{"type": "mention", "text": "@a"}, " tu ha", {"type": "bold", "text": "rami"}]},
    ],
}
ACCOUNT = {
    "about": "Here is the data you requested.",
    "contacts": {"list": [{"first_name": "A"}]},
    "chats": {"about": "All chats.", "list": [{"id": 8, "messages": []}, CHAT]},
}


@pytest.mark.parametrize("name", ["result.json", "result.txt"])
@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("document", [CHAT, ACCOUNT])
def test_telegram_has_a_row_for_each_message(save, document, indent, name):
    path = save(json.dumps(document, indent=indent), name)
    assert read_texts(path, Layout(), "text").texts == ["kal milte hain", "@a tu harami"]


@pytest.mark.parametrize(
    ("start", "record"),
    [
        ("window.YTD.tweets.part0", {"tweet": {"source": "Twitter for Android", "full_text": "tu harami hai"}}),
        ("window.YTD.like.part1", {"like": {"fullText": "tu harami hai"}}),
        ("Grailbird.data.tweets_2017_01", {"text": "tu harami hai"}),
        (
            "window.YTD.direct_messages.part0",
            {"dmConversation": {"messages": [{"messageCreate": {"text": "tu harami hai"}}, {"joinConversation": {}}]}},
        ),
    ],
)
@pytest.mark.parametrize("indent", [None, 2])
def test_a_twitter_archive_has_a_row_for_each_tweet(save, start, record, indent):
    path = save(f"{start} = {json.dumps([record] * 2, indent=indent)}", "tweets.js")
    assert read_texts(path, Layout(), "text").texts == ["tu harami hai"] * 2


STAMPS = [
    "03/02/24, 9:14 pm",
    "2/3/24, 9:14\u202fPM",
    "03/02/2024, 21:14",
    "03.02.24, 21:14:05",
    "2024-02-03 21:14",
    "03/02/24 21.14",
    "3/2/24, 9:14\xa0p.\xa0m.",
    "03/02/2024 à 21:14",
    "3.2.2024 klo 21.14",
    "2024. 2. 3. 오후 9:14",
    "2024/2/3 下午9:14",
    "3/2/24, रात 9:14",
    "३/२/२४, ९:१४ म.उ.",
    "৩/২/২৪, ৯:১৪ PM",
    "3/2/24, 9:14 பிற்பகல்",
    "03/02/24, 9:14 in the evening",
    "03-Feb-24, 9:14 pm",
    "9:14 pm, 03/02/2024",
    "٣\u200f/٢\u200f/٢٠٢٤، ٩:١٤ م",
]


@pytest.mark.parametrize("layout", ["{} - ", "[{}] ", "\u200e[{}] "])
def test_whatsapp_in_any_layout(save, layout):
    for stamp in STAMPS:
        start = layout.format(stamp)
        notice = "Messages are end-to-end encrypted." if layout[0] == "{" else "Match: \u200eMessages are encrypted."
        lines = [
            start + notice,
            start + "Asha: kal milte hain\r\n\r\nstation: 9:15 - gate 2",
            start + 'Asha changed the subject to "Match: day 2"',
            start + "\u202a+91 00000 00000\u202c: note: bewakoof",
        ]
        time = stamp.replace("\u200f", "")
        assert cells_of(save("\r\n".join(lines), "chat.txt")) == [
            [time, "Asha", "kal milte hain\n\nstation: 9:15 - gate 2"],
            [time, "+91 00000 00000", "note: bewakoof"],
        ]


@given(st.lists(st.lists(st.text('aक :-["', min_size=1).map(str.strip).filter(bool), min_size=1), min_size=1))
def test_whatsapp_gives_back_every_message(save, messages):
    texts = list(map("\n".join, messages))
    path = save("".join(f'03/02/24, 21:14 - Vik "V" Rao: {text}\n' for text in texts), "chat.txt")
    assert read_texts(path, Layout(), "text").texts == texts


@pytest.mark.parametrize(
    "start",
    ["[03/02, 9:14 pm] ", "[21:14, 3/2] ", "3 Feb 2024, 21:14 - ", "Feb 3, 2024, 9:14 PM - ", "[3 फ़र॰ 2024, 9:14] "],
)
def test_whatsapp_with_a_months_name_or_with_no_year(save, start):
    path = save(f"{start}Asha: kal milte hain\nstation ke paas\n{start}Vik: bewakoof", "chat.txt")
    assert [row[1:] for row in cells_of(path)] == [["Asha", "kal milte hain\nstation ke paas"], ["Vik", "bewakoof"]]


def test_a_table_with_times_is_no_chat(save):
    assert cells_of(save("03/02/24,21:14,mast - film: ok,pos\n" * 3, "file.txt"))[0][2] == "mast - film: ok"


def test_records_whose_keys_all_differ_are_refused(save):
    with pytest.raises(InputError, match="line 1002: over 1,000 different keys"):
        train(save([{"text": "mast", "label": "a", f"key{at}": 1} for at in range(20_000)]))
    wide = {"text": "mast", "label": "a"} | {f"key{at}": 1 for at in range(3000)}
    assert labels_of(train(save([wide] * 2))) == ["a", "a"]
