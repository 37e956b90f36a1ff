"""Runs in ASReview's own environment: the order in which its default model has the papers read."""

import json
import sys

import pandas as pd
from asreview import ActiveLearningCycle, Simulate
from asreview.models.models import get_ai_config

path, *first = sys.argv[1:]
rows = pd.read_csv(path, keep_default_na=False)
papers = pd.DataFrame({"title": "", "abstract": rows["text"]})
cycle = ActiveLearningCycle.from_meta(get_ai_config()["value"])
simulation = Simulate(papers, (rows["label"] == "included") * 1, cycle, print_progress=False)
simulation.label([int(row) for row in first])
simulation.review()
print(json.dumps(simulation._results["record_id"].tolist()))
