"""BERTopic's groups, on given vectors. It runs in the peer's own environment."""

import json
import sys
from pathlib import Path

import numpy as np
from bertopic import BERTopic
from bertopic.dimensionality import BaseDimensionalityReduction
from umap import UMAP

folder, count, seed = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
texts, vectors = json.loads((folder / "texts.json").read_text()), np.load(folder / "vectors.npy")
# BERTopic's own settings for UMAP, which is fitted once for all the cluster sizes.
umap = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=seed)
reduced = umap.fit_transform(vectors)


class Reduced(BaseDimensionalityReduction):
    def transform(self, X):
        return reduced


found = []
for size in (5, 10, 30):
    # One of its topics is that of the outliers.
    model = BERTopic(None, umap_model=Reduced(), min_topic_size=size, nr_topics=count + 1)
    topics, _ = model.fit_transform(texts, vectors)
    if -1 in topics:
        topics = model.reduce_outliers(texts, topics, strategy="embeddings", embeddings=vectors)
    found.append([int(topic) for topic in topics])
print(json.dumps(found))
