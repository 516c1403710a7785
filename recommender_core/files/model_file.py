"""model.npz: arrays, item IDs, provenance and a format version, with no pickle."""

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
    simulated: bool
    source: str
    """The name of the file that the model was trained on."""
    users: int
    observations: int
    settings: dict[str, Any] = {}
    cautions: tuple[str, ...] = ()
    """What was thin in the training data, or doubtful about the model."""

    @property
    def label(self) -> str:
        """The words that go with the model wherever it appears. Most models need none."""
        labels = {"simulated": self.simulated, "unvalidated": self.settings.get("unvalidated")}
        return ", ".join(word for word, applies in labels.items() if applies)

    def summary(self, unit: str = "observations") -> str:
        """What the model was made from. `unit` is for one that does not record it."""
        parts = [self.settings["content"]] if "content" in self.settings else []
        if self.observations:
            unit = "simulated " * self.simulated + self.settings.get("origin", unit)
            parts.append(f"{self.observations:,} {unit} by {self.users:,} users")
        is_unsaid = self.settings.get("unvalidated") or not self.observations
        return " and ".join(parts) + (f" ({self.label})" if is_unsaid else "")


def fingerprint_of_arrays(arrays: Arrays) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + np.ascontiguousarray(arrays[name]).tobytes())
    return digest.hexdigest()[:12]


def write_model_file(path: Path, kind: str, arrays: Arrays, provenance: Provenance) -> None:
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
    """An array that is missing or misshapen when the model is built counts as damage too."""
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
