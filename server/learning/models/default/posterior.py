"""One fit of the default model: the kernel's weights, then the prior mean, then the regression."""

from collections.abc import Callable
from typing import Any

import numpy as np

from labelog.server.learning.examples import Examples, Floats, Indices
from labelog.server.learning.models.default.basis import Basis, Features
from labelog.server.learning.models.default.gaussian_process import maximize_evidence
from labelog.server.learning.models.default.points import evenly_spaced, inner_products
from labelog.server.learning.models.default.prior import MOST_NAME_WEIGHT, name_head
from labelog.server.learning.models.default.readout import Head, Readout, prior_mean
from labelog.server.learning.models.default.ridge import DualRidge, Kernel, PrimalRidge
from labelog.server.learning.models.default.self_training import self_trained_head
from labelog.server.learning.models.default.space import Space
from labelog.server.learning.models.default.training_rows import TrainingRows

SELF_TRAINING_SHRINKAGE = 1.0


class Posterior:
    """The readout, with what selection and calibration need beside it."""

    def __init__(
        self,
        readout: Readout,
        features: Callable[[Examples], Features],
        kernel: Kernel,
        ridge: DualRidge | PrimalRidge,
        name_weight: float = 0.0,
    ) -> None:
        self.readout, self.noise, self.name_weight = readout, kernel.noise, name_weight
        self._features, self._kernel, self._ridge = features, kernel, ridge

    def held_out_errors(self, rows: Indices) -> Floats:
        errors = self._ridge.held_out_errors(rows)
        return errors[:, errors.shape[1] - len(self.readout.regression.offsets) :]

    def scores(self, items: Examples) -> Floats:
        return self.readout.scores(self._features(items))

    def kernel(self, left: Examples, right: Examples) -> Floats:
        return inner_products(
            *(self._kernel.scaled(self._features(each)) for each in (left, right))
        )

    def covariance(self, items: Examples) -> Floats:
        points = self._kernel.scaled(self._features(items))
        return inner_products(points, points) - self._ridge.explained_covariance(points)


def fit_posterior(space: Space, answers: TrainingRows) -> Posterior:
    """The kernel and the prior mean come from a bounded sample, the regression from all answers."""
    settings, sample = space.settings, answers.sample(space.settings.prior_rows)
    items, targets = answers.items[sample], answers.targets(sample)
    features = space.features(items)
    names = name_head(space, answers.names, answers.hints, answers.multi_label)
    guesses = prior_mean([names] if names else [], features)
    weights = _kernel_weights(space, features, targets - guesses)
    kernel = Kernel.of(space.basis, weights[:-1], float(weights[-1]))
    dual, name_weight, learned = DualRidge(kernel, features), 0.0, list[Head]()
    if names:
        limits = settings.name_shrinkage, MOST_NAME_WEIGHT
        name_weight = dual.process.mean_weight(np.asarray(guesses), targets, *limits)
    named = [names._replace(weight=name_weight)] if names else []
    if len(answers.names) > 1 and not answers.multi_label and (names or len(answers)):
        rest = targets - name_weight * guesses
        scores = Readout(space.basis, dual.fit(rest).linear, named).scores(space.sample.features)
        scores += answers.fixed(space.sample.texts)
        of_views = weights[: 2 * len(space.basis.views) : 2]
        head = self_trained_head(space, scores, space.sample_rows_of(items), of_views)
        limits = SELF_TRAINING_SHRINKAGE, settings.self_training_weight
        weight = dual.process.mean_weight(head(features.plain, features.words), rest, *limits)
        learned = [head._replace(weight=weight)]

    def residuals(block: Features, of_block: Floats) -> tuple[Features, Floats]:
        # Each answer has shaped the self-trained head, so a second fit without it gives the
        # leave-one-out scores.
        rest = of_block - prior_mean(named, block)
        return block, np.hstack([rest - prior_mean(learned, block), rest])

    def read(rows: Indices) -> tuple[Features, Floats]:
        return residuals(space.features(answers.items[rows]), answers.targets(rows))

    ridge: DualRidge | PrimalRidge
    if len(answers) > settings.exact_limit:
        ridge = PrimalRidge(kernel, _commonest_terms(space, answers), read, len(answers))
    elif len(answers) > len(sample):
        del dual  # frees its memory first
        features, targets = read(np.arange(len(answers)))
        ridge = DualRidge(kernel, features).fit(targets)
    else:
        ridge = dual.fit(residuals(features, targets)[1])
    # The terms that one answered item alone holds would spell that item out, so they are dropped.
    kept = ridge.term_counts[ridge.linear.terms] >= space.min_df
    regression = ridge.linear.part(kept, slice(len(answers.names)))
    readout = Readout(space.basis, regression, named + learned)
    return Posterior(readout, space.features, kernel, ridge, name_weight)


def _kernel_weights(space: Space, features: Features, targets: Floats) -> Floats:
    """One for each block of the basis, and then the noise."""
    settings, views = space.settings, len(space.basis.views)
    dense = [1 / views, settings.judgment_weight / views] * views
    modes = np.array([*dense, settings.word_weight, settings.opening_weight, settings.noise]) + 1e-6
    rows = evenly_spaced(len(targets), settings.evidence_rows)
    grams = np.array([*_block_grams(space.basis, features[rows]), np.eye(len(rows))], np.float32)
    limits = settings.evidence_shrinkage, settings.evidence_steps
    weights = maximize_evidence(grams, targets[rows], modes, *limits)
    return np.asarray(weights * modes[:-1].sum() / weights[:-1].sum())


def _block_grams(basis: Basis, features: Features) -> list[Floats]:
    dense = np.split(features.dense, np.cumsum(basis.dense_widths)[:-1], axis=1)
    split = basis.word_widths[0]
    words: list[Any] = [features.words[:, :split], features.words[:, split:]]
    return [part @ part.T for part in dense] + [(part @ part.T).toarray() for part in words]


def _commonest_terms(space: Space, answers: TrainingRows) -> Indices:
    settings = space.settings
    words = space.features(answers.items[answers.sample(settings.basis_rows)]).words
    counts = np.bincount(words.indices, minlength=words.shape[1])
    room = max(settings.features - sum(space.basis.dense_widths), 0)
    return np.sort(np.argsort(-counts, kind="stable")[:room])
