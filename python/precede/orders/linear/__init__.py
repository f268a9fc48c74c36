"""One penalised linear model, which ERR, BT, PL, auto and boosted fit with their own losses."""
