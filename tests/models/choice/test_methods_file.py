"""Test that a de-biasing method runs without the parts of methods.py that need torch."""

import ast

import pytest

from recommender_core.models.choice.methods_file import find_definition, statements_for

FOR_TRAINING = [
    "import torch",
    "import torch.nn.functional as F",
    "from torch import Tensor",
    "WEIGHTS = torch.ones(3)",
    "torch.manual_seed(0)",
    "def gap(scores: Tensor, sign):\n    return F.relu(scores)",
    "def penalty(scores, sign):\n    return gap(scores, sign) @ WEIGHTS",
]
FOR_SERVING = [
    "import numpy as np",
    "TABLE = {}",
    "def mine(model, users, settings):\n    gap = np.zeros(3)\n    return (gap, TABLE)",
]


def statements_run(tmp_path, statements):
    file = tmp_path / "methods.py"
    file.write_text("\n".join(statements))
    return [ast.unparse(statement) for statement in statements_for("mine", file)]


def test_only_what_depends_on_torch_is_left_out(tmp_path):
    assert statements_run(tmp_path, FOR_TRAINING[::-1] + FOR_SERVING) == FOR_SERVING


@pytest.mark.parametrize(
    "use", ["TABLE['w'] = WEIGHTS", "TABLE.update(w=WEIGHTS)", "TABLE, other = (gap, 1)"]
)
def test_a_method_that_depends_on_torch_gets_the_whole_file(tmp_path, use):
    statements = [*FOR_TRAINING, *FOR_SERVING, use]
    assert statements_run(tmp_path, statements) == statements


def test_a_penalty_is_found_however_it_is_defined(tmp_path):
    file = tmp_path / "methods.py"
    assert find_definition("mine", file) is None
    file.write_text("mine = lambda scores, sign: 1 / 0\ndef other():\n    inner = 1")
    assert find_definition("mine", file) and find_definition("other", file)
    assert find_definition("inner", file) is None
