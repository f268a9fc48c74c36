"""The M steps. Each is scaled by about the marginal information, as in Fisher scoring.

Two sums over respondents recur. `squares` is that of the outer products of their posterior mean
tastes, and `reduction` that of their prior less their posterior covariance. The gradient of
the evidence in that covariance is half the difference of the two.
"""

import numpy as np

from precede._runtime.arrays import MOST_DENSE, Floats, sums_by
from precede.orders.linear.preconditioner import Preconditioner
from precede.orders.linear.terms import attributes, shifts
from precede.orders.linear.terms.ridge import Variances
from precede.orders.mixed.survey import Survey
from precede.tables.covariance import LowRank

USUAL_VARIANCE = 4.0
"""Of a utility across people, in log odds: the mode of a heavy-tailed prior worth one person."""
_FREEDOM = 2
"""The inverse Wishart prior on the covariance's shape is worth this many people for each taste."""
_WIDEST_SHIFT = 100.0
"""Shifts are measured in the spread of tastes, which may vanish once they are accounted for."""
_TRUST_RADIUS = 2.0
"""How far a step may move utilities, as a root mean square in log odds. The Hessians take people to
be alike, and where most agree and a few don't, whole steps would run away."""
_LONGEST_IN_LOGS = 0.5
"""The same for the log of the margin."""
_EDGE = 3
"""How strong a factor must be to survive. 4 asks it to pass noise's largest eigenvalue, and 1 keeps
factors of pure noise."""


class MeanStep:
    """Newton's step for the population's mean, under the linear model's priors.

    Attributes:
        covariance: That of the mean's posterior.
    """

    def __init__(self, survey: Survey) -> None:
        scales = [term.sets(columns)[1] for term, columns, _ in survey.terms.parts.values()]  # type: ignore[attr-defined]
        self._survey, self._block = survey, survey.design.items.encoding
        self._prior = Variances(np.concatenate(scales))

    def __call__(
        self, mean: Floats, loadings: Floats, gradient: Floats, curvature: Floats
    ) -> Floats:
        """The next mean, from the derivatives in each entry's utility."""
        survey, mean = self._survey, mean - self._survey.levels
        ridge = 1 / (self._prior.values[self._block] * survey.unit)
        given = self._given_tastes(curvature, ridge)
        root, diagonal = given.loadings, given.own
        # The sample's mean taste is not known either, which adds a Schur complement.
        held = loadings * ridge[:, None]
        free = loadings - root @ (root.T @ held) - diagonal[:, None] * held
        schur = survey.size * np.eye(free.shape[1]) + held.T @ free
        root = np.hstack([root, free @ power(schur, -0.5)])
        self.covariance = LowRank(diagonal, root)

        # The prior also spreads along the factors, or one of those could take the mean's place.
        factors, held = (each[:, survey.basis.shape[1] :] for each in (loadings, held))
        along = np.linalg.solve(np.eye(held.shape[1]) + held.T @ factors, mean @ held)
        gradient = sums_by(survey.answers.row, gradient, survey.x.shape[0]) @ survey.x
        gradient += held @ along - ridge * mean
        step = root @ (gradient @ root) + diagonal * gradient
        mean = mean + _trusted(step, (survey.x @ step).var())
        determined = (1 - ridge * self.covariance.variances).clip(0)
        self._prior.update(*(sums_by(self._block, x) for x in (mean**2 / survey.unit, determined)))
        return mean + survey.levels

    def _given_tastes(self, curvature: Floats, ridge: Floats) -> LowRank:
        """The covariance given everyone's tastes. Among many effects, the preconditioner's."""
        x, answers, terms = self._survey.x, self._survey.answers, self._survey.terms
        if len(ridge) <= MOST_DENSE:
            hessian = answers.information(x, curvature)
            floor = 1e-12 * hessian.trace()  # for rounding, where only the prior holds an effect
            return LowRank(np.zeros(len(ridge)), power(hessian + np.diag(ridge + floor), -0.5))
        for term, _, span in terms.parts.values():
            term.ridge = ridge[span]
        return Preconditioner(terms, sums_by(answers.row, curvature, x.shape[0])).covariance()


class ShiftStep:
    """Newton's step for the shifts with context, along each principal axis of `reduction`.

    Each encoding of the context has a prior variance.

    Attributes:
        axes, covariances: The posterior covariance of the shifts along each axis.
    """

    def __init__(self, survey: Survey, codes: Floats) -> None:
        """Segments are one more encoding of the context, with a row of `codes` each."""
        features, self._survey, self._codes = survey.design.context, survey, codes
        self._set = np.append(features.encoding, np.full(codes.shape[1], len(features.encodings)))
        scales = [shifts.SCALE] * len(features.sizes) + [attributes.SCALE] * bool(codes.size)
        self._prior = Variances(np.array(scales))

    def __call__(
        self,
        start: Floats,
        to_basis: Floats,
        gradients: list[Floats],
        weights: Floats,
        reduction: Floats,
        information: Floats,
    ) -> Floats:
        """The next shifts, from each segment's `gradients` and its respondents' `weights`.

        They come and go in the basis, and all else is in tastes.
        """
        survey, rank = self._survey, len(start)
        if not start.size:
            self.axes, self.covariances = np.eye(rank), np.zeros((rank, 0, 0))
            return start
        shifts = np.linalg.solve(to_basis, start)
        ridge = 1 / self._prior.values.clip(max=_WIDEST_SHIFT)[self._set]
        gradient, between = -ridge * shifts, np.zeros((len(ridge),) * 2)
        for by_order, weight, code in zip(gradients, weights, self._codes, strict=True):
            observed = by_order.T @ survey.answers.context
            gradient += np.hstack([observed, np.outer(by_order.sum(axis=0), code)])
            people = np.hstack([survey.answers.mean_context, np.tile(code, (len(weight), 1))])
            between += people.T @ (people * weight[:, None])
        # Between people a shift is blurred by their tastes. Within a person it is not.
        within = np.pad(survey.within_respondents, (0, self._codes.shape[1]))
        blurred, axes = np.linalg.eigh(reduction / survey.size)
        hessians = np.multiply.outer(blurred.clip(0), between) + np.diag(ridge)
        hessians += np.multiply.outer(_along(axes, information), within)
        self.axes, self.covariances = axes, np.linalg.inv(hessians)

        step = axes @ np.einsum("kab,kb->ka", self.covariances, axes.T @ gradient)
        shifts += _trusted(step, ((to_basis @ step) ** 2).mean(axis=0).max())
        determined = (1 - ridge * self.covariances.diagonal(axis1=1, axis2=2)).clip(0)
        self._prior.update(*(sums_by(self._set, x.sum(axis=0)) for x in (shifts**2, determined)))
        return to_basis @ shifts


def covariance_step(
    root: Floats, squares: Floats, reduction: Floats, fixed: float | None
) -> Floats:
    """The factor by which the root of the tastes' covariance grows.

    The prior is an inverse Wishart about a multiple of the identity. The shape takes twice the step
    of Zhou, Hu, Zhou and Lange's MM algorithm (2019), and the scale takes MacKay's update, unless
    the variance is `fixed`.
    """
    rank, freedom, centre = len(root), _FREEDOM * len(root), np.linalg.inv(root.T @ root)
    variance = rank / centre.trace()
    prior = 3 * variance / (variance + 2 * USUAL_VARIANCE)
    scale = (squares.trace() + 1) / (reduction.trace() + prior)
    half = power(reduction + freedom * np.eye(rank), 0.5)
    wanted, inverse = squares / scale + freedom * variance * centre, np.linalg.inv(half)
    shape = inverse @ power(half @ wanted @ half, 0.5) @ inverse
    return shape * np.sqrt(scale if fixed is None else fixed * rank / ((root @ shape) ** 2).sum())


def factor_step(
    factors: Floats, gradient: Floats, curvature: Floats, spreads: list[Floats], size: float
) -> Floats:
    """Half a Newton step for the items' loadings, with automatic relevance determination.

    `spreads` are the expected and the observed mean square of the posterior mean tastes, of which
    the larger is the safer. Each principal factor's ridge is the fixed point of MacKay's update, as
    in Bishop's "Bayesian PCA" (1999).
    """
    lengths, axes = np.linalg.eigh(factors.T @ factors)
    factors, lengths = factors @ axes, lengths.clip(1e-12)
    expected, observed = (_along(axes, each).clip(1e-12) for each in spreads)
    spread = np.maximum(expected, observed)
    loose, information = len(factors) / lengths, _EDGE * curvature.mean() * expected
    ridge = 2 * loose / (1 + np.sqrt(1 + 4 * loose / information))
    gradient = gradient @ axes - ridge * factors
    given_tastes = gradient / (np.outer(curvature, spread) + ridge)
    # Parameter expansion: a factor's length is also learned from how widely the tastes spread.
    expansion = (factors * gradient).sum(axis=0) / (size * spread + ridge * lengths)
    step = (given_tastes + factors * expansion * spread.clip(max=1)) / 2
    return (factors + _trusted(step, np.vecdot(step, step).max())) @ axes.T


def margin_step(margin: float, draws: float, slope: float, curvature: float) -> float:
    """Newton's step in the log of the margin, whose prior is exponential with mean 1.

    A draw's chance is in proportion to the margin.
    """
    step = (draws + margin * (slope - 1)) / (draws + margin * (margin * curvature + 1 - slope))
    return float(np.clip(step, -_LONGEST_IN_LOGS, _LONGEST_IN_LOGS))


def scale_information(means: Floats, traces: Floats, weights: Floats) -> float:
    """The Fisher information on the log of the tastes' scale, with their mean projected out."""
    roots, scores = np.sqrt(weights), (means**2).sum(axis=1) + traces
    columns = np.column_stack([roots, means * roots[:, None]])
    residuals = roots * scores - columns @ np.linalg.lstsq(columns, roots * scores)[0]
    return float(residuals @ residuals) + 4


def power(matrix: Floats, exponent: float) -> Floats:
    """A power of a positive definite matrix."""
    values, axes = np.linalg.eigh(matrix)
    return (axes * values.clip(1e-300) ** exponent) @ axes.T


def _trusted(step: Floats, mean_square: float) -> Floats:
    """A step, cut short if the `mean_square` of its moves lies outside the trust region."""
    return step / max(1, mean_square**0.5 / _TRUST_RADIUS)


def _along(axes: Floats, matrix: Floats) -> Floats:
    """The diagonal of `axes.T @ matrix @ axes`."""
    return (axes * (matrix @ axes)).sum(axis=0)
