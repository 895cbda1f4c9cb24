import pytest

from derive import Problem


@pytest.fixture
def ask():
    """The answer to one ask about a model, or about a likelihood if the text has no law."""

    def answer(model, question, digits=15, **keys):
        stated = {"model": model.split("; ")} if "~" in model else {"likelihood": model}
        return Problem(**stated, **keys, digits=digits).ask(question)

    return answer


@pytest.fixture
def ends(ask):
    """The end points of a set, as floats."""
    return lambda *question, **keys: [float(end) for end in ask(*question, **keys).value]
