import pytest
from patjack_table import make_card

from autograder import item


def player_with(patjack, **attributes):
    player = patjack.Player("Ann")
    for name, value in attributes.items():
        setattr(player, name, value)
    return player


def check(player, when, **attributes):
    for name, right in attributes.items():
        found = getattr(player, name)
        assert found == right, f"{when}, {name} should be {right!r}. It is {found!r}."


@item("Player")
def test_new_player(patjack):
    """A new player has their name, $100, no bet and no cards."""
    ann, bob = patjack.Player("Ann"), patjack.Player("Bob")
    check(ann, "For a new player", name="Ann", sum=0, winnings=100, bet=0, faceUp=None, faceDown=None)
    check(bob, "For a new player", name="Bob")


@item("Player", hint="Add up Value() of just these two cards.")
def test_take_cards(patjack):
    """TakeCards keeps both cards and sets sum, in place of any earlier hand."""
    player = patjack.Player("Ann")
    for up, down, total in [("THREE CLUB", "NINE HEART", 12), ("KING SPADE", "ACE DIAMOND", 11)]:
        faceUp, faceDown = make_card(patjack, up), make_card(patjack, down)
        player.TakeCards(faceUp, faceDown)
        assert player.faceUp is faceUp, "faceUp is not the first card that TakeCards was given."
        assert player.faceDown is faceDown, "faceDown is not the second card that TakeCards was given."
        hand = f"{up.split()[0]} and {down.split()[0]}".lower()
        check(player, f"After taking {hand}", sum=total, winnings=100)


@item("Player", hint="A player may bet up to their own winnings. Money moves only in Win and Lose.")
def test_good_bets(patjack):
    """A legal bet, an all-in bet too, is kept in bet and moves no money."""
    for winnings, amounts in [(100, [10, 100]), (250, [170])]:
        player = player_with(patjack, winnings=winnings)
        for amount in amounts:
            player.PlaceBet(amount)
            check(player, f"After a bet of {amount} out of {winnings}", bet=amount, winnings=winnings)


@item("Player", weight=1.5, hint="Make all three checks before you change anything.")
@pytest.mark.parametrize(("winnings", "amounts"), [(100, [0, -10]), (100, [15, 11]), (30, [40, 110])])
def test_bad_bets(patjack, winnings, amounts):
    """A bet that is too low, not a multiple of 10 or too high raises ValueError and changes nothing."""
    player = player_with(patjack, winnings=winnings, bet=20)
    for amount in amounts:
        try:
            player.PlaceBet(amount)
        except ValueError:
            continue
        pytest.fail(f"With winnings of {winnings}, a bet of {amount} should raise ValueError.")
    check(player, "After the bets were refused", bet=20, winnings=winnings)


@item("Player")
@pytest.mark.parametrize(("method", "sign"), [("Win", 1), ("Lose", -1)])
def test_win_and_lose(patjack, method, sign):
    """Win adds the bet to the winnings, and Lose takes it away."""
    for winnings, bet in [(100, 30), (70, 70)]:
        player = player_with(patjack, winnings=winnings, bet=bet)
        getattr(player, method)()
        check(player, f"After {method}() with {winnings} and a bet of {bet}", winnings=winnings + sign * bet)


@item("Player", weight=0.5)
def test_is_bust(patjack):
    """A player is bust at $0, and not before, even with everything at stake."""
    for winnings, bet, right in [(100, 0, False), (10, 10, False), (0, 10, True)]:
        answer = player_with(patjack, winnings=winnings, bet=bet).IsBust()
        assert answer == right, f"With winnings of {winnings} and a bet of {bet}, it returned {answer!r}."
