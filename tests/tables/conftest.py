import pytest

from derive.cli.main import main


@pytest.fixture
def scales(tmp_path):
    path = tmp_path / "scales.toml"
    path.write_text('model = "X ~ Normal(mean=0, sd=theta)"\nover = "theta in {1, b}"\nsize = "n"\n')
    return path


@pytest.fixture
def coin(tmp_path):
    """Its answer is (k + 1)/(n + 2)."""
    path = tmp_path / "coin.toml"
    path.write_text('model = "X ~ Binomial(n, p)"\nprior = "p ~ Uniform(0, 1)"\ndata = "X = k"\nask = "mean(p)"\n')
    return path


@pytest.fixture
def run(capfd):
    """`derive table` in this process: its exit status, its output and its errors."""

    def command(*arguments):
        return main(["table", *map(str, arguments)]), *capfd.readouterr()

    return command
