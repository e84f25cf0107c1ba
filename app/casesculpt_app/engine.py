"""The heavy part of the engine, loaded name by name on first use.

scikit-learn, numba and pandas take seconds to import, and neither the window nor `--help` may wait for them.
So the app writes `engine.run(...)`, and quotes annotations: "engine.Run". To add a name, import it below.
"""

# ruff: noqa: F401
import ast
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from casesculpt.arrays import Ints
    from casesculpt.compress import exports, reports
    from casesculpt.compress.checking import Check
    from casesculpt.compress.exports import ROLES, deletion_steps, roles
    from casesculpt.compress.inspection import Worth, history, influence_matrix
    from casesculpt.compress.model_file import load_model, require_room_for_model
    from casesculpt.compress.reports import all_notes, time_text
    from casesculpt.compress.runs import Run, prepare, run
    from casesculpt.compress.trace import Measures
    from casesculpt.data.correcting import corrected_table
    from casesculpt.data.dataset import Dataset
    from casesculpt.data.finding import locate, read_chunks
    from casesculpt.data.interpreting import interpret
    from casesculpt.data.quantities import Quantities
    from casesculpt.data.sources import Sources
    from casesculpt.data.target import Target
    from casesculpt.data.weights import read_weights
    from casesculpt.experiments.gallery import Gallery, KeptMap, Panel, gallery
    from casesculpt.experiments.gathering import Data, gather, require_not_an_input, suited
    from casesculpt.experiments.grid import run_grid
    from casesculpt.experiments.results import Results, band, brief, typical
    from casesculpt.experiments.sheets import Row, Sheet, SheetColumn, holds_many, write_sheets
    from casesculpt.experiments.tables import summary, tables
    from casesculpt.files.amounts import parse_either
    from casesculpt.files.cells import glimpse
    from casesculpt.files.folders import require_empty_folder
    from casesculpt.files.reading import sheet_names, table_from_text
    from casesculpt.files.table import Table
    from casesculpt.files.vectors import require_vector_suffix, with_file_of_vectors
    from casesculpt.files.writing import replacing, require_separate, require_table_suffix, write_rows
    from casesculpt.loading import from_arrays, load, to_predict
    from casesculpt.maps.opening import GOOD_ENOUGH, Judged, Mappable, best_view, quick_view
    from casesculpt.maps.picture import Paint
    from casesculpt.maps.projection import CurveProjection, Projection
    from casesculpt.maps.regions import Canvas, build_map
    from casesculpt.review.exports import (
        action_on,
        decisions_in,
        suffix_for,
        write_corrected,
        write_log,
        write_suspects,
    )
    from casesculpt.review.findings import Findings
    from casesculpt.scenes.compress import CompressScene, CompressScenes, Pairing, redrawn
    from casesculpt.scenes.dossiers import Dossier, Inquiry
    from casesculpt.scenes.exhibits import Exhibits
    from casesculpt.scenes.explanations import Explanation
    from casesculpt.scenes.naming import Naming
    from casesculpt.scenes.neighbourhood import SideBySide
    from casesculpt.scenes.profiles import Contrast, GroupProfile
    from casesculpt.scenes.review import ReviewScene, ReviewScenes, Sitting
    from casesculpt.scenes.scene import Scene, Words
    from casesculpt.scenes.sieve_words import ONE_LANE
    from casesculpt.scenes.stream import StreamScene, StreamScenes
    from casesculpt.scenes.timelines import curve_of_test_rows, run_track, stream_track
    from casesculpt.scenes.working import Support
    from casesculpt.space.base import Space
    from casesculpt.space.encoders.choosing import Download, downloads_for, encoders_of, fetch_models
    from casesculpt.stream.footprint import MOST_CASES
    from casesculpt.stream.frames import Lane
    from casesculpt.stream.opening import Opening, reading_notes
    from casesculpt.stream.ordering import require_streamable
    from casesculpt.stream.passes import one_pass, whole_table
    from casesculpt.stream.replays import Replay, replay, require_replayable
    from casesculpt.stream.trace import Series, StreamTrace
    from casesculpt.teaching.capturing import captured
    from casesculpt.teaching.contest import Contest, Hand
    from casesculpt.teaching.evidence import Board
    from casesculpt.teaching.guessing import Round, rounds_of, score_text
    from casesculpt.teaching.staging import Staged, Stagehand
    from casesculpt.warming import warm_up
    from casesculpt.workspace import Workspace, open_workspace, save_workspace
else:

    def __getattr__(name: str) -> Any:
        if name not in _homes():
            raise AttributeError(name)
        return getattr(__import__(_homes()[name], fromlist=[name]), name)


@cache
def _homes() -> dict[str, str | None]:
    nodes = ast.walk(ast.parse(Path(__file__).read_bytes()))
    return {
        name.name: node.module for node in nodes if isinstance(node, ast.ImportFrom) for name in node.names
    }
