"""The steppers of the lessons, and the rules that they show.

Each game has a folder: `rules` makes plain steps, `view` draws one, `mine` has the student's code take
them, and `lesson` puts the widgets together. Students receive all of it, so it holds the games in other
shapes than the coursework asks for, and none of it works as an answer.
"""
