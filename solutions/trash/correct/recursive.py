"""Recursion and slices. Each round works on copies, and the deck is refilled as soon as it empties."""

import copy
import random
from itertools import product


def createDeck(ncards=13, suits=("♠", "♡", "♢", "♣")):
    return [(value + 1, suit) for suit, value in product(suits, range(ncards))]


def scramble(D):
    rest = D[:]
    D.clear()
    while rest:
        D.append(rest.pop(random.choice(range(len(rest)))))
    return D


def dealTables(sizes, deck):
    if not sizes:
        return []
    cards, deck[:] = deck[: sizes[0]], deck[sizes[0] :]
    return [[[False, card] for card in reversed(cards)], *dealTables(sizes[1:], deck)]


def unfilled(T):
    return len(T) > 0 and (not T[0][0] or unfilled(T[1:]))


def displayCard(c):
    return "".join(map(str, reversed(c)))


def showTable(T):
    if not T:
        return " "
    face_up, card = T[-1]
    return f"{showTable(T[:-1])} {len(T)}[{displayCard(card) if face_up else ' '}]"


def showScores(nplayers, S):
    last = f"{nplayers}:{S[nplayers - 1]}"
    return last if nplayers == 1 else showScores(nplayers - 1, S) + ", " + last


def needed(T):
    return {label for label, slot in enumerate(T, 1) if not slot[0]}


def playTurn(c, T):
    if c[0] not in needed(T):
        print(f"Discarding {displayCard(c)}\n{showTable(T)}")
        return c
    print(f"Playing {displayCard(c)} on location {c[0]}")
    hidden = T[c[0] - 1][1]
    T[:] = [*T[: c[0] - 1], [True, c], *T[c[0] :]]
    return playTurn(hidden, T)


def drawCard(deck, discard, size, T):
    useful = any(value in needed(T) for value, _ in discard[-1:])
    name, pile = ("discard", discard) if useful else ("deck", deck)
    print("Drawing", displayCard(pile[-1]), "from", name)
    return pile.pop()


def newGame(nplayers, nrounds):
    return {
        "current": int(random.random() * nplayers),
        "cardinality": nrounds + 3,
        "suits": nplayers + 2,
        "sizes": (nrounds,) * nplayers,
        "scores": (0,) * nplayers,
        "round": 1,
        "nplayers": nplayers,
    }


def viewGame(G, i):
    return "\n".join(["", f"Player{i + 1} to play (score={G['scores'][i]}):", showTable(G["tables"][i])])


def turns(G, deck, discard):
    G, i = copy.deepcopy(G), G["current"]
    print(viewGame(G, i))
    card = drawCard(deck, discard, G["sizes"][i], G["tables"][i])
    discard = [*discard, playTurn(card, G["tables"][i])]
    if not needed(G["tables"][i]):
        return G
    if not deck:
        deck, discard = scramble(discard[:-1]), discard[-1:]
    return turns(G | {"current": (i + 1) % G["nplayers"]}, deck, discard)


def rounds(G):
    if not all(G["sizes"]):
        return G["scores"]
    print(f"Round{G['round']}:")
    deck = scramble(createDeck(G["cardinality"], tuple(map(chr, range(65, 65 + G["suits"])))))
    G = turns(G | {"tables": dealTables(G["sizes"], deck)}, deck, [])
    scores = [score + sum(needed(T)) for score, T in zip(G["scores"], G["tables"], strict=True)]
    sizes = [size - (i == G["current"]) for i, size in enumerate(G["sizes"])]
    print(f"Round{G['round']} complete: player {G['current'] + 1} wins the round.")
    print(f"Current scores: {showScores(len(scores), scores)}")
    return rounds(G | {"scores": scores, "sizes": sizes, "round": G["round"] + 1})


def play(nplayers=1, nrounds=5):
    G = newGame(nplayers, nrounds)
    print(f"Player{G['current'] + 1} will start the game.")
    scores = rounds(G)
    for i in (i for i, score in enumerate(scores) if score == min(scores)):
        print(f"The winner is Player{i + 1}, with a final score of {scores[i]}.")
    return scores
