import io
import json

import numpy as np
import pytest
from PIL import Image

from labelog.errors import LabelogError
from labelog.server.learning.encoders import Content, choose_encoder, load_encoder


def picture(mode, size, color):
    Image.new(mode, size, color).save(file := io.BytesIO(), "PNG")
    return Content("picture", file.getvalue())


def test_small_gray_images_keep_every_pixel():
    images = [picture("L", (8, 8), 0), picture("L", (8, 8), 51)]
    vectors = load_encoder(choose_encoder("image", None, images)).encode(images)
    np.testing.assert_allclose(vectors, [[0] * 64 + [1], [0.2] * 64 + [1]])


def test_images_of_any_size_and_mode_get_one_width():
    images = [picture("RGB", (200, 90), "red"), picture("L", (3, 3), 9)]
    encoder = load_encoder(choose_encoder("image", None, images))
    assert encoder.encode(images).shape == (2, 16 * 16 * 3 + 1)
    with pytest.raises(LabelogError, match="'cut' is no PNG"):
        encoder.encode([Content("cut", images[0].image[:60])])


def test_a_network_gives_an_image_the_same_vector_in_any_batch(tmp_path):
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "patch_size": 56}
    transformers.set_seed(0)
    transformers.Dinov2Model(transformers.Dinov2Config(**sizes)).save_pretrained(tmp_path)
    settings = {"image_mean": [0.5] * 3, "image_std": [0.5] * 3}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    images = [picture("RGB", (200, 90), "red"), picture("L", (8, 8), 9)]
    encoder = load_encoder(choose_encoder("image", str(tmp_path), images))
    together = encoder.encode(images)
    np.testing.assert_allclose(together[1], encoder.encode(images[1:])[0], atol=1e-5)
    assert together.shape == (2, 8) and not np.allclose(*together)
