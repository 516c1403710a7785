"""Provide made-up items, models and a participant to the recommenders' tests."""

import textwrap

import pytest

from tests.support.arms import made_up_people, made_up_resources


@pytest.fixture
def inputs(tmp_path):
    return made_up_resources(tmp_path)


@pytest.fixture
def profile(inputs):
    return made_up_people(inputs, 1)[0]


@pytest.fixture
def write(tmp_path):
    """Put a file into the study's folder."""

    def write_file(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        return path

    return write_file
