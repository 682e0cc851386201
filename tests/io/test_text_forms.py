"""Documents in the forms in which people keep them, for training and as new rows."""

import json
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from knnlab import KNNClassifier, KnnlabError, load_model
from knnlab.features.terms import count_terms
from knnlab.io import words
from knnlab.io.read import read_table
from knnlab.io.readers.request import Request
from knnlab.io.words import split_words
from knnlab.schema.align import align
from knnlab.schema.hints import make_later_file_hints
from tables import join_findings, list_labels, read, save_file

WORDS = {"good": "good tasty lovely warm kind clean", "bad": "bad cold rude dirty slow loud"}


def make_messages(n=40):
    generator = random.Random(0)
    labels = [list(WORDS)[i % 2] for i in range(n)]
    vocabulary = {label: [*WORDS[label].split(), "the", "room", "was"] for label in WORDS}
    return [
        (label, " ".join(generator.choices(vocabulary[label], k=6 + i % 5)))
        for i, label in enumerate(labels)
    ]


MESSAGES = make_messages()
LABELS = [label for label, _ in MESSAGES]
TEXTS = [text for _, text in MESSAGES]


def lines(template, messages=MESSAGES):
    return "".join(template.format(label=label, text=text) + "\n" for label, text in messages)


def read_documents(data, content, name="new.txt", **reading):
    hints = make_later_file_hints(data.schema, labelled=False)
    table = read_table(Request(save_file(content, name), **reading, hints=hints))
    return align(table, data.schema, labelled=False).get_column(data.schema.names[0]).cells.texts()


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("दिल दाल", ["दिल", "दाल"]),
        ("வணக்கம் বাংলা", ["வணக்கம்", "বাংলা"]),
        ("كَتَبَ كُتُب", ["كَتَبَ", "كُتُب"]),
        ("ดีมา", ["ดี", "ม", "า", "ดีม", "มา"]),
        ("ສະບາ", ["ສ", "ະ", "ບ", "າ", "ສະ", "ະບ", "ບາ"]),
        ("ok👍👍😡", ["ok", "👍", "👍", "😡"]),
        ("❤️ ❤", ["❤", "❤"]),
        ("👩\u200d🔬🇫🇷🇩🇪👍🏽", ["👩\u200d🔬", "🇫🇷", "🇩🇪", "👍🏽"]),
        ("می\u200cروم", ["میروم"]),
        ("好吃👍", ["好", "吃", "好吃", "👍"]),
    ],
)
def test_marks_belong_to_their_word_and_each_emoji_is_a_term(text, terms):
    assert split_words(text) == terms


def test_the_quick_pattern_gives_the_words_of_the_full_one(monkeypatch):
    generator = random.Random(1)
    texts = ["".join(generator.choices("aÉß_ 1²,-好吃かカー・Жω٣한", k=12)) for _ in range(500)]
    quick = [(split_words(text), words.find_runs(text)) for text in texts]
    monkeypatch.setattr(words, "_is_plain", lambda text, version: False)
    assert quick == [(split_words(text), words.find_runs(text)) for text in texts]


def test_a_model_keeps_the_tokenizer_that_it_was_fitted_with():
    texts = ["दिल मिल पर और", "दाल माल पर और"] * 5
    KNNClassifier(k=1, terms="words").fit(texts, ["a", "b"] * 5).save("new.npz")
    model = load_model("new.npz")
    assert model.schema.terms == ["और", "दाल", "दिल", "पर", "माल", "मिल"]
    assert model.predict(["दाल", "दिल"]).tolist() == ["b", "a"]
    assert "tokenizer_2" in json.loads(np.load("new.npz")["about"].tobytes())["parts"]

    old = load_model(Path(__file__).parent.parent / "fixtures/format-2/text/model.npz")
    term = old.schema.terms[0]
    marked = f"{term}\u093f{term}"  # The old rules cut a word at a vowel sign.
    assert old.predict_proba([marked]).tolist() == old.predict_proba([f"{term} {term}"]).tolist()
    assert count_terms([marked], ["words"], [term], version=1)[0].sum() == 2


def test_an_older_archive_is_read_by_its_old_rules():
    content = lines("__label__{label} {text} 👍")
    data = read(content, "t.txt")
    old = replace(data.resolved, schema=replace(data.resolved.schema, uses_old_rules=True))
    replayed = read(content, "t.txt", resolved=old)
    assert ("👍" in data.schema.terms, "👍" in replayed.schema.terms) == (True, False)
    assert replayed.schema.classes == ["__label__bad", "__label__good"]


TRAINING_FORMS = {
    "tabs": lines("{label}\t{text}"),
    "blanks": lines("{label} {text}"),
    "csv": "text,label\n" + lines("{text},{label}"),
    "fasttext": lines("__label__{label} {text}"),
}
NEW_DOCUMENTS = [
    ["good food", "bad room and staff", "good camera", "good price", "bad movie"],
    ["awful hotel room", "good food"],
    ["I liked it", "The room was bad", "I want more", "The food is good"] * 2,
    ["bad"],
    ['he said "no", twice', "fine, thanks", "a; b | c"],
    ["12 34", "56 78"],
]


@pytest.mark.parametrize("form", TRAINING_FORMS)
@pytest.mark.parametrize("documents", NEW_DOCUMENTS)
def test_a_line_of_new_text_is_never_cut(form, documents):
    data = read(TRAINING_FORMS[form], "t.txt")
    assert read_documents(data, "\n".join(documents)) == documents
    assert read_documents(data, "\n".join(documents), separator=" ") == documents
    for heading in ("text", "Review Text", "message_body"):
        pd.DataFrame({heading: documents}).to_csv("new.csv", index=False)
        assert read_documents(data, Path("new.csv")) == documents


def test_new_text_may_have_labels_identifiers_or_line_breaks():
    data = read(TRAINING_FORMS["csv"])
    documents = ["good, but slow", "bad, and\nloud", "kind"]
    frame = pd.DataFrame({"id": [7, 8, 9], "text": documents, "label": ["good", "bad", "good"]})
    for columns in (["text"], ["id", "text"], ["label", "text", "id"]):
        assert read_documents(data, frame[columns].to_csv(index=False)) == documents
    data = read(TRAINING_FORMS["tabs"], "t.txt")
    assert read_documents(data, "good\ta b\nbad\tc d\n") == ["a b", "c d"]
    assert read_documents(data, "__label__x a b\n__label__y __label__z c\n") == ["a b", "c"]
    assert read_documents(data, "good, a b\nbad, c d\n") == ["good, a b", "bad, c d"]


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize(
    ("first", "is_header"),
    [
        (("other", "call me back"), False),
        (("other", "Please call me back now"), False),
        (("v1", "v2"), True),
        (("0", "1"), True),
        (("Good", "Message"), True),
        (("Category", "Message"), True),
        (("sentiment", "what was said"), True),
        (("kind", "Ticket Subject"), True),
    ],
)
def test_a_first_line_is_a_header_only_if_it_looks_like_one(separator, first, is_header):
    data = read(lines("{label}" + separator + "{text}", [first, *MESSAGES]), "t.txt")
    assert list_labels(data) == (LABELS if is_header else [first[0], *LABELS])
    assert data.schema.names == [first[1] if is_header else "column_2"]


@pytest.mark.parametrize(
    "template",
    [
        "__label__{label} {text}",
        " __label__{label}\t{text}",
        "__label__{label} , {text}",
        "{text} __label__{label}",
        "{text}\t__label__{label} ",
    ],
)
def test_fasttexts_labels_lose_their_prefix_wherever_they_stand(template):
    data = read(lines(template), "t.txt", test=lines("{text} __label__{label}"))
    assert list_labels(data) == LABELS + LABELS
    assert data.identifiers["text"] == TEXTS + TEXTS


def test_several_labels_in_the_test_file_alone_stop_the_run():
    training = lines("__label__{label} {text}")
    with pytest.raises(KnnlabError, match="several labels or none, but each training row has one"):
        read(training, "t.txt", test=training + "__label__a __label__b c\n")


@pytest.mark.parametrize("heading", ["", "text\n"])
def test_lines_whose_labels_are_in_another_file(heading):
    texts = [*TEXTS[:5], "", "with, a comma", *TEXTS[7:]]
    labels = save_file("\n".join(LABELS), "y.txt")
    data = read(heading + "\n".join(texts), "x.txt", labels_file=labels)
    assert (data.identifiers["text"], list_labels(data)) == (texts, LABELS)


def test_a_table_of_words_with_a_labels_file_stays_a_table():
    rows = "".join(f"{'abc'[i % 3]}x {'de'[i % 2]}y {'fghij'[i % 5]}z\n" for i in range(40))
    labels = save_file("\n".join(LABELS[::-1][:20] + LABELS[:20]), "y.txt")
    assert len(read(rows, "x.txt", labels_file=labels).schema.features) == 3


@pytest.mark.parametrize("copies", [2, 4])
def test_repeated_documents_are_text_and_stay_together(copies):
    data = read("text,kind\n" + lines("{text},{label}") * copies)
    assert data.schema.kind == "text"
    assert len(set(data.rows.groups)) == len(MESSAGES)
    model = KNNClassifier(k=3).fit(TEXTS * copies, LABELS * copies).model_
    assert model.schema.kind == "text"


def test_long_class_names_and_answers_are_not_documents():
    names = [f"the card does not work at all in case {letter}" for letter in "abcdefghijkl"]
    data = read("".join(f"{names[i % 12]}\t{text}\n" for i, text in enumerate(TEXTS)), "t.txt")
    assert data.schema.classes == names
    rows = "".join(f"{i * 7 % 13}.5,{names[i % 3]},{'ab'[i % 2]}\n" for i in range(40))
    assert read("x,answer,kind\n" + rows).schema.features[1].kind == "category"


def test_terms_make_the_estimator_read_any_text_as_documents():
    texts = ["red fox", "blue fox", "red hen"] * 4
    assert KNNClassifier(k=1).fit(texts, [0, 1, 0] * 4).model_.schema.kind == "table"
    model = KNNClassifier(k=1, terms="words").fit(texts, [0, 1, 0] * 4)
    assert model.predict(["blue hen blue"]).tolist() == [1]


def test_sentences_beside_counts_and_codes_get_a_question():
    generator = np.random.RandomState(0)
    frame = pd.DataFrame({"stars": generator.randint(1, 6, 40), "post": TEXTS, "label": LABELS})
    content = frame.to_csv(index=False)
    with pytest.raises(KnnlabError, match=r"--set data.text=post or --set data.features=stars"):
        read(content)
    assert read(content, text=["post"]).schema.kind == "text"
    assert read(content, features=["stars"]).schema.names == ["stars"]
    assert read(content, drop=["post"]).schema.names == ["stars"]

    names = [f"Lee, Mrs. Ann {text.title()}" for text in TEXTS]
    assert read(frame.assign(post=names).to_csv(index=False)).schema.names == ["stars"]
    for measurements in (generator.rand(40), generator.randint(20, 90, 40)):
        content = frame.assign(size=measurements).to_csv(index=False)
        assert read(content).schema.names == ["stars", "size"]
        assert read(content, drop=["size"]).schema.names == ["stars"]


def write_files(folder, contents):
    for name, content in contents.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(folder)


@pytest.mark.parametrize("name", ["{}.txt", "reviews.{}", "inner/{}"])
def test_a_file_for_each_class_has_a_document_on_each_line(name):
    files = {name.format(label): "\n\n".join(TEXTS[i::2]) for i, label in enumerate(WORDS)}
    data = read(write_files("texts", files))
    assert sorted(zip(list_labels(data), data.identifiers["text"], strict=True)) == sorted(MESSAGES)
    assert "each of its lines" in join_findings(data, "file_layout")
    assert data.groups.grouping is None


def test_numbered_documents_and_tables_are_not_classes():
    with pytest.raises(KnnlabError, match="no subfolders"):
        read(write_files("mail", {f"mail{i}.txt": "\n".join(TEXTS) for i in range(5)}))
    with pytest.raises(KnnlabError, match="labels_file"):
        read(write_files("two", {"texts.txt": "\n".join(TEXTS), "labels.txt": "\n".join(LABELS)}))
    with pytest.raises(KnnlabError, match=r"it holds a.csv, b.csv, and not one table"):
        read(write_files("tables", {"a.csv": "x,y\n1,2\n", "b.csv": "x,y\n3,4\n"}))


@pytest.mark.parametrize("encoding", [None, "gbk"])
def test_two_encodings_in_a_folder_get_advice_that_ends(encoding):
    files = {"a/1.txt": "好吃的饭".encode("gbk"), "b/2.txt": "€ 难吃的饭菜。", "b/3.txt": "plain"}
    with pytest.raises(KnnlabError, match=r"b/2.txt can be read as UTF-8, and a/1.txt cannot"):
        read(write_files("texts", files), encoding=encoding)


@pytest.mark.parametrize("template", ["{label}\t{text}", "{label},{text}", '"{text}",{label}'])
@pytest.mark.parametrize(
    ("first", "is_header"),
    [
        (("other", "Call me back"), False),
        (("other", "Nice post"), False),
        (("other", "Thanks!"), False),
        (("other", "Ok"), True),
        (("Klasse", "Text der Nachricht"), True),
        (("is fine", "what they wrote"), True),
    ],
)
def test_a_doubtful_first_line_is_reported(template, first, is_header):
    data = read(lines(template, [first, *MESSAGES]), "t.txt")
    assert list_labels(data) == (LABELS if is_header else [first[0], *LABELS])
    assert "took the first line for a" in join_findings(data, "file_layout")


def test_messages_with_numbers_for_labels():
    body = lines("{text},{label}", [(i % 2, text) for i, text in enumerate(TEXTS)])
    assert read("How did you like your room and the staff?,Stars\n" + body).schema.label == "Stars"
    assert read("the room was far too cold,about 1\n" + body).schema.names == ["column_1"]
    assert len(list_labels(read(body + "Average,1\n"))) == 41
    with pytest.raises(KnnlabError, match="line of totals"):
        read(body + "Total,20\n")


def test_joined_files_of_messages_repeat_their_header():
    data = read(("label\ttext\n" + lines("{label}\t{text}")) * 2, "t.txt")
    assert (data.schema.names, list_labels(data)) == (["text"], LABELS * 2)
    assert "repeat of the header (line 42)" in join_findings(data, "file_layout")


@pytest.mark.parametrize("above", ["", "Report,\n,\n", "# Exported today\n", "sep=,\n"])
@pytest.mark.parametrize("training", [TRAINING_FORMS["csv"], lines("{text}\t{label}")])
def test_the_documents_are_found_in_a_table_of_new_rows(training, above):
    content = above + "author,text\n" + lines("{label}y,{text}", MESSAGES[:8])
    assert read_documents(read(training, "t.txt"), content) == TEXTS[:8]


def test_a_heading_below_the_first_line_of_new_documents_is_reported():
    hints = make_later_file_hints(read(TRAINING_FORMS["csv"]).schema, labelled=False)
    table = read_table(Request(save_file("My export\n\ntext\ngood room\n"), hints=hints))
    assert "took line 3 («text») for a document" in str(table.notes[0])


@pytest.mark.parametrize("header", ["", "label\ttext\n"])
def test_a_title_above_messages_is_skipped(header):
    data = read("Yearly report\t\n\t\n" + header + lines("{label}\t{text}"), "t.txt")
    assert list_labels(data) == LABELS
    assert "skipped a title (line 1)" in join_findings(data, "file_layout")
