"""Trash, a card game that the computer plays by itself. The rules are in README.md.

Keep the name and the parameters of each function. You may add functions and imports of your own.
"""

import random
from collections.abc import Sequence
from typing import Any

# Names for the shapes of our data. They only serve the type annotations.
Card = tuple[int, str]  # (value, suit), such as (12, 'D')
Pile = list[Card]  # the top card is the last item
Table = list[list[Any]]  # one [face_up, card] list per slot; the slot labelled 1 is at index 0
Game = dict[str, Any]  # see newGame

SUIT_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"


def createDeck(ncards: int = 13, suits: Sequence[str] = ("♠", "♡", "♢", "♣")) -> Pile:
    """Return a new deck: the values 1 to ncards of the first suit, then of the second, and so on.

    >>> createDeck(2, 'AB')
    [(1, 'A'), (2, 'A'), (1, 'B'), (2, 'B')]
    """
    # TODO: write your code here.
    raise NotImplementedError


def scramble(D: Pile) -> Pile:
    """Shuffle the list D in place, so that every order is equally likely, and return D itself.

    Write the loop yourself: random.shuffle and random.sample earn no marks here.

    >>> D = [(1, 'A'), (2, 'A'), (3, 'A')]
    >>> scramble(D) is D
    True
    >>> sorted(D)
    [(1, 'A'), (2, 'A'), (3, 'A')]
    """
    # TODO: write your code here.
    raise NotImplementedError


def dealTables(sizes: list[int], deck: Pile) -> list[Table]:
    """Return a list with one face-down table for each size. The dealt cards are removed from deck.

    >>> deck = [(1, 'A'), (2, 'A'), (3, 'A'), (4, 'A')]
    >>> tables = dealTables([2, 1], deck)
    >>> len(tables[0]), len(tables[1]), len(deck)
    (2, 1, 1)
    >>> face_up, card = tables[0][0]
    >>> face_up, card in deck
    (False, False)
    """
    # TODO: write your code here.
    raise NotImplementedError


def unfilled(T: Table) -> bool:
    """Return True if any slot of the table T is face down, and False if none is.

    >>> unfilled([[True, (1, 'B')], [False, (5, 'A')]])
    True
    >>> unfilled([[True, (1, 'B')], [True, (2, 'A')]])
    False
    """
    # TODO: write your code here.
    raise NotImplementedError


def displayCard(c: Card) -> str:
    """Return the card c as text: its suit, then its value.

    >>> displayCard((12, 'D'))
    'D12'
    """
    # TODO: write your code here.
    raise NotImplementedError


def showTable(T: Table) -> str:
    """Return the table T as text: two spaces, then the slots with one space between them.

    >>> showTable([[True, (1, 'B')], [False, (5, 'A')], [False, (2, 'C')]])
    '  1[B1] 2[ ] 3[ ]'
    """
    # TODO: write your code here.
    raise NotImplementedError


def showScores(nplayers: int, S: list[int]) -> str:
    """Return the scores S of the nplayers players as text. Players are numbered from 1.

    >>> showScores(2, [0, 17])
    '1:0, 2:17'
    """
    # TODO: write your code here.
    raise NotImplementedError


def playTurn(c: Card, T: Table) -> Card:
    """Play the card c on the table T, then each card that it uncovers, and return the discard.

    T is changed in place. Print each placement, then the discard, then the table.

    >>> T = [[False, (5, 'A')], [False, (1, 'C')], [False, (4, 'B')]]
    >>> playTurn((2, 'B'), T)
    Playing B2 on location 2
    Playing C1 on location 1
    Discarding A5
      1[C1] 2[B2] 3[ ]
    (5, 'A')
    >>> T
    [[True, (1, 'C')], [True, (2, 'B')], [False, (4, 'B')]]
    """
    # TODO: write your code here.
    raise NotImplementedError


def drawCard(deck: Pile, discard: Pile, size: int, T: Table) -> Card:
    """Take the top discard if it can be placed on T, which has size slots, or else the top of deck.

    Remove the card from its pile, print where it came from, and return it. discard may be empty.

    >>> deck, discard = [(6, 'C'), (4, 'A')], [(2, 'B')]
    >>> T = [[True, (1, 'C')], [False, (5, 'A')]]
    >>> drawCard(deck, discard, 2, T)
    Drawing B2 from discard
    (2, 'B')
    >>> drawCard(deck, discard, 2, T)
    Drawing A4 from deck
    (4, 'A')
    >>> deck, discard
    ([(6, 'C')], [])
    """
    # TODO: write your code here.
    raise NotImplementedError


def newGame(nplayers: int, nrounds: int) -> Game:
    """Return a dictionary that describes a game about to start. Every table starts with nrounds slots.

    >>> G = newGame(2, 4)
    >>> G['nplayers'], G['round'], G['scores'], G['sizes']
    (2, 1, [0, 0], [4, 4])
    >>> G['suits'], G['cardinality']  # nplayers + 2 and nrounds + 3
    (4, 7)
    >>> G['current'] in (0, 1)  # the index of a player, picked at random
    True
    """
    # TODO: write your code here.
    raise NotImplementedError


def viewGame(G: Game, i: int) -> str:
    r"""Return the text that opens a turn of the player with index i: a heading, then their table.

    >>> G = {'scores': [3, 0], 'tables': [[[False, (4, 'A')]], [[True, (1, 'B')], [False, (5, 'C')]]]}
    >>> viewGame(G, 1)
    '\nPlayer2 to play (score=0):\n  1[B1] 2[ ]'
    """
    # TODO: write your code here.
    raise NotImplementedError


def play(nplayers: int = 1, nrounds: int = 5) -> None:
    """Play a whole game of 1 to 24 players, whose tables start with nrounds slots.

    >>> play(1, 1)
    Player1 will start the game.
    ...
    Round1 complete: player 1 wins the round.
    Current scores: 1:0
    The winner is Player1, with a final score of 0.
    """
    G = newGame(nplayers, nrounds)
    print(f"Player{G['current'] + 1} will start the game.")

    # Each pass of this loop is one round.
    while 0 not in G["sizes"]:
        print(f"\nRound{G['round']}:")
        # Each round has its own deck, with G["cardinality"] values in each of the first G["suits"]
        # of SUIT_LETTERS, its own tables, and a discard pile that starts empty.
        # TODO: gap 1 of 5. Set G["deck"] (scrambled), G["tables"] and G["discard"].
        raise NotImplementedError

        # Each pass of this loop is one turn, of the player with index i.
        while True:
            i = G["current"]
            if not G["deck"]:
                # The deck has run out, so the discards below the top one become the new deck.
                G["deck"] = scramble(G["discard"][:-1])
                G["discard"] = G["discard"][-1:]
            print(viewGame(G, i))
            # TODO: gap 2 of 5. Draw a card, play it, and put what is left on the discard pile.
            raise NotImplementedError
            if not unfilled(G["tables"][i]):
                break
            # TODO: gap 3 of 5. Make the next player the current one.
            raise NotImplementedError

        # Player i has won the round. They are still the current player, so they start the next one.
        # TODO: gap 4 of 5. Add to the scores, and take one from the winner's size.
        raise NotImplementedError
        print(f"\nRound{G['round']} complete: player {i + 1} wins the round.")
        print("Current scores: " + showScores(nplayers, G["scores"]))
        G["round"] += 1

    # TODO: gap 5 of 5. Print the winner's line for each player who has the lowest total.
    raise NotImplementedError


if __name__ == "__main__":
    play(2, 3)
