import itertools

import pytest

from tests.analysis.exports import Data, Output, assert_has_no_gaps, report_of
from tests.support.commands import treating_figures


@pytest.fixture(scope="session")
def course_data(courses):
    rates = dict.fromkeys(("refusal", "screened_out", "failed_comprehension"), 0.04)
    return Data.simulated(courses, 120, rates=rates | {"failed_attention": 0.05, "dropout": 0.08})


@pytest.fixture(scope="session")
def joke_data(jokes):
    return Data.simulated(jokes, 90)


@pytest.fixture
def analyse(recstudy, tmp_path):
    """Return a function that analyses `Data` or an export's file, and checks the text for gaps.

    A file, an option or `out` makes it run the command. Figures are built, since unusual data could
    break them. A test with ordinary data saves half its time with `figures="skipped"`.
    """
    numbers = itertools.count()

    def run(data, *options, out=None, figures="built"):
        number = next(numbers)
        folder = out or tmp_path / f"out{number}"
        if isinstance(data, Data) and not options and not out:
            output = report_of(data, folder, figures)
        else:
            path = data.write(tmp_path / f"export{number}.csv") if isinstance(data, Data) else data
            with treating_figures(figures):
                result = recstudy("analyse", path, "--out", folder, *options, draw=True)
            assert result.status == 0, result.err
            output = Output(folder)
        assert_has_no_gaps(output)
        return output

    return run
