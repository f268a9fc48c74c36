"""One overall order, with how sure it is."""

from typing import TYPE_CHECKING

from precede._runtime import lazy

if TYPE_CHECKING:
    from precede.leaderboards.board import leaderboard
    from precede.leaderboards.crosstabs import Crosstab, crosstab
else:
    __getattr__, __dir__ = lazy.attach(
        __name__, {"board": ["leaderboard"], "crosstabs": ["Crosstab", "crosstab"]}
    )

__all__ = ["Crosstab", "crosstab", "leaderboard"]
