import bz2
import gzip
import lzma
import os

import pytest

from spacy_genparse import FileError
from spacy_genparse.files import MAX_LINE_LENGTH, read_lines, write_atomically

TEXT = "café\nx\x85y\u2028z\n"
SAVED = {
    "plain": TEXT.encode(),
    "no final newline": TEXT.rstrip("\n").encode(),
    "byte order mark": TEXT.encode("utf-8-sig"),
    "windows": TEXT.replace("\n", "\r\n").encode(),
    "old mac": TEXT.replace("\n", "\r").encode(),
    "utf-16": TEXT.encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz of utf-16": lzma.compress(TEXT.encode("utf-16")),
}


@pytest.mark.parametrize("kind", SAVED)
def test_files_as_people_save_them(tmp_path, kind):
    (tmp_path / "file").write_bytes(SAVED[kind])
    assert list(read_lines(tmp_path / "file")) == [(1, "café"), (2, "x\x85y\u2028z")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("tea\ncafé\n".encode("latin-1"), "file:2: this is not UTF-8"),
        (b"\0\1\2", "file:1: the line has a NUL byte"),
        (gzip.compress(b"tea\n" * 9)[:-9], r"file:\d+: the file is damaged"),
        (b"tea\n" + b"x" * (MAX_LINE_LENGTH + 1), "file:2: the line has over 1,000,000"),
        (None, "file: cannot be read: No such file"),
    ],
    ids=["latin-1", "binary", "cut short", "endless line", "missing"],
)
def test_unreadable_files_are_named_with_line_and_cause(tmp_path, content, message):
    if content:
        (tmp_path / "file").write_bytes(content)
    with pytest.raises(FileError, match=message):
        list(read_lines(tmp_path / "file"))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with write_atomically(tmp_path / "out") as file:
            file.write(b"new")
            raise KeyboardInterrupt

    (tmp_path / "out").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out", "old")]


def test_writing_follows_links_keeps_permissions_and_compresses(tmp_path):
    target, link = tmp_path / "target.gz", tmp_path / "link.gz"
    target.touch(0o600)
    link.symlink_to(target)
    with write_atomically(link) as file:
        file.write(b"new")
    assert gzip.decompress(target.read_bytes()) == b"new"
    assert (link.is_symlink(), os.stat(target).st_mode & 0o777) == (True, 0o600)


def test_an_unwritable_path_is_named(tmp_path):
    with (
        pytest.raises(FileError, match="out: cannot be written"),
        write_atomically(tmp_path / "no/out"),
    ):
        pass
