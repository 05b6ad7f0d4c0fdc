"""The code that runs beside the student's, and in the warm parent that forks it.

Student code can change any of it, so nothing here is trusted, and the grader imports none of it. It needs
only the standard library. A feature's own half in the child is its module or folder named `child`.
"""
