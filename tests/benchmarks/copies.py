"""Copies planted in a class, as found by Deckmark and by copydetect.

`copies.py FOLDER...` plants them among real programs. A folder is one exercise, with a .py file a student.
"""

import ast
import json
import random
import sys
import tempfile
import time
import warnings
from collections import Counter
from itertools import combinations
from pathlib import Path

from made_up import disguised, program, usual
from timing import ROOT, report, run, write

from autograder.files import read_text
from autograder.reports.similarity import SimilarityIndex

PEER = ROOT / ".venv-peers" / "bin" / "python"
# With its default settings. It lists a pair if either file's share is above a third.
COPYDETECT = """
import json, pathlib, sys
from copydetect import CopyDetector
for folder in sys.argv[1:]:
    detector = CopyDetector(test_dirs=[folder], extensions=["py"], silent=True)
    detector.run()
    ids, shares = [pathlib.Path(file).stem for file in detector.test_files], detector.similarity_matrix
    print(json.dumps([
        (one, other, *shares[row, column]) for row, one in enumerate(ids) for column, other in enumerate(ids)
        if one < other and shares[row, column].max() > 0.33
    ]))
"""


def planted(programs, size, copies, seed):
    """A class with shuffled ids, and the kind of each planted pair. Half of the copies are disguised."""
    chance = random.Random(seed)
    texts = chance.sample(programs, min(size - copies, len(programs)))
    kinds = {}
    for number, original in enumerate([at for at, text in enumerate(texts) if parses(text)][:copies]):
        verbatim = (number + seed) % 2
        kinds[original, len(texts)] = "verbatim" if verbatim else "disguised"
        texts.append(texts[original] if verbatim else disguised(texts[original], number))
    ids = [f"{number:04}" for number in chance.sample(range(len(texts)), len(texts))]
    pairs = {tuple(sorted((ids[one], ids[other]))): kind for (one, other), kind in kinds.items()}
    return dict(zip(ids, texts, strict=True)), pairs


def parses(text):
    try:
        with warnings.catch_warnings(action="ignore"):
            return bool(ast.parse(text).body)
    except SyntaxError:
        return False


def deckmark(files):
    index = SimilarityIndex("")
    for student, text in files.items():
        index.add(student, [text])
    findings = index.compare()
    return {pair[:2] for group in findings.groups for pair in group.pairs}, set(findings.unjudged)


def copydetect(folder, classes):
    """For each class, each listed pair with both of its shares."""
    folders = [
        write(folder / str(number), {f"{student}.py": text for student, text in files.items()})
        for number, (files, _) in enumerate(classes)
    ]
    lines = run(PEER, "-c", COPYDETECT, *folders).output.splitlines()
    return [
        {(one, other): shares for one, other, *shares in json.loads(line)}
        for line in lines
        if line[:1] == "["
    ]


def compare(label, classes):
    """A pair that was not planted counts as false. copydetect also gets its best threshold, in hindsight."""
    counts = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        theirs = copydetect(Path(scratch), classes)
    for (files, kinds), listed in zip(classes, theirs, strict=True):
        found, unjudged = deckmark(files)
        counts.update(kinds.values())
        counts.update(f"{kinds.get(pair, 'false')} ours" for pair in found)
        counts.update(f"{kinds.get(pair, 'false')} theirs" for pair in listed)
        counts["unsaid"] += sum(unjudged.isdisjoint(pair) for pair in kinds.keys() - found)
    for measure in (min, max):
        scored = [
            (measure(shares), pair in kinds)
            for (_, kinds), listed in zip(classes, theirs, strict=True)
            for pair, shares in listed.items()
        ]
        false = sorted((share for share, true in scored if not true), reverse=True)
        bar = false[counts["false ours"]] if len(false) > counts["false ours"] else 0
        counts["matched"] = max(counts["matched"], sum(true and share > bar for share, true in scored))
    print(f"{label}: {counts['verbatim']} verbatim and {counts['disguised']} disguised copies")
    for name, who, last in (
        ("Deckmark", "ours", f"{counts['unsaid']} missed and not called too short or usual"),
        (
            "copydetect",
            "theirs",
            f"{counts['matched']} found at a threshold with no more false pairs than ours",
        ),
    ):
        found = ", ".join(f"{counts[f'{kind} {who}']} {kind}" for kind in ("verbatim", "disguised", "false"))
        print(f"  {name:<11}{found}; {last}", flush=True)
    return counts


def copies(folder):
    programs = [program(seed, functions=12, size=12) for seed in range(1000)]
    counts = compare("a made-up class of 150", [planted(programs, 150, 40, seed=0)])
    report("  verbatim copies found", 100 * counts["verbatim ours"] / counts["verbatim"], "%", least=100)
    report("  disguised copies found", 100 * counts["disguised ours"] / counts["disguised"], "%", least=95)
    report("  false pairs, less copydetect's", counts["false ours"] - counts["false theirs"], "", most=0)
    alike = list(usual(200, functions=12, ways=3, lines=5).values())
    compare(
        "a made-up class of 150, with three ways to write each function", [planted(alike, 150, 40, seed=0)]
    )
    files, kinds = planted(programs, 900, 50, seed=0)
    ring = {f"ring{number:03}": disguised(program("ring", 12, 12), number) for number in range(100)}
    start = time.process_time()
    found, _ = deckmark(files | ring)
    report("comparing 1,000 made-up programs of 250 lines, CPU time", time.process_time() - start, "s")
    assert found == {*kinds, *combinations(ring, 2)}


if __name__ == "__main__":
    for exercise in map(Path, sys.argv[1:]):
        # Collections of real work often hold one student's file twice.
        texts = map(read_text, sorted(exercise.glob("*.py")))
        real = list({"".join(text.split()): text for text in texts}.values())
        classes = [planted(real, 220, 20, seed) for seed in range(5)]
        compare(f"{exercise.name}, 5 classes of {len(classes[0][0])}", classes)
        compare(f"{exercise.name}, 40 classes of 7", [planted(real, 7, 1, seed) for seed in range(40)])
