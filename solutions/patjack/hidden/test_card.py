import pytest
from patjack_table import ALL_CARDS, make_card, spoken

from autograder import item


def ask_all(patjack, question):
    return [question(make_card(patjack, words)) for words in ALL_CARDS]


def values(patjack):
    return ask_all(patjack, lambda card: card.Value())


def names(patjack):
    return ask_all(patjack, str)


@item("Card", weight=0.5)
def test_attributes(patjack):
    """A card keeps its suit in Suit and its rank in Rank."""
    queen, two = make_card(patjack, "QUEEN HEART"), make_card(patjack, "TWO CLUB")
    suits, ranks = patjack.SuitType, patjack.RankType
    assert queen.Suit is suits.HEART
    assert queen.Rank is ranks.QUEEN
    assert two.Suit is suits.CLUB
    assert two.Rank is ranks.TWO


@item(
    "Card", weight=1.5, hint="RankType.FIVE.value is 5. Only the jack, queen and king differ from their rank."
)
def test_values(patjack, inside):
    """An ace is worth 1, a number card its number, and a face card 10."""
    right = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 10, 10, 10] * 4
    for words, value, wanted in zip(ALL_CARDS, inside(values)(patjack), right, strict=True):
        if value != wanted:
            make_card(patjack, words).Value()  # so that feedback shows the call
            pytest.fail(f"The {spoken(words)} is worth {wanted}, but Value() returned {value!r}.")


@item("Card", hint="RankType.QUEEN.name is 'QUEEN'. Mind the capitals, and the s after the suit.")
def test_names(patjack, inside):
    """str() gives each card's name, such as Queen of Hearts."""
    for words, name in zip(ALL_CARDS, inside(names)(patjack), strict=True):
        assert name == spoken(words)
