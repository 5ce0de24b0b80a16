import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from trident.errors import TridentError
from trident.markdown import disk
from trident.markdown.blocks import as_text, find_blocks, from_text, outside_blocks, with_block, write_block
from trident.markdown.entries import entry_line, split_pieces

BEGIN, END = "<!-- trident:begin a -->", "<!-- trident:end a -->"
OWN_LINES = ["# Title", "- item", "", "  ", "```", "`" + BEGIN + "`", "<!-- note -->", "評審 🙂", "a\u2028b"]
MARKERS = [BEGIN, END, "<!--trident:BEGIN a-->", "<!-- trident:begin b -->", "<!-- trident:end b -->"]
TRICKS = [*MARKERS, *"\n\r\\#*-[]()!<>&;`·| ", "&lt;", "&#35;", "<img src=x>", "![a](b)", "1. ", "2) ", "word", "-->"]


def files(lines):
    endings = st.sampled_from(["\n", "\r\n"])
    body = st.lists(st.tuples(st.sampled_from(lines), endings).map("".join), max_size=14).map("".join)
    return st.tuples(st.sampled_from(["", "\ufeff"]), body, st.sampled_from(["", "no final newline"])).map("".join)


def own_lines(text):
    return [line for line in text.removeprefix("\ufeff").splitlines() if line.strip() and line in OWN_LINES]


@settings(max_examples=400)
@given(files(OWN_LINES + MARKERS))
def test_any_file_ends_with_one_intact_block_and_all_of_its_own_lines(text):
    written = with_block(text, "a", "body")
    assert [block.body.strip() for block in find_blocks(written) if block.name == "a"] == ["body"]
    assert with_block(written, "a", "body") == written
    assert written.startswith("\ufeff") == text.startswith("\ufeff")
    kept = iter(own_lines(written))
    assert all(line in kept for line in own_lines(outside_blocks(text)))


@settings(max_examples=200)
@given(files(OWN_LINES), files(OWN_LINES))
def test_text_around_a_block_is_kept_byte_for_byte(before, after):
    written = with_block(f"{before}\n{BEGIN}\nold\n{END}\n{after}", "a", "new")
    assert written.startswith(f"{before}\n{BEGIN}")
    assert written.endswith(f"\n{after}")
    assert "old" not in written


@settings(max_examples=400)
@given(st.lists(st.sampled_from(TRICKS), max_size=10).map("".join))
def test_any_text_stays_one_entry_and_reads_back(text):
    text += "x"
    line = entry_line("0123456789abcdef", ["2026-03-10", text], text, [text])
    [piece] = split_pieces(line)
    assert (piece.memory_id, piece.text) == ("0123456789abcdef", " ".join(text.split()))
    assert from_text(as_text(text)) == piece.text
    assert line.count("<!--") == 1
    html = MarkdownIt().render(as_text(text))
    assert not any(tag in html for tag in ("<h", "<img", "<a ", "<!--", "<ul", "<ol", "<blockquote", "<pre"))


@given(files(OWN_LINES + MARKERS))
def test_pieces_add_up_to_the_file(text):
    assert "".join(piece.raw for piece in split_pieces(text)) == text


def test_removing_a_block_gives_the_file_back(tmp_path):
    path = tmp_path / "notes.md"
    path.write_bytes(b"\xef\xbb\xbfMine\r\n")
    path.chmod(0o644)
    assert write_block(path, "a", "one\ntwo")
    assert b"one\r\ntwo\r\n" in path.read_bytes()
    assert write_block(path, "a", "")
    assert path.read_bytes() == b"\xef\xbb\xbfMine\r\n"
    assert path.stat().st_mode & 0o777 == 0o644
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_in_another_encoding_is_left_alone(tmp_path):
    path = tmp_path / "notes.md"
    path.write_text("Mine", encoding="utf-16")
    with pytest.raises(TridentError, match="Save it as UTF-8"):
        write_block(path, "a", "body")
    assert path.read_text(encoding="utf-16") == "Mine"


def test_a_write_between_the_check_and_the_rename_is_kept(tmp_path, monkeypatch):
    path = tmp_path / "notes.md"
    path.write_text("Mine\n")
    read_text = disk.read_text

    def read_then_edit(file):
        text = read_text(file)
        monkeypatch.undo()
        with path.open("a") as editor:
            editor.write("Typed just now\n")
        return text

    monkeypatch.setattr(disk, "read_text", read_then_edit)
    write_block(path, "a", "body")
    assert path.read_text().startswith(f"Mine\nTyped just now\n\n{BEGIN}")


def test_a_killed_writers_draft_goes_with_the_next_write(tmp_path):
    (tmp_path / "..MEMORY.md.trident-new.trident-71").write_text("half a file")
    write_block(tmp_path / "MEMORY.md", "memories", "- I like tea")
    assert [path.name for path in tmp_path.iterdir()] == ["MEMORY.md"]


def test_a_rerun_removes_the_copy_that_a_writer_left_when_it_was_killed_after_the_swap(tmp_path):
    write_block(tmp_path / "MEMORY.md", "a", "new")
    (tmp_path / ".MEMORY.md.trident-old").write_text("what was there before")
    write_block(tmp_path / "MEMORY.md", "a", "new")
    assert [path.name for path in tmp_path.iterdir()] == ["MEMORY.md"]
