"""Review mode: find the wrong labels, decide on each, and take the table back."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from casesculpt.arrays import Floats
from casesculpt.space.views import View
from casesculpt_app import engine
from casesculpt_app.modes.page import TABLE_KINDS, Page
from casesculpt_app.modes.review.case_card import CaseCard
from casesculpt_app.modes.review.listing import Listing
from casesculpt_app.state.reviewing import LISTS
from casesculpt_app.state.workbench import Workbench
from casesculpt_app.widgets.controls import Choice, Line, button, field, label
from casesculpt_app.widgets.data_picker import DataPicker
from casesculpt_app.widgets.layouts import ACROSS, DOWN, STRETCH, column, split
from casesculpt_app.widgets.map_card import MapCard
from casesculpt_app.widgets.map_view import inside
from casesculpt_app.widgets.pickers import ViewPicker
from casesculpt_app.widgets.staging import Staging
from casesculpt_app.widgets.theme import px

_KINDS = (
    "Suspect label or value: the other rows would give it another. Copies disagree: a row with the same "
    "features has another. Unlike any other: it lies far from every other row."
)


class ReviewPage(Page):
    def __init__(self, bench: Workbench, parent: QWidget) -> None:
        super().__init__(bench, review := bench.review, parent)
        self.review, self.viewing, self.playback = review, (viewing := review.viewing), None
        self.picker, self.stage = DataPicker(bench.library), MapCard(viewing, Line("warning"))
        self.card, self.listing = CaseCard(review), Listing(review)
        self.kind = Choice("Show", {}, review.show_list)
        self.only_class = Choice("Only", {}, lambda code: review.show_list(only_class=code))
        self.view = ViewPicker("How the rows are laid out on the map.", viewing.set_view)
        self.caution = label(role="muted", wrap=True)
        self.caution.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.stage.above.addWidget(self.caution)
        self.stage.map.natural_height = 380
        hint = "The whole table, in its own format, with your fixes and without the dropped rows"
        self.save_table = button("Save corrected table…", self.save_corrected, hint)
        self.save_changes = button("Save log of changes…", self.save_log, "A line for each decision")
        self.staging = Staging(self.stage)
        self.listing.heading.addWidget(self.staging.button_for(self.listing))
        columns = split(ACROSS, {split(DOWN, {self.stage: 450, self.listing: 215}): 624, self.card: 436})
        self.card.setMinimumWidth(px(330))
        filters = field("Show", self.kind, _KINDS), field("Only", self.only_class)
        settings = column(
            self.picker, *filters, *self.view.parts, STRETCH, self.save_table, self.save_changes
        )
        self.setLayout(column(self.with_settings(settings, columns)))
        self.setFocusProxy(self.listing.table)

        self.stage.map.clicked.connect(self._click)
        self.stage.map.lassoed.connect(self._select_inside)
        self.stage.spoke.connect(self.caution.setText)
        review.changed.connect(self._follow)
        viewing.changed.connect(self._follow)
        self._follow()

    def figures(self) -> dict[str, QWidget]:
        return {"Map": self.stage, "Case": self.card, "List": self.listing}

    def save_corrected(self) -> None:
        if sources := self.bench.library.corrected:
            suffix = engine.suffix_for(sources.main) or ".txt"
            kinds = TABLE_KINDS if suffix == ".csv" else f"As it came (*{suffix});;{TABLE_KINDS}"
            if path := self.ask_path("Save the corrected table", f"corrected{suffix}", kinds):
                self.bench.writer.write(path, partial(engine.write_corrected, sources.main, path))

    def save_log(self) -> None:
        if (sources := self.bench.library.corrected) and (
            path := self.ask_path("Save the log", "changes.csv")
        ):
            self.bench.writer.write(path, partial(engine.write_log, sources.main, path))

    def save_suspects(self) -> None:
        if (now := self.review.now) and (path := self.ask_path("Save the ranked list", "suspects.csv")):
            self.bench.writer.write(path, lambda: engine.write_suspects(engine.Findings.of(now.data), path))

    def _follow(self) -> None:
        review, now, viewing = self.review, self.review.now, self.viewing
        lists = {
            name: title for name, title in LISTS.items() if name != "decided" or name == review.list_name
        }
        lists |= now.findings.titles if now else {}
        self.kind.set_options(
            {name: f"{title} · {review.left_in(name):,}" if now else title for name, title in lists.items()}
        )
        self.kind.show_value(review.list_name)
        target = now.data.target if now else None
        groups = dict(enumerate(target.group_names if target else []))
        self.only_class.set_options({-1: f"Any {target.noun if target else 'class'}", **groups})
        self.only_class.show_value(review.only_class)
        view = viewing.view or (viewing.projection.view if viewing.projection else View("pca"))
        self.view.show_view(view, self.bench.library.dataset)
        for each in (self.save_table, self.save_changes):
            each.setEnabled(bool(now and now.tally()))

    def _click(self, point: Floats) -> None:
        if (row := self.stage.row_at(point)) is not None:
            self.review.select([row])

    def _select_inside(self, corners: Floats) -> None:
        """Those of the list that lie in the loop, or if there are none, all that do."""
        if scene := self.viewing.scene:
            listed, rows = (
                each[inside(scene.projection.xy[each], corners)]
                for each in (scene.now.listed, scene.plotted())
            )
            self.review.select((listed if len(listed) else rows).tolist())
