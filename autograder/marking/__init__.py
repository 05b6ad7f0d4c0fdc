"""Marking: running a submission's tests, and turning their outcomes into marks and feedback.

Read it in this order:

- `marker.py`: the `Marker` takes a submission, and gives each part's items to the `PartMarker` of their kind.
  That gives back their results as a `Marked`.
- `code.py`: the `PartMarker` for items that tests decide. Its `Harness` holds what all students share.
- `attempts.py`: an `Attempt` is one item's tests, run once on one program. They run "apart", which means that
  the tests stay in this process and only the student's code is in the child.
- `markings.py`: a `Marking` is one item on its way to a mark, with its best attempt so far.
- `remedies/`: the second tries that a failing `Marking` gets.
- `verdicts.py`: from a `Marking` to the `ItemResult` that is stored.
- `plain/`: the "plain" run, with the tests in the child too, against which those results are checked.
"""
