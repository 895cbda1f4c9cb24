"""What checking found."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from derive.checking.claims import Outcome, Witness
from derive.notation.latex.trees import Node


@dataclass(frozen=True)
class Finding:
    """One step. `line` and `end_line` run from its relation sign to the end of its right side."""

    file: str
    line: int
    end_line: int
    text: str
    verdict: Outcome
    reason: str
    witness: Witness | None = None
    cell: int | None = None  # in a notebook, whose lines are counted within the cell
    tree: Node | None = field(default=None, repr=False)  # the step as it was read

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.cell is None else f"{self.file}:cell {self.cell}:{self.line}"

    def to_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {"file": self.file, "line": self.line, "end_line": self.end_line, "text": self.text}
        found |= {"verdict": self.verdict.value, "reason": self.reason}
        if self.cell is not None:
            found["cell"] = self.cell
        if self.witness:
            found["witness"] = asdict(self.witness)
        return found


@dataclass(frozen=True)
class Report:
    claims: tuple[Finding, ...]
    files: tuple[str, ...]

    @property
    def summary(self) -> dict[str, int]:
        counts = Counter(claim.verdict for claim in self.claims)
        return {outcome.value: counts[outcome] for outcome in Outcome}

    def having(self, *outcomes: Outcome | str) -> list[Finding]:
        return [claim for claim in self.claims if claim.verdict in outcomes]

    @property
    def refuted(self) -> list[Finding]:
        return self.having(Outcome.REFUTED)

    @property
    def unsettled(self) -> list[Finding]:
        return self.having(Outcome.UNDECIDED, Outcome.UNREADABLE)

    def to_json(self) -> dict[str, Any]:
        return {"schema": 1, "claims": [claim.to_json() for claim in self.claims], "summary": self.summary}

    def __str__(self) -> str:
        from derive.documents.plain_report import as_text

        return as_text(self)

    __repr__ = __str__

    def _repr_html_(self) -> str:
        from derive.documents.html_report import as_fragment

        return as_fragment(self)
