"""Loading the artifacts that several steps read."""

from functools import cache, lru_cache, partial

from knnlab.methods.candidates import DistanceSpec
from knnlab.model_selection.data import LabelledData
from knnlab.model_selection.preprocessing import FittedPreprocessing, KeptRows, TrainingTotals
from knnlab.model_selection.split_maps import SplitMaps
from knnlab.model_selection.split_scalers import SplitScalers
from knnlab.model_selection.split_search import GetNeighbours, SplitNeighbours
from knnlab.model_selection.splits import Splits
from knnlab.pipeline.steps import stored_neighbours
from knnlab.pipeline.steps.labelled_data import load_all_data, load_labels, load_splits, load_target
from knnlab.preprocess.scaling import Scaler
from knnlab.records.tuning import SELECTION_FILE, NormalizeSettings, SearchSettings, Selection
from knnlab.search.neighbours import Neighbours
from knnlab.store import arrays
from knnlab.store.artifact import Artifact
from knnlab.store.records import load_record, read_settings


def load_scalers(data: LabelledData, normalize: Artifact) -> SplitScalers:
    """Load the scalers that a `normalize` task fitted to this data."""
    scaling = read_settings(normalize, NormalizeSettings).scaling
    return SplitScalers(data, scaling, arrays.load(normalize, Scaler))


def load_preprocessing(
    data: LabelledData, splits: Splits, distance: DistanceSpec, stages: dict[str, Artifact]
) -> FittedPreprocessing:
    """Load the stages that have been fitted: `normalize`, and any `transform` and `edit`."""
    data = data.encoded_by(distance.encoder)
    return FittedPreprocessing(
        data,
        splits,
        distance,
        scalers=load_scalers(data, stages["normalize"]),
        maps=arrays.load(stages["transform"], SplitMaps) if "transform" in stages else None,
        kept=arrays.load(stages["edit"], KeptRows) if "edit" in stages else None,
    )


def get_stages(
    inputs: dict[str, Artifact], names: tuple[str, ...], distance_number: int
) -> dict[str, Artifact]:
    """Return those of one distance's preprocessing stages that are among the inputs, by name."""
    roles = {name: f"{name}/{distance_number}" for name in names}
    return {name: inputs[role] for name, role in roles.items() if role in inputs}


def load_neighbours(search: Artifact, window: float | None) -> Neighbours:
    """Load a search's neighbours. If several DTW windows share it, take those of any `window`."""
    neighbours = stored_neighbours.load(search)
    windows = read_settings(search, SearchSettings).windows
    if windows and window is not None:
        return neighbours.take_every(windows.index(window), len(windows))
    return neighbours


def make_neighbour_loader(
    inputs: dict[str, Artifact], distances: list[DistanceSpec]
) -> GetNeighbours:
    """Return a function that loads the input `neighbours/n` for the distance at position n.

    Only the last neighbours that were asked for are kept, as they can be large. An estimate that
    needs the rows' coordinates also reads the inputs `normalize/n` and any `transform/n`.
    """
    y = load_labels(inputs["ingest"])
    target = load_target(inputs["ingest"])
    positions = {distance: position for position, distance in enumerate(distances)}
    get_data = cache(partial(load_all_data, inputs))

    @lru_cache(maxsize=1)
    def get_preprocessing(distance: DistanceSpec) -> FittedPreprocessing:
        stages = get_stages(inputs, ("normalize", "transform"), positions[distance])
        return load_preprocessing(get_data(), load_splits(inputs["splits"]), distance, stages)

    @lru_cache(maxsize=1)
    def load(distance: DistanceSpec) -> SplitNeighbours:
        search = inputs[f"neighbours/{positions[distance]}"]
        return SplitNeighbours(
            load_neighbours(search, distance.window),
            arrays.load(search, TrainingTotals),
            y,
            target,
            partial(get_preprocessing, distance),
        )

    return load


def load_selection(select: Artifact) -> Selection:
    """Load the models that a `select` task selected."""
    return load_record(select, SELECTION_FILE, Selection)
