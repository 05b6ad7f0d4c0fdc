"""Named tuples, a Random object, keyword calls, extra keys in the game, and a class for a round."""

import sys
from collections import Counter, deque
from itertools import cycle, islice
from random import Random
from string import ascii_uppercase
from typing import NamedTuple

rng = Random()
tally = Counter()


class Card(NamedTuple):
    value: int
    suit: str


def say(text):
    sys.stdout.write(text + "\n")


def createDeck(ncards=13, suits=("♠", "♡", "♢", "♣")):
    return [Card(value, suit) for suit in suits for value in range(1, ncards + 1)]


def scramble(D):
    for i in range(1, len(D)):
        D.insert(rng.randint(0, i), D.pop(i))
    return D


def dealTables(sizes, deck):
    tables = [[] for _ in sizes]
    for table, size in reversed(list(zip(tables, sizes, strict=True))):
        while len(table) < size:
            table.insert(0, [False, deck.pop()])
    return tables


def unfilled(T):
    return False in [slot[0] for slot in T]


def displayCard(c):
    card = Card(*c)
    return f"{card.suit}{card.value:d}"


def showTable(T):
    return " ".join([" ", *(f"{n}[{displayCard(c) if up else ' '}]" for n, (up, c) in enumerate(T, 1))])


def showScores(nplayers, S):
    return ", ".join(f"{number}:{score}" for number, score in enumerate(S, 1))


def open_slot(card, T):
    try:
        slot = T[card[0] - 1]
    except IndexError:
        return None
    return None if slot[0] else slot


def playTurn(c, T):
    tally["turns"] += 1
    lines = []
    while slot := open_slot(c, T):
        lines.append(f"Playing {displayCard(c)} on location {c[0]}")
        c, slot[:] = slot[1], (True, c)
    say("\n".join([*lines, f"Discarding {displayCard(c)}", showTable(T)]))
    return Card(*c)


def drawCard(deck, discard, size, T):
    source = "discard" if len(discard) and open_slot(discard[-1], T[:size]) else "deck"
    card = {"deck": deck, "discard": discard}[source].pop()
    say(f"Drawing {displayCard(card)} from {source}")
    return card


def newGame(nplayers, nrounds):
    return {
        "nplayers": nplayers,
        "round": 1,
        "scores": [0 for _ in range(nplayers)],
        "sizes": [nrounds for _ in range(nplayers)],
        "suits": nplayers + 2,
        "cardinality": nrounds + 3,
        "current": Random().choice(range(nplayers)),
        "title": f"Trash for {nplayers}",
        "tables": None,
    }


def viewGame(G, i):
    return f"\nPlayer{i + 1} to play (score={G['scores'][i]}):\n{showTable(T=G['tables'][i])}"


class Round:
    def __init__(self, game):
        self.game = game
        self.deck = scramble(D=createDeck(suits=ascii_uppercase[: game["suits"]], ncards=game["cardinality"]))
        self.discard = deque()
        game["tables"] = [dealTables(deck=self.deck, sizes=[size])[0] for size in game["sizes"]]

    def turn(self, seat):
        if not self.deck:
            self.deck = scramble([self.discard.popleft() for _ in range(len(self.discard) - 1)])
        table = self.game["tables"][seat]
        say(viewGame(self.game, i=seat))
        card = drawCard(self.deck, T=table, size=len(table), discard=self.discard)
        self.discard.append(playTurn(T=table, c=card))
        return not unfilled(table)

    def winner(self, first):
        return next(filter(self.turn, islice(cycle(range(self.game["nplayers"])), first, None)))


def play(nplayers=1, nrounds=5):
    game = newGame(nrounds=nrounds, nplayers=nplayers)
    winners, scores = [game["current"]], game["scores"]
    say(game.get("title", "Trash"))
    say(f"Player{winners[0] + 1} will start the game.")
    while all(game["sizes"]):
        number = len(winners)
        say(f"{'-' * 30}\nRound{number}:")
        winners.append(Round(game).winner(winners[-1]))
        game["sizes"][winners[-1]] -= 1
        for seat, table in enumerate(game["tables"]):
            scores[seat] += sum(label * (not up) for label, (up, _) in enumerate(table, 1))
        say(f"Round{number} complete: player {winners[-1] + 1} wins the round.")
        say(f"Current scores: {showScores(nplayers, scores)}")
    say(f"That took {tally['turns']} turns.")
    for score, seat in sorted((score, seat) for seat, score in enumerate(scores)):
        if score == min(scores):
            say(f"The winner is Player{seat + 1}, with a final score of {score}.")
