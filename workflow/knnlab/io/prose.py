"""Telling free text from names, codes and categories, and from the headings above them."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from knnlab.io.spelling import LABEL_HEADERS, MISSING, is_date, is_number, normalize_name
from knnlab.io.words import find_runs, split_words
from knnlab.text.translation import Message, compose

_LETTER = re.compile(r"[^\W\d_]")
_MIN_WORDS_OF_PROSE = 3
_MIN_WORDS_OF_SENTENCE = 5
_CHARACTERS_PER_WORD = 2  # In a script that is written without blanks.
_MAX_CAPITALISED_SHARE = 0.6  # Names and addresses have more words with a capital or a digit.
_SAMPLED_TEXTS = 200
_SAMPLED_CHARACTERS = 2000

# Texts that repeat are documents, and no categories, if there are enough different ones.
_MIN_REPEATED_TEXTS = 10
_MAX_COPIES = 4  # On average.
_MANY_TEXTS = 50

_MAX_WORDS_IN_HEADING = 3
_MAX_WORDS_IN_LONG_HEADING = 6  # Beside a cell that is unlike the labels.
_MAX_UNSPACED_HEADING = 4  # Characters.
# The usual last words of a heading over documents, the words before them, and those over labels.
_TEXT_NOUNS = frozenset(
    {
        *("text", "message", "msg", "sms", "email", "tweet", "post", "comment", "review"),
        *("sentence", "utterance", "question", "query", "document", "doc", "article", "abstract"),
        *("title", "headline", "subject", "body", "content", "description", "summary", "feedback"),
        *("文本", "内容", "评论", "标题"),
    }
)
_TEXT_QUALIFIERS = frozenset({"raw", "full", "clean", "cleaned", "original", "user", "customer"})
_LABEL_NOUNS = LABEL_HEADERS | {"category", "topic", "sentiment", "intent", "标签", "类别"}


def _sample(texts: list[str]) -> list[str]:
    step = max(1, len(texts) // _SAMPLED_TEXTS)
    return [text[:_SAMPLED_CHARACTERS] for text in texts[::step]]


def _are_phrases(texts: list[str]) -> bool:
    """Return whether most of the texts have letters, and they average 3 words."""
    sample = _sample(texts)
    n_with_letters = sum(bool(_LETTER.search(text)) and not is_date(text) for text in sample)
    if n_with_letters <= len(sample) / 2:
        return False
    return sum(len(split_words(text)) for text in sample) >= _MIN_WORDS_OF_PROSE * len(sample)


def are_sentences(texts: list[str]) -> bool:
    """Return whether the texts average 5 words, and are not written as names or addresses are."""
    sample = _sample(texts)
    runs = [run for text in sample for run, _ in find_runs(text)]
    n_words = sum(len(run) / _CHARACTERS_PER_WORD if run else 1 for run in runs)
    if not sample or n_words < _MIN_WORDS_OF_SENTENCE * len(sample):
        return False
    initials = [word[0] for text in sample for word in re.findall(r"\w+", text)]
    n_capitalised = sum(initial.isupper() or initial.isdigit() for initial in initials)
    return n_capitalised <= _MAX_CAPITALISED_SHARE * len(initials)


def is_prose(texts: list[str]) -> bool:
    """Return whether these cells, none of them empty, are mostly distinct and average 3 words."""
    return 2 * len(set(texts)) > len(texts) and _are_phrases(texts)


def is_repeated_prose(texts: list[str], is_only_feature: bool) -> bool:
    """Return whether these cells, none of them empty, are documents that stand several times.

    Beside other features they must be whole sentences, since short ones may well be categories.
    """
    distinct = list(dict.fromkeys(texts))
    if len(distinct) < _MIN_REPEATED_TEXTS or not _are_phrases(distinct):
        return False
    has_few_copies = len(texts) <= _MAX_COPIES * len(distinct)
    if has_few_copies and is_only_feature:
        return True
    return (has_few_copies or len(distinct) > _MANY_TEXTS) and are_sentences(distinct)


def _split_heading(cell: str) -> list[str]:
    """Return the words of a heading such as reviewText or full_text, without a plural's s."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", cell)
    words = normalize_name(spaced).split()
    return [word if word in _LABEL_NOUNS else word.removesuffix("s") or word for word in words]


def is_text_heading(cell: str) -> bool:
    """Return whether a line is surely a heading over documents, such as text or review_body."""
    words = _split_heading(cell)
    if not 0 < len(words) <= _MAX_WORDS_IN_HEADING:
        return False
    if words[-1] not in _TEXT_NOUNS and normalize_name(cell) not in _TEXT_NOUNS:
        return False
    return " " not in cell.strip() or set(words) <= _TEXT_NOUNS | _TEXT_QUALIFIERS


@dataclass(frozen=True)
class FirstLine:
    """Whether the first line of a file of messages `is_header`, and whether that `is_sure`."""

    is_header: bool
    is_sure: bool = True

    @property
    def notes(self) -> list[Message]:
        """A note for the user if the line may be the other thing."""
        if self.is_sure:
            return []
        if self.is_header:
            return [
                compose("took the first line for a header (data.header: false makes it a message)")
            ]
        return [
            compose(
                "took the first line for a message, though no other line has its label "
                "(data.header: true makes it a header)"
            )
        ]


def judge_first_line(label: str, message: str, classes: Collection[str]) -> FirstLine:
    """Tell a header from a label and a message. `classes` are the labels of the other lines."""
    if {label, message} == {"0", "1"}:  # These are the names that pandas makes up.
        return FirstLine(is_header=True)
    if label and label in classes:
        return FirstLine(is_header=False)
    name = normalize_name(label)
    if name in _LABEL_NOUNS or is_text_heading(message):
        return FirstLine(is_header=True)
    if not name or name in MISSING or name in map(normalize_name, classes):
        return FirstLine(is_header=False)
    numbers = [other for other in classes if is_number(other)]
    if 2 * len(numbers) > len(classes) and not any(map(str.isdigit, label)):
        # A word stands over numbers. The cell beside it may be a survey's question, or a message.
        return FirstLine(is_header=True, is_sure=len(message.split()) <= _MAX_WORDS_IN_HEADING)
    return FirstLine(_are_worded_as_headings(label, message, classes), is_sure=False)


def _describe_form(label: str) -> tuple[bool, bool, bool]:
    """Return whether a label is a number, starts with a capital, and has several words."""
    return is_number(label), label[:1].isupper(), " " in label


def _are_worded_as_headings(label: str, message: str, classes: Collection[str]) -> bool:
    """Return whether two cells are more like headings than like a rare class and a message."""
    words = _split_heading(message)
    n_unspaced = sum(len(run) for run, _ in find_runs(message))
    if not words or message.endswith((".", "!", "?", "。")) or is_number(label):
        return False
    names_labels = not _LABEL_NOUNS.isdisjoint(_split_heading(label))
    is_unlike_classes = _describe_form(label) not in map(_describe_form, classes)
    if names_labels or (is_unlike_classes and label.replace(" ", "").isalpha()):
        return len(words) <= _MAX_WORDS_IN_LONG_HEADING
    if len(words) > _MAX_WORDS_IN_HEADING or n_unspaced > _MAX_UNSPACED_HEADING:
        return False
    if " " not in message:
        return True
    # Two headings are capitalised alike, as in "Genre, Film name" or "kind, ticket subject".
    if label[0].isupper():
        return message[0].isupper()
    return words[-1] in _TEXT_NOUNS and (message.islower() or message.istitle())
