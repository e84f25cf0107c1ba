"""The data that every mode works on. A table that is refused leaves the last one loaded."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from casesculpt.data.catalogue import BUILT_IN
from casesculpt.errors import InputError
from casesculpt.files.options import NO_CLASS, ImportOptions
from casesculpt_app import engine
from casesculpt_app.state.drafting import Draft
from casesculpt_app.state.ledger import Ledger
from casesculpt_app.state.workers import Worker

if TYPE_CHECKING:
    from casesculpt.data.dataset import Decisions


class Offer(NamedTuple):
    """A download that waits for the user's word."""

    title: str
    accept: Callable[[], None]


class Library(QObject):
    changed = Signal()
    overruled = Signal(object)
    """Rows that are about to be decided, so that no correction may hold for them any more."""
    refused = Signal(str, object)
    """The cause, and the data set if it could be read but not used; or a question, and an `Offer`."""

    def __init__(
        self, parent: QObject, vet: Callable[["engine.Dataset"], None], may_replace: Callable[..., bool]
    ) -> None:
        """`vet` raises InputError for data that cannot be used. `may_replace` asks about unsaved edits."""
        super().__init__(parent)
        self.vet, self.may_replace = vet, may_replace
        self.needs_outcome: Callable[[], bool] = lambda: True
        self.sources: engine.Sources | None = None
        self.controls: dict[str, Any] = {}
        """Those of a generated set."""
        self.corrections: dict[int, str] = {}
        """The classes changed in Compress, on top of the ledger's. The other modes catch up when shown."""
        self.similarity: dict[str, Any] = {}
        """Compress's scaling, distance and weights, which Compare uses too."""
        self.ledger, self.draft = Ledger(self), Draft(self)
        self._reviewed: tuple[object, engine.Sources | None] = None, None
        self._corrected: engine.Sources | None = None
        self.worker = Worker(self)

    @property
    def dataset(self) -> "engine.Dataset | None":
        return self.sources.main if self.sources else None

    @property
    def corrected(self) -> "engine.Sources | None":
        """With the decisions and the corrections. It is the same object for as long as they stay the same."""
        known, sources = self._corrected, self.reviewed
        changes = sources.main.changes_among(self.corrections) if sources else {}
        if known is None or known.as_reviewed is not sources or known.main.corrections != changes:
            self._corrected = sources and sources.corrected(changes)
        return self._corrected

    @property
    def reviewed(self) -> "engine.Sources | None":
        (decisions, known), sources = self._reviewed, self.sources
        if known is None or known.as_read is not sources or decisions is not self.ledger.decisions:
            self._reviewed = self.ledger.decisions, sources and sources.reviewed(self.ledger.decisions)
        return self._reviewed[1]

    def decide(self, decisions: "Decisions") -> None:
        """A correction that a decision overrules becomes a decision first, so that Undo brings it back."""
        earlier = {row: label for row, label in self.corrections.items() if row in decisions}
        self.overruled.emit(frozenset(decisions))
        self.ledger.decide(earlier)
        self.ledger.decide(decisions)

    def open(self, source: str, options: ImportOptions | None = None, **controls: Any) -> None:
        def read() -> "engine.Dataset":
            return guess(engine.load(source, options=options, download=False, **controls))

        guess = self._guesser()

        self.take(read, controls)

    def paste(self, text: str) -> None:
        def read() -> "engine.Dataset":
            return guess(engine.interpret(engine.table_from_text(text)))

        guess = self._guesser()

        self.take(read)

    def _guesser(self) -> Callable[["engine.Dataset"], "engine.Dataset"]:
        """Where the mode would refuse a table for having nothing to predict, a number is guessed at."""
        return (
            (lambda dataset: engine.to_predict(dataset)) if self.needs_outcome() else lambda dataset: dataset
        )

    def choose_target(self, target: str) -> None:
        if (dataset := self.dataset) is None:
            return

        def read() -> "engine.Dataset":
            roles = {
                name: role
                for name, role in dataset.options.roles.items()
                if role != "class" and name != target
            }
            return engine.interpret(
                dataset.table,
                replace(dataset.options, target=target, roles=roles, bins=None, outcome=None),
                dataset.source,
            )

        self.take(read, self.controls)

    def reinterpret(self, **changes: Any) -> None:
        """The same rows, compared in another way. Edits stay."""
        if (dataset := self.dataset) is not None:
            options = replace(dataset.options, target=dataset.target_column or NO_CLASS, **changes)
            read = partial(engine.interpret, dataset.table, options, dataset.source)
            self.take(read, self.controls, keeps_edits=True)

    def add_vectors(self, dataset: "engine.Dataset", path: str) -> None:
        def read() -> "engine.Dataset":
            table = engine.with_file_of_vectors(dataset.table.as_it_came(), path)
            return engine.interpret(table, replace(dataset.options, vectors=path), dataset.source)

        self.take(read)

    def offer_models(self) -> None:
        """For data that came with its vectors, when new rows need the model itself."""
        if (sources := self.sources) is not None:
            again = partial(self.adopt, sources, self.controls)
            work = partial(engine.downloads_for, sources.main, for_new_rows=True)
            self.worker.start(work, lambda downloads: self._offer(downloads, again), self._refuse)

    def _offer(self, downloads: "list[engine.Download]", then: Callable[[], None]) -> None:
        def fetch() -> None:
            self.worker.start(lambda: [each.fetch() for each in downloads], lambda _: then(), self._refuse)

        if not downloads:
            then()
            return
        models = " and ".join(f"{each.files.source} ({each.size})" for each in downloads)
        question = (
            f"Download {models} from the Hugging Face hub? This happens once. Your data is not sent anywhere."
        )
        self.refused.emit(question, Offer("Download", fetch))

    def take(
        self,
        read: Callable[[], "engine.Dataset"],
        controls: dict[str, Any] | None = None,
        keeps_edits: bool = False,
    ) -> None:
        """Read and vet a data set on the worker, and make it the current one."""
        if not (keeps_edits or self.may_replace()):
            self.refused.emit("", None)
            return
        vet, earlier = self.vet, self.sources

        downloads: list[engine.Download] = []

        def work() -> "engine.Sources | tuple[str, engine.Dataset]":
            dataset = read()
            try:
                vet(dataset)
            except InputError as error:
                return str(error), dataset
            dataset.cautions  # noqa: B018  (looks for copies and leaks here, off the GUI thread)
            downloads.extend(engine.downloads_for(dataset))
            others = (earlier.reference, earlier.test) if keeps_edits and earlier else ()
            return engine.Sources(dataset, *others)

        def done(result: "engine.Sources | tuple[str, engine.Dataset]") -> None:
            if isinstance(result, tuple):
                self.refused.emit(*result)
            elif downloads:
                self._offer([*downloads], partial(done, result))
                downloads.clear()
            elif keeps_edits or self.may_replace(again=True):
                self.adopt(result, controls)
            else:
                self.refused.emit("", None)

        self.worker.start(work, done, self._refuse)

    def attach(self, role: str, path: str | None) -> None:
        """Use another file as the "reference" or "test" set, or with no path, stop doing so."""
        if (sources := self.sources) is None:
            return

        def work() -> "engine.Sources":
            other = None if path is None else sources.main.read_like(path)
            return replace(sources, **{role: other})  # type: ignore[arg-type]

        self.worker.start(work, lambda changed: self.adopt(changed, self.controls), self._refuse)

    def adopt(self, sources: "engine.Sources", controls: dict[str, Any] | None = None) -> None:
        self.worker.cancel()
        if not sources.main.has_rows_of(self.dataset):
            self.corrections = {}
            self.ledger.begin(sources.main.decisions)
            self.draft.begin()
        sources = sources.as_read
        entry = BUILT_IN.get(sources.main.source or "")
        self.sources, self.controls = sources, {**entry.controls, **(controls or {})} if entry else {}
        self.changed.emit()

    def clear(self) -> None:
        self.worker.cancel()
        self.sources, self.controls, self.corrections = None, {}, {}
        self.ledger.begin({})
        self.draft.begin()
        self.changed.emit()

    def _refuse(self, error: InputError) -> None:
        self.refused.emit(str(error), None)
