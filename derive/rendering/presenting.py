"""What every result can do: show itself in each format, and in a notebook."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from derive.checking.steps import Step
from derive.rendering.latex import to_latex
from derive.rendering.markdown import claim_latex, to_markdown
from derive.rendering.plain import prose_text, to_text
from derive.rendering.report import Report, as_sentence

SCHEMA = 1


def steps_data(steps: Iterable[Step]) -> list[dict[str, Any]]:
    return [
        {
            "latex": claim_latex(step.claim),
            "reason": prose_text(as_sentence(step.reason)),
            "verdict": step.verdict.outcome.value,
            **({"witness": asdict(step.verdict.witness)} if step.verdict.witness else {}),
        }
        for step in steps
    ]


class Presentable(ABC):
    @abstractmethod
    def report(self, steps: bool) -> Report: ...

    @abstractmethod
    def data(self) -> dict[str, Any]:
        """The JSON object, without its schema number."""

    def text(self, steps: bool = False) -> str:
        return to_text(self.report(steps))

    def markdown(self, steps: bool = False) -> str:
        return to_markdown(self.report(steps))

    def latex(self, fragment: bool = False) -> str:
        """A whole document with the derivation, or only its body."""
        return to_latex(self.report(steps=True), fragment=fragment)

    def to_json(self) -> str:
        return json.dumps({"schema": SCHEMA, **self.data()}, indent=2)

    def __str__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
        return self.markdown()
