"""A report as one HTML page, with no script and nothing fetched. Formulas are typeset as they were read."""

from __future__ import annotations

from html import escape
from itertools import groupby

from derive.checking.claims import Outcome
from derive.documents.plain_report import details, summary_line
from derive.documents.report import Finding, Report
from derive.notation.latex.mathml import to_mathml

_COLOURS = {
    Outcome.PROVED: "#1a7f37",
    Outcome.TESTED: "#0a7ea4",
    Outcome.REFUTED: "#cf222e",
    Outcome.ASSUMED: "#6e7781",
    Outcome.UNDECIDED: "#9a6700",
    Outcome.UNREADABLE: "#8250df",
}
_STYLE = """
.derive { font: 15px/1.45 system-ui, sans-serif; max-width: 62rem; margin: 1.5rem auto; padding: 0 1rem }
.derive h2 { font-size: 1.1rem; margin: 1.8rem 0 .5rem; overflow-wrap: anywhere }
.derive label, .derive .verdict { color: #fff; background: var(--colour); border-radius: 1em; padding: .1em .7em }
.derive label { display: inline-block; margin: .15em .3em .15em 0; cursor: pointer }
.derive .step { border-left: 4px solid var(--colour); margin: .5rem 0; padding: .4rem .8rem;
  background: color-mix(in srgb, var(--colour) 6%, transparent) }
.derive .step > div { overflow-x: auto; overflow-y: hidden; padding: .35rem 0 }
.derive math { font-size: 1.15em }
.derive mtd { text-align: left }
.derive small, .derive summary { opacity: .75; font-size: .85em }
.derive pre { margin: .3rem 0; white-space: pre-wrap; overflow-wrap: anywhere }
""" + "".join(
    f".derive .{outcome} {{ --colour: {colour} }}\n"
    f".derive:has(label.{outcome} input:not(:checked)) .step.{outcome} {{ display: none }}\n"
    for outcome, colour in _COLOURS.items()
)


def as_fragment(report: Report) -> str:
    switches = "".join(_switch(outcome, count) for outcome, count in report.summary.items())
    links = "".join(
        f'<li><a href="#step-{number}">{escape(finding.place)}</a></li>'
        for number, finding in enumerate(report.claims)
        if finding.verdict is Outcome.REFUTED
    )
    sections = "".join(
        f"<h2>{escape(file)}</h2>" + "".join(_step(number, finding) for number, finding in steps)
        for file, steps in groupby(enumerate(report.claims), key=lambda pair: pair[1].file)
    )
    heading = f"<h1>{escape(summary_line(report).partition(':')[0])}</h1><p>{switches}</p>"
    index = f"<p>Refuted:</p><ul>{links}</ul>" * bool(links)
    return f'<style>{_STYLE}</style><div class="derive">{heading}{index}{sections}</div>'


def _switch(outcome: str, count: int) -> str:
    checked = " checked" * (outcome != Outcome.ASSUMED)
    return f'<label class="{outcome}"><input type="checkbox"{checked}> {count} {outcome}</label>'


def as_page(report: Report) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f"<title>derive check</title>{as_fragment(report)}</html>"
    )


def _step(number: int, finding: Finding) -> str:
    line = f"line {finding.line}" if finding.cell is None else f"cell {finding.cell}, line {finding.line}"
    source = f"<pre>{escape(finding.text)}</pre>" * bool(finding.text)
    shown = f"<div>{to_mathml(finding.tree)}</div>" if finding.tree else source
    witness = "\n".join(details(finding))
    return (
        f'<section class="step {finding.verdict}" id="step-{number}"><span class="verdict">{finding.verdict}</span> '
        f"{line} <small>{escape(finding.reason)}</small>{shown}"
        + f"<pre>{escape(witness)}</pre>" * bool(witness)
        + f"<details><summary>source</summary>{source}</details>" * bool(finding.tree)
        + "</section>\n"
    )
