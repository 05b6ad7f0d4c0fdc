"""Copies planted among real written answers.

`written_copies.py FOLDER...` takes a folder for each question, with a .txt file for each student's answer.
"""

import random
import sys
import time
from collections import Counter
from pathlib import Path

from made_up import reworded

from autograder.files import read_text
from autograder.reports.similarity import PROSE, SimilarityIndex

# Each kind of copy, and the share of its words that are changed.
KINDS = {"verbatim": 0, "1 word in 10": 0.1, "1 word in 5": 0.2}


def findings(answers):
    index = SimilarityIndex("", PROSE)
    for student, text in answers.items():
        index.add(student, [text])
    return index.compare()


def tally_class(texts, copies, rng):
    """`copies` of each kind join a class that wrote `texts`."""
    answers = {f"original {number}": text for number, text in enumerate(texts)}
    sources, planted = rng.sample(sorted(answers), copies * len(KINDS)), {}
    for source, kind in zip(sources, [*KINDS] * copies, strict=True):
        answers[f"copy of {source}"] = reworded(answers[source], KINDS[kind], rng.random())
        planted[f"copy of {source}", source] = kind
    found = findings(answers)
    listed = {pair[:2] for group in found.groups for pair in group.pairs}
    tally = Counter(planted.get(pair, "other pairs") for pair in listed)
    missed = planted.keys() - listed
    tally["missed and not named as too short"] = sum(set(pair).isdisjoint(found.unjudged) for pair in missed)
    return tally


def main(folders):
    rng = random.Random(0)
    for folder in map(Path, folders):
        texts = list(dict.fromkeys(read_text(file) for file in sorted(folder.glob("*.txt"))))
        words = sorted(len(text.split()) for text in texts)[len(texts) // 2]
        print(f"{folder.name}, {words} words in the median answer")
        for classes, size, copies in ((5, 150, 10), (50, 7, 1)):
            tallies = (tally_class(rng.sample(texts, size), copies, rng) for _ in range(classes))
            total = sum(tallies, Counter())
            columns = (*KINDS, "other pairs", "missed and not named as too short")
            print(f"  {classes} classes of {size}, 50 of each kind:", {name: total[name] for name in columns})
        if len(texts) >= 1000:
            start = time.process_time()
            found = findings({str(number): text for number, text in enumerate(texts[:1000])})
            pairs = sum(len(group.pairs) for group in found.groups)
            print(f"  1,000 answers: {time.process_time() - start:.1f} s of CPU time, {pairs} pairs")


if __name__ == "__main__":
    main(sys.argv[1:])
