"""Prints a JSON file with a line for each value: findings.0.kind = "out-of-bounds"."""

import json
import sys


def show(path: list[str], value: object) -> None:
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            show([*path, key], inner)
    elif isinstance(value, list) and value:
        for index, inner in enumerate(value):
            show([*path, str(index)], inner)
    else:
        print(".".join(path), "=", json.dumps(value))


with open(sys.argv[1], encoding="utf-8") as file:
    show([], json.load(file))
