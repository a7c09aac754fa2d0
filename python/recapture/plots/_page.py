"""A report as one web page, which needs no other file and runs no script."""

from __future__ import annotations

from base64 import b64encode
from html import escape

from recapture._base.sections import as_html
from recapture._model.review import Review
from recapture._reporting.combined import CombinedReport
from recapture._reporting.report import Report
from recapture.plots._figure import as_bytes
from recapture.plots._one_review import (
    VERDICT_COLOURS,
    discovery,
    draw,
    estimates,
    overlap,
    posterior,
)

_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Review report</title>
<style>
body { font: 16px/1.45 system-ui, sans-serif; color: #1f2328; background: white;
  max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.8rem; margin: 0 } h4 { font-size: 1.1rem; margin: 1.6rem 0 .3rem }
article { margin-bottom: 4rem } .reason { font-size: 1.15rem; margin: .2rem 0 1rem }
table { border-collapse: collapse; display: block; overflow-x: auto; margin-bottom: 1rem }
th, td { padding: .25rem 1rem .25rem 0; border-bottom: 1px solid #d8dee4; vertical-align: top }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24rem, 100%), 1fr));
  gap: 1rem; align-items: center } img { width: 100% }
</style></head><body>
"""
_PLOTS = {
    posterior: "The probability of each number of remaining defects",
    discovery: "Defects found against the number of reviewers, with a forecast",
    estimates: "Each method's estimate between its bounds",
    overlap: "Who found which defect",
}


def page(*reports: Report | CombinedReport) -> str:
    """The HTML of one self-contained page, with each report's verdict, plots and reviewers."""
    return f"{_HEAD}{''.join(map(_article, reports))}</body></html>\n"


def _article(report: Report | CombinedReport) -> str:
    whole = report.whole if isinstance(report, CombinedReport) else report
    verdict, reason = whole.decision.verdict, escape(whole.decision.reason)
    first, *rest = report.sections(by_reviewer=True)
    first = first._replace(rows=[row for row in first.rows if row[0] != "Verdict"])
    images = (
        f'<img alt="{escape(about)}" src="data:image/svg+xml;base64,'
        f'{b64encode(as_bytes(draw(plot, whole), "svg")).decode()}">'
        for plot, about in _PLOTS.items()
        if plot is not overlap or isinstance(whole.data, Review)
    )
    return (
        f'<article><h1 style="color:{VERDICT_COLOURS[verdict]}">{verdict.capitalize()}</h1>'
        f'<p class="reason">{reason}</p>{as_html([first])}'
        f'<div class="plots">{"".join(images)}</div>{as_html(rest)}</article>\n'
    )
