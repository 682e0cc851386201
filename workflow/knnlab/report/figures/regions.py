"""The class that a model of two features gives each place."""

from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array

from knnlab.backend.choice import Backend
from knnlab.model_selection.fitted_model import FittedModel
from knnlab.report.figures.style import DARK_GREY, colour_of


def shade(axes: Any, model: FittedModel, side: int) -> None:
    """Over the axes as they stand. The borders are lines, which hold in grey too."""
    extent = (*axes.get_xlim(), *axes.get_ylim())
    side = max(
        20, min(side, int((4e6 / max(model.selected.first.k, len(model.target.classes))) ** 0.5))
    )
    centres = (np.arange(side) + 0.5) / side
    x, y = np.meshgrid(*(low + (high - low) * centres for low, high in (extent[:2], extent[2:])))
    predicted = model.predict(np.column_stack([x.ravel(), y.ravel()]), Backend()).y_pred.reshape(
        side, side
    )
    colours = to_rgba_array(list(map(colour_of, range(len(model.target.classes)))), alpha=0.13)
    axes.imshow(colours[predicted], extent=extent, origin="lower", aspect="auto", zorder=0)
    present = np.unique(predicted)
    for own in present[1:] if len(present) <= 30 else ():
        axes.contour(x, y, predicted == own, [0.5], colors=DARK_GREY, linewidths=0.5, zorder=0.5)
