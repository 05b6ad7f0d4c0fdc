"""What both ends of the wire between a test and the student's code have in common.

The grader and the child each run their own copy, and it needs only the standard library. `messages.py` has
the messages. `wire.py` packs their values: `values.py` those that cross as copies, and `objects.py` those
that stay where they are, for which the other side gets one of `proxies.py`.

The child's end is `child/operations.py`. The test's end is `sandbox/trusted_wire.py`, which decides what to
believe of the student's objects. `sandbox/checking.py` checks the shape of each message that arrives there,
and `sandbox/lending.py` says what student code may do with the test's own objects.
"""
