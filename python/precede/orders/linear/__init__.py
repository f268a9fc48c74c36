"""ERR, BT and PL: three losses over one penalised linear model, fitted by one driver."""
