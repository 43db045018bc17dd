"""Types of argument that scripts/bench and scripts/simulate share."""

import argparse


def names(text: str) -> list[str]:
    return text.split(",")


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 up")
    return int(text)


def counts(text: str) -> list[int]:
    return [count(item) for item in names(text)]
