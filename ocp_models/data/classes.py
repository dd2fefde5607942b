"""Named classes of segments, such as places of articulation."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ocp_models.arrays import Bools
from ocp_models.data.inventory import Inventory


@dataclass(frozen=True, eq=False)
class Classes:
    """Each class's segments, by its name. Classes may overlap."""

    members: Mapping[str, tuple[str, ...]]

    def membership(self, inventory: Inventory) -> Bools:
        """(classes, segments + 1). The last column, which `PAD` picks, is in no class."""
        matrix = np.zeros((len(self.members), len(inventory) + 1), bool)
        for row, (name, segments) in zip(matrix, self.members.items(), strict=True):
            for segment in segments:
                if segment not in inventory.codes:
                    raise inventory.unknown(segment, f"the class '{name}'")
                row[inventory.codes[segment]] = True
        return matrix
