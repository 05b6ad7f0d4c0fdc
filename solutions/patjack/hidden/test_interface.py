"""Scripted dialogues. They judge what is asked, shown and done, and never the wording."""

import re
from string import ascii_lowercase

import pytest
from patjack_table import NAMES, check_seating, listed, make_card, new_game, seat, words_for

from autograder import item

# Each is a face-up card, then a hidden one.
HIGH, MIDDLE, LOW = ("KING SPADE", "NINE HEART"), ("SIX CLUB", "JACK DIAMOND"), ("EIGHT HEART", "FIVE SPADE")
LOWEST = ("FOUR DIAMOND", "SEVEN CLUB")
# Cards and their values. However they are dealt, each sum is from 11 to 19: no card's value, and no bet.
STACK = {"EIGHT HEART": 8, "FIVE SPADE": 5, "KING SPADE": 10, "NINE HEART": 9, "SIX CLUB": 6, "SEVEN CLUB": 7}
STEPS = ("DealCards", "SettleBets", "RemoveBusted")


def converse(console, run, answers):
    """Type the answers. Returns what was printed before each of them, and then what followed the last."""
    said, left = [], list(answers)

    def answer(prompt):
        said.append(console.read())
        assert left, f"It asked one question too many: {last_line(said[-1])!r}"
        return left.pop(0)

    console.read()
    console.answer_with(answer)
    try:
        run()
    except SystemExit:
        if left:  # Once all is said and done, exit() is as good as return.
            raise
    assert not left, f"It asked {len(said)} question(s), and never read the answer {left[0]!r}."
    return [*said, console.read()]


def last_line(text):
    """Blank lines and rules do not count."""
    return next((line for line in reversed(text.splitlines()) if re.search(r"[^\W_]", line)), "")


def rig(patjack, hands):
    """Swap the cards that each player is given for the next of their `hands`, whatever the dealing order."""
    take, deal = patjack.Player.TakeCards, patjack.Patjack.DealCards
    waiting, given = {name.lower(): list(each) for name, each in hands.items()}, []

    def TakeCards(self, *args, **kwargs):
        if mine := waiting.get(str(getattr(self, "name", "")).strip().lower()):
            args, kwargs = [make_card(patjack, words) for words in mine.pop(0)], {}
            given.append((self, args))
        return take(self, *args, **kwargs)

    def DealCards(*args, **kwargs):
        result = deal(*args, **kwargs)
        while given:  # DealCards may have set the sums again, from the cards that it really drew.
            player, cards = given.pop()
            take(player, *cards)
        return result

    patjack.Player.TakeCards, patjack.Patjack.DealCards = TakeCards, DealCards


def stack(patjack, cards):
    """Make DealCard give these cards. Returns a reader of the hands taken, and a way to undo it.

    Unlike `rig`, this does not choose who gets what, but the cards that DealCards sees are the real ones.
    """
    deal, take, left, taken = patjack.Deck.DealCard, patjack.Player.TakeCards, list(cards), {}

    def DealCard(*args, **kwargs):
        card = deal(*args, **kwargs)
        return make_card(patjack, left.pop(0)) if left else card

    def TakeCards(self, *args, **kwargs):
        result = take(self, *args, **kwargs)
        taken[id(self)] = words_for([getattr(self, name, None) for name in ("faceUp", "faceDown")])
        return result

    def undo():
        patjack.Deck.DealCard, patjack.Player.TakeCards = deal, take

    patjack.Deck.DealCard, patjack.Player.TakeCards = DealCard, TakeCards
    return lambda: list(taken.values()), undo


def announce_steps(patjack, announce):
    """Report each call of a step, but not one that a step makes, as a recursive RemoveBusted does."""
    running = []

    def announcing(name, method):
        def step(*args, **kwargs):
            if not running:
                announce(name)
            running.append(name)
            result = method(*args, **kwargs)
            running.pop()
            return result

        return step

    for name in STEPS:
        setattr(patjack.Patjack, name, announcing(name, getattr(patjack.Patjack, name)))


def rigged_game(patjack, hands, winnings):
    rig(patjack, {name: [hand] for name, hand in zip(NAMES, hands, strict=False)})
    return seat(patjack, NAMES[: len(hands)], winnings=winnings)


def play(patjack, inside, console, hands, answers, winnings=()):
    """One game. Returns the dialogue, and a function that gives the seating."""
    game, look = inside(rigged_game)(patjack, hands, winnings)
    return converse(console, game.PlayGame, answers), look


def play_stacked(patjack, inside, console, cards, bets):
    """One game for three, with these cards. Returns the dialogue, the face-up cards and the hidden ones."""
    game, _ = inside(seat)(patjack, NAMES[:3])
    taken, undo = inside(stack)(patjack, list(cards))
    said = converse(console, game.PlayGame, bets)
    undo()
    hands = taken()
    assert len(hands) == 3, f"Of three players, {len(hands)} got their cards through TakeCards."
    return said, *zip(*hands, strict=True)


def card_names(patjack, inside, cards):
    """As the student's own str() gives them, so that a slip in Card is not counted again here."""
    return inside(lambda patjack, cards: [str(make_card(patjack, words)) for words in cards])(patjack, cards)


def check_messages(said, bad):
    """The first answers were `bad`. A message is anything but the question again, even a changed prompt."""
    for answer, reply in zip(bad, said[1:], strict=False):
        assert not said[0].strip().endswith(reply.strip()), (
            f"After {answer!r} it asked again with no message."
        )


def check_money(look, names, right, when):
    found = check_seating(look, names, when)
    assert found == right, f"{when}, {listed(names)} should have {listed(right)}. They have {listed(found)}."


def numbers(text):
    return set(re.findall(r"\d+", text))


@item("interface")
@pytest.mark.parametrize("names", [NAMES[:3], [f"Jo{letter}" for letter in ascii_lowercase]])
def test_initialize(patjack, inside, console, names):
    """InitializeGame asks for the number of players, then for each name, and seats them in that order."""
    game, look = inside(new_game)(patjack)
    converse(console, game.InitializeGame, [len(names), *names])
    check_seating(look, names, "After InitializeGame")


@item("interface", hint="Ask in a loop until int() takes the answer and it is from 2 to 26.")
@pytest.mark.parametrize("bad", [["abc", "", "2.5"], ["1", "0", "-10", "27"]])
def test_bad_counts(patjack, inside, console, bad):
    """Anything but a number from 2 to 26 gets a message and the question again."""
    game, look = inside(new_game)(patjack)
    said = converse(console, game.InitializeGame, [*bad, "2", *NAMES[:2]])
    check_seating(look, NAMES[:2], "After InitializeGame")
    check_messages(said, bad)


@item("interface", hint="Ask each player once, from firstPlayer on. Then settle, and remove the bust.")
def test_one_game(patjack, inside, console):
    """PlayGame takes the bets in seat order, settles them, and removes whoever is bust."""
    _, look = play(patjack, inside, console, [LOW, HIGH, LOWEST, MIDDLE], [100, 20, 30, 40])
    check_money(look, NAMES[1:4], [120, 70, 140], "With sums of 13, 19, 11, 16 and bets of 100, 20, 30, 40")


@item("interface", weight=0.5)
def test_steps(patjack, inside, console):
    """PlayGame calls DealCards before the bets, then SettleBets, then RemoveBusted, once each."""
    steps, typed = [], console.typed
    inside(announce_steps)(patjack, lambda name: steps.append((name, len(typed))))
    play(patjack, inside, console, [HIGH, LOW], [10, 100])
    story = ", ".join(f"{name} after {bets} bet(s)" for name, bets in steps) or "none of them"
    assert steps == list(zip(STEPS, [0, 2, 2], strict=True)), f"With two players, it called {story}."


@item(
    "interface", hint="Both int() and PlaceBet raise ValueError. Catch it, say what is wrong, and ask again."
)
@pytest.mark.parametrize("bad", [["abc", "", "10.5"], ["15", "0", "-10", "60"]])
def test_bad_bets(patjack, inside, console, bad):
    """A bad bet gets a message, and the same player is asked again."""
    said, look = play(patjack, inside, console, [HIGH, LOW], [*bad, "50", *bad, "20"], winnings=[50, 30])
    check_money(look, NAMES[:2], [100, 10], "After a bet of 50 out of 50 won, and one of 20 out of 30 lost")
    check_messages(said, bad)


@item("interface", hint="Print str(card) of each face-up card before the bets, and of the rest after.")
def test_cards_are_shown(patjack, inside, console):
    """Every face-up card is shown before the first bet, and every hidden card after the last."""
    # All in, so that someone leaves, and must have had their card turned over first.
    said, ups, downs = play_stacked(patjack, inside, console, STACK, [100] * 3)
    for card in card_names(patjack, inside, ups):
        assert card in said[0], f"The face-up card {card} was not shown before the first bet."
    for card in card_names(patjack, inside, downs):
        assert card in said[-1], f"The hidden card {card} was not shown after the last bet."


@item("interface", hint="Until the last bet is in, print nothing that depends on faceDown or sum.")
def test_nothing_shows_early(patjack, inside, console):
    """No hidden card and no sum appears until the last bet has been placed."""
    said, ups, downs = play_stacked(patjack, inside, console, STACK, [10, 20, 30])
    early = "".join(said[:-1])
    for card in card_names(patjack, inside, downs):
        assert card not in early, f"The hidden card {card} was shown before the last bet."
    sums = {str(STACK.get(up, 0) + STACK.get(down, 0)) for up, down in zip(ups, downs, strict=True)}
    if suspects := numbers(early) & sums:
        # A number that is also printed when the hidden cards are different gives nothing away.
        aces = dict(zip(downs, ["ACE CLUB", "ACE HEART", "ACE SPADE"], strict=True))
        others = [aces.get(card, card) for card in STACK]
        again, *_ = play_stacked(patjack, inside, console, others, [10, 20, 30])
        leaked = sorted(suspects - numbers("".join(again[:-1])))
        assert not leaked, f"A player's sum, {leaked[0]}, was shown before the last bet."


@item("interface", weight=1.5, hint="Play while numPlayers is above 1. The winner is then at firstPlayer.")
@pytest.mark.parametrize(
    ("hands", "bets", "winner"),
    [
        ([[HIGH], [LOW]], [10, 100], 0),
        ([[LOW], [MIDDLE, LOW, HIGH], [HIGH, HIGH, LOW]], [100, 10, 10, 10, 10, 10, 120], 1),
        ([[MIDDLE, LOW], [LOW], [HIGH, HIGH]], [10, 100, 10, 100, 10], 2),
    ],
)
def test_main(patjack, inside, console, hands, bets, winner):
    """Main sets up a table, plays until one player is left, and names the winner in its last line."""
    names = NAMES[: len(hands)]
    ending = end_of_match(patjack, inside, console, hands, bets)
    last = last_line(ending)
    assert names[winner].lower() in last.lower(), f"{names[winner]} won, but the last line is {last!r}."
    # The same words must not have been said of anyone else.
    for loser in (name for name in names if name != names[winner] and name not in last):
        claim = last.replace(names[winner], loser)
        assert claim == last or claim not in ending.splitlines(), f"{loser} lost, but it printed {claim!r}."
    if sum(name.lower() in last.lower() for name in names) > 1:
        # "Zelda beats Quinn" names the winner. A line that is the same whoever wins does not.
        one = last_line(end_of_match(patjack, inside, console, [[HIGH], [LOW]], [10, 100]))
        other = last_line(end_of_match(patjack, inside, console, [[LOW], [HIGH]], [100, 10]))
        assert one != other, f"The last line is {one!r}, whichever of the two wins."


def end_of_match(patjack, inside, console, hands, bets):
    """What Main printed after the last bet."""
    names = NAMES[: len(hands)]
    inside(rig)(patjack, dict(zip(names, hands, strict=True)))
    # Those who come from C# may have made Main a method, which will do.
    is_method = not hasattr(patjack, "Main") and hasattr(patjack.Patjack, "Main")
    main = patjack.Patjack().Main if is_method else patjack.Main
    return converse(console, main, [len(names), *names, *bets])[-1]
