import mpmath
import pytest

from derive.core.errors import InputError, OutOfTime
from derive.core.files import read_text, write_whole
from derive.core.timelimit import within


def spin():
    mpmath.mp.prec = 999
    while True:
        try:
            sum(range(1000))
        except Exception:
            continue


def test_a_time_limit_stops_work_and_restores_precision():
    before = mpmath.mp.prec
    with pytest.raises(OutOfTime):
        within(0.05, spin)
    assert mpmath.mp.prec == before
    assert within(5, lambda: 7) == 7


def test_an_outer_limit_is_not_swallowed_by_an_inner_one():
    def forgiving():
        try:
            return within(30, spin)
        except OutOfTime:
            return "swallowed"

    with pytest.raises(OutOfTime, match=r"0\.05"):
        within(0.05, forgiving)


def test_files_are_written_whole_and_read_without_their_mark(tmp_path):
    path = tmp_path / "notes.txt"
    write_whole(path, ["\ufeffθ", "\r\n"])
    assert read_text(path) == "θ\n"
    assert list(tmp_path.iterdir()) == [path]
    with pytest.raises(InputError, match="cannot write"):
        write_whole(tmp_path / "missing" / "notes.txt", [])


def test_an_outer_limit_ends_a_stream_of_short_inner_ones():
    def busy():
        while True:
            within(1, lambda: sum(range(100)))

    for _ in range(15):
        with pytest.raises(OutOfTime):
            within(0.01, busy)
