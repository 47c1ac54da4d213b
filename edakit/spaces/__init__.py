"""What is searched."""

from edakit.spaces.categorical import Binary, Categorical, Space

__all__ = ["Binary", "Categorical", "Space"]
