"""Plots, and a page that puts them together."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach(__name__, ["plots"])
