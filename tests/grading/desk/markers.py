"""A made-up marker who presses keys at random, and a witness that checks each stored change against them.

The marker notes what they meant and what was on their screen when they meant it. They know nothing of the
desk's insides, so a key that reaches the wrong student, or text that runs as keys, leaves no such note.
"""

import re
from collections import Counter, defaultdict
from fractions import Fraction
from typing import NamedTuple

from autograder.grading.folder import MarksFolder
from tests.grading.desk.tabs import ESSAY

WORTH = {"Says it rounds": 3, "Says which way": 2}
# Each would mark a student or move on, if it ran as keys.
SENTENCES = ("Do 2", "1, 0", "=n2", "k 1")
# Every comment starts with a word that nobody else types.
TAG = re.compile(r"#\w+#")


class Meant(NamedTuple):
    """A choice of mark, with the answer that was on the screen."""

    answer: str
    criteria: frozenset[str]
    # None where the criteria give it.
    mark: Fraction | None = None
    # Where no criterion is met: the button that says what that gives.
    stands: str = ""


class Marker:
    def __init__(self, screen, random, witness):
        self.screen, self.random, self.witness = screen, random, witness
        self.meant = defaultdict(list)
        # By tag, the students who were on the screen when it was typed or sent to a comment.
        self.typed = defaultdict(set)
        self.deleted, self.unticked, self.agreed = set(), set(), []
        self.undos = self.tags = 0
        # Those who were ticked each time that K was pressed in a group.
        self.groups = []

    @property
    def seen(self):
        return self.screen.seen

    @property
    def student(self):
        """Whose essay is there to be marked, if anyone's."""
        drawn = not self.seen["busy"] and self.seen["item"] == "essay" and not self.seen["question"]
        return self.seen["student"] if drawn else ""

    def act(self):
        if self.seen["question"]:
            return self.answer_question()
        if self.seen["ticks"] and not self.seen["busy"]:
            return self.work_on_group()
        if "Save mine instead" in self.seen["buttons"] and self.student and self.random.random() < 0.7:
            return self.settle_clash()
        weights = {
            self.choose_mark: 6,
            self.move: 5,
            self.move_and_comment: 2,
            self.comment: 4,
            self.comment_on_passage: 3,
            self.type_mark: 1,
            self.delete_comment: 1,
            self.confirm: 1,
            self.undo: 1,
            self.turn_round: 0.7,
            self.open_group: 1,
            self.return_to_draft: 1,
            self.screen.reload: 0.7,
        }
        [action] = self.random.choices(list(weights), list(weights.values()))
        return action()

    def note_choice(self, student, mark=None):
        pressed = self.seen["pressed"]
        stands = next((text for text in pressed if text in ("None of these is met", "Full marks")), "")
        self.meant[student].append(
            Meant(self.seen["answer"], frozenset(pressed) & WORTH.keys(), mark, stands)
        )

    def choose_mark(self):
        student = self.student
        self.screen.press(self.random.choice("1122=0"))
        if student:
            self.note_choice(student)
        self.leave_spare_box()

    def type_mark(self):
        student, mark = self.student, self.random.choice("145")
        self.screen.press("m", mark)
        if student:
            self.note_choice(student, Fraction(mark))
        self.screen.press("Enter")
        self.leave_spare_box()

    def confirm(self):
        if self.student and self.seen["mark"]:
            self.note_choice(self.student, Fraction(self.seen["mark"]))
        if not self.seen["ticks"]:
            self.screen.press("k")
            self.leave_spare_box()

    def move(self):
        self.screen.press(self.random.choice(["n", "n", "ArrowLeft", "ArrowRight", "Escape"]))

    def move_and_comment(self):
        self.move()
        self.comment()

    def comment(self):
        self.screen.press("c", "Control+End", "Shift+Enter")
        self.write()

    def comment_on_passage(self):
        if self.student:
            self.screen.press("l", "Enter", "Control+End", "Shift+Enter")
            self.write()

    def write(self):
        """Replies may come in the middle of a sentence."""
        self.tags += 1
        tag, sentence = f"#{self.screen.who}{self.tags}#", self.random.choice(SENTENCES)
        self.screen.type(f"{tag} ")
        self.typed[tag].add(self.student)
        if self.random.random() < 0.6:
            self.wait()
        self.screen.type(sentence)
        self.typed[tag] |= {self.student} if self.student else set(self.seen["ticks"])
        if not self.seen["question"]:
            self.screen.press("Enter")
            self.leave_spare_box()

    def wait(self):
        """Until the desk has had all its answers."""
        while self.screen.requests or self.screen.replies:
            self.carry_one()

    def carry_one(self):
        if self.screen.replies:
            self.screen.deliver_one()
        elif self.screen.requests:
            self.witness.serve_one(self)

    def delete_comment(self):
        if self.student:
            self.screen.press("c", "Control+a")
            self.deleted.update(TAG.findall(self.screen.page.evaluate("document.activeElement.value")))
            self.screen.press("Delete", "Enter")

    def leave_spare_box(self):
        if self.seen["keysOff"]:
            self.screen.press("Escape")

    def undo(self):
        self.undos += 1
        self.screen.press("Control+z")

    def click_if_there(self, *names):
        there = [name for name in names if name in self.seen["buttons"]]
        if there and not self.seen["busy"]:
            self.screen.click(self.random.choice(there))

    def turn_round(self):
        self.click_if_there("Count down instead", "Count up instead")

    def return_to_draft(self):
        self.click_if_there("Try again", *(name for name in self.seen["buttons"] if name.endswith(ESSAY)))

    def settle_clash(self):
        if self.random.random() < 0.2:
            return self.screen.click("Keep theirs")
        # Their earlier choice now goes with the work that is on the screen.
        if earlier := self.meant[self.student][-1:]:
            typed = Fraction(self.seen["mark"]) if earlier[0].mark is not None and self.seen["mark"] else None
            self.note_choice(self.student, typed)
        return self.screen.click("Save mine instead")

    def answer_question(self):
        yes = next(name for name in self.seen["buttons"] if re.match(r"(Change|Undo) \d|Discard it", name))
        if self.random.random() < 0.5:
            return self.screen.click("Cancel")
        self.agreed += map(int, re.findall(r"\d+", yes))
        return self.screen.click(yes)

    def open_group(self):
        self.screen.press("g")
        self.wait()
        if not (self.seen["busy"] or self.seen["student"] or self.seen["item"]):
            self.screen.press("1")
        if self.seen["ticks"] and not self.seen["question"]:
            self.work_on_group()

    def work_on_group(self):
        luck = self.random.random()
        if luck < 0.35:
            student = self.random.choice(list(self.seen["ticks"]))
            tick = not self.seen["ticks"][student]
            self.screen.root.get_by_label(f"{student}, {ESSAY}", exact=True).first.set_checked(tick)
            (self.unticked.discard if tick else self.unticked.add)(student)
            self.screen.look()
        elif luck < 0.6:
            self.screen.press("Escape", "Escape")
            self.open_group()
        elif luck < 0.9:
            if not self.seen["pressed"]:
                self.screen.press(self.random.choice("12"))
            ticked = {student for student, tick in self.seen["ticks"].items() if tick}
            self.groups.append((ticked - self.unticked, frozenset(self.seen["pressed"]) & WORTH.keys()))
            self.screen.press("k")
        else:
            self.screen.press("Escape", "Escape")


class Stored(NamedTuple):
    answer: str
    mark: Fraction | None
    criteria: frozenset[str]
    adjusted: bool
    stale: bool
    tags: frozenset[str]
    undone: int

    @property
    def decision(self):
        return self.mark, self.criteria, self.stale


class Witness:
    """Compares the folder before and after each request with what the marker who sent it had meant."""

    def __init__(self, folder):
        self.book = MarksFolder(folder)
        self.now = self.read()
        self.earlier = defaultdict(list)
        self.counts = Counter()

    def read(self):
        stored = {}
        for student, stem in self.book.manifest().students.items():
            record = self.book.record(student, stem)
            mark = record.mark_of(ESSAY)
            texts = [mark.latest.comment, *(line.text for line in mark.latest.lines)] if mark.latest else []
            stored[student] = Stored(
                answer=" ".join(exhibit.content.strip() for exhibit in mark.result.exhibits),
                mark=mark.override and mark.override.mark,
                criteria=frozenset(met.text for met in mark.override.criteria)
                if mark.override
                else frozenset(),
                adjusted=bool(mark.override and (mark.override.adjustment or mark.override.start is None)),
                stale=bool(mark.stale),
                tags=frozenset(TAG.findall(" ".join(texts))),
                undone=sum(bool(decision.undoes) for decision in record.history),
            )
        return stored

    def serve_one(self, marker):
        changes = len(self.book.criteria())
        marker.screen.serve_one()
        before, self.now = self.now, self.read()
        changed = [student for student in before if before[student] != self.now[student]]
        undone = [student for student in changed if self.now[student].undone > before[student].undone]
        self.counts["clashes"] += bool(marker.screen.replies[-1]["reply"].get("clash"))
        if len(self.book.criteria()) > changes or undone:
            if len(changed) > 1:
                assert any(count >= len(changed) for count in marker.agreed), "Many marks moved unasked."
                marker.agreed.clear()
            assert not undone or marker.undos, "Something was undone unasked."
        for student in changed:
            old, new = before[student], self.now[student]
            if student in undone:
                self.check_undone(marker, student, old, new)
            else:
                self.check_comments(marker, student, old, new)
                if old.decision != new.decision and len(self.book.criteria()) == changes:
                    self.check_mark(marker, student, old, new)
            self.earlier[student].append(old)

    def check_undone(self, marker, student, old, new):
        lost = {tag for tag in old.tags - new.tags if tag not in marker.typed}
        assert not lost, f"An undo by {marker.screen.who} lost another's comment on {student}: {lost}"
        assert any((new.criteria, new.tags) == (past.criteria, past.tags) for past in self.earlier[student])

    def check_comments(self, marker, student, old, new):
        lost = old.tags - new.tags - marker.deleted
        assert not lost, f"{marker.screen.who} lost a comment on {student} unseen: {lost}"
        for tag in new.tags - old.tags:
            assert student in marker.typed[tag], f"{tag} was not typed for {student} by {marker.screen.who}."
            self.counts["comments"] += 1

    def check_mark(self, marker, student, old, new):
        self.counts["marks"] += 1
        for ticked, criteria in marker.groups:
            if student in ticked and new.criteria == old.criteria | criteria:
                return
        for place, meant in enumerate(marker.meant[student]):
            if self.fits(meant, new):
                # What they meant before that is used up, and cannot excuse a later change.
                del marker.meant[student][:place]
                return
        raise AssertionError(f"{marker.screen.who} did not choose {new} for {student}, who had {old}.")

    def fits(self, meant, new):
        if " ".join(meant.answer.split()) != " ".join(new.answer.split()) or meant.criteria != new.criteria:
            return False
        if meant.mark is not None:
            return new.mark == meant.mark
        if meant.stands:
            return new.mark == (5 if meant.stands == "Full marks" else 0)
        # A typed adjustment stays, and an item that counts down from full marks cannot go above them.
        return new.adjusted or new.mark in (sum(WORTH[text] for text in new.criteria) or None, 5)
