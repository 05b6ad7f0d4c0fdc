"""The lessons' rules agree with the reference solutions, which are written in another way."""

import re
import runpy
from itertools import pairwise
from pathlib import Path
from random import Random

import pytest
from walkthrough.patjack import lines, lines_view
from walkthrough.patjack import rules as patjack
from walkthrough.patjack.view import view as patjack_view
from walkthrough.sudoku import rules as sudoku
from walkthrough.sudoku.mine import TRICKY, disguised, their_grid
from walkthrough.trash import rules as trash
from walkthrough.trash.mine import their_pile, their_table

SOLUTIONS = Path(__file__).parents[2] / "solutions"


def reference(part):
    """The reference's own globals, so that a function put there is the one that it calls."""
    names = runpy.run_path(str(SOLUTIONS / part / f"{part}.py"))
    return next(value.__globals__ for name, value in names.items() if name in ("play", "Main"))


def trash_transcript(steps):
    """The lines that tell how the game went, in the coursework's words."""
    for before, step in pairwise(steps):
        scene, held = step.scene, before.scene.hand
        if step.kind == "draw":
            source = "deck" if len(scene.deck) < len(before.scene.deck) else "discard"
            yield f"Player{scene.player + 1} to play (score={scene.scores[scene.player]}):"
            yield f"Drawing {scene.hand.suit}{scene.hand.number} from {source}"
        elif step.kind == "place":
            yield f"Playing {held.suit}{held.number} on location {scene.filled}"
        elif step.kind == "discard":
            yield f"Discarding {held.suit}{held.number}"
        elif step.kind == "score":
            yield f"Round{scene.round} complete: player {scene.player + 1} wins the round."
            yield "Current scores: " + ", ".join(f"{n}:{score}" for n, score in enumerate(scene.scores, 1))
    *winners, total = re.findall(r"\d+", steps[-1].says.partition(":")[2])
    yield from (f"The winner is Player{winner}, with a final score of {total}." for winner in winners)


def replay_in_reference(steps, rounds):
    """Has the reference play a whole game, with the lesson's luck."""
    module, first = reference("trash"), steps[0].scene
    decks = iter([step.scene.deck for step in steps if step.kind in ("deal", "refill")])
    deals = iter([step.scene.layouts for step in steps if step.kind == "deal"])
    new_game = module["newGame"]

    def deal(sizes, deck):
        tables = list(map(their_table, next(deals)))
        assert list(map(len, tables)) == sizes
        return tables

    module["newGame"] = lambda *size: new_game(*size) | {"current": first.player}
    module["scramble"] = lambda cards: their_pile(next(decks))
    module["dealTables"] = deal
    module["play"](len(first.sizes), rounds)


@pytest.mark.parametrize(
    ("players", "rounds", "games"), [(1, 1, 20), (1, 10, 5), (2, 3, 60), (4, 5, 15), (8, 10, 3)]
)
def test_trash_is_the_references_game(players, rounds, games, capsys):
    for seed in range(games):
        steps = trash.game(players, rounds, seed)
        replay_in_reference(steps, rounds)
        told = re.compile(r"Player\d+ to|Drawing|Playing|Discarding|Round\d+ complete|Current|The winner")
        assert list(filter(told.match, capsys.readouterr().out.splitlines())) == list(trash_transcript(steps))


def test_trash_never_loses_or_doubles_a_card():
    kinds = set()
    for players, rounds, seed in [(1, 4, 0), (3, 6, 1), (8, 10, 0), (8, 10, 1)]:
        pack = sorted(trash.pack(players, rounds))
        for step in trash.game(players, rounds, seed):
            scene = step.scene
            dealt = [card for layout in scene.layouts for card in layout.cards]
            assert sorted([*scene.deck, *scene.discards, *dealt, *filter(None, [scene.hand])]) == pack
            kinds.add(step.kind)
    assert "refill" in kinds


def test_sudoku_verdicts_are_the_references():
    puzzle, random = reference("sudoku")["Sudoku"](), Random(0)
    grids = [step.scene for step in sudoku.trials(300)] + [disguised(grid, random) for grid in TRICKY * 50]
    verdicts = []
    for grid in grids:
        puzzle.S = their_grid(grid)
        verdicts.append(puzzle.VerifySolution())
    assert [not sudoku.broken(grid) for grid in grids] == verdicts
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize(
    ("grid", "groups"),
    [
        ("1432321443212144", ["row 4", "column 4", "the bottom-right block"]),
        ("1234341221434312", ["column 3", "column 4"]),
        ("1234214334124321", [f"the {block} block" for block in sudoku.BLOCKS]),
        ("1402321443212143", ["row 1", "column 3", "the top-right block"]),
    ],
)
def test_sudoku_names_the_broken_groups(grid, groups):
    assert sudoku.broken(grid) == groups


def seated(table):
    node = table.firstPlayer
    for _ in range(table.numPlayers):
        yield node.P
        node = node.Next


@pytest.mark.parametrize(("players", "matches"), [(2, 30), (3, 30), (7, 10), (26, 3)])
def test_patjack_is_the_references_match(players, matches):
    module = reference("patjack")
    suits = dict(zip("♣♦♥♠", module["SuitType"], strict=True))
    ranks = dict(zip(patjack.RANKS, module["RankType"], strict=True))
    for seed in range(matches):
        table = module["Patjack"]()
        for name in patjack.NAMES[:players]:
            table.AddPlayer(name)
        for step in patjack.match(players, seed):
            seats = [step.scene.seats[at] for at in step.scene.ring]
            if step.kind == "reveal":
                assert len({card for seat in seats for card in seat.cards}) == 2 * len(seats)
                for player, seat in zip(seated(table), seats, strict=True):
                    player.TakeCards(
                        *(module["Card"](suits[card[-1]], ranks[card[:-1]]) for card in seat.cards)
                    )
                    player.PlaceBet(seat.bet)
                table.SettleBets()
                table.RemoveBusted()
            elif step.kind == "over":
                assert [(each.name, each.winnings) for each in seated(table)] == [seat[:2] for seat in seats]
        assert table.numPlayers == 1


def test_patjack_refuses_the_bets_that_the_reference_refuses():
    player = reference("patjack")["Player"]("Ant")
    for bet in range(-20, 125):
        if patjack.objection(bet, player.winnings):
            with pytest.raises(ValueError):
                player.PlaceBet(bet)
        else:
            player.PlaceBet(bet)


def test_patjack_draws_no_hidden_card_before_the_reveal():
    steps = patjack.match(26, 1)
    reveal = next(index for index, step in enumerate(steps) if step.kind == "reveal")
    hidden = [patjack.card_name(seat.cards[1]) for seat in steps[reveal].scene.seats]
    for index, step in enumerate(steps[: reveal + 1]):
        page = patjack_view(step) + step.says
        assert [card in page for card in hidden] == [index == reveal] * 26
        assert ("dm-total" in page) == (index == reveal)


def test_cards_are_written_as_the_references_write_them():
    display = reference("trash")["displayCard"]
    cards = trash.pack(8, 10)
    assert list(map(str, cards)) == list(map(display, their_pile(cards)))
    assert {card.suit for card in cards} == set("ABCDEFGHIJ")
    module = reference("patjack")
    names = [str(module["Card"](suit, rank)) for suit in module["SuitType"] for rank in module["RankType"]]
    assert list(map(patjack.card_name, patjack.PACK)) == names


def test_the_lines_of_a_match_make_its_ring():
    module, most_lines = reference("patjack"), 0
    for players, seed in [(2, 1), (5, 1), (5, 2), (26, 1)]:
        table = module["Patjack"]()
        names = {"game": table}
        for name in patjack.NAMES[:players]:
            table.AddPlayer(name)
        node = table.firstPlayer
        for name in patjack.NAMES[:players]:
            names[name.lower()], node = node, node.Next
        for step in patjack.match(players, seed):
            exec("\n".join(step.scene.lines), names)
            ring = [step.scene.seats[at].name for at in step.scene.ring]
            assert [player.name for player in seated(table)] == ring
            assert names[ring[-1].lower()].Next is table.firstPlayer
            assert bool(step.scene.lines) == (step.kind in ("sit", "unlink"))
            most_lines = max(most_lines, len(step.scene.lines))
    assert most_lines == 3, "No first player left."


def test_the_ring_that_is_drawn_line_by_line_is_what_python_makes_of_those_lines():
    names = dict(reference("patjack"))
    for step in lines.steps():
        exec(step.scene[-1].code, names)
        drawn = re.findall(r'aria-label="(\S+) is (\S+)"', lines_view.view(step))
        assert len(drawn) == 2 + len(names.keys() & set(lines.NODES))
        assert [eval(name, names) for name, _ in drawn] == [eval(value, names) for _, value in drawn]
    assert [player.name for player in seated(names["game"])] == ["Crow"]


def test_patjack_leaves_a_match_that_goes_on(monkeypatch):
    monkeypatch.setattr(patjack, "MOST_GAMES", 2)
    assert patjack.match(26, 1)[-1].says == "The lesson leaves the match after 2 games, with no winner yet."


@pytest.mark.parametrize("make", [lambda: trash.game(9), lambda: trash.game(2, 0), lambda: patjack.match(27)])
def test_a_size_out_of_range_is_refused_with_the_range(make):
    with pytest.raises(ValueError, match=r"\d to \d+ players"):
        make()
