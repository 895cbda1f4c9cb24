"""What a table and an audit have in common: the five formats, and saving."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from derive.core.files import format_of, write_whole
from derive.rendering.presenting import Presentable
from derive.tables.files import FORMATS, csv_lines, json_pieces


class Tabular(Presentable):
    @abstractmethod
    def head(self) -> dict[str, Any]:
        """The JSON object without its rows."""

    @abstractmethod
    def objects(self) -> Iterator[dict[str, Any]]:
        """The rows of the JSON object."""

    @abstractmethod
    def records(self) -> Iterator[Sequence[str]]:
        """The header of the CSV, and then its rows."""

    def data(self) -> dict[str, Any]:
        return {**self.head(), "rows": list(self.objects())}

    def to_json(self) -> str:
        return "".join(self.pieces("json"))

    def csv(self) -> str:
        return "".join(self.pieces("csv"))

    def pieces(self, format: str, fragment: bool = False) -> Iterable[str]:
        match format:
            case "csv":
                return csv_lines(self.records())
            case "json":
                return json_pieces(self.head(), self.objects())
            case "latex":
                return [self.latex(fragment)]
        return [self.markdown() if format == "markdown" else self.text()]

    def save(self, path: str | PathLike[str], format: str | None = None, fragment: bool = False) -> None:
        """In the format of the file's extension, unless one is given."""
        write_whole(Path(path), self.pieces(format_of(Path(path), FORMATS, format), fragment))

    def __repr__(self) -> str:
        return self.text().rstrip()
