"""A network as the text of a file, and back; and as an object of another library."""

import os
from typing import TypeAlias

FilePath: TypeAlias = str | os.PathLike[str]
