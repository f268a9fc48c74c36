"""A low-rank model of a matrix in its own units: on which scale, within which bounds, and without
which mistyped cells."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from precede._runtime.arrays import Flags, Floats, Positions
from precede.matrix.models.fences import Fences, outliers
from precede.matrix.models.known import Known
from precede.matrix.models.low_rank import Factorisation, LowRank
from precede.matrix.models.ranges import Ranges
from precede.matrix.models.scale_choice import on_best_scale
from precede.matrix.models.scales import KINDS, Scale

USUAL = 4
"""A row with another standard score past this is unusual, and has no mistyped cell."""


@dataclass(frozen=True)
class FactorModel:
    """What a matrix's known cells show, before any member of a blend refines it."""

    scale: Scale
    low_rank: LowRank
    bounds: Floats
    """Each column's least value, and then each one's greatest."""
    fences: Fences

    @classmethod
    def fit(
        cls, known: Known, cells: Floats, kinds: Sequence[str] = KINDS, stated: Floats | None = None
    ) -> tuple["FactorModel", Positions]:
        """The model of some cells in canonical order, and the flat positions that it leaves out.

        The model is on the best of these `kinds` of scale. It leaves out the extremes that would
        alone set their column's scale, mistyped or not, and is fitted again if it finds other
        cells that look mistyped.
        """
        stated = np.full((2, known.shape[1]), np.nan) if stated is None else stated
        ranges, lone = Ranges.of(known, cells, stated), _lone(known, cells)

        def without(odd: Flags) -> tuple["FactorModel", bool]:
            shown = Ranges.of(*known.without(odd, cells), stated) if odd.any() else ranges
            return cls._fit(*known.without(odd | lone, cells), shown, kinds)

        odd = outliers(known, cells, ranges)
        model, is_clean = without(odd)
        if not is_clean and (mistyped := model._mistyped(known, cells) & ~odd).any():
            odd |= mistyped
            model, _ = without(odd)
        left_out = odd | lone
        return model, known.rows[left_out] * known.shape[1] + known.columns[left_out]

    @classmethod
    def _fit(
        cls, known: Known, cells: Floats, ranges: Ranges, kinds: Sequence[str]
    ) -> tuple[Self, bool]:
        """The model of these cells, and whether all their residuals are within its fences."""
        scale, fit = on_best_scale(known, cells, ranges, kinds)
        errors, sds = fit.leave_one_out()
        ratios = np.abs(errors / sds)
        fences = Fences.of(ranges, ratios)
        model = cls(scale, fit.model, ranges.bounds, fences)
        return model, ratios.max() <= fences.ratio

    def refitted(self, rows: Floats) -> Self:
        """The model of some of its `rows` alone, on the same scale and of the same rank."""
        fit = Factorisation(*Known.of(self.scale.scores(rows)), self.low_rank.rank)
        return replace(self, low_rank=fit.run().model)

    def part(self, columns: Positions) -> Self:
        """The model of some columns."""
        return type(self)(
            self.scale.part(columns),
            self.low_rank.part(columns),
            self.bounds[:, columns],
            self.fences.part(columns),
        )

    def values(self, scores: Floats) -> Floats:
        """The values that have these standard `scores`, or the bounds that they pass."""
        return np.clip(self.scale.values(scores), *self.bounds)

    def mistyped(self, rows: Floats) -> Flags:
        """The cells that lie too far from what the rest of their row predicts."""
        (known, cells), found = Known.of(rows), np.zeros(rows.shape, bool)
        mistyped = self._mistyped(known, cells)
        found[known.rows[mistyped], known.columns[mistyped]] = True
        return found

    def _mistyped(self, known: Known, cells: Floats) -> Flags:
        scores = self.scale.part(known.columns).scores(cells)
        factors, weights = self.low_rank.infer(known, scores)
        residuals = self.low_rank.residuals(known, scores, factors)
        errors, sds = self.low_rank.leave_one_out(known, residuals, weights, trained=False)
        suspects = self.fences.suspects(known, cells, np.abs(errors / sds))
        is_usual_row = known.row_maxima(np.where(suspects, 0, np.abs(scores))) < USUAL
        return suspects & is_usual_row[known.rows]


def _lone(known: Known, cells: Floats) -> Flags:
    """The cells that are alone in their row, and outside the range of those that are not.

    They show no relation between columns, and would hide those that other rows show.
    """
    least, most = known.column_ranges(np.where((known.by_row > 1)[known.rows], cells, np.nan))
    outside = (cells < least[known.columns]) | (cells > most[known.columns])
    return outside & (least < most)[known.columns]
