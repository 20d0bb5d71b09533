"""Turns a report into text: one module per format."""

from importlib import import_module

from leaklint.reports.model import Report

__all__ = ["FORMATS", "Report", "render"]

FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab", "markdown", "html")


def render(format_name: str, report: Report) -> str:
    """The report in one of `FORMATS`, without colour. Only that format's module is imported."""
    module = import_module(f"{__name__}.{'terminal' if format_name == 'full' else format_name}")
    text: str = module.render(report)
    return text
