"""Limits on input, well above real use. Past them the answer is an immediate refusal."""

from derive.core.errors import InputError

DEFAULT_DIGITS = 30
MOST_DIGITS = 10_000
MOST_NUMBER_DIGITS = 20_000  # of any exact number that a formula writes or implies
DEEPEST_NESTING = 60
SECONDS_PER_STEP = 5.0  # of processor time, for judging one step
MOST_ATOMS = 100  # values in a finite parameter space
LARGEST_SAMPLE = 10**12
MOST_CELLS = 1_000_000  # of a table
CELL_SECONDS = 600  # the default time limit of one cell


def checked_digits(digits: int) -> int:
    if isinstance(digits, bool) or not isinstance(digits, int) or not 1 <= digits <= MOST_DIGITS:
        raise InputError(f"digits must be a whole number from 1 to the limit of {MOST_DIGITS:,}, not {digits!r}")
    return digits
