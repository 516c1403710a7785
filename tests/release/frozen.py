"""Open the fixtures, and describe commands and their files in the way that the fixtures do."""

import csv
import json
import lzma
import re
import shutil
from pathlib import Path

RELEASE = Path(__file__).with_name("0.1.0")
"""The first release, which the functions below read unless they are given another."""
SECOND_RELEASE = Path(__file__).with_name("0.2.0")
RELEASES = (RELEASE, SECOND_RELEASE)
CHANGED_BY_A_CORRECTED_DEFAULT = ("from_ratings", "old_own_picks", "old_repeats", "side_by_side")
"""The studies of the second release that show something else today.

`old_centre` does not, as its model's groups are of equal size. Nor does `old_popularity`, whose
model lacks the counts: it goes on as it began, and cannot be launched.
"""
FIRST_COMMANDS = {
    "analyse courses": "analyse courses.csv",
    "analyse jokes": "analyse jokes.csv",
    "adjust": "adjust jokes.csv --samples 2 --max-participants 20",
    "power courses": "power courses --sizes 60,120 --repetitions 10 --jobs 1",
    "power jokes": "power jokes --sizes 35 --repetitions 10 --jobs 1",
    "payments": "payments server.csv --study courses --prolific prolific.csv",
    "simulate": "simulate courses --participants 3",
}
SECOND_COMMANDS = {
    "analyse": "analyse side_by_side.csv",
    "share": "share prices.csv",
    "power": "power placebo --sizes 40 --repetitions 10 --jobs 1",
    "payments": "payments server.csv --study prices --prolific prolific.csv",
    "preview": "preview explanations",
    "evaluate": "evaluate --study popularity",
    "recruit": "recruit diversity --url https://lab.example.org --places 40 --make-codes",
}
COMMANDS = {RELEASE: FIRST_COMMANDS, SECOND_RELEASE: SECOND_COMMANDS}
PROLIFIC = """Submission id,Participant id,Status,Completion code,Age,Sex
1,stranger,AWAITING REVIEW,PLACEHOLDER_1,22,Male
2,withdrew,RETURNED,,CONSENT_REVOKED,CONSENT_REVOKED
"""


def unpacked(name, release=RELEASE):
    return lzma.decompress((release / f"{name}.xz").read_bytes())


def recorded(name, release=RELEASE):
    if (release / name).exists():
        return json.loads((release / name).read_text("utf-8"))
    return json.loads(unpacked(name, release))


def studies_of(release):
    return sorted(folder.name for folder in (release / "studies").iterdir())


def put_studies_into(project, release=RELEASE):
    shutil.rmtree(project / "studies", ignore_errors=True)
    shutil.copytree(release / "studies", project / "studies")


def copy_of_study(name, parent):
    """Copy one of the first release's studies into the folder `parent`, and return the copy."""
    return Path(shutil.copytree(RELEASE / "studies" / name, parent / name))


def put_exports_into(folder, release=RELEASE):
    for packed in (release / "simulated").iterdir():
        (folder / packed.stem).write_bytes(unpacked(f"simulated/{packed.stem}", release))
    (folder / "server.csv").write_bytes(unpacked("sqlite/export.csv", release))
    (folder / "prolific.csv").write_text(PROLIFIC)


def flags_in(help_text):
    """Return the options that `--help` lists, each with whether it is required."""
    plain = re.sub(r"\x1b\[[\d;]*m", "", help_text)
    return {flag: "*" in mark for mark, flag in re.findall(r"^│([ *]{1,4})(--[\w-]+)", plain, re.M)}


def files_in(folder):
    """Return each file's name, with its columns if it is a table."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): _columns(path) for path in files}


def _columns(path):
    if path.suffix != ".csv":
        return []
    with path.open(encoding="utf-8-sig", newline="") as file:
        return next(csv.reader(file), [])
