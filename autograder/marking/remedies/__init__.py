"""The remedies: every way in which failing work is given a second try, so that one mistake costs one item.

`order.py` lists them, `loop.py` tries them, and `remedy.py` says what one is.
"""
