"""Reading and writing CoNLL-U, keeping every comment, row and column."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import FileError
from ..files import PathName, display_name, read_lines
from .retokenize import Offsets
from .trees import ROOT, Tree, find_fault

MAX_SENTENCE_LINES = 100_000

_SENTENCE_COMMENT = re.compile(r"#\s*(sent_id|text)\s*=")
_WORD_ID = re.compile(r"[0-9]{1,9}")
_OTHER_ID = re.compile(r"[0-9]{1,9}[-.][0-9]{1,9}")


class Row(NamedTuple):
    """A word, a multiword token (`2-3`) or an empty node (`4.1`)."""

    id: str
    form: str
    lemma: str = "_"
    upos: str = "_"
    xpos: str = "_"
    feats: str = "_"
    head: str = "_"
    deprel: str = "_"
    deps: str = "_"
    misc: str = "_"

    @property
    def is_word(self) -> bool:
        return self.id.isdigit()

    @property
    def has_space_after(self) -> bool:
        return "SpaceAfter=No" not in self.misc.split("|")


@dataclass
class Sentence:
    comments: list[str] = field(default_factory=list)  # whole lines, "#" included
    rows: list[Row] = field(default_factory=list)

    @property
    def words(self) -> list[Row]:
        return [row for row in self.rows if row.is_word]

    @property
    def starts_paragraph(self) -> bool:
        return any(re.match(r"#\s*new(par|doc)\b", comment) for comment in self.comments)

    def set_comment(self, key: str, value: str) -> None:
        start = f"# {key} = "
        self.comments = [*(c for c in self.comments if not c.startswith(start)), start + value]

    def tree(self) -> Tree:
        """The annotation of a sentence that was read with `needs_tree`."""
        words = self.words
        return Tree(
            words=[row.form for row in words],
            heads=[int(row.head) - 1 if int(row.head) else i for i, row in enumerate(words)],
            labels=[row.deprel if int(row.head) else ROOT for row in words],
            pos=["" if row.upos == "_" else row.upos for row in words],
            tags=["" if row.xpos == "_" else row.xpos for row in words],
        )

    def surface(self) -> tuple[str, list[Offsets]]:
        """The text as it was written, with any space after it, and each word's place in it.

        Words that do not spell their multiword token ("del" is "de el") all get its span.
        """
        text = ""
        spans: list[Offsets] = []
        words = self.words
        for row in self.rows:
            first, _, last = row.id.partition("-")
            if "." in row.id or int(first) <= len(spans):
                continue
            forms = [word.form for word in words[int(first) - 1 : int(last or first)]]
            if "".join(forms) == row.form:
                for form in forms:
                    spans.append((len(text), len(text) + len(form)))
                    text += form
            else:
                spans += [(len(text), len(text) + len(row.form))] * len(forms)
                text += row.form
            text += " " * row.has_space_after
        return text, spans

    def spaces(self) -> list[bool]:
        """Whether a space follows each word. Words that share a span are set apart by one."""
        text, spans = self.surface()
        return [
            span == following or text[span[1] : span[1] + 1] == " "
            for span, following in zip(spans, [*spans[1:], None], strict=True)
        ]

    def __str__(self) -> str:
        return "\n".join([*self.comments, *map("\t".join, self.rows)]) + "\n\n"


def read(
    path: PathName,
    *,
    needs_tree: bool = True,
    on_invalid: Callable[[FileError], None] | None = None,
) -> Iterator[Sentence]:
    """Stream a file's sentences. A malformed one is an error, unless `on_invalid` takes it."""
    return parse_lines(read_lines(path), display_name(path), needs_tree, on_invalid)


def looks_like_row(line: str) -> bool:
    return line.count("\t") == len(Row._fields) - 1 and line[:1].isdigit()


def parse_lines(
    lines: Iterable[tuple[int, str]],
    path: str,
    needs_tree: bool,
    on_invalid: Callable[[FileError], None] | None,
) -> Iterator[Sentence]:
    """`read`, for a file's numbered lines."""
    for block in _blocks(lines, path):
        try:
            sentence = _parse(block, path, needs_tree)
        except FileError as error:
            if on_invalid is None:
                raise
            on_invalid(error)
        else:
            yield sentence


def _blocks(lines: Iterable[tuple[int, str]], path: str) -> Iterator[list[tuple[int, str]]]:
    # A sentence's block is held back, so that comments at the end of the file can join it.
    finished: list[tuple[int, str]] = []
    block: list[tuple[int, str]] = []
    is_sentence = False
    for number, line in lines:
        if line.strip():
            is_content = not line.startswith("#") or bool(_SENTENCE_COMMENT.match(line))
            if finished and is_content:
                yield finished
                finished = []
            block.append((number, line))
            is_sentence = is_sentence or is_content
            if len(block) > MAX_SENTENCE_LINES:
                cause = f"a sentence has over {MAX_SENTENCE_LINES:,} lines; a blank line ends one"
                raise FileError(cause, path, number)
        elif is_sentence:
            finished, block, is_sentence = block, [], False
    if finished or is_sentence:
        yield finished + block


def _parse(block: Sequence[tuple[int, str]], path: str, needs_tree: bool) -> Sentence:
    sentence = Sentence()
    word_lines: list[int] = []
    range_end, range_line = 0, 0
    for number, line in block:
        if line.startswith("#"):
            sentence.comments.append(line)
            continue
        columns = [column.strip(" ") for column in line.rstrip(" \t").split("\t")]
        if len(columns) != len(Row._fields):
            cause = f"expected 10 columns separated by tabs, but found {len(columns)}"
            raise FileError(cause, path, number)
        row = Row(columns[0], columns[1], *(column or "_" for column in columns[2:]))
        if fault := _row_fault(row, len(word_lines) + 1, range_end, needs_tree):
            raise FileError(fault, path, number)
        sentence.rows.append(row)
        if row.is_word:
            word_lines.append(number)
        elif "-" in row.id:
            range_end, range_line = int(row.id.partition("-")[2]), number
    if range_end > len(word_lines):
        raise FileError("the range goes past the last word", path, range_line)
    if not word_lines:
        raise FileError("the sentence has no words", path, block[0][0])
    if needs_tree and (tree_fault := find_fault(sentence.tree().heads)):
        raise FileError(tree_fault[1], path, word_lines[tree_fault[0]])
    return sentence


def _row_fault(row: Row, next_id: int, range_end: int, needs_tree: bool) -> str | None:
    if not row.form.strip():
        return "the FORM is empty"
    if _OTHER_ID.fullmatch(row.id):
        first, dash, last = row.id.partition("-")
        if dash and not range_end < int(first) == next_id <= int(last):
            return f"the range {row.id} does not start at the next word, or overlaps another"
        return None
    if not _WORD_ID.fullmatch(row.id):
        return f"the ID {row.id[:20]!r} is not a number, a range or an empty node"
    if int(row.id) != next_id:
        hint = "; a blank line ends each sentence" if int(row.id) == 1 else ""
        return f"expected word {next_id}, but found {row.id}{hint}"
    if not needs_tree:
        return None
    if not _WORD_ID.fullmatch(row.head):
        return f"the HEAD {row.head[:20]!r} is not a number"
    if int(row.head) == next_id:
        return "the word is its own head"
    if row.deprel == "_" and int(row.head):
        return "the DEPREL is missing"
    return None
