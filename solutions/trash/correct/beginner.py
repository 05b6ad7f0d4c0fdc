"""Index loops and string addition. Deals round the table from the bottom of the deck, and chats."""

import time
from random import randint


def createDeck(ncards=13, suits=("♠", "♡", "♢", "♣")):
    deck = []
    for s in range(len(suits)):
        value = 1
        while value <= ncards:
            deck = deck + [(value, suits[s])]
            value = value + 1
    return deck


def scramble(D):
    i = len(D) - 1
    while i > 0:
        j = randint(0, i)
        print("swapping", i, "and", j)
        temp = D[i]
        D[i] = D[j]
        D[j] = temp
        i = i - 1
    return D


def dealTables(sizes, deck):
    tables = []
    for _ in sizes:
        tables.append([])
    for lap in range(max(sizes)):
        for p in range(len(sizes)):
            if lap < sizes[p]:
                tables[p].append([False, deck[0]])
                del deck[0]
    return tables


def unfilled(T):
    count = 0
    for slot in T:
        if not slot[0]:
            count = count + 1
    return count > 0


def displayCard(c):
    return c[1] + str(c[0])


def showTable(T):
    text = " "
    for i in range(len(T)):
        text = text + " " + str(i + 1) + "["
        text = text + (displayCard(T[i][1]) if T[i][0] else " ") + "]"
    return text


def showScores(nplayers, S):
    text = ""
    for i in range(nplayers):
        text = text + str(i + 1) + ":" + str(S[i]) + ", "
    return text[:-2]


def playTurn(c, T):
    print("You are holding", displayCard(c))
    done = False
    while not done:
        if c[0] > len(T) or T[c[0] - 1][0]:
            done = True
        else:
            print("Playing", displayCard(c), "on location", c[0], "")
            slot = T[c[0] - 1]
            slot[0] = True
            slot[1], c = c, slot[1]
            time.sleep(1)
    print("Discarding", displayCard(c))
    print()
    print(showTable(T))
    return c


def drawCard(deck, discard, size, T):
    if len(discard) > 0:
        top = discard[len(discard) - 1]
        print("The top discard is", displayCard(top))
        if top[0] in range(1, size + 1) and not T[top[0] - 1][0]:
            del discard[-1]
            print("Drawing", displayCard(top), "from discard")
            return top
    top = deck[-1]
    deck.remove(top)
    print("Drawing", displayCard(top), "from deck")
    return top


def newGame(nplayers, nrounds):
    G = {"scores": [], "sizes": []}
    for _ in range(nplayers):
        G["scores"].append(0)
        G["sizes"].append(nrounds)
    G["nplayers"] = nplayers
    G["round"] = 1
    G["suits"] = nplayers + 2
    G["cardinality"] = nrounds + 3
    G["current"] = randint(1, nplayers) - 1
    return G


def viewGame(G, i):
    heading = "Player" + str(i + 1) + " to play (score=" + str(G["scores"][i]) + "):"
    return "\n" + heading + "\n" + showTable(G["tables"][i])


def playRound(G):
    deck = createDeck(G["cardinality"], [chr(65 + n) for n in range(G["suits"])])
    scramble(deck)
    G["tables"] = dealTables(G["sizes"], deck)
    discard = []
    p = G["current"] - 1
    over = False
    while not over:
        p = p + 1
        if p == G["nplayers"]:
            p = 0
        if len(deck) == 0:
            print("Shuffling the discards...")
            while len(discard) > 1:
                deck.append(discard.pop(0))
            scramble(deck)
        print(viewGame(G, p))
        discard.append(playTurn(drawCard(deck, discard, len(G["tables"][p]), G["tables"][p]), G["tables"][p]))
        over = not unfilled(G["tables"][p])
    return p


def play(nplayers=2, nrounds=3):
    print("*** Welcome to Trash! ***")
    G = newGame(nplayers, nrounds)
    print("Player" + str(G["current"] + 1), "will start the game.")
    while min(G["sizes"]) > 0:
        print("=" * 40)
        print("Round" + str(G["round"]) + ":")
        winner = playRound(G)
        for p in range(nplayers):
            print(viewGame(G, p))
            for i in range(G["sizes"][p]):
                if not G["tables"][p][i][0]:
                    G["scores"][p] = G["scores"][p] + i + 1
        print("Round" + str(G["round"]), "complete: player", winner + 1, "wins the round.")
        print("Current scores:", showScores(nplayers, G["scores"]))
        G["sizes"][winner] = G["sizes"][winner] - 1
        G["current"] = winner
        G["round"] = G["round"] + 1
        time.sleep(2)
    for p in range(nplayers - 1, -1, -1):
        if G["scores"][p] == min(G["scores"]):
            print(
                "The winner is Player" + str(p + 1) + ", with a final score of " + str(G["scores"][p]) + "."
            )
    print("Current scores:", showScores(nplayers, G["scores"]))
    print("Thanks for playing!")


if __name__ == "__main__":
    play()
