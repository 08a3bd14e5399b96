"""Yes and no, as people write them."""

import pyarrow as pa
import pyarrow.compute as pc

from atrisk.files.column import TextColumn

_YES = r"^(\+?1([.,]0+)?|y|yes|t|true|ja|j|wahr|waar|oui|vrai|s[iíì]|sim|verdadero|verdadeiro|vero)$"
_NO = r"^(0([.,]0+)?|n|no|f|false|nein|nee|nej|falsch|onwaar|non|faux|n[aã]o|falso)$"


def recognise_flags(values: pa.Array) -> pa.Array:
    """True, false, or NULL for anything else."""
    yes, no = pc.match_substring_regex(values, _YES), pc.match_substring_regex(values, _NO)
    return pc.if_else(pc.or_(yes, no), yes, None)


def read_flags(column: TextColumn) -> pa.Array:
    return column.spread(recognise_flags(column.values), "yes or no (1/0, true/false)")
