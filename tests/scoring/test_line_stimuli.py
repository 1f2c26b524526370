import re
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import scfgkit
from scfgkit.corpora import sentences
from scfgkit.corpora.vocabulary import Vocabulary
from scfgkit.scoring import line_stimuli
from scfgkit.scoring.stimulus_files import read_stimuli
from tests.support import scfg


@given(st.lists(st.sampled_from(["a", "e\u0301", ".", " ", " . ", "\xa0", "\n", "\n", "\r\n"])).map("".join))
def test_blocks_hold_the_closed_lines_and_earn_the_same_warning(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "lines.txt"
    path.write_bytes(text.encode())
    small = mock.patch.multiple(line_stimuli, _FIRST_CHARACTERS=1, _MOST_CHARACTERS=4, _LINES_AT_A_TIME=2)
    with mock.patch.object(sentences, "note") as expected_notes:
        expected = list(read_stimuli(path).closed(Vocabulary(["a", "."])).each)
    with mock.patch.object(sentences, "note") as notes, small:
        assert [each for block in read_stimuli(path).each.blocks(".") for each in block] == expected
    assert notes.mock_calls == expected_notes.mock_calls


@pytest.mark.parametrize("options", [[], ["--spillover", 1, "--word-length", "--format", "csv"], ["--by", "sentence"]])
def test_lines_give_the_table_that_a_column_gives_on_any_number_of_cores(tmp_path, options):
    lines = [" ".join(words) for words in scfgkit.load("rohde-plaut/e").sample(600)]
    lines[400:400] = ["boy =walks", 'dogs "walk"']
    (tmp_path / "lines.txt").write_text("\n".join(lines))
    (tmp_path / "column.tsv").write_text("\n".join(["sentence", *lines]))
    runs = [("column.tsv", 1), ("lines.txt", 1), ("lines.txt", 3)]
    said = [scfg("surprisal", "rohde-plaut/e", tmp_path / name, "--jobs", jobs, *options) for name, jobs in runs]
    assert "lines.txt:402, word 2" in said[-1].stderr
    found = {re.sub(r"(column\.tsv|lines\.txt):\d+", "", each.output) for each in said}
    assert len(found) == 1
    assert "2 of 602 sentences are not in the language. The first is sentence 401" in found.pop()


def test_a_bad_line_deep_in_a_file_is_named_after_those_before_it(tmp_path):
    (tmp_path / "deep.txt").write_bytes(b"a\n" * 5003 + b"\xff\n" + b"a\n" * 50)
    read = []
    with pytest.raises(scfgkit.ScfgError, match=r"deep\.txt:5004: this is not UTF-8"):
        read += scfgkit.read_sentences(tmp_path / "deep.txt")
    assert len(read) == 5003
