"""One self-contained page for a reviewer or a teacher."""

from leaklint.reports.html.document import render

__all__ = ["render"]
