"""Finding documents, and loading each as one text in which code and comments are blank."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from derive.core.errors import InputError
from derive.core.files import read_text

MARKDOWN = (".md", ".markdown", ".qmd", ".rmd", ".mdx")
LATEX = (".tex", ".ltx", ".latex", ".rnw")
NOTEBOOK = ".ipynb"
_PASSED_OVER = ("node_modules", "__pycache__", "site-packages", "renv")
_DIRECTIVE = re.compile(r"\s*derive:\s*(.*?)\s*", re.DOTALL)
_INPUT = re.compile(r"\\(input|include|subfile|usepackage)\s*(?:\[[^\]\n]*\]\s*)?\{([^{}\n]+)\}")
_NOT_LATEX = re.compile(
    r"\\begin\{(verbatim|Verbatim|lstlisting|minted|comment|alltt|tikzpicture|Sinput|Soutput)\*?\}.*?\\end\{\1\*?\}"
    r"|^<<[^\n]*>>=.*?^@|\\iffalse\b.*?\\fi\b|\\(?:verb\*?|lstinline)([^\w\s{])[^\n]*?\2|\\(?:url|href)\{[^{}]*\}"
    r"|(?P<escape>\\[\\%])|%(?P<comment>[^\n]*)",
    re.DOTALL | re.MULTILINE,
)
_NOT_MARKDOWN = re.compile(
    r"<!--(?P<comment>.*?)-->|<(pre|code|script|style)\b.*?</\2>|(?P<escape>\\`|\$`[^`\n]+`\$)"
    r"|(?<!`)(`+)(?!`)(?:(?!\n\s*\n).)+?(?<!`)\4(?!`)|\]\([^()\s]*\)|^(?: {0,3}>)+",
    re.DOTALL | re.MULTILINE,
)
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(?!\s*\n).*?\n(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&", "&nbsp;": " "}
_MOST_INCLUDED = 20_000_000  # characters


@dataclass(frozen=True)
class Place:
    file: str
    line: int
    cell: int | None = None  # of a notebook, counted from 1


@dataclass
class Source:
    """`text` is as written, and `visible` is as long, with blanks for what is neither prose nor maths."""

    is_latex: bool
    text: str = ""
    visible: str = ""
    directives: list[tuple[int, str]] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)
    included: set[Path] = field(default_factory=set)
    _line_starts: list[int] = field(default_factory=list)
    _places: list[Place] = field(default_factory=list)

    def place(self, offset: int) -> Place:
        return self._places[bisect_right(self._line_starts, offset) - 1]

    def add(self, text: str, visible: str, first: Place, directives: Iterable[tuple[int, str]] = ()) -> None:
        start = len(self.text)
        self.directives += [(start + offset, words) for offset, words in directives]
        for count, offset in enumerate([0, *(match.end() for match in re.finditer("\n", text))]):
            self._line_starts.append(start + offset)
            self._places.append(Place(first.file, first.line + count, first.cell))
        self.text += text
        self.visible += visible


def find_documents(paths: Iterable[Path]) -> list[Path]:
    """A file is taken whatever its name, and a folder gives the documents under it."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"cannot read {path}: there is no such file or folder")
        inside = list(_under(path)) if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path} holds no Markdown, LaTeX, notebook or text file")
        found += inside
    return list({path.resolve(): path for path in reversed(found)}.values())[::-1]


def _under(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") or part in _PASSED_OVER for part in path.relative_to(folder).parts)
        if path.suffix.lower() in (*MARKDOWN, *LATEX, NOTEBOOK, ".txt") and not is_hidden and not path.is_dir():
            yield path


def load(path: Path) -> Source:
    text, suffix = read_text(path), path.suffix.lower()
    if "\0" in text:
        raise InputError(f"{path} is not a text file")
    source = Source(is_latex=suffix in LATEX or (suffix not in (*MARKDOWN, NOTEBOOK) and r"\begin{document}" in text))
    if source.is_latex:
        _add_latex(source, path, text, (path,))
    elif suffix == NOTEBOOK:
        for number, cell in _markdown_cells(path, text):
            _add_markdown(source, cell + "\n\n", Place(str(path), 1, number), has_blocks=True)
    else:
        _add_markdown(source, text, Place(str(path), 1), has_blocks=suffix in MARKDOWN)
    return source


def _markdown_cells(path: Path, text: str) -> list[tuple[int, str]]:
    try:
        cells = enumerate(json.loads(text)["cells"], 1)
        found = [(number, "".join(cell["source"])) for number, cell in cells if cell["cell_type"] == "markdown"]
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not a notebook: its JSON breaks at line {error.lineno}") from None
    except (KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is not a notebook in format 4: it has no list of cells") from None
    return [(number, cell.replace("\r\n", "\n")) for number, cell in found]


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def _hide(pattern: re.Pattern[str], text: str) -> tuple[str, list[tuple[int, str]]]:
    directives = []

    def hidden(match: re.Match[str]) -> str:
        if directive := _DIRECTIVE.fullmatch(match["comment"] or ""):
            directives.append((match.start(), directive[1]))
        return match[0].replace("`", " ") if match["escape"] else blank(match[0])

    return pattern.sub(hidden, text), directives


def _add_markdown(source: Source, text: str, first: Place, has_blocks: bool) -> None:
    visible = _FRONT_MATTER.sub(lambda match: _only_macros(match[0]), text)
    visible, directives = _hide(_NOT_MARKDOWN, _without_code_blocks(visible, has_blocks))
    for entity, character in _ENTITIES.items():
        visible = visible.replace(entity, character.ljust(len(entity)))
    source.add(text, visible, first, directives)


def _only_macros(front_matter: str) -> str:
    """Pandoc's header-includes may define commands."""
    return "\n".join(
        line if "command" in line or r"\Declare" in line else blank(line) for line in front_matter.split("\n")
    )


def _without_code_blocks(text: str, indented_too: bool) -> str:
    from markdown_it import MarkdownIt

    lines = text.split("\n")
    for block in MarkdownIt("commonmark").disable(["html_block", "inline", "reference"]).parse(text):
        if block.type not in ("fence", "code_block") or not block.map:
            continue
        first, last = block.map
        if block.type == "fence" and block.info.strip("{}= ") in ("math", "tex") and last - first > 1:
            for fence in (first, last - 1):
                lines[fence] = ("$$" if "math" in block.info else "").ljust(len(lines[fence]))
        elif block.type == "fence" or (
            indented_too and not re.search(r"\$\$|\\\[|\\\\|\\(begin|end|frac)", block.content)
        ):
            lines[first:last] = map(blank, lines[first:last])
    return "\n".join(lines)


def _add_latex(source: Source, path: Path, text: str, chain: tuple[Path, ...]) -> None:
    """`chain` runs from the main file to this one."""
    visible, directives = _hide(_NOT_LATEX, text)
    if len(chain) == 1 and (end := visible.find(r"\end{document}")) >= 0:
        visible = visible[:end] + blank(visible[end:])
    done, line = 0, 1
    for match in [*_INPUT.finditer(visible), None]:
        stop = match.end() if match else len(text)
        own = [(offset - done, words) for offset, words in directives if done <= offset < stop]
        source.add(text[done:stop], visible[done:stop], Place(str(path), line), own)
        done, line = stop, line + text.count("\n", done, stop)
        for name in match[2].split(",") if match else ():
            _include(source, name.strip(), bool(match and match[1] == "usepackage"), chain)


def _include(source: Source, name: str, is_package: bool, chain: tuple[Path, ...]) -> None:
    spellings = [f"{name}.sty"] if is_package else [f"{name}.tex", name]
    candidates = (folder / spelling for folder in (chain[0].parent, chain[-1].parent) for spelling in spellings)
    path = next((candidate for candidate in candidates if candidate.is_file()), None)
    here = len(source.text) - 1
    if path is None:
        if not is_package:
            source.problems.append((here, f"the input {name} was not found"))
    elif path.resolve() in map(Path.resolve, chain):
        source.problems.append((here, f"{name} includes itself"))
    elif len(source.text) > _MOST_INCLUDED:
        source.problems.append((here, f"{name} would take the document past {_MOST_INCLUDED:,} characters"))
    else:
        try:
            text = read_text(path)
        except InputError as error:
            source.problems.append((here, str(error)))
            return
        source.included.add(path.resolve())
        _add_latex(source, path, text + "\n", (*chain, path))
