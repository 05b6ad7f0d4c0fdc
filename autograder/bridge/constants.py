"""The names, words and limits that the grader and a child must agree on."""

# The grader puts calls of these built-in names into the student's code, and the child defines them. No source
# can spell one, so the student's code can neither call nor replace them by accident.

# An `except` block of the student's calls this first.
CAUGHT = "<caught>"
# The student's code passes through this each value whose name is forbidden in every library.
WATCHED = "<watched>"
# This runs one of the kit's own functions beside the student's code.
BESIDE = "<beside>"
# The first decorates classes, and the second wraps `id` and the clocks. See `child/repeatable.py`.
REPEATABLE_CLASS, REPEATABLE_FUNCTION = "<repeatable class>", "<repeatable function>"
# Code that was written for IPython calls the first as it starts, and the second between its cells.
START_IPYTHON, NEXT_CELL = "<ipython>", "<next cell>"
# A notebook that plots calls this after each cell, with the number of the cell's last line.
SHOW_FIGURES = "<shown>"
# A stand-in's private helper calls this first.
PRIVATE_HELPER = "<private>"

# A stand-in has this file name, and reaches the student's module through this variable.
STAND_IN_FILE, STUDENT_MODULE = "<stand-in>", "_student_"
# IPython keeps these among a notebook's names. Here they are built in, so that no replay draws them.
HISTORY = ("In", "Out", "_", "__", "___", "_i", "_ii", "_iii", "_ih", "_oh")
# The first clocks count from 1970, and the others from when the machine started.
CALENDARS, _TIMERS = ("time", "now", "utcnow"), ("monotonic", "perf_counter", "process_time")
CLOCKS = {"getpid", *CALENDARS, *_TIMERS, *(f"{name}_ns" for name in ("time", *_TIMERS))}

# Each doubt about a refusal begins with these words.
REFUSED = "The sandbox refused"
# Each doubt about a file that the code wrote, but not where a test will look for it, begins with these.
MISPLACED = "The code saves to"

# All the libraries that one child imports may take this much, beyond the student's own limits.
IMPORT_SECONDS, IMPORT_MB = 120, 2048
# Output past its limit is dropped. The code is stopped only after this much more.
FLOOD_BYTES = 100_000_000
# Once a test has sent this many values, carrying them is no longer charged to the student.
MANY_VALUES = 10_000
