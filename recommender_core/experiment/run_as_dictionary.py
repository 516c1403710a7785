# type: ignore
"""INTERIM: keeps callers running that still treat a run's memory as a dictionary."""

import json


def install(Memory, Run, fields):
    def taken(stored):
        stored = dict(stored)
        if "has_basic_page" not in stored:
            stored["has_basic_page"] = stored.pop("page_version", None) is None
        return Memory.from_stored(stored)

    def init(self, person, memory=None):
        self.person = person
        self.memory = taken(memory) if isinstance(memory, dict) else memory or Memory()

    def set_attribute(self, name, value):
        is_raw = name == "memory" and isinstance(value, dict)
        object.__setattr__(self, name, taken(value) if is_raw else value)

    def update(self, other):
        for key, value in other.items():
            self[key] = value
        return self

    Run.__init__, Run.__setattr__ = init, set_attribute
    Memory.__setitem__ = lambda self, key, value: setattr(self, fields[key], value)
    Memory.__ior__ = update
    Memory.get = lambda self, key, default=None: getattr(self, fields[key]) or default
    Memory.pop = lambda self, key: setattr(self, "has_basic_page", True)
    same = ("pages_sent", "choices", "ratings", "answers", "scores", "recommenders_met")
    names = {name: name for name in same} | {"states": "step_states", "drawn": "items_by_step"}
    for old, new in names.items():
        setattr(Run, old, property(lambda self, new=new: getattr(self.memory, new)))
    default = json.JSONEncoder.default
    json.JSONEncoder.default = lambda self, value: (
        value.to_stored() if isinstance(value, Memory) else default(self, value)
    )


def install_screen(Screen):
    class OfSettings:
        def __get__(self, instance, owner):
            return owner.settings_model.follows_factor

    Screen.follows_factor = OfSettings()
    Screen.items_shown = property(lambda self: self.item_use.shown)
    Screen.items_to_choose_from = property(lambda self: self.item_use.to_choose_from)
    Screen.items_shown_again = property(lambda self: self.item_use.shown_again)
    Screen.items_avoid = property(lambda self: self.item_use.avoids)
    Screen.listen = property(lambda self: getattr(self.settings, "listen", 0))
    Screen.plays_media = lambda self, study: bool(self.playback_measures(study))
