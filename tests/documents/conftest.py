import pytest

from derive.documents.document import Document, Options


@pytest.fixture
def findings_of(tmp_path):
    """Checks a text in this process, as a file of the given name."""

    def check(text, name="notes.md", **options):
        path = tmp_path / name
        path.write_bytes(text.encode())
        document = Document(path, Options(**options))
        return document.findings([document.verdict(link) for link in range(len(document.links))])

    return check
