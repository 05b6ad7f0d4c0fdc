"""A short way to write the tests' inputs: `B2` is a card, and `*B2` is one that lies face up."""


def card(text):
    return (int(text[1:]), text[0])


def pile(text):
    """The top card is the last one."""
    return [card(word) for word in text.split()]


def table(text):
    return [[word.startswith("*"), card(word.lstrip("*"))] for word in text.split()]
