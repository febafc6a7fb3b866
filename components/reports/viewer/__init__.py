"""Writes report.html: one self-contained page with the data, the style sheet and the script."""

import json
from importlib.resources import files
from pathlib import Path

from components.reports.summary import RunSummary
from components.reports.viewer.data import build_viewer_data


def write_viewer(summary: RunSummary, path: Path) -> None:
    html, css, script = (
        files(__name__).joinpath(f"page.{extension}").read_text("utf-8")
        for extension in ("html", "css", "js")
    )
    page = html.replace("/* style */", css).replace("/* script */", script)
    # With every "<" escaped, no text in the data can close its script element.
    data = json.dumps(build_viewer_data(summary), separators=(",", ":")).replace("<", "\\u003c")
    path.write_text(page.replace('"data goes here"', data), encoding="utf-8")
