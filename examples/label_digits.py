"""Label handwritten digits at the console, five at a time: python label_digits.py"""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

from labelog import ActiveLearner, ConsoleOracle, Dataset, MinDiffSelector

SHADES = np.array(["  ", "░░", "▒▒", "▓▓", "██"])


class Digits(Dataset):
    def get_unlabeled_readable(self, index):
        pixels = self.rows([index]).reshape(8, 8)
        return "\n".join(map("".join, SHADES[(pixels * 4).astype(int)]))


X, y = load_digits(return_X_y=True)
dataset = Digits(X[:320] / 16, y[:320], X[320:] / 16, test_size=300)
learner = ActiveLearner(LogisticRegression(), dataset, MinDiffSelector(), ConsoleOracle())
for _ in range(4):
    rows = learner.select(5)
    learner.tag_elements(rows, learner.ask(rows))
    labels, score = learner.fit().history[-1]
    print(f"\nAccuracy {score.accuracy:.2f} with {labels} labels\n")
