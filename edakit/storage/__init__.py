"""What outlives a process: safe files, the state of a run, and the identity of a problem."""

from edakit.storage.description import fingerprint
from edakit.storage.files import atomic_write, check_writable
from edakit.storage.identity import Identity
from edakit.storage.spreadsheet import BLANKS, byte_order_mark, field, guard, is_formula
from edakit.storage.tags import Migration, stored

__all__ = [
    "BLANKS",
    "Identity",
    "Migration",
    "atomic_write",
    "byte_order_mark",
    "check_writable",
    "field",
    "fingerprint",
    "guard",
    "is_formula",
    "stored",
]
