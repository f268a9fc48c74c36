"""One overall order, with how sure it is."""

from precede.leaderboards.board import leaderboard
from precede.leaderboards.items import clustered

__all__ = ["clustered", "leaderboard"]
