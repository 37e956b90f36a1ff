import json
import os
import subprocess
import sys

import msgpack
import numpy as np
import onnx
import pytest

from labelog.errors import LabelogError
from labelog.server.learning.encoders import (
    Content,
    choose_encoder,
    encode_in_batches,
    load_encoder,
    unpinned,
    view_widths,
)
from labelog.server.learning.encoders.text import ENGLISH, MULTILINGUAL, OTHER_SCRIPTS


def unit(*vector):
    return pytest.approx(np.array(vector) / np.linalg.norm(vector), abs=1e-6)


def encode(name, *texts, threads=1):
    encoder = load_encoder(choose_encoder("text", name and str(name), []), threads=threads)
    return encoder.encode([Content(text) for text in texts])


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (["Where is my card?", "the café was closed", "lol", "refund"], ENGLISH),
        (["Pon una alarma para las siete", "Borrar alarmas por favor"], MULTILINGUAL),
        (["Thẻ của tôi ở đâu? 🙂"], MULTILINGUAL),
        (["Ich habe die Karte nicht"], MULTILINGUAL),
        (["我的卡在哪里", "Где моя карта"], OTHER_SCRIPTS),
        (["Where is my card?", "What is the fee?", "Où est ma carte ?"], MULTILINGUAL),
        ([], ENGLISH),
    ],
)
def test_the_language_decides_the_default(texts, name):
    assert choose_encoder("text", None, [*map(Content, texts)]) == choose_encoder("text", name, [])


def test_names_that_cannot_be_an_encoder_are_refused():
    assert choose_encoder("text", "none", []) is None
    with pytest.raises(LabelogError, match="neither a folder nor a hub name"):
        choose_encoder("text", "../no such folder", [])
    with pytest.raises(LabelogError, match="no encoder for 'os'"):
        load_encoder({"kind": "os"})


def test_a_folder_encodes_to_unit_vectors_in_order(folder):
    vectors = encode(folder, "red", "blue green", "\ud800", "", threads=2)
    expected = [[0, 1, 0, 0], [0, 0, 0.5**0.5, 0.5**0.5], [1, 0, 0, 0], [1, 0, 0, 0]]
    assert vectors == pytest.approx(np.array(expected))
    assert encode(folder).shape == (0, 4)


def test_a_long_text_is_read_past_its_first_window(folder):
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 128}')
    vector = encode(folder, "red " * 256 + "green " * 256 + "blue " * 256)[0]
    assert vector == pytest.approx([0, 0.5**0.5, 0.5**0.5, 0])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"pooling_mode_cls_token": True}, (0, 0, 1, 0)),
        ({"pooling_mode_max_tokens": True, "pooling_mode_mean_tokens": False}, (0, 1, 1, 1)),
        ({"pooling_mode": "lasttoken"}, (0, 0, 0, 1)),
        ({"pooling_mode": "weightedmean"}, (0, 5, 1, 4)),
        ({"pooling_mode": ["cls", "mean_sqrt_len_tokens"]}, (0, 0, 2, 0, 0, 2, 1, 1)),
    ],
)
def test_a_model_is_pooled_as_it_says(folder, settings, expected):
    (folder / "1_Pooling/config.json").write_text(json.dumps(settings))
    assert encode(folder, "green red red blue")[0] == unit(*expected)


def test_a_model_that_does_not_say_how_it_pools_is_refused_until_the_user_does(folder):
    (folder / "1_Pooling/config.json").unlink()
    with pytest.raises(LabelogError, match="does not say how it pools"):
        encode(folder, "red")
    assert encode(f"{folder},pooling=cls", "green red")[0] == unit(0, 0, 1, 0)
    with pytest.raises(LabelogError, match="no setting pooling=median"):
        encode(f"{folder},pooling=median")


def test_the_default_prompt_leads_every_window_unless_a_prefix_replaces_it(folder):
    prompts = {"prompts": {"query": "blue "}, "default_prompt_name": "query"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    (folder / "sentence_bert_config.json").write_text('{"max_seq_length": 4}')
    assert encode(folder, "red " * 6)[0] == unit(0, 6, 0, 2)
    assert encode(f"{folder},prefix=green, green ", "red")[0] == unit(1, 1, 2, 0)
    assert encode(f"{folder},prefix=", "red")[0] == unit(0, 1, 0, 0)
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode":"max","include_prompt":false}')
    assert encode(folder, "red green")[0] == unit(0, 1, 1, 0)


def test_names_carry_settings_and_e5_knows_its_prefix():
    spec = choose_encoder("text", "a/b,prefix=C++: ,pooling=cls+intfloat/e5-small-v2+torch:c/d", [])
    assert spec["name"] == "a/b+intfloat/e5-small-v2+c/d"
    assert [view.get("prefix") for view in spec["views"]] == ["C++: ", "query: ", None]
    assert spec["views"][0]["pooling"] == "cls"
    assert spec["views"][2]["torch"]


def test_a_spec_of_the_first_release_gives_the_vectors_that_it_gave(folder):
    prompts = {"prompts": {"query": "blue "}, "default_prompt_name": "query"}
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts))
    (folder / "1_Pooling/config.json").write_text('{"pooling_mode_max_tokens": true}')
    first = load_encoder({"kind": "text", "name": str(folder)})
    for encoder in (first, load_encoder(first.spec)):
        assert encoder.encode([Content("red red green")])[0] == unit(0, 2, 1, 0)


def test_a_graph_is_given_positions(folder):
    model = onnx.parser.parse_model(
        """<ir_version: 9, opset_import: ["": 17]>
        places (int64[1, n] input_ids, int64[1, n] position_ids) => (float[1, n, 3] states)
        <float[3, 3] table = {1,0,0, 0,2,0, 0,0,3}> { states = Gather(table, position_ids) }"""
    )
    onnx.save(model, folder / "onnx/model.onnx")
    assert encode(folder, "red red")[0] == unit(1, 2, 0)
    (folder / "config.json").write_text('{"model_type": "roberta", "pad_token_id": 0}')
    assert encode(folder, "red red")[0] == unit(0, 2, 3)


def test_several_encoders_stand_side_by_side(folder, bag_of_words):
    spec = choose_encoder("text", f"{folder}+{bag_of_words('other', (3, 2, 1, 0))}", [])
    encoder, seen = load_encoder(spec), []
    vectors = encode_in_batches(encoder, [Content("red")] * 300, lambda *now: seen.append(now))
    assert vectors.tolist() == [[0, 1, 0, 0, 0, 0, 1, 0]] * 300
    assert seen[-1] == (300, 300)
    assert encode_in_batches(encoder, []).shape == (0, 8)
    assert (view_widths(spec), view_widths(encoder.spec)) == ((), (4, 4))
    assert unpinned(encoder.spec) == spec
    stored = msgpack.unpackb(msgpack.packb(encoder.spec), use_list=False)
    for pinned in (stored, stored["views"][0]):
        assert load_encoder(pinned).spec == pinned
    assert unpinned(stored) == spec == msgpack.unpackb(msgpack.packb(spec), use_list=False)


def test_onnxruntime_leaves_no_device_id(folder, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_", "CI"))}
    script = "import sys, labelog.server.learning.encoders as e; e.load_encoder(eval(sys.argv[1]))"
    command = [sys.executable, "-c", script, repr(choose_encoder("text", str(folder), []))]
    subprocess.run(command, env=environment | {"HOME": str(home)}, check=True, timeout=120)
    assert list(home.rglob("*")) == []


def test_a_damaged_or_missing_folder_gets_a_sentence(folder):
    (folder / "onnx" / "model.onnx").write_bytes(b"half a model")
    with pytest.raises(LabelogError, match="could not be loaded"):
        encode(folder, "red")
    with pytest.raises(LabelogError, match="is missing"):
        load_encoder({"kind": "text", "name": str(folder / "gone")})


def test_a_model_that_names_its_own_code_is_not_run(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    (folder / "modules.json").write_text('[{"idx": 0, "name": "0", "path": "", "type": "own.Net"}]')
    with pytest.raises(LabelogError, match=r"code of its own|only with torch"):
        encode(folder, "red")
    assert not (folder / "ran").exists()


def test_the_default_encoder_gives_a_text_one_vector_in_any_company():
    texts = ["I lost my card", "my card is gone", "what a fine day " * 40]
    try:
        together = encode(None, *texts, threads=2)
    except LabelogError as error:
        pytest.skip(str(error))
    assert np.array_equal(together[0], encode(None, texts[0])[0])
    assert together[0] @ together[1] > together[0] @ together[2] + 0.4
