#!/usr/bin/env python3
"""Checks a text file. Prints one line for each problem, or OK."""

import argparse
import sys


def problems_in(lines):
    # Put your own rules here. Word each problem so that it says how to fix it.
    for number, line in enumerate(lines, start=1):
        if "TODO" in line:
            yield f"line {number}: replace the TODO with the finished text"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    try:
        with open(parser.parse_args().file, encoding="utf-8") as lines:
            problems = list(problems_in(lines))
    except (OSError, UnicodeDecodeError) as error:
        problems = [f"cannot read the file: {error}"]
    print("\n".join(problems) or "OK")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
