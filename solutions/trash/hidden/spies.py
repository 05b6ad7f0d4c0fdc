"""Runs beside the student's code, through `inside`: notes what `play` does, and stacks the deck.

The student's own functions still do all the work, so a `play` that leans on their extra keys, named
tuples or counters runs as it would at home. Nothing here judges: that is the referee's job.
"""

import json
from contextlib import suppress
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


def as_text(watch, value):
    """JSON, whatever the value. The referee says what is wrong with an odd one."""
    try:
        return watch.encode(value)
    except Exception:
        return "null"


def plain(value):
    """For what JSON lacks: NumPy's numbers and arrays, and any other sequence."""
    return value.tolist() if hasattr(value, "tolist") else list(value)


def note(watch, kind, *texts):
    watch.events.append(f'["{kind}",{",".join(texts)}]')


def on_new_game(watch, call, nplayers, nrounds):
    # Starting with index 0 would hide a play that ignores G['current'], so ask again.
    G = call()
    for _ in range(40):
        if nplayers == 1 or starter(watch, G) != "0":
            break
        G = call()
    note(watch, "start", starter(watch, G))
    return G


def starter(watch, G):
    return as_text(watch, G.get("current") if isinstance(G, dict) else None)


def on_deal(watch, call, sizes, deck):
    watch.rounds, watch.turns = watch.rounds + (watch.turns > 0), 0
    if watch.rounds > watch.max_rounds:
        raise RuntimeError(GAVE_UP)
    shuffled = as_text(watch, deck)
    tables = call()
    if watch.rounds < len(watch.script):
        with suppress(Exception):  # An odd deal is left as it is.
            stack(tables, deck, *watch.script[watch.rounds])
    note(watch, "deal", shuffled, as_text(watch, tables), as_text(watch, deck))
    return tables


def on_draw(watch, call, deck, discard, size, T):
    given = [as_text(watch, each) for each in (deck, discard, size, T)]
    card = call()
    note(watch, "draw", *given, as_text(watch, card))
    return card


def on_turn(watch, call, c, T):
    watch.turns += 1
    if watch.turns > MAX_TURNS:
        raise RuntimeError(GAVE_UP)
    given = as_text(watch, c), as_text(watch, T)
    discarded = call()
    note(watch, "turn", *given, as_text(watch, T), as_text(watch, discarded))
    return discarded


def install(module, script, max_rounds):
    """Start watching. Returns a reader of the events, as JSON texts that are quick to make and to send back.

    `script` has `stack`'s last two arguments for each round. Later rounds keep their own shuffle.
    """
    watch = SimpleNamespace(events=[], rounds=0, turns=0, script=script, max_rounds=max_rounds)
    watch.encode = json.JSONEncoder(default=plain).encode
    spy_on(module, "newGame", ("nplayers", "nrounds"), partial(on_new_game, watch))
    spy_on(module, "dealTables", ("sizes", "deck"), partial(on_deal, watch))
    spy_on(module, "drawCard", ("deck", "discard", "size", "T"), partial(on_draw, watch))
    spy_on(module, "playTurn", ("c", "T"), partial(on_turn, watch))
    # Feedback would show the reading of an attribute as a call of the student's, but not a call of this.
    return lambda: watch.events
