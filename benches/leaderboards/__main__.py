"""python -m benches.leaderboards [football] [tour] [arena] [suggestions]

`arena` needs arena-rank in .venv/arena, where `make bench-peers` puts it.
"""

import sys
import warnings

from benches.leaderboards.arena import arena
from benches.leaderboards.forecasts import football, tour
from benches.leaderboards.suggestions import suggestions

PARTS = {part.__name__: part for part in (football, tour, arena, suggestions)}

warnings.simplefilter("ignore")
for name in sys.argv[1:] or PARTS:
    print(PARTS[name](), flush=True)
