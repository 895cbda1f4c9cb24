"""Measure `derive check` on a folder of Markdown pages: python benchmarks/documents.py FOLDER [--plant N].

A row is a line that starts with `&=`. Errors are planted in the text of rows that held, one at a time, with no regard
to how the checker reads them.
"""

import argparse
import re
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path
from random import Random

import derive
from derive.documents.document import Document, Options

ROW = re.compile(r"\s*&\s*=")
NOT_MATHS = re.compile(r"_\{(?:[^{}]|\{[^{}]*\})*\}|_\w|\\(?:label|eqref|text\w*|hphantom)\{[^}]*\}|\\[A-Za-z]+")


def slips(row: str) -> dict[str, list[str]]:
    """The row with one slip, by kind. Subscripts are names, and are left alone."""
    maths = NOT_MATHS.sub(lambda match: "~" * len(match[0]), row)

    def changed(pattern: str, change) -> list[str]:
        return [row[: m.start()] + change(m[0]) + row[m.end() :] for m in re.finditer(pattern, maths)]

    return {
        "sign": changed(r"[+-]", {"+": "-", "-": "+"}.get),
        "number": changed(r"\d+", lambda digits: str(int(digits) + 1)),
        "factor": [ROW.sub(lambda match: match[0] + r" 2 \cdot ", row, count=1)] * ("-" not in maths[:5]),
    }


def is_caught(page: Path, line: int, row: str) -> bool:
    lines = page.read_text("utf-8").split("\n")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, page.name)
        copy.write_text("\n".join([*lines[: line - 1], row, *lines[line:]]), "utf-8")
        document = Document(copy, Options())
    at_row = (n for n, (s, k) in enumerate(document.links) if document.source.place(s.relations[k].start).line == line)
    return any(document.verdict(link).outcome == "refuted" for link in at_row)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plant", type=int, default=0, metavar="N", help="how many errors to plant")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    started = time.perf_counter()
    report = derive.check(options.folder)
    elapsed, workers = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{len(report.files)} pages in {elapsed:.0f} s; {workers.ru_utime:.0f} s of CPU; {workers.ru_maxrss // 1024} MB"
    )
    print(report.summary)
    verdicts: dict[tuple[str, int], str] = {}
    for claim in report.claims:
        verdicts.setdefault((claim.file, claim.line), claim.verdict.value)
    rows = [
        (page, line, text)
        for page in sorted(options.folder.glob("*.md"))
        for line, text in enumerate(page.read_text("utf-8").split("\n"), 1)
        if ROW.match(text)
    ]
    print(f"{len(rows)} rows:", dict(Counter(verdicts.get((str(page), line)) for page, line, _ in rows)))
    for claim in report.refuted:
        print("refuted:", claim.place)
    held = [row for row in rows if verdicts.get((str(row[0]), row[1])) in ("proved", "tested")]
    random, planted, caught = Random(options.seed), Counter(), Counter()
    for page, line, text in random.sample(held, min(options.plant, len(held))):
        kind, edits = random.choice([(kind, edits) for kind, edits in slips(text).items() if edits])
        planted[kind] += 1
        if is_caught(page, line, edited := random.choice(edits)):
            caught[kind] += 1
        else:
            print(f"missed: {page.name}:{line}: {edited}", flush=True)
    if planted:
        print(
            f"caught {caught.total()} of {planted.total()}:",
            {kind: f"{caught[kind]}/{planted[kind]}" for kind in planted},
        )


if __name__ == "__main__":
    main()
