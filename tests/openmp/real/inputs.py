"""Write the same input for a real program each time. Usage: inputs.py KIND, in an empty folder."""

import random
import sys
from pathlib import Path

rng = random.Random(1)


def sound() -> None:
    """Four channels of 16-bit noise."""
    Path("sound.raw").write_bytes(rng.randbytes(8 * 600_000))


def picture() -> None:
    Path("picture.ppm").write_bytes(b"P6 1600 1200 255\n" + rng.randbytes(1600 * 1200 * 3))


def mutated(text: str, letters: str, rate: float) -> str:
    return "".join(rng.choice(letters) if rng.random() < rate else old for old in text)


def messages() -> None:
    """A catalogue, and a template in which every message has changed a little."""
    letters = "abcdefghijklmnopqrstuvwxyz   "
    texts = ["".join(rng.choices(letters, k=60)) for _ in range(1500)]
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n'
    old = (f'msgid "{text}"\nmsgstr "{text.upper()}"\n\n' for text in texts)
    new = (f'msgid "{mutated(text, letters, 0.1)}."\nmsgstr ""\n\n' for text in texts)
    Path("old.po").write_text(header + "".join(old))
    Path("new.pot").write_text(header + "".join(new))


def genes() -> None:
    """An alignment in which each sequence descends from an earlier one."""
    sequences = ["".join(rng.choices("ACGT", k=600))]
    while len(sequences) < 120:
        sequences.append(mutated(rng.choice(sequences), "ACGT", 0.08))
    Path("genes.fa").write_text("".join(f">s{i}\n{text}\n" for i, text in enumerate(sequences)))


def table() -> None:
    """Labelled rows in LIBSVM's format, and XGBoost's settings for them."""
    with Path("table.txt").open("w") as file:
        for _ in range(4000):
            row = [rng.random() for _ in range(20)]
            label = int(row[0] * row[1] + row[2] * rng.random() > 0.5)
            print(label, *(f"{i}:{value:.3f}" for i, value in enumerate(row)), file=file)
    settings = ['data = "table.txt?format=libsvm"', "objective = binary:logistic"]
    settings += ["tree_method = hist", "num_round = 60", "verbosity = 0"]
    Path("table.conf").write_text("\n".join(settings) + "\n")


{make.__name__: make for make in (sound, picture, messages, genes, table)}[sys.argv[1]]()
