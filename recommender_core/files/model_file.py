"""Write and open a model.npz: its arrays, and a note of how it was made. It holds no pickle."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from recommender_core.errors import InputError
from recommender_core.files.settings import Settings
from recommender_core.files.tables.cells import check_size

FORMAT = 1
UNUSABLE = (
    "Nothing was written, as the new model cannot be loaded: it is too large, or holds numbers "
    "that are missing or infinite. Look for extreme values in the data, or use fewer items."
)
Arrays = Mapping[str, NDArray[Any]]


class Provenance(Settings):
    """A Provenance records what a model was trained on, and with which settings."""

    simulated: bool
    source: str
    """The model was trained on a file of this name."""
    users: int
    observations: int
    settings: dict[str, Any] = {}
    cautions: tuple[str, ...] = ()
    """Cautions say what was thin in the training data, or is doubtful about the model."""

    @property
    def label(self) -> str:
        """Return the words that go with the model wherever it appears. Most models need none."""
        labels = {"simulated": self.simulated, "unvalidated": self.settings.get("unvalidated")}
        return ", ".join(word for word, applies in labels.items() if applies)

    def summary(self, unit: str = "observations") -> str:
        """Say what the model was made from. `unit` names its observations if it does not."""
        parts = [self.settings["content"]] if "content" in self.settings else []
        if self.observations:
            unit = self.settings.get("origin", unit)
            if self.simulated:
                unit = f"simulated {unit}"
            parts.append(f"{self.observations:,} {unit} by {self.users:,} users")
        summary = " and ".join(parts)
        if self.settings.get("unvalidated") or not self.observations:
            summary += f" ({self.label})"
        return summary


def fingerprint_of_arrays(arrays: Arrays) -> str:
    """Return a short hash that changes whenever a name or a number of the arrays does."""
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + np.ascontiguousarray(arrays[name]).tobytes())
    return digest.hexdigest()[:12]


def write_model_file(path: Path, kind: str, arrays: Arrays, provenance: Provenance) -> None:
    """Write a model of this kind, such as "choice". An existing file is replaced at one stroke."""
    about = {"format": FORMAT, "kind": kind, "provenance": provenance.model_dump(mode="json")}
    content: dict[str, Any] = {**arrays, "about": np.array(json.dumps(about))}
    packed = io.BytesIO()
    np.savez_compressed(packed, **content)
    # A running server must never meet half a file, or one that it cannot read.
    draft = path.with_suffix(".partial")
    try:
        draft.write_bytes(packed.getvalue())
        with open_model_file(draft, kind):
            pass
        draft.replace(path)
    except InputError:
        raise InputError(UNUSABLE) from None
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def open_model_file(path: Path, kind: str) -> Iterator[tuple[Arrays, Provenance]]:
    """Yield a model's arrays and provenance, or raise an InputError if the file is damaged.

    Build the model inside the block: an array that is missing or misshapen is then damage too.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(part.file_size for part in archive.infolist()), path)
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        about = json.loads(str(arrays.pop("about")))
        if about["format"] > FORMAT:
            raise InputError("A newer recstudy wrote this model. Upgrade recstudy.", file=path)
        if about["kind"] != kind:
            message = f"This is a {about['kind']} model, and the study needs a {kind} model."
            raise InputError(f"{message} Run `recstudy train`, or delete it.", file=path)
        if not all(np.isfinite(a).all() for a in arrays.values() if a.dtype.kind == "f"):
            raise ValueError("not finite")
        yield arrays, Provenance.model_validate(about["provenance"])
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, EOFError, zipfile.BadZipFile, zlib.error):
        message = "This model is damaged, or not recstudy's. Run `recstudy train` again."
        raise InputError(message, file=path) from None
