"""Every sentence and number of the inspector, against fitting the predictor afresh."""

import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

from casesculpt import Settings, View, load, run
from casesculpt.maps.picture import Paint
from casesculpt.maps.regions import Canvas
from casesculpt.predictors.registry import PREDICTORS
from casesculpt.predictors.scoring import losses
from casesculpt.scenes.compress import CompressScenes
from casesculpt.scenes.selection import BEATS, RUSH, Selection, Wish
from casesculpt.words import figure, percent, signed

PAINT = Paint(np.zeros((9, 3)), np.ones(3), np.zeros(3), 0.1, 0.3, np.linspace((255, 0, 0), (0, 0, 255), 256))
EVERY_RUN = pytest.mark.parametrize(
    ("predictor", "recipe"), [(name, recipe) for name in PREDICTORS for recipe in ("recommended", "paper")]
)


def birds(rows=28):
    rng, kinds = np.random.default_rng(3), np.array(["wren", "tit", "jay"])[np.arange(rows) % 3]
    wing, beak = (rng.normal(np.arange(rows) % 3 * apart).round(3) for apart in (1.6, 0.7))
    return load(pd.DataFrame({"wing": wing, "beak": beak, "kind": kinds}), target="kind")


def scenes_of(result):
    scenes = CompressScenes(result, projection := result.project(View()))

    def at(step, rows=(), question="worth", **more):
        wish = Wish(frozenset({"influence"}), Selection.of(rows), question, **more)
        return scenes.at(step, Canvas(projection.bounds, (60, 40), PAINT), wish, True)

    return at


@cache
def small_run(predictor, recipe):
    return run(birds(), Settings(predictor, k=3, recipe=recipe, similarity="given", stop=8), until=5)


class Afresh:
    """The definitions, through nothing but the predictor's own `energies` and `predict_proba`."""

    def __init__(self, result):
        self.run, self.problem, self.y = result, result.problem, result.target.y
        self.weights = dict(zip(result.references.tolist(), result.trace.weights(), strict=True))
        self.model = cache(lambda rows: self.problem.predictor.keeping(np.isin(result.train, rows)))

    def used(self, kept, row):
        case = self.run.case_of[row]
        is_left_out = case >= 0 and self.problem.own_rows(np.array([case]))[0] >= 0
        return tuple(each for each in kept if not (is_left_out and each == row))

    def ask(self, kept, row, what):
        return getattr(self.model(self.used(kept, row)), what)(self.run.X[[row]])[0]

    def scaled(self, kept, row):
        if self.problem.predictor.gives_shares:
            return -self.ask(kept, row, "predict_proba")
        return self.ask(kept, row, "energies") / len(self.used(kept, row)) ** 2

    def gap(self, kept, row, scaled=None):
        scaled = self.problem.recipe.scaled if scaled is None else scaled
        values = self.scaled(kept, row) if scaled else self.ask(kept, row, "energies")
        return values[self.y[row]] - np.delete(values, self.y[row]).min()

    def loss(self, gap):
        return float(losses(np.array(gap), self.problem.scoring.shape))

    def is_right(self, kept, row):
        return self.ask(kept, row, "answers") == self.y[row]

    @property
    def clear_gap(self):
        gaps = np.abs([self.gap(self.run.cases, row, True) for row in self.weights])
        return 1 if self.problem.predictor.gives_shares else np.median(gaps[gaps > 0])

    def unit(self, kept):
        gap = self.clear_gap
        if not self.problem.recipe.scaled:
            spreads = [
                (np.ptp(self.ask(kept, row, "energies")), np.ptp(self.scaled(kept, row)))
                for row in self.weights
            ]
            gap *= np.median([raw / scaled for raw, scaled in spreads if scaled > 1e-9])
        return len(self.weights) / (self.loss(gap) - self.loss(-gap))

    def parts(self, kept, case):
        rest, unit = [each for each in kept if each != case], self.unit(kept)
        return {
            row: (self.loss(self.gap(rest, row)) - self.loss(self.gap(kept, row))) * weight * unit
            for row, weight in self.weights.items()
        }

    def nearest(self, row, among):
        among = np.array([each for each in among if each != row])
        return among[self.run.space.distance(self.run.X[[row]], self.run.X[among])[0].argsort()].tolist()


def number_after(words, text):
    found = re.search(rf"{words} (\d+|none)", text)
    return int(found[1].replace("none", "0")) if found else 0


def value_of(text):
    return float(text.replace("−", "-").replace("≈ ", "").replace(",", ""))


@EVERY_RUN
def test_what_a_case_is_worth(predictor, recipe):
    result, step = small_run(predictor, recipe), 3
    twin, at, y = Afresh(result), scenes_of(result), result.target.y
    order = result.train[result.trace.events[:step]].tolist()
    for case in [*result.kept(step)[::3].tolist(), order[1]]:
        scene, is_gone = at(step, [case]), case in order
        said, kept = scene.explanation(), result.kept(1 if is_gone else step).tolist()
        parts, rest = twin.parts(kept, case), [each for each in kept if each != case]
        total, listed = (
            sum(parts.values()),
            dict(zip(said.bars.rows, said.bars.values, strict=True)) if said.bars else {},
        )
        assert said.title.startswith(f"#{case + 1} · {result.target.word(y[case])} · ")
        assert said.title.endswith("went at step 2") == is_gone
        assert said.standing[0].startswith(f"Competence {signed(scene.focus.worth.total)} predictions")
        assert scene.focus.worth.total == pytest.approx(total, abs=2e-3)
        if not is_gone:
            place = (bars := scene.bars()).place_of(case)
            assert bars.values[place] == pytest.approx(total, abs=2e-3)
            if scene.frame.doubted[case]:
                assert "in doubt" in said.standing[0] and scene.frame.doubted[bars.rows[:place]].all()
            else:
                is_stronger = scene.frame.doubted[bars.rows] & (bars.values >= bars.values[place])
                assert number_after("above", said.standing[0]) == place - is_stronger.sum()
        assert listed == pytest.approx({row: parts[row] for row in listed}, abs=1e-3)
        others = sum(map(value_of, re.findall(r"[+−]\d+\.?\d*", said.rest)))
        assert sum(listed.values()) + others == pytest.approx(total, abs=0.07)
        assert number_after("The", said.bars_title[0]) == len(listed)

        helped, harmed = (sum(sign * part > 0 for part in listed.values()) for sign in (1, -1))
        assert (number_after("help(?:s|ed)", said.sentence), number_after("harm(?:s|ed)", said.sentence)) == (
            helped,
            harmed,
        )
        assert ("next to nothing" in said.sentence) == (not listed)
        changes = [(twin.is_right(kept, row), twin.is_right(rest, row)) for row in parts]
        for word, change in (("wrong", (True, False)), ("right", (False, True))):
            found = re.search(rf"(\d+) (?:predictions? (?:would become|became) )?{word}", said.sentence)
            assert (int(found[1]) if found else 0) == changes.count(change)
        assert said.ringed == {
            row for row in parts if twin.ask(kept, row, "answers") != twin.ask(rest, row, "answers")
        }

        around, role = y[twin.nearest(case, result.cases)[:5]], said.sentence.split(". ")[0]
        if re.search("holds|typical|earns", role):
            assert total > 0 and helped
        if re.search("blurs|pulls|harder", role):
            assert total < 0 and harmed
        if "mislabelled" in role:
            assert (total < 0.005 or not helped) and (around != y[case]).all()
        if "border" in role:
            assert role.split()[-1] in result.target.labels[around[around != y[case]]]
        if "typical" in role:
            assert (around == y[case]).all()
        if "covers" in role:
            assert f"#{next(row for row in twin.nearest(case, kept) if y[row] == y[case]) + 1} is" in role

        table, nearest = scene.focus.beside, twin.nearest(case, result.kept(step))
        assert table.rows[:2] == [case, nearest[0]] and (not is_gone or table.rows[1:] == nearest[:3])
        for line, column in enumerate(table.columns):
            values = result.dataset.values[:, column.index]
            assert [*map(value_of, table.cells(line))] == pytest.approx(values[table.rows], abs=0.006)
            apart = abs(values[table.rows] - values[case]) / values[result.train].std(ddof=1)
            assert (table.differs(line) == (apart >= 0.5)).all()


@EVERY_RUN
def test_how_a_row_is_predicted(predictor, recipe):
    result, step = small_run(predictor, recipe), 3
    twin, at, y, kept = Afresh(result), scenes_of(result), result.target.y, result.kept(step).tolist()
    for row in [*result.test[:3].tolist(), *kept[:2]]:
        said, answer = at(step, [row], "prediction").explanation(), twin.ask(kept, row, "answers")
        if row in kept and result.problem.predictor.refits:
            assert "From the" in said.standing[0]
        assert said.sentence.startswith(
            f"{'Rightly' if answer == y[row] else 'Wrongly'} called {result.target.word(answer)}"
        )
        assert said.supports[0].code == answer and y[row] in [each.code for each in said.supports]
        shares, energies = (twin.ask(kept, row, what) for what in ("predict_proba", "energies"))
        for code, _, _, text in said.supports:
            if not result.problem.predictor.gives_shares:
                assert text == figure(energies[code])
            elif " of " in text:
                assert int(text.split()[0]) / int(text.split()[-1]) == pytest.approx(shares[code], abs=1e-9)
            else:
                assert text == percent(round(shares[code], 9))
        assert len(said.bars) > 0
        if result.problem.predictor.local:
            voters = [row] * (row in twin.used(kept, row)) + twin.nearest(row, kept)
            assert said.bars.rows.tolist() == voters[: len(said.bars)]
            assert np.bincount(y[said.bars.rows], abs(said.bars.values), 3) == pytest.approx(shares, abs=1e-9)
            assert ((said.bars.values > 0) == (y[said.bars.rows] == y[row])).all()
        else:
            lead = twin.gap(kept, row, True)
            pushes = [
                twin.gap([each for each in kept if each != case], row, True) - lead for case in said.bars.rows
            ]
            assert said.bars.values * twin.clear_gap == pytest.approx(pushes, abs=1e-3)


@EVERY_RUN
def test_the_working_leads_from_the_votes_to_the_competence(predictor, recipe):
    result, step = small_run(predictor, recipe), 3
    twin, at, kept = Afresh(result), scenes_of(result), result.kept(step).tolist()
    for case in kept[::6]:
        scene = at(step, [case], "working")
        working, parts, rest = (
            scene.focus.working,
            twin.parts(kept, case),
            [each for each in kept if each != case],
        )
        row, texts = working.row, [stage.text for stage in working.stages(result, scene.naming)]
        numbers = [
            [*map(value_of, re.findall(r"(?:≈ |[+−])?\d[\d,]*\.?\d*(?:e−\d+)?", text))] for text in texts
        ]
        gaps = [twin.gap(cases, row) for cases in (kept, rest)]
        before, after = map(twin.loss, gaps)
        near = {
            "abs": 6e-4
            + 0.051 * max(abs(gaps[0] - gaps[1]), abs(after - before), 0.1 * abs(gaps[0]), 0.1 * before)
        }
        assert f"#{row + 1} ({result.target.word(twin.y[row])})" in texts[0]
        assert numbers[1] == pytest.approx(gaps, **near) and numbers[2] == pytest.approx(
            [before, after], **near
        )
        assert numbers[3][:3] == pytest.approx([after, before, after - before], **near)
        total = sum(parts.values())
        assert [numbers[3][3], *numbers[4]] == pytest.approx(
            [parts[row], parts[row], total - parts[row], total], abs=0.051
        )
        for cases, (own, rival) in zip((kept, rest), working.bars(result, scene.naming), strict=True):
            values = twin.scaled(cases, row)
            assert own.code == twin.y[row] and values[rival.code] == pytest.approx(
                np.delete(values, own.code).min(), abs=1e-9
            )
            if result.problem.predictor.gives_shares:
                assert [own.length, rival.length] == pytest.approx(-values[[own.code, rival.code]], abs=1e-3)
            else:
                assert own.text == figure(twin.ask(cases, row, "energies")[own.code])
        if working.triple:
            (a, b, c, supposed), y = working.triple, twin.y.copy()
            y[row], apart = supposed, result.space.distance(result.X[[a]], result.X[[b, c]])[0]
            assert {row, case} < {a, b, c} and apart[0] <= apart[1] and y[b] != y[a] == y[c]
    if predictor in ("coat", "ctcoat"):
        assert any(at(step, [case], "working").focus.working.triple for case in kept)


@pytest.mark.parametrize("source", ["iris", "breast-cancer"])
@pytest.mark.parametrize("recipe", ["recommended", "paper"])
@pytest.mark.parametrize("predictor", ["knn", "vote", "coat", "ctcoat"])
def test_competences_are_of_a_size_that_a_person_can_hold_in_mind(predictor, recipe, source):
    result = run(load(source), Settings(predictor, recipe=recipe, similarity="given", stop=20))
    for step in (0, result.step):
        assert 0.03 < abs(scenes_of(result)(step).bars().values).max() < 200


def test_the_ring_the_inspector_and_the_caption_name_one_case_through_a_step():
    result = run(load("iris"))
    at = scenes_of(result)
    for step in range(0, result.step, 9):
        row = int(result.train[result.trace.order[step]])
        for beat in ("", *BEATS):
            scene = at(step + (beat == "gone"), beat=beat)
            layers = scene.marks(None)[0]
            (ring,) = [each for each in layers if getattr(each, "style", "") == "next"]
            assert (ring.xy == scene.projection.xy[row]).all() and scene.bars().rows[0] == row
            assert f"#{row + 1} (" in scene.words().caption and scene.explanation().title.startswith(
                f"#{row + 1} ·"
            )
            lines = sum(len(getattr(each, "ends", ())) for each in layers)
            assert bool(lines) == (beat in ("", "weigh") and scene.focus.worth.sway.any())
        (lit,) = [each for each in layers if getattr(each, "style", "") == "lit"]
        changed = at(step).frame.predicted != scene.frame.predicted
        assert len(lit.xy) == changed[result.references].sum()
    assert at(56, beat=RUSH).words().caption.startswith("Deleted so far: 56 of 112 (50%).")


def test_a_class_or_an_identifier_is_never_a_bare_number():
    frame = pd.DataFrame(
        {"id": np.arange(500, 560), "x": np.arange(60) % 2 + np.linspace(0, 1, 60), "ill": np.arange(60) % 2}
    )
    scene = scenes_of(run(load(frame, target="ill", roles={"id": "name"})))(0)
    assert re.match(r"Next to go: ID 5\d\d \(ill = [01]\)", scene.words().caption)
    assert [(each.name, each.detail.split()[-1]) for each in scene.words().classes] == [
        ("ill = 0", "kept"),
        ("ill = 1", "kept"),
    ]


def shops(rows=400):
    rng = np.random.default_rng(0)
    columns = {
        "size": rng.normal(50, 10, rows).round(),
        "town": rng.choice(["Ely", "Rye", "Wye"], rows),
        "noise": rng.random(rows),
    }
    return pd.DataFrame(columns).assign(kind=lambda frame: np.where(frame["size"] > 50, "big", "small"))


def test_a_profile_states_what_is_there_and_nothing_that_is_chance():
    frame = shops()
    result = run(load(frame, target="kind"), Settings(test_share=0, stop=40))
    at, is_chosen = scenes_of(result), (frame["town"] == "Rye") & (frame["size"] > 55)
    profile = at(0, np.flatnonzero(is_chosen)).selection_profile()
    ours, theirs = frame[is_chosen], frame[~is_chosen]
    typical = (
        f"mostly size {ours['size'].quantile(0.25, 'lower'):g} to {ours['size'].quantile(0.75, 'higher'):g}"
    )
    assert profile.sentences[0].startswith(f"{len(ours)} selected cases: {len(ours)} of big ({typical}, ")
    assert (
        f"town = Rye is commoner (100% against {(theirs['town'] == 'Rye').mean():.0%})"
        in profile.sentences[2]
    )
    assert (
        f"size is higher (typically {ours['size'].median():g} against {theirs['size'].median():g})"
        in profile.sentences[2]
    )
    draws = [np.random.default_rng(seed).permutation(400)[:30] for seed in range(20)]
    assert sum("No single feature" in at(0, rows).selection_profile().sentences[2] for rows in draws) >= 17

    apart, y = result.space.distance(result.X, result.X) + np.diag(np.full(400, np.inf)), result.target.y
    at_border = (y[apart.argsort(axis=1)[:, :5]] != y[:, None]).any(axis=1)[result.kept()].sum()
    assert (
        f"{at_border} of 40 ({at_border / 40:.0%}) have another class"
        in at(result.step).kept_profile().sentences[1]
    )
    assert at(0).kept_profile().sentences == ["No case has been deleted yet."]


@pytest.mark.parametrize("column", ["size", "town", "note"])
def test_any_column_colours_the_map_as_its_key_says(column):
    frame = shops().assign(note=lambda frame: frame["size"].where(frame["noise"] > 0.1))
    scene = scenes_of(run(load(frame, target="kind", roles={"note": "ignored"})))(0, colour_by=column)
    title, *key = scene.words().classes
    (kept,) = [each for each in scene.marks(None)[0] if getattr(each, "style", "") == "kept" and len(each.xy)]
    names = {entry.code // 7: entry.name for entry in key}
    assert title.name == f"{column}:" and (kept.codes % 7 == scene.frame.y[scene.kept]).all()
    for value, code in zip(frame[column][scene.kept], kept.codes, strict=True):
        ends = names[code // 7].split(" to ")
        assert ends == [value] or (
            ends == ["missing"] if value != value else float(ends[0]) <= value <= float(ends[-1])
        )


def test_a_view_faces_as_it_did_before_the_split_changed():
    first, second = (run(load("wine"), Settings(seed=seed, stop=10)).project(View()) for seed in (0, 1))
    for signs in ((1, 1), (-1, 1), (1, -1)):
        turned = second.facing(first.xy * signs)
        assert ((turned.xy * first.xy * signs).sum(axis=0) > 0).all()
        np.testing.assert_allclose(turned.cases_at(turned.xy), second.cases_at(second.xy), atol=1e-6)
