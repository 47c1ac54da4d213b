"""A network as an HTML page."""

from collections.abc import Mapping
from typing import Any, TypeAlias

History: TypeAlias = Mapping[str, Any]
