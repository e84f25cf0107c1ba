"""`casesculpt describe`: how a table is read, as the import view shows it."""

from casesculpt.files.options import ImportOptions
from casesculpt_app import engine
from casesculpt_app.commands.console import Json, print_aligned, print_json, printable
from casesculpt_app.commands.importing import File, with_import_options

_MOST_CLASSES = 40


@with_import_options
def describe(file: File, options: ImportOptions, as_json: Json = False) -> None:
    """Show how a table is read: each column's type and role, the classes, and what is left out."""
    dataset = engine.load(file, options=options, download=False)
    if as_json:
        print_json(dataset.describe())
    else:
        _print_report(dataset)


def _print_report(dataset: "engine.Dataset") -> None:
    print(f"{dataset.name}: {len(dataset):,} rows, {len(dataset.columns):,} columns\n")
    rows = [
        (str(c.index + 1), c.name, c.kind, c.role, f"{c.missing:,}" if c.missing else "")
        for c in dataset.columns
    ]
    print_aligned([("#", "Column", "Type", "Role", "Missing"), *rows])
    counts = [(label, f"{count:,}") for label, count in dataset.class_counts.items()]
    if counts:
        print()
        print_aligned([(f"Class ({dataset.target_column})", "Rows"), *counts[:_MOST_CLASSES]])
        if len(counts) > _MOST_CLASSES:
            print(f"and {len(counts) - _MOST_CLASSES:,} more")
    if dataset.is_numeric:
        print(f"\n{dataset.outcome_text}")
    if dataset.notes:
        print("", *map(printable, dataset.notes), sep="\n")
