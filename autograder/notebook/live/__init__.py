"""`check_question` inside the student's own notebook, where it judges what the kernel holds now.

No mark comes from here. `check.py` chooses how the question is judged, `kernel.py` says what the kernel has
run, and `rerun.py` runs a test cell once more, between `snapshot.py` and `watchdog.py`.
"""
