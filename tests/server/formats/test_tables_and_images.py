import io
import json

import numpy as np
import pytest
from PIL import Image


def values(records):
    return [list(json.loads(record.text).values()) for record in records]


def pixels(record):
    return np.asarray(Image.open(io.BytesIO(record.image)))


def npz(**arrays):
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        "size,price,zip,label\n1.5,1200.5,007,a\n-2,NA,120,b\n",
        'size,price,zip,label\n1.50,"1,200.5",007,a\n(2),#N/A,120,b\n',
        "size;price;zip;label\n1,5;1.200,5;007;a\n−2,0;;120;b\n",
        "size, price, zip, label\n1.5, 1 200.5, 007, a\n-2, ?, 120, b\n",
    ],
)
def test_a_mixed_table(read, content):
    layout, records = read(content)
    assert (layout.kind, layout.columns) == ("table", ())
    assert values(records) == [[1.5, 1200.5, "007"], [-2, None, "120"]]


def test_a_row_of_units_is_no_item(read):
    assert values(read("a,b,label\ncm,$,\n1,2,x\n3,4,y\n")[1]) == [[1, 2], [3, 4]]


def test_a_number_in_doubt_needs_the_flag(read, refusal):
    content = "a;b\n1,234;5\n"
    assert "--decimal" in refusal(content)
    assert values(read(content, decimal=",")[1]) == [[1.234, 5]]
    assert values(read(content, decimal=".")[1]) == [[1234, 5]]


def test_short_rows_and_stray_words_are_told(read):
    layout, records = read("a,b\n1,2\n3\n4,5\nlots,6\n")
    assert values(records) == [[1, 2], [3, None], [4, 5], ["lots", 6]]
    assert "shorter" in layout.notes[0] and "'lots' in 'a'" in layout.notes[-1]


def test_a_table_without_a_header(read):
    layout, records = read("5.1,3.5,setosa\n4.9,3,virginica\n", label_columns=("3",))
    assert (layout.questions, values(records)) == (("label",), [[5.1, 3.5], [4.9, 3]])


def test_arrays(read, pairs):
    _, records = read(npz(X=[[1.5, np.nan], [2, 3], [4, 5]], y=[0, -1, 1]), "a.npz")
    assert values(records) == [[1.5, None], [2, 3], [4, 5]]
    assert [[vote.labels for vote in r.votes] for r in records] == [[("0",)], [], [("1",)]]
    assert pairs(npz(X=["a", "b"], y=[-1, 1]), "a.npz") == [("a", ("-1",)), ("b", ("1",))]


def test_arrays_that_are_refused(refusal):
    assert "pickled" in refusal(npz(X=np.array([{}], dtype=object)), "a.npz")
    assert "differ in length" in refusal(npz(X=np.eye(3), y=[1, 2]), "a.npz")


def test_rows_of_pixels(read, refusal):
    content = "a,b,c,d,label\n0,16,8,0,x\n4,,4,4,y\n"
    layout, records = read(content, image_shape=(2, 2))
    assert (layout.kind, records[0].fields) == ("image", {})
    assert pixels(records[0]).tolist() == [[0, 255], [128, 0]]
    assert pixels(records[1]).tolist() == [[64, 0], [64, 64]]
    assert records[0].text != records[1].text
    assert "line 2: There are 4 pixels" in refusal(content, image_shape=(3, 3))


def test_arrays_of_images_bring_their_shape(read):
    images = np.random.default_rng(0).integers(256, size=(2, 5, 6, 3))
    for stored in (images, images.transpose(0, 3, 1, 2)):
        _, records = read(npz(images=stored), "a.npz")
        assert np.array_equal([pixels(record) for record in records], images)


def test_a_folder_of_images(read, tmp_path):
    for name in ("cat", "dog"):
        (tmp_path / name).mkdir()
    Image.new("RGB", (900, 450), "red").save(tmp_path / "cat" / "1.JPG")
    Image.new("RGBA", (4, 4)).save(tmp_path / "dog" / "clear.png")
    (tmp_path / "dog" / "bad.png").write_text("no picture")
    layout, records = read(tmp_path, label_columns=("folder",))
    assert [(r.id, r.votes[0].labels) for r in records] == [
        ("cat/1.JPG", ("cat",)),
        ("dog/clear.png", ("dog",)),
    ]
    assert pixels(records[0]).shape == (112, 224, 3) and pixels(records[1]).min() == 255
    assert layout.kind == "image" and "'dog/bad.png'" in layout.notes[-1]


def test_a_folder_of_texts(read, refusal, tmp_path):
    assert "no .txt files" in refusal(tmp_path)
    (tmp_path / "b.txt").write_bytes("café\r\nau lait\r\n".encode("cp1252"))
    (tmp_path / "a.txt").write_text("first", "utf-16")
    (tmp_path / ".hidden.txt").write_text("never")
    layout, records = read(tmp_path)
    assert [(r.id, r.text) for r in records] == [("a.txt", "first"), ("b.txt", "café\nau lait")]
    (tmp_path / "a.txt").write_text("changed")
    assert read(tmp_path)[0].sha256 != layout.sha256


def test_unnamed_row_numbers_are_no_feature(read):
    _, records = read(",a,b\n0,1.5,2\n1,3,4\n")
    assert (values(records), records[1].fields) == ([[1.5, 2], [3, 4]], {"1": "1"})
