"""Checking many documents on all cores, so that a step that hangs or crashes takes no other with it."""

from __future__ import annotations

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from functools import partial
from pathlib import Path

from pebble import ProcessExpired

from derive.checking.claims import Outcome, Verdict
from derive.core.errors import InputError
from derive.core.pools import all_cores, worker_pool
from derive.documents.document import Document, Options
from derive.documents.report import Finding, Report
from derive.documents.sources import find_documents

Batch = tuple[int, range]  # a document, and some of its links
_LINKS_PER_BATCH = 24
_WALL_SECONDS_PER_SECOND = 6  # a busy machine may take this much longer than the processor time
_inherited: list[Document] = []  # in a worker only


def check_documents(paths: Sequence[Path], options: Options, progress: Callable[[int, int], None]) -> Report:
    files = find_documents(paths)
    documents: dict[Path, Document] = {}
    findings: dict[Path, list[Finding]] = {}
    for path in files:
        try:
            documents[path] = Document(path, options)
        except InputError as error:
            if len(files) == 1:
                raise
            findings[path] = [Finding(str(path), 1, 1, "", Outcome.UNREADABLE, str(error))]
    included = {path for document in documents.values() for path in document.source.included}
    mains = {path: document for path, document in documents.items() if path.resolve() not in included} or documents
    verdicts: dict[tuple[int, int], Verdict] = {}
    total = sum(len(document.links) for document in mains.values())
    for (number, links), found in _judged(list(mains.values()), options):
        verdicts |= {(number, link): verdict for link, verdict in zip(links, found, strict=True)}
        progress(len(verdicts), total)
    for number, (path, document) in enumerate(mains.items()):
        findings[path] = document.findings([verdicts[number, link] for link in range(len(document.links))])
    return Report(tuple(finding for path in files for finding in findings.get(path, ())), tuple(map(str, files)))


def _judged(documents: list[Document], options: Options) -> Iterator[tuple[Batch, list[Verdict]]]:
    batches = [
        (number, range(start, min(start + _LINKS_PER_BATCH, len(document.links))))
        for number, document in enumerate(documents)
        for start in range(0, len(document.links), _LINKS_PER_BATCH)
    ]
    if not hasattr(os, "fork") or multiprocessing.current_process().daemon:
        yield from ((batch, _judge(batch, documents)) for batch in batches)
        return

    def schedule(batch: Batch) -> dict:
        patience = _WALL_SECONDS_PER_SECOND * options.seconds * (2 + len(batch[1]) // 4)
        return {pool.schedule(_judge, (batch,), timeout=patience): batch}

    with worker_pool(max(min(all_cores(), len(batches)), 1), partial(_inherited.extend, documents)) as pool:
        running = {future: batch for batch in batches for future, batch in schedule(batch).items()}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                number, links = running.pop(future)
                if not isinstance(future.exception(), TimeoutError | ProcessExpired):
                    yield (number, links), future.result()
                elif len(links) == 1:
                    yield (number, links), [Verdict(Outcome.UNDECIDED, "its worker had to be stopped")]
                else:
                    for link in links:
                        running |= schedule((number, range(link, link + 1)))


def _judge(batch: Batch, documents: list[Document] = _inherited) -> list[Verdict]:
    number, links = batch
    for finished in documents[:number]:
        finished.release()
    return [documents[number].verdict(link) for link in links]
