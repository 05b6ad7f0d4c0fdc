"""The plain run: the tests and the student's program in one confined process, as a second witness.

Nothing is imitated there, but student code can read and forge anything in it. So each run checks the other.
"""
