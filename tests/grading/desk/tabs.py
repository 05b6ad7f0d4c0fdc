"""A made-up class with an essay to mark, and a browser tab's side of the desk."""

import json
import secrets

from autograder.grading.desk.server import serve
from tests.gradebook.classroom import BAD_HALF, RIGHT, RUBRIC, Classroom, write

ESSAY, HALF, COMMENTS = "sums.essay", "sums.half", "sums.comments"
ITEM = '[[item]]\nid = "essay"\nmarks = 5\nkind = "manual"\nanswer = ["essay.*"]\n'
CRITERIA = 'criteria = { "Says it rounds" = 3, "Says which way" = 2 }\n'
WORK = {
    "ann": (RIGHT, "It rounds *down*."),
    "bo": (BAD_HALF, "It rounds."),
    "cy": (BAD_HALF.replace("return n\n", "return n + 1\n"), "It  rounds.\n"),
    "di": (BAD_HALF, "It rounds."),
}


def essay_class(root, criteria=CRITERIA, work=WORK):
    """Ed is on the roster, and hands in nothing."""
    room = Classroom(root)
    write(room.rubric, RUBRIC.replace("total = 10", "total = 15") + ITEM + criteria)
    for student, (code, essay) in work.items():
        room.hand_in(**{student: code})
        room.file(f"work/{student}/essay.md", essay)
    room.grade(roster=room.file("roster.csv", "\n".join(["id", *work, "ed"])))
    return room


def seen(state):
    return {key: state[key] for key in ("student", "item", "version")}


class Tab:
    def __init__(self, folder, who="Mo"):
        self.sender = {"folder": str(folder), "tab": secrets.token_hex(4), "who": who}
        self.state = self.last = None

    def ask(self, do, **request):
        reply = json.loads(json.dumps(serve({"do": do, **self.sender, **request})))
        self.state = reply.get("state", self.state)
        return reply

    def show(self, student, item=ESSAY):
        return self.ask("show", student=student, item=item)

    def next(self, order="waiting"):
        here = {key: self.state[key] for key in ("student", "item")} if self.state else {}
        self.said = self.ask("show", onward=True, order=order, **here)["said"]
        return self.state["student"], self.state["item"]

    def act(self, do, members, **request):
        self.last = {"action": secrets.token_hex(4), "seen": [seen(each) for each in members]}
        return self.ask(do, **self.last, **request)

    def save(self, *numbers, **choice):
        ids = [each["id"] for each in self.state.get("criteria", ()) if each["number"] in numbers]
        self.last = {"action": secrets.token_hex(4), "seen": [seen(self.state)]}
        request = {"action": self.last["action"], "seen": seen(self.state)}
        return self.ask("save", **request, choice={"criteria": ids, **choice})

    def comment(self, text):
        return self.save(criteria=None, comment=text)

    def mark(self, student, *numbers, item=ESSAY, **choice):
        self.show(student, item)
        return self.save(*numbers, **choice)

    def undo(self):
        return self.ask("undo", **self.last)

    def criterion(self, number=None, **new):
        """Change the one with that number, or add one."""
        old = next((each for each in self.state["criteria"] if each["number"] == number), None)
        here = {key: self.state[key] for key in ("student", "item")}
        reply = self.agree(**here, old=old, new=(old or {"id": secrets.token_hex(4)}) | new)
        self.show(**here)
        return reply

    def agree(self, **change):
        """Change the criteria, and say yes if asked."""
        reply = self.ask("criteria", **change)
        self.question = reply.get("question")
        return self.ask("criteria", **change, agreed=self.question["agreed"]) if self.question else reply
