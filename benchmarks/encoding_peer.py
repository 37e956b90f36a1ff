"""fastembed's side of encoding.py, which runs this in an environment of its own."""

import json
import sys
import time
from pathlib import Path


def rate(encode, texts, threads):
    """The best of three runs, after one to warm up. On one thread, by processor time."""
    clock = time.process_time if threads == 1 else time.perf_counter
    encode(texts[:8])
    seconds = []
    for _ in range(3):
        start = clock()
        encode(texts)
        seconds.append(clock() - start)
    return len(texts) / min(seconds)


def main(folder, file, threads):
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    TextEmbedding.add_custom_model("local", PoolingType.MEAN, True, ModelSource(hf="local"), 384)
    model = TextEmbedding("local", specific_model_path=folder, threads=threads)
    texts = json.loads(Path(file).read_text())
    print(rate(lambda batch: list(model.embed(batch)), texts, threads))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
