"""Both ends of the wire between a test and the student's code: the messages, and the values that they carry.

The grader and the child each run their own copy. It needs only the standard library.
"""
