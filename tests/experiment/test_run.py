"""What is remembered of a participant between two requests."""

import json
from dataclasses import fields

from recommender_core.experiment.run import Memory

STORED = {
    "forced": {"size": "long"},
    "prolific": False,
    "id_parameter": "id",
    "told_of_recording": True,
    "told_of_viewing": True,
    "branches_taken": {"offer.1": {"pet": "cat"}},
    "wants_redraw": True,
    "redraws": 2,
    "actions_taken": 3,
    "last_actions": {"tab": 3},
    "list_ratings": {"c": 0.75},
    "reactions": {"j": "like"},
    "cell": {"size": "long"},
    "sent": 4,
    "token": "4-1",
    "has_basic_page": True,
    "prepared": "offer.2",
    "noted": "offer.1",
    "structure": "0123456789ab",
    "failure": "The plug-in failed.",
    "steps": {
        "offer.2": {"items": ["d"]},
        "the block": {
            "block": "offer",
            "repeat": 2,
            "before": {"choices": 1, "ratings": {"c": 4.5}, "answers": {"pet": "cat"}},
            "aside": {"choices": [[["e", "f"], "e"]], "ratings": {"g": 1.0}, "answers": {"a": 2.0}},
        },
    },
    "way_back": {"type": "prolific", "name": "", "address": ""},
    "choices": [[["a", "b"], "a"]],
    "ratings": {"c": 4.5},
    "answers": {"pet": "cat"},
    "scores": {"liking": 3.5},
    "list_picks": {"offer.1": "h"},
    "drawn": {"offer.1": ["h"]},
    "met": ["best"],
    "lists": {"offer.1": ["best"]},
    "anchored": ["i"],
    "dealt": {"anchors": ["accurate"]},
    "from_a_plug_in": [1, 2],
}
"""These keys are in researchers' databases, so none of them may be renamed."""


def loaded():
    return Memory.from_stored(json.loads(json.dumps(STORED)))


def test_every_stored_key_reaches_its_field_and_is_saved_again():
    memory, empty = loaded(), Memory()
    assert all(getattr(memory, each.name) != getattr(empty, each.name) for each in fields(Memory))
    assert memory.unknown == {"from_a_plug_in": [1, 2]}
    assert list(memory.step_states) == ["offer.2"]
    assert memory.to_stored() == STORED


def test_a_missing_key_takes_its_default():
    assert Memory.from_stored({}) == Memory()


def test_what_a_stored_block_has_set_aside_returns_after_the_block():
    memory = loaded()
    memory.enter_repeat(None, 0)
    assert [chosen for _, chosen in memory.choices] == ["a", "e"]
    assert (memory.ratings, memory.answers) == ({"c": 4.5, "g": 1}, {"pet": "cat", "a": 2})
    assert "the block" not in memory.to_stored()["steps"]
