"""Where each item stands with all else held level, for a leaderboard and for `history`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from precede._runtime.arrays import Floats, Positions, ranges, sums_by
from precede.orders.linear.covariance import MOST_EXACT, Covariance, groups_apart
from precede.orders.linear.design import ModelMatrix
from precede.orders.linear.fitting import Fit
from precede.orders.linear.posterior import Posterior
from precede.orders.linear.profiles import Profiles
from precede.tables.csr import Csr


@dataclass
class Standing:
    """From a fit that describes, for profiles that are the items.

    With drift, an item that has stopped goes on from its last strength. A forecast would take it
    back to its long-run level, and so raise a faded star from retirement. Instead any lead over the
    average item fades, as fast as it must where strengths change and their spread does not.
    """

    covariance: Covariance
    items: Profiles
    start: Floats | float = 0.0
    """What the fit took as given of each item's score."""
    doubt: Floats | float = 0.0
    """The variance of that, for an item with no games."""

    @property
    def fit(self) -> Fit:
        """The fit."""
        return self.covariance.fit

    def at(self, time: float | None) -> tuple[Floats, Floats]:
        """The scores; and their covariance, or only its diagonal if that is out of reach."""
        scores = self._scores
        if self.fit.penalty.drift is None or time is None:
            alike = np.zeros(len(scores), np.int64)
            found = self.covariance.of(self._rows, alike, full=True)
        else:
            moves, own = self._drifted(np.array([time]))
            scores = scores + moves[:, 0]
            if len(scores) > MOST_EXACT:
                found = self._variances(own)[:, 0]
            else:
                group = np.append(self.fit.profiles.group, -1)[self._item]
                found = np.diag(own[:, 0]) + groups_apart(group)
                found -= self._means @ found
                found -= (found @ self._means)[:, None]
                found += self._loadings @ self._loadings.T
        doubt = self.doubt + np.zeros(len(scores))
        return scores, found + (np.diag(doubt) if found.ndim == 2 else doubt)

    def history(self) -> pd.DataFrame:
        """Each item's position, time, score, variance and appearances, from its first period on."""
        drift, profiles = self.fit.penalty.drift, self.fit.profiles
        assert drift is not None and self.fit.search.knot is not None
        times, when = np.unique(drift.knots.time, return_inverse=True)
        moves, own = self._drifted(times)
        games = np.zeros((len(self.fit.penalty.items) + 1, len(times)))
        games[drift.knots.item, when] = sums_by(self.fit.search.knot, profiles.orders.appearances())
        games, played = games[self._item], np.flatnonzero(self._item >= 0)
        first = (games[played] > 0).argmax(axis=1)
        cells = np.repeat(played, len(times) - first), ranges(first, len(times) - first)
        columns = {
            "item": cells[0],
            "time": times[cells[1]],
            "score": (self._scores[:, None] + moves)[cells],
            "variance": self._variances(own)[cells],
            "appearances": games[cells],
        }
        return pd.DataFrame(columns)

    def _drifted(self, times: Floats) -> tuple[Floats, Floats]:
        """For each item and time: what drift adds to the centred score, and its own variance."""
        paths = self.fit.model.paths
        assert paths is not None
        item, time = np.repeat(self._item, len(times)), np.tile(times, len(self._item))
        bridge = paths.drift.bridge(item, time)
        expected = bridge.mean(paths.values)
        nearest = np.where(bridge.exists[0], *bridge.knots)
        held = np.where(bridge.exists.sum(axis=0) == 1, paths.values[nearest], expected)
        has_stopped = bridge.exists[0] & ~bridge.exists[1]
        idle = has_stopped * (time - paths.drift.knots.time[bridge.knots[0]])
        faded = self._faded(idle.reshape(-1, len(times))).ravel()
        own = (self._posterior.own(item, bridge) + (held - expected) ** 2 + faded**2) * (item >= 0)
        held = (held - faded).reshape(-1, len(times))
        return held - self._means @ held, own.reshape(held.shape)

    def _faded(self, idle: Floats) -> Floats:
        """What each item has lost of its lead, after each of some times without a game."""
        paths, played = self.fit.model.paths, self._item >= 0
        assert paths is not None
        last = np.searchsorted(paths.drift.knots.item, self._item, "right") - 1
        leads = self._scores + paths.values[last]
        leads -= leads[played].mean()
        leads, spread = leads.clip(0)[:, None], leads[played].var() + 1e-9
        change = paths.drift.change_over(idle)
        # A star among equals is no stray draw from their spread, and can't have moved so far.
        return np.minimum(-np.expm1(-change / spread / 2) * leads, np.sqrt(change / 2))

    def _variances(self, own: Floats) -> Floats:
        """Those of scores that are centred, from their `own`."""
        centred = (1 - 2 * self._means[:, None]) * own + self._means**2 @ own
        apart = np.append(self.covariance.apart, 0)[self._item]
        return centred + ((self._loadings**2).sum(axis=1) + apart)[:, None]

    @cached_property
    def _scores(self) -> Floats:
        return self.start + self.fit.model.scores(self.items)

    @cached_property
    def _rows(self) -> Csr:
        return ModelMatrix(self.fit.design, self.items).matrix()

    @cached_property
    def _item(self) -> Positions:
        return self.fit.design.item_of(self.items)

    @cached_property
    def _means(self) -> Floats:
        return np.append(self.fit.design.items.means[self.fit.penalty.items], 0)[self._item]

    @cached_property
    def _posterior(self) -> Posterior:
        return Posterior.of(self.fit)

    @cached_property
    def _loadings(self) -> Floats:
        return self._rows @ self._posterior.factors
