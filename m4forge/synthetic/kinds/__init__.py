"""The kinds of object, one function each. Importing a module registers its kinds."""

from m4forge.synthetic.kinds import buildings, characters, household, vehicles
from m4forge.synthetic.kinds.base import KINDS, Kind

__all__ = ["KINDS", "Kind", "buildings", "characters", "household", "vehicles"]
