"""A report for a terminal, and as annotations for GitHub Actions."""

from __future__ import annotations

import re
from collections.abc import Collection

from derive.checking.claims import Outcome
from derive.documents.report import Finding, Report

_LONGEST_LINE = 200
_IN_MESSAGES, _IN_PROPERTIES = "%\r\n", "%\r\n:,"  # what GitHub needs escaped
_CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def details(finding: Finding) -> list[str]:
    """The witness, both sides' values there, and any hint."""
    witness = finding.witness
    if witness is None:
        return []
    point = ", ".join(f"{name} = {value}" for name, value in witness.point.items())
    lines = [f"at {point}" if point else "", f"left  = {witness.left}", f"right = {witness.right}"]
    return list(filter(None, [*lines, witness.hint and f"hint: {witness.hint}"]))


def summary_line(report: Report) -> str:
    counts = ", ".join(f"{count} {outcome}" for outcome, count in report.summary.items())
    steps, files = len(report.claims), len(report.files)
    return f"{steps} step{'s' * (steps != 1)} in {files} file{'s' * (files != 1)}: {counts}"


def as_text(report: Report, shown: Collection[str] = (Outcome.REFUTED,)) -> str:
    lines = []
    for finding in report.having(*shown):
        text = finding.text if len(finding.text) <= _LONGEST_LINE else finding.text[: _LONGEST_LINE - 1] + "…"
        lines.append(f"{finding.place}: {finding.verdict}: {finding.reason}")
        lines += [f"    {line}" for line in (text, *details(finding)) if line]
    lines += ["", summary_line(report)] if lines else [summary_line(report)]
    if report.unsettled and Outcome.UNDECIDED not in shown:
        lines.append("--show unsettled lists the steps that were not read or not decided.")
    return _CONTROLS.sub("\ufffd", "\n".join(lines))


def as_annotations(report: Report, is_strict: bool) -> str:
    lines = []
    for finding in report.having(Outcome.REFUTED, Outcome.UNDECIDED, Outcome.UNREADABLE):
        level = "error" if is_strict or finding.verdict is Outcome.REFUTED else "notice"
        where = {"file": finding.file, "title": f"derive: {finding.verdict}"}
        if finding.cell is None:
            where |= {"line": str(finding.line), "endLine": str(finding.end_line)}
        message = [finding.place if finding.cell else "", finding.text, finding.reason, *details(finding)]
        properties = ",".join(f"{key}={_escaped(value, _IN_PROPERTIES)}" for key, value in where.items())
        lines.append(f"::{level} {properties}::{_escaped(chr(10).join(filter(None, message)), _IN_MESSAGES)}")
    return "\n".join([*lines, summary_line(report)])


def _escaped(text: str, characters: str) -> str:
    return "".join(f"%{ord(character):02X}" if character in characters else character for character in text)
