"""The units in which a matrix is modelled: standard scores of its values, logs or logits."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from precede._runtime.arrays import Floats

KINDS = ("plain", "logs", "logits")
# Logits are taken this far, as a share of the range, inside its ends, so that 0 and 100 are finite.
MARGIN = 0.01
# Ceilings to try, as multiples of a column's maximum.
HEADROOMS = (1.0, 1.02, 1.05, 1.1, 1.25, 1.6)
# Standard deviations within this factor of the usual one are taken to share its unit.
SAME_UNIT = 4


def moments(values: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation over its known cells. A constant's is exactly 0."""
    gaps = np.isnan(values)
    counts = np.maximum(len(values) - gaps.sum(axis=0), 1)
    cells = np.where(gaps, 0, values)
    mean = cells.sum(axis=0) / counts
    cells -= mean
    cells[gaps] = 0
    sd = np.sqrt(np.einsum("ij,ij->j", cells, cells) / counts)
    return mean, np.where(sd > 1e-12 * np.abs(mean), sd, 0)


def reciprocal(sd: Floats) -> Floats:
    """One over each standard deviation, so that a constant column counts for nothing."""
    return 1 / np.where(sd > 0, sd, np.inf)


def relative_sds(sd: Floats) -> Floats:
    """Each as a multiple of the usual one, or 1 if its column has a unit of its own."""
    ratios = sd / (np.median(sd) or 1)
    return np.where((ratios < SAME_UNIT) & (ratios > 1 / SAME_UNIT), ratios, 1)


@dataclass(frozen=True)
class Scale:
    """A map from each column's values to standard scores, and back.

    Columns with a negative value stay plain under any `kind`.
    """

    kind: str
    anchors: Floats
    """For logs, each column's least positive value; for logits, its ceiling; 0 if it is plain."""
    shifts: Floats
    """What is added before the log of a column that holds zeros."""
    mean: Floats
    sd: Floats

    @classmethod
    def of(cls, values: Floats, kind: str = "plain") -> Self:
        """The scale of one `kind` under which `values` have mean 0 and variance 1."""
        zeros = anchors = shifts = np.zeros(values.shape[1])
        if kind != "plain":
            least = np.fmin.reduce(values, axis=0, initial=np.inf)
            most = np.fmax.reduce(values, axis=0, initial=0)
            if kind == "logs":
                anchors = np.min(values, axis=0, where=values > 0, initial=np.inf)
            else:
                anchors = _ceilings(values, most)
            anchors = np.where((least >= 0) & (most > least), anchors, 0)
            shifts = np.where(least == 0, anchors, 0)
        transformed = cls(kind, anchors, shifts, zeros, zeros)._transform(values)
        return cls(kind, anchors, shifts, *moments(transformed))

    def scores(self, values: Floats) -> Floats:
        """The standard scores of `values`."""
        scores = self._transform(values) - self.mean
        scores *= reciprocal(self.sd)
        return scores

    def values(self, scores: Floats) -> Floats:
        """The values that have these standard `scores`."""
        values = scores * self.sd
        values += self.mean
        if self.kind == "plain":
            return values
        if self.kind == "logs":
            original = np.maximum(np.exp(np.minimum(values, 250)) - self.shifts, 0)
        else:
            shares = scipy.special.expit(values) * (1 + 2 * MARGIN) - MARGIN
            original = np.clip(shares, 0, 1) * self.anchors
        return np.where(self.anchors > 0, original, values)

    def _transform(self, values: Floats) -> Floats:
        if self.kind == "plain":
            return values
        anchors = np.where(self.anchors > 0, self.anchors, 1)
        if self.kind == "logs":
            transformed = np.log(np.maximum(values + self.shifts, anchors / 10))
        else:
            transformed = _logits(values, anchors)
        return np.where(self.anchors > 0, transformed, values)


def _logits(values: Floats, ceilings: Floats) -> Floats:
    shares = np.clip(values / ceilings, 0, 1)
    return np.log((shares + MARGIN) / (1 + MARGIN - shares))


def _ceilings(values: Floats, most: Floats) -> Floats:
    """1 for shares, 100 for percentages, and for higher marks the next power of ten.

    That last is a guess, so it gives way to a ceiling that makes the logits clearly more normal.
    """
    ceilings = np.where(most <= 1, 1, 10 ** np.ceil(np.log10(np.maximum(most, 100))))
    if (high := most > 100).any():
        marks, counts = values[:, high], (~np.isnan(values[:, high])).sum(axis=0)

        def likelihood(ceilings: Floats) -> Floats:
            logits = _logits(marks, ceilings)
            slopes = np.nansum(np.log(1 + np.cosh(logits)), axis=0)
            return slopes - counts * np.log(ceilings * (moments(logits)[1] + 1e-12))

        candidates = np.vstack([ceilings[high], np.outer(HEADROOMS, most[high])])
        likelihoods = np.array([likelihood(each) for each in candidates])
        likelihoods[0] += np.where(counts < 20, np.inf, 2)  # a few cells can't show a ceiling
        ceilings[high] = np.choose(likelihoods.argmax(axis=0), candidates)
    return ceilings
