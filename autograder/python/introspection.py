"""Whether some source looks into functions and frames, by which it could read code that runs beside it."""

import re

_LOOKS = re.compile(
    r"__(globals|closure|code)__|_getframe|currentframe|_current_frames|\b(f_back|tb_frame|gi_frame)\b"
    r"|get_(objects|referents|referrers)|getclosurevars|inspect\.(stack|getmembers)|walk_stack"
    r"|\bset(trace|profile)\b|_stand_in_"
)
_JOINS = re.compile(r"""["']\s*+\+?\s*+["']""")


def introspection_in(code: str) -> str:
    """The first word that shows it, if there is one."""
    found = _LOOKS.search(_JOINS.sub("", code))
    return found[0] if found else ""
