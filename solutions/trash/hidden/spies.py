"""Runs beside the student's code, through `inside`: notes what `play` does, and stacks the deck.

The student's own functions still do all the work, so a `play` that leans on their extra keys, named
tuples or counters runs as it would at home. Nothing here judges: that is the referee's job.
"""

import json
from functools import partial
from types import SimpleNamespace

# The tests' rounds take some 10 to 30 turns. One of 300 would pass through the whole deck ten times.
MAX_TURNS = 300
GAVE_UP = "the game was stopped because it went on for too long"


def stack(tables, deck, chained, draws):
    """Rearrange a deal into one that the shuffle could have given, whatever the dealing order.

    Slot k hides the value k + 1 if `chained`, so that a 1 fills the table; else it hides a card too high to
    place. `draws` are the values that will come off the deck, with 0 for such a high card.
    """
    pool = sorted([*deck, *(slot[1] for T in tables for slot in T)])

    def take(value):
        return pool.pop(next((i for i, card in enumerate(pool) if card[0] == value), -1))

    for T in tables:
        for label, slot in enumerate(T, start=1):
            slot[1] = take(label + 1 if chained else 0)
    top = [take(value) for value in draws if pool]
    deck.clear()
    deck.extend(pool + top[::-1])


def spy_on(module, name, names, spy):
    """Send calls of `module.name` to `spy(call, *arguments)`, where `call()` runs the real function."""
    real = getattr(module, name)

    def wrapper(*args, **kwargs):
        keys = sorted(kwargs, key=lambda key: names.index(key) if key in names else len(names))
        given = [*args, *(kwargs[key] for key in keys)]
        # The real function is put back meanwhile, so that a recursive one counts as one call.
        setattr(module, name, real)
        try:
            if len(given) < len(names):
                return real(*args, **kwargs)
            return spy(lambda: real(*args, **kwargs), *given[: len(names)])
        finally:
            setattr(module, name, wrapper)

    wrapper.__dict__ = real.__dict__
    setattr(module, name, wrapper)


def note(watch, *event):
    watch.events.append(watch.encode(event))


def on_new_game(watch, call, nplayers, nrounds):
    # Starting with index 0 would hide a play that ignores G['current'], so ask again.
    G = call()
    for _ in range(40):
        if nplayers == 1 or G["current"] != 0:
            break
        G = call()
    note(watch, "start", G["current"])
    return G


def on_deal(watch, call, sizes, deck):
    watch.rounds, watch.turns = watch.rounds + (watch.turns > 0), 0
    if watch.rounds > watch.max_rounds:
        raise RuntimeError(GAVE_UP)
    shuffled = list(deck)
    tables = call()
    if watch.rounds < len(watch.script):
        stack(tables, deck, *watch.script[watch.rounds])
    note(watch, "deal", shuffled, tables, deck)
    return tables


def on_draw(watch, call, deck, discard, size, T):
    given = list(deck), list(discard), size, [list(slot) for slot in T]
    card = call()
    note(watch, "draw", *given, card)
    return card


def on_turn(watch, call, c, T):
    watch.turns += 1
    if watch.turns > MAX_TURNS:
        raise RuntimeError(GAVE_UP)
    before = [list(slot) for slot in T]
    discarded = call()
    note(watch, "turn", c, before, T, discarded)
    return discarded


def install(module, script, max_rounds):
    """Start watching. The result's `events` are JSON texts, which are quick to make and to send back.

    `script` has `stack`'s last two arguments for each round. Later rounds keep their own shuffle.
    """
    watch = SimpleNamespace(events=[], rounds=0, turns=0, script=script, max_rounds=max_rounds)
    watch.encode = json.JSONEncoder(default=list).encode
    spy_on(module, "newGame", ("nplayers", "nrounds"), partial(on_new_game, watch))
    spy_on(module, "dealTables", ("sizes", "deck"), partial(on_deal, watch))
    spy_on(module, "drawCard", ("deck", "discard", "size", "T"), partial(on_draw, watch))
    spy_on(module, "playTurn", ("c", "T"), partial(on_turn, watch))
    return watch
