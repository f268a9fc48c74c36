"""One overall order, with how sure it is."""

from precede.leaderboards.items import leaderboard

__all__ = ["leaderboard"]
