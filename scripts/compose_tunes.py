"""Write the sounds of the design `prices`: eight random notes for each item of its catalogue."""

import wave
from pathlib import Path

import numpy as np

from recommender_core.files.catalogue import read_catalogue

DESIGN = Path(__file__).parent.parent / "designs" / "prices"
RATE = 8000
NOTES, NOTE_SECONDS = 8, 0.25
PENTATONIC = (0, 2, 4, 7, 9, 12)


def tune(rng: np.random.Generator) -> bytes:
    """Return a random pentatonic tune as 8-bit samples."""
    time = np.arange(int(RATE * NOTE_SECONDS)) / RATE
    envelope = np.minimum(time * 100, 1) * (1 - time / NOTE_SECONDS)
    semitones = rng.integers(0, 12) + rng.choice(PENTATONIC, NOTES)
    notes = [envelope * np.sin(2 * np.pi * 220 * 2 ** (n / 12) * time) for n in semitones]
    return np.rint(128 + 60 * np.concatenate(notes)).astype(np.uint8).tobytes()


def main() -> None:
    catalogue = read_catalogue(DESIGN / "items.csv")
    rng = np.random.default_rng(2018)
    for item in catalogue.ids:
        with wave.open(str(DESIGN / "media" / catalogue.cell(item, "audio")), "wb") as file:
            file.setnchannels(1)
            file.setsampwidth(1)
            file.setframerate(RATE)
            file.writeframes(tune(rng))


if __name__ == "__main__":
    main()
