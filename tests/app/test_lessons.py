"""Every lesson plays to its end, and what each caption claims is checked against a run made here."""

from dataclasses import replace

import numpy as np
import pytest

from casesculpt import KNN, Settings, StreamSettings, load, replay, review, run
from casesculpt.compress.examining import Examiner
from casesculpt_app.lessons.moments import lessons, moment_at
from casesculpt_app.state.playback import Playback
from tests.app.driving import map_figures, matrix_figures


def run_of(scene):
    return run(load(scene.data, **scene.controls), Settings(**scene.settings))


def right_at(result, step):
    return result.evaluation(step).after.sum()


def frontier(moment, scene, user, figures):
    if scene.mode == "compare":
        assert len(map_figures(user.page)) == 8 and figures["svm"]["kept"] < 150
        assert round(figures["svm"]["before"], 2) == 0.97
        return
    result, counts = run_of(scene), figures["counts"]
    before, after = (np.mean(result.model(s).predict(result.X) == result.dataset.y) for s in (0, result.step))
    assert counts["accuracy_before"] == pytest.approx(before) and counts["cases"] == 150
    if moment == 0:
        assert user.scene.frame.wrong.sum() == round(150 * (1 - before))
    else:
        assert (counts["kept"], counts["accuracy_after"]) == (len(result.kept()), pytest.approx(after))
        assert before < after == pytest.approx(result.trace.accuracy.max())


def worth(moment, scene, user, figures):
    result, row = run_of(scene), user.scene.focus.row
    competence, influence = (
        Examiner(result.trace).competence(0) * 12 / 1.3,
        Examiner(result.trace).consequences(0, row).influence * result.trace.weights() * 12 / 1.3,
    )
    assert len(result.cases) == len(result.references) == 12 and result.settings.k == 3
    if moment in (1, 2):
        others, votes, y = np.arange(12) != row, figures["votes"], result.target.y
        shares = (
            KNN(3, result.space.distance).fit(result.X[others], y[others]).predict_proba(result.X[[row]])[0]
        )
        assert (votes["own"], votes["rival"]) == pytest.approx((shares[y[row]], shares[1 - y[row]]))
        assert votes["gap"] == pytest.approx(votes["rival"] - votes["own"]) and votes["gap"] < 0
    if moment in (3, 4):
        case = figures["case"]
        assert case["competence"] == pytest.approx(competence.max()) and case["strongest"] == pytest.approx(
            influence.max()
        )
        assert (case["helped"], case["harmed"]) == ((influence > 0).sum(), (influence < 0).sum())
    if moment == 5:
        assert figures["case"]["competence"] == pytest.approx(competence.min())
        assert competence.min() < 0 and result.trace.order[0] == row


def bad_labels(moment, scene, user, figures):
    result, clean = run_of(scene), load(scene.data, **{**scene.controls, "label_noise": 0})
    assert np.array_equal(clean.X, result.dataset.X)
    flipped = (clean.y != result.dataset.y)[result.train]
    if moment in (0, 2):
        assert (
            user.scene.focus.rows == set(result.train[flipped])
            and figures["noise"]["flipped"] == flipped.sum()
        )
    if moment == 1:
        ranked = np.argsort(-review(result.dataset).suspicion[result.train].to_numpy(), kind="stable")
        assert figures["noise"]["found"] == flipped[ranked[: flipped.sum()]].sum() >= 0.8 * flipped.sum()
    if moment == 2:
        assert figures["noise"]["surviving"] == (flipped & result.trace.alive(result.step)).sum()
        assert np.median(result.trace.deletion_steps()[flipped]) < len(flipped) / 4
    if moment == 3:
        counts = figures["counts"]
        assert (counts["right_before"], counts["right_after"]) == (
            right_at(result, 0),
            right_at(result, None),
        )
        assert (clean.y != result.dataset.y)[result.test].any()


def own_cases(moment, scene, user, figures):
    if scene.mode == "compare":
        assert (
            len(matrix_figures(user.page)) == 9 and figures["pairings"]["own"] > figures["pairings"]["other"]
        )
        return
    result, knn = run_of(scene), run_of(replace(scene, settings={"predictor": "knn"}))
    assert (figures["counts"]["kept"], figures["counts"]["right_after"]) == (
        len(result.kept()),
        right_at(result, None),
    )
    if moment:
        borrowed = KNN(7, result.space.distance).fit(result.X[result.kept()], result.target.y[result.kept()])
        commonest_first = np.argsort(-np.bincount(result.target.y[result.train]))
        predicted = commonest_first[
            borrowed.energies(result.X[result.test])[:, commonest_first].argmin(axis=1)
        ]
        right = (predicted == result.target.y[result.test]).sum()
        assert figures["knn"]["shared"] == len(set(result.kept()) & set(knn.kept()))
        assert figures["knn"]["right_with_ours"] == right < figures["knn"]["right"] == right_at(knn, None)


def peeking(moment, scene, user, figures):
    result = run_of(scene)
    curve = [right_at(result, step) for step in range(50)]
    assert user.page.timeline.test_curve.isChecked() == (moment in (1, 2))
    if moment == 0:
        assert (figures["counts"]["right_before"], figures["counts"]["right_after"]) == (
            curve[0],
            curve[result.step],
        )
    if moment == 1:
        assert figures["counts"]["right_after"] == max(curve) > curve[result.step]
        assert user.page.stage.standing.text() == "step picked by hand"
    if moment >= 2:
        assert figures["chance"]["best"] > 1 > figures["chance"]["fixed"]


def sieves(moment, scene, user, figures):
    result = replay(load(scene.data, **scene.controls), StreamSettings(**scene.settings))
    final = {name: trace.charts["competence"].values[-1] for name, trace in result.traces.items()}
    if moment < 2:
        lanes = [lane for lane in user.page.viewing.scene.frame.lanes if not lane.retired]
        taking, waiting = (
            [lane.guess for lane in lanes if lane.accepted == side and not lane.full]
            for side in (True, False)
        )
        assert (figures["counts"]["sieves"], figures["counts"]["accepting"]) == (len(lanes), len(taking))
        assert np.mean(taking) < np.mean(waiting)
    else:
        assert all(figures["competence"][name] == value for name, value in final.items())
    if moment == 2:
        assert (
            figures["counts"]["kept"] == len(result.kept)
            and final["sieve"] > 0.8 * figures["competence"]["greedy"]
        )
    if moment > 2:
        assert final["swap"] > 2 * final["sieve"]


CLAIMS = dict(zip(lessons(), (frontier, worth, bad_labels, own_cases, peeking, sieves), strict=True))


@pytest.fixture
def played(monkeypatch):
    """The steps that playback passes, at high speed. A scene may be over before the window has settled."""
    steps, play_range, seek = [], Playback.play_range, Playback.seek

    def hurry(playback, *arguments):
        play_range(playback, *arguments)
        steps.append(playback.step)
        playback.set_speed(100)

    def follow(playback, step):
        seek(playback, step)
        if playback.playing:
            steps.append(playback.step)

    monkeypatch.setattr(Playback, "play_range", hurry)
    monkeypatch.setattr(Playback, "seek", follow)
    return steps


@pytest.mark.parametrize("name", CLAIMS)
def test_a_lesson_plays_to_its_end_and_tells_the_truth(user, played, name):
    player, lesson = user.window.lessons, lessons()[name]
    user.menu(next(title for title in user.window.menus.actions if lesson["title"] in title))
    for moment in range(player.length):
        scene, playback = moment_at(lesson, moment), user.page.playback
        assert player.title.text().endswith(f"{moment + 1} of {player.length}")
        if scene.play:
            user.wait(lambda playback=playback: not playback.playing)
            user.settle()
            assert played[0] == 0 and played[-1] == playback.step == user.page.mode.final_step()
        else:
            assert not played
        played.clear()
        assert player.caption.text().replace("−", "-") == " ".join(
            scene.caption.format(**player.figures).split()
        )
        user.wait(lambda scene=scene: player.spotlight.isVisible() == bool(scene.point))
        CLAIMS[name](moment, scene, user, player.figures)
        user.key("PgDown") if moment % 2 else user.click(player.next)
    assert not player.isVisible()


def test_one_can_break_off_and_the_lessons_settings_do_not_linger(user):
    user.menu("1. Sculpting the frontier")
    user.choose(user.page.settings.predictor, "ctcoat")
    user.click(user.window.lessons.next)
    assert user.scene.run.settings.predictor == "coat"
    user.click(user.window.lessons.leave)
    user.choose(user.page.picker.data, "wine")
    assert user.scene.run.settings == Settings(predictor="coat")
