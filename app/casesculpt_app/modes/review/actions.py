"""What Review adds to the menus. Its page and its state are made only when it is first shown."""

from collections.abc import Callable
from typing import Any

from casesculpt_app.state.workbench import Workbench
from casesculpt_app.widgets.actions import Action, Entry


def edit_entries(bench: Workbench) -> list[Entry]:
    def deciding(title: str, key: str, name: str) -> Action:
        return Action(
            title, lambda: getattr(bench.review, name)(), key, lambda: bench.review.in_hand, mode="review"
        )

    return [
        deciding("&Fix the row", "F", "fix"),
        deciding("&Keep the row", "K", "keep"),
        deciding("&Drop the row", "D", "drop"),
        deciding("&Skip the row", "S", "skip"),
        deciding("&Take back the decision", "U", "reopen"),
    ]


def export_entries(bench: Workbench, page: Callable[[], Any]) -> list[Entry]:
    def has_decisions() -> bool:
        return bool(bench.library.ledger.decisions or bench.library.corrections)

    return [
        Action("C&orrected table…", lambda: page().save_corrected(), when=has_decisions),
        Action("&Log of the changes…", lambda: page().save_log(), when=has_decisions),
        Action(
            "&Ranked suspects…", lambda: page().save_suspects(), when=lambda: bench.review.now, mode="review"
        ),
    ]
