"""The parts of a report. Each adds its findings to the top of the page, and its tables below."""
