"""One self-contained HTML page with the whole analysis of a data set."""

from binomix.report.page import Findings, render_page

__all__ = ["Findings", "render_page"]
