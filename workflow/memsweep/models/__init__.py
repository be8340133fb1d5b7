"""The programming models: one entry each."""

from memsweep.models.base import Context, Missing, Model, NeedsGpu, Recipe
from memsweep.models.cpu import Cpu
from memsweep.models.hip import Hip

MODELS: dict[str, Model] = {
    model.name: model
    for model in (
        Hip(),
        Cpu(),
    )
}

__all__ = ["MODELS", "Context", "Missing", "Model", "NeedsGpu", "Recipe"]
