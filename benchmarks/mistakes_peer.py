"""cleanlab's ranking, as its tutorials make it. It runs in the peer's own environment."""

import json
import sys
import time
import warnings

import numpy as np
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

warnings.simplefilter("ignore")  # A class with fewer answers than folds.
with np.load(sys.argv[1]) as answers:
    X, y = answers["X"], np.unique(answers["y"], return_inverse=True)[1]
results = {}
for C in (1, 30):
    started = time.perf_counter()
    model = LogisticRegression(C=C, max_iter=400)
    probabilities = cross_val_predict(model, X, y, cv=5, method="predict_proba")
    ranked = np.argsort(get_label_quality_scores(y, probabilities))
    results[f"cleanlab, C={C}"] = (ranked.tolist(), time.perf_counter() - started)
print(json.dumps(results))
