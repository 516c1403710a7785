"""No system is asked to install a library that has no wheel for it.

Surprise and torch lack wheels for some systems. pyproject.toml's rules for them are tested against
the list of wheels that their makers have published.
"""

import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest
from packaging.requirements import Requirement
from packaging.tags import mac_platforms
from packaging.utils import parse_wheel_filename

from tests.support.studies import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
_, *WHEELS = Path(__file__).with_name("published_wheels.txt").read_text().splitlines()


class System(NamedTuple):
    sys_platform: str
    platform_machine: str
    wheel_platforms: list[str]


SYSTEMS = {
    "Linux": System("linux", "x86_64", ["manylinux_2_28_x86_64"]),
    "Linux on Arm": System("linux", "aarch64", ["manylinux_2_28_aarch64"]),
    "Windows": System("win32", "AMD64", ["win_amd64"]),
    "Windows on Arm": System("win32", "ARM64", ["win_arm64"]),
    "macOS 13 on Intel": System("darwin", "x86_64", [*mac_platforms((13, 0), "x86_64")]),
    "macOS 13 on Arm": System("darwin", "arm64", [*mac_platforms((13, 0), "arm64")]),
}
on_each_system = pytest.mark.parametrize("system", SYSTEMS.values(), ids=SYSTEMS)


def required_on(system, *extras):
    """Return the versions that each library may have, by its name."""
    markers = {"sys_platform": system.sys_platform, "platform_machine": system.platform_machine}
    lines = PROJECT["dependencies"] + [line for extra in extras for line in EXTRAS[extra]]
    requirements = map(Requirement, lines)
    return {r.name: r.specifier for r in requirements if not r.marker or r.marker.evaluate(markers)}


def has_wheels(system, library, versions):
    """Say whether every supported Python finds a wheel of one of these versions."""
    pythons = set()
    for name, version, _, tags in map(parse_wheel_filename, WHEELS):
        if name == library and version in versions:
            pythons |= {tag.interpreter for tag in tags if tag.platform in system.wheel_platforms}
    return pythons >= {"cp311", "cp312", "cp313"}


@on_each_system
def test_surprise_comes_along_exactly_where_it_needs_no_compiler(system):
    versions = required_on(system, "adjust")["scikit-surprise"]
    has_wheel = has_wheels(system, "scikit-surprise", versions)
    assert ("scikit-surprise" in required_on(system)) == has_wheel
    assert ("scikit-surprise" in required_on(system, *EXTRAS.keys() - {"adjust"})) == has_wheel


@on_each_system
def test_torch_is_asked_for_exactly_where_it_has_a_wheel(system):
    assert "torch" not in required_on(system, *EXTRAS.keys() - {"train"})
    required = required_on(system, "train")
    if "torch" in required:
        assert has_wheels(system, "torch", required["torch"])
    else:
        assert not has_wheels(system, "torch", Requirement("torch>=2.3").specifier)  # For numpy 2.


def test_adjust_says_how_to_get_surprise(recstudy, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "surprise", None)
    result = recstudy("adjust", tmp_path / "export.csv", "--out", tmp_path / "out")
    assert result.status == 1 and "`adjust` extra" in result.err
