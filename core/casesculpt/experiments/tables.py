"""An experiment's results as tables: the paper's Tables 3 and 4, its Figure 2, and what lies behind them."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

from casesculpt.experiments.design import CONTROL, ENERGY_COMPRESS, predictor_label, selector_label
from casesculpt.experiments.results import Results, gain, paired_p, spread, typical
from casesculpt.experiments.sheets import Row, Sheet, SheetColumn
from casesculpt.experiments.trials import Trial

_PREDICTOR, _DATA = SheetColumn("predictor", "Predictor"), SheetColumn("data", "Data")
_RUNS = SheetColumn("runs", "Runs", "count")
_BEFORE = SheetColumn("before", "Before", "share", "Test accuracy with every case.")
_AFTER = SheetColumn("after", "After", "share", "Test accuracy with the kept cases.")
_GAIN = SheetColumn("gain", "Gain", "points", "Test accuracy after, less before, in percentage points.")
_KEPT = SheetColumn("kept", "Kept", "share", "The share of the cases that is kept.")
_BALANCED = "The mean of the classes' recalls."
_P = SheetColumn(
    "p", "p, vs all cases", "p", "Paired t-test of the accuracy after against before, over all runs."
)


def _deviation(column: SheetColumn) -> SheetColumn:
    hint = f"{column.title}: standard deviation over the data sets, or with one set, over its splits."
    return SheetColumn(f"{column.key}_sd", f"{column.title} SD", "deviation", hint)


def _row(predictor: str, trials: Sequence[Trial], selector: str = ENERGY_COMPRESS, **more: Any) -> Row:
    measures: dict[str, Callable[[Trial], float]] = {
        "before": lambda t: t.before.accuracy,
        "after": lambda t: t.after[selector].accuracy,
        "gain": lambda t: gain(t, selector),
        "kept": lambda t: t.after[selector].kept,
        "error_before": lambda t: t.before.error,
        "error_after": lambda t: t.after[selector].error,
        "balanced_before": lambda t: t.before.balanced,
        "balanced_after": lambda t: t.after[selector].balanced,
    }
    names = {"predictor": predictor_label(predictor), "selector": selector_label(selector)}
    values = {**names, **more, "runs": len(trials), "p": paired_p([gain(t, selector) for t in trials])}
    for key, measure in measures.items():
        values[key], values[f"{key}_sd"] = spread(trials, measure)
    return Row(values, typical(trials))


def _with_all_cases(like: Row) -> Row:
    values = like.values | {"selector": "All cases", "kept": 1.0, "gain": 0.0}
    before = {name.replace("before", "after"): value for name, value in values.items() if "before" in name}
    return Row(values | before | dict.fromkeys(("gain_sd", "kept_sd", "p", "p_ec"), math.nan), like.cell)


def selectors_table(results: Results) -> Sheet:
    rows = []
    for predictor in results.design.predictors:
        trials = results.of(predictor)
        for name in results.design.selectors:
            behind = [gain(t, name) - gain(t) for t in trials if name != ENERGY_COMPRESS]
            row = _row(predictor, trials, name, p_ec=paired_p(behind))
            rows.append(replace(row, stands_out=name == ENERGY_COMPRESS))
        rows.append(_with_all_cases(rows[-1]))
    columns = (
        _PREDICTOR, SheetColumn("selector", "Selector"), _GAIN, _deviation(_GAIN), _KEPT, _deviation(_KEPT),
        _AFTER, SheetColumn("balanced_after", "Balanced", "share", _BALANCED), _P,
        SheetColumn("p_ec", "p, vs EC", "p", "Paired t-test of the accuracy against EnergyCompress's."),
        _RUNS,
    )  # fmt: skip
    note = "Gain in held-out accuracy, in points, and cases kept. Splits share rows, so p-values run low."
    return Sheet("Table 3: each selector with each predictor", note, columns, rows)


def accuracy_table(results: Results) -> Sheet:
    rows = [_row(name, results.of(name)) for name in results.design.predictors]
    columns = (
        _PREDICTOR, _BEFORE, _deviation(_BEFORE), _AFTER, _deviation(_AFTER), _P,
        SheetColumn("balanced_before", "Balanced before", "share", _BALANCED),
        SheetColumn("balanced_after", "Balanced after", "share", _BALANCED), _KEPT, _RUNS,
    )  # fmt: skip
    note = "Held-out accuracy: the stop rule picks the step without seeing the test rows."
    return Sheet("Table 4: before and after EnergyCompress", note, columns, rows)


def _transfer(
    results: Results, kind: str, figure: Callable[[list[Trial], str], float]
) -> tuple[list[SheetColumn], list[Row]]:
    names, rows = results.design.predictors, []
    for chooser in names:
        trials = results.of(chooser)
        figures = {name: figure([t for t in trials if name in t.transfer], name) for name in names}
        rows.append(Row({"selected_with": predictor_label(chooser), **figures}, typical(trials)))
    predicting = (SheetColumn(name, predictor_label(name), kind) for name in names)
    return [SheetColumn("selected_with", "Selected with"), *predicting], rows


def transfer_table(results: Results) -> Sheet:
    matrix = _transfer(results, "share", lambda trials, name: spread(trials, lambda t: t.transfer[name]).mean)
    note = "Held-out accuracy when EnergyCompress selects for the row's predictor, and the column's predicts."
    return Sheet("Figure 2: select with one, predict with another", note, *matrix)


def transfer_tests(results: Results) -> Sheet:
    own = {t.cell: t.after[ENERGY_COMPRESS].accuracy for t in results.trials}

    def p_value(trials: list[Trial], name: str) -> float:
        pairs = [(t, t.cell._replace(predictor=name)) for t in trials if t.cell.predictor != name]
        return paired_p([t.transfer[name] - own[twin] for t, twin in pairs if twin in own])

    note = "Paired t-test of each accuracy against that of the cases selected for the column's own predictor."
    return Sheet("Figure 2: paired tests", note, *_transfer(results, "p", p_value))


def learning_table(results: Results) -> Sheet:
    def row(name: str, trials: list[Trial], place: int, learnt: str, compressed: str) -> Row:
        def gained(trial: Trial) -> float:
            return trial.learning[place].accuracy - trial.learning[0].accuracy

        values = {"predictor": predictor_label(name), "similarity": learnt, "cases": compressed}
        figures = {
            "gain": spread(trials, gained).mean,
            "p": paired_p([*map(gained, trials)] if place else []),
        }
        for key, part in (
            ("after", "accuracy"),
            ("balanced", "balanced"),
            ("error", "error"),
            ("kept", "kept"),
        ):
            figures[key] = spread(
                trials, partial(lambda part, t: getattr(t.learning[place], part), part)
            ).mean
        return Row({**values, **figures, "runs": len(trials)}, None, stands_out=place == 3)

    rows = [
        row(name, trials, place, *choices)
        for name in results.design.predictors
        if (trials := [trial for trial in results.of(name) if trial.learning])
        for place, choices in enumerate(product(("As given", "Learnt"), ("All", "Compressed")))
    ]
    columns = (
        _PREDICTOR, SheetColumn("similarity", "Similarity"), SheetColumn("cases", "Cases"),
        SheetColumn("after", "Accuracy", "share", "On the test rows."),
        SheetColumn("gain", "Gain", "points", "Over all cases with the similarity as given."),
        SheetColumn("balanced", "Balanced", "share", _BALANCED), _KEPT,
        SheetColumn("p", "p, vs neither", "p", "Paired t-test against the first row."), _RUNS,
    )  # fmt: skip
    note = "Held-out accuracy with each off and on. The similarity is learnt from all the training rows."
    return Sheet("Similarity learning and compression: do they add up?", note, columns, rows)


def _best_gain(curve: str, trial: Trial) -> float:
    return float(trial.curves[curve].accuracy.max()) - trial.before.accuracy


def _best_size(curve: str, trial: Trial) -> float:
    return float(trial.curves[curve].kept[trial.curves[curve].best])


def bounds_table(results: Results) -> Sheet:
    rows = []
    for name in results.design.predictors:
        trials = results.of(name)
        figures = {
            f"{curve}_{key}": spread(trials, partial(measure, curve)).mean
            for curve in (ENERGY_COMPRESS, CONTROL)
            for key, measure in (("bound", _best_gain), ("kept", _best_size))
        }
        rows.append(_row(name, trials, ENERGY_COMPRESS, **figures))
    columns = (
        _PREDICTOR, SheetColumn("gain", "Held-out gain", "points", "The result."), _KEPT,
        SheetColumn("ec_bound", "Best-on-test gain", "points", "EnergyCompress, at its best step."),
        SheetColumn("ec_kept", "Kept there", "share"),
        SheetColumn("random_bound", "Random, best-on-test", "points", "Random deletion, at its best step."),
        SheetColumn("random_kept", "Random, kept there", "share"), _RUNS,
    )  # fmt: skip
    note = (
        "Not a result: picking the step on the test rows flatters any order of deletion, even a random one."
    )
    return Sheet("Upper bound: the step picked on the test rows", note, columns, rows)


def data_table(results: Results) -> Sheet:
    rows = [
        _row(name, trials, data=title)
        for data, title in enumerate(results.names)
        for name in results.design.predictors
        if (trials := results.of(name, data))
    ]
    columns = (_DATA, _PREDICTOR, _BEFORE, _AFTER, _GAIN, _deviation(_GAIN), _KEPT, _P, _RUNS)
    note = "EnergyCompress's held-out accuracy, as a mean over the splits."
    return Sheet("Each data set", note, columns, rows)


def runs_table(results: Results) -> Sheet:
    design, rows = results.design, []
    for t in results.trials:
        values = {
            "data": results.names[t.cell.data], "predictor": predictor_label(t.cell.predictor),
            "seed": design.seed + t.cell.split, "cases": t.cases, "test_rows": t.test_rows,
            "before": t.before.accuracy, "after": t.after[ENERGY_COMPRESS].accuracy,
            "kept": t.after[ENERGY_COMPRESS].kept, **{name: t.after[name].accuracy for name in design.rivals},
        }  # fmt: skip
        rows.append(Row(values, t.cell))
    columns = (
        _DATA, _PREDICTOR, SheetColumn("seed", "Seed", "count"), SheetColumn("cases", "Cases", "count"),
        SheetColumn("test_rows", "Test rows", "count"), _BEFORE, _AFTER, _KEPT,
        *(SheetColumn(name, selector_label(name), "share", "Test accuracy.") for name in design.rivals),
    )  # fmt: skip
    note = "Held-out accuracy with every case, after EnergyCompress, and after each rival."
    return Sheet("Every run", note, columns, rows)


_MAKERS = {
    "table3": selectors_table, "table4": accuracy_table, "matrix": transfer_table,
    "matrix_tests": transfer_tests, "learning": learning_table, "upper_bound": bounds_table,
    "data_sets": data_table, "runs": runs_table,
}  # fmt: skip


def tables(results: Results) -> dict[str, Sheet]:
    """Each table by name. A sheet has `text()`, `markdown()` and `latex()`.

    Parameters:
        results: From `compare`.
    Example:
        >>> from casesculpt.experiments.results import Design, compare
        >>> tables(compare(["iris"], Design(predictors=("knn",), splits=2)))["table4"].title
        'Table 4: before and after EnergyCompress'
    """
    about = {"protocol": results.description, "data": tuple(results.names)}
    sheets = {name: replace(make(results), **about) for name, make in _MAKERS.items()}  # type: ignore[arg-type]
    if results.is_numeric:
        return {
            name: _for_numbers(sheet, name == "data_sets", len(results.data) == 1)
            for name, sheet in sheets.items()
        }
    return sheets


def _for_numbers(sheet: Sheet, is_by_set: bool, has_one_unit: bool) -> Sheet:
    """R² stands in for the accuracy, and the error for the balanced one wherever all rows share its unit."""

    def reworded(text: str) -> str:
        return re.sub("[aA]ccuracy", "R²", text)

    columns, hint = [], "The root of the mean squared error on the test rows, in the outcome's own unit."
    for column in sheet.columns:
        if not column.key.startswith("balanced"):
            columns.append(replace(column, title=reworded(column.title), hint=reworded(column.hint)))
        elif has_one_unit:
            key, title = column.key.replace("balanced", "error"), column.title.replace("Balanced", "Error")
            columns.append(SheetColumn(key, title, "figure", hint))
    if is_by_set:
        columns += [
            SheetColumn(f"error_{when}", f"Error {when}", "figure", hint) for when in ("before", "after")
        ]
    note = f"{reworded(sheet.note)} R² is the share of the variance that is explained."
    return replace(sheet, note=note if "R²" in reworded(sheet.note) else sheet.note, columns=columns)


def summary(results: Results) -> dict[str, Any]:
    """Everything as plain data. Accuracies, gains and sizes are shares from 0 to 1."""

    def plain(value: Any) -> Any:
        return None if isinstance(value, float) and math.isnan(value) else value

    rows = {
        name: [{column.key: plain(row.values[column.key]) for column in sheet.columns} for row in sheet.rows]
        for name, sheet in tables(results).items()
    }
    failures = [
        {"data": results.names[each.cell.data], "predictor": each.cell.predictor, "split": each.cell.split,
         "cause": each.cause}
        for each in results.failures
    ]  # fmt: skip
    setup = {**vars(results.design), "data": results.names}
    return {**setup, **rows, "failures": failures, "notes": results.notes}
