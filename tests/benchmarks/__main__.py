"""`./run bench [PART...]`: time everything, and print Markdown tables. Each part has its own process."""

import subprocess
import sys
from importlib import import_module

PARTS = (
    "targets",
    "engine",
    "rivals",
    "streams",
    "opening",
    "commands",
    "window",
    "media",
    "review",
    "regression",
    "pages",
)
REPORTS = {
    **{name: name for name in ("accuracy", "learning", "encoders")},
    "suspects": "review",
    "errors": "regression",
}


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def print_part(name):
    print(
        f"\n### {name.title()}\n\n| Feature | Input | Time | Peak MB | Against | Note |\n" + "|---" * 6 + "|"
    )
    for row in import_module(f"tests.benchmarks.{name}").measure():
        against = f"{row['seconds'] / row['peer_seconds']:.2g}× {row['peer']}" if "peer" in row else ""
        peak = f"{row['peak_mb']:,.0f}" if "peak_mb" in row else ""
        cells = (row["feature"], row["input"], duration(row["seconds"]), peak, against, row.get("note", ""))
        print("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |", flush=True)


if __name__ == "__main__":
    names = sys.argv[1:] or PARTS
    if len(names) == 1 and names[0] in REPORTS:
        import_module(f"tests.benchmarks.{REPORTS[names[0]]}").report()
    elif len(names) == 1:
        print_part(names[0])
    else:
        sys.exit(
            max(subprocess.run([sys.executable, "-m", "tests.benchmarks", name]).returncode for name in names)
        )
