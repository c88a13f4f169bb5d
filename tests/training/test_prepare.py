import os

import pytest

from glyphpress.errors import InvalidInputError
from glyphpress.training.kept import fingerprint
from glyphpress.training.prepare import list_fonts
from glyphpress.training.tag_tables import read_tags


def listed(folder, manifest):
    (folder / "sub").mkdir()
    (folder / "sub/a.ttf").touch()
    (folder / "manifest.csv").write_bytes(manifest)
    return [(font["file"], font["split"]) for font in list_fonts(folder)]


@pytest.mark.parametrize(
    "text",
    [
        "file,split\na.ttf,val",
        "\ufeffFile; Split\r\nsub/a.ttf; val\r\n \r\n",
        "split\tfile\nval\ta.ttf",
    ],
)
def test_a_manifest_is_read_as_spreadsheets_save_it(tmp_path, text):
    assert listed(tmp_path, text.encode()) == [("sub/a.ttf", "val")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "first line"),
        (b"file,split\n\xe9", "UTF-8"),
        (b"file,split\nb.ttf,val", "b.ttf is not under"),
        (b"file,split\na.ttf,dev", "split is not"),
    ],
)
def test_a_bad_manifest_is_refused_with_its_cause(tmp_path, data, cause):
    with pytest.raises(InvalidInputError, match=cause):
        listed(tmp_path, data)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.csv",
            "family,tag,weight\nMy Font,/Slab/Egyptian,80\n"
            "My Font,/Quality/Drawing,90\nMy Font,cute,5",
        ),
        ("a.csv", "\ufeffTag;Family\r\nslab;my font\r\nheavy;my font\r\n"),
        ("a.json", '\ufeff{"My-Font": ["Slab Serif", "korean"]}'),
    ],
)
def test_tag_tables_give_impressions_that_cannot_be_measured(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_tags([tmp_path / name]) == {"myfont": {"slab"}}


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "family,tag,weight\na,b,much", "no weight"),
        ("a.json", "[1]", "write it like"),
        ("a.json", "{", "not JSON"),
    ],
)
def test_a_bad_tag_table_is_refused_with_its_cause(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(InvalidInputError, match=cause):
        read_tags([tmp_path / name])


def test_what_is_kept_is_named_after_its_files_and_settings(tmp_path):
    (file := tmp_path / "a.ttf").write_bytes(b"one")
    first = fingerprint([file], "train")
    assert first == fingerprint([file], "train") != fingerprint([file], "val")
    os.utime(file, (0, 0))
    assert fingerprint([file], "train") != first
