"""Web pages of a run, a stream or a lesson, and the site of all the lessons."""

import html
from dataclasses import replace
from pathlib import Path
from typing import Any

from casesculpt.data.catalogue import BUILT_IN
from casesculpt.data.sources import Sources
from casesculpt.errors import InputError
from casesculpt.files.limits import MAX_LESSON_PAGES
from casesculpt.files.writing import Destination, replacing
from casesculpt.scenes.compress import CompressScene
from casesculpt.scenes.scene import Scene
from casesculpt.scenes.selection import Selection
from casesculpt.scenes.stream import StreamScene
from casesculpt.teaching.lessons import (
    GUESS,
    PLAY_SECONDS,
    Lesson,
    Moment,
    lesson_after,
    lesson_titles,
    lessons,
)
from casesculpt.teaching.staging import Staged, Stagehand
from casesculpt.work import part_of
from casesculpt_app.web.cast import Json
from casesculpt_app.web.charts import chart_of
from casesculpt_app.web.documents import document, player_page
from casesculpt_app.web.frames import supports
from casesculpt_app.web.reels import Reel
from casesculpt_app.web.run_reel import RunReel
from casesculpt_app.web.stream_reel import StreamReel

_STORIES, _STORIES_IN_A_LESSON = 6500, 900
_WHOLE_RUN = Moment(data="iris", settings={"predictor": "coat"})
_INSIDE = (
    "This file holds the data that it shows: the cases' places, outcomes, names and some of their values."
)
_LEFT_OUT = "This file holds each case's place and outcome. Names and original rows are left out."


def write_run(
    scene: Scene, path: Destination, is_discreet: bool = False, with_test_curve: bool = False
) -> None:
    """It opens at the scene's step. From the start of a run it opens at the result, as a stream does."""
    if isinstance(scene, CompressScene):
        wish = replace(scene.wish, selection=Selection())
        step = scene.step if scene.step and len(scene.kept) else scene.run.step
        reel = _reel([replace(scene, step=step, wish=wish)], is_discreet)
    else:
        assert isinstance(scene, StreamScene)
        reel = _reel([scene], is_discreet)
        step = scene.replay.length
    account, chart = reel.account(), chart_of(reel.track(with_test_curve), reel.steps)
    page = {"reel": "0", "frame": reel.steps.index(step), "chart": chart}
    index = {"account": account._replace(parts=[*account.parts.items()])._asdict(), "pages": [page]}  # type: ignore[arg-type]
    _write(path, account.title, index, [reel], _STORIES, is_discreet)


def write_lesson(
    lesson: Lesson,
    path: Destination,
    own: Sources | None = None,
    is_discreet: bool = False,
    links: Json | None = None,
) -> None:
    if len(lesson.moments) > MAX_LESSON_PAGES:
        raise InputError(
            f"The lesson has {len(lesson.moments):,} pages; the limit for a web page is {MAX_LESSON_PAGES}. "
            "Split it into shorter lessons."
        )
    stagehand, staged = Stagehand(own), []
    for done, moment in enumerate(lesson.moments):
        with part_of("Setting the scenes", done, len(lesson.moments)):
            staged.append(stagehand.stage(moment))
    poses: dict[object, list[Scene]] = {}
    for each in staged:
        poses.setdefault(_subject(each.scene), []).append(each.scene)
    reels = {subject: _reel(scenes, is_discreet) for subject, scenes in poses.items()}
    every = list(reels.values())
    pages = [
        _page(each, reels[_subject(each.scene)], every, is_discreet) | {"heading": lesson.heading(number)}
        for number, each in enumerate(staged)
    ]
    index = {"lesson": {"seconds": PLAY_SECONDS, **(links or {})}, "pages": pages}
    _write(path, lesson.title, index, every, _STORIES_IN_A_LESSON, is_discreet)


def write_site(index: Path) -> None:
    """The lessons go beside the index."""
    entries = []
    for name, title in lesson_titles().items():
        following, lesson = lesson_after(name), lessons()[name]
        links = {"index": index.name, "next": following and f"{following}.html"}
        write_lesson(lesson, index.with_name(f"{name}.html"), links=links)
        entries.append((f"{name}.html", title, lesson.summary))
    write_run(Stagehand().stage(_WHOLE_RUN).scene, index.with_name("iris.html"))
    entries.append(("iris.html", "A whole run, on Iris", "Click any flower to ask why it stays or goes."))
    entries.append(("iris.html#game", f"Game: {GUESS.lower()}", "A few rounds, on the same run."))
    cards = "".join(
        '<li><a class="card" href="{}"><b>{}</b><span>{}</span></a></li>'.format(*map(html.escape, entry))
        for entry in entries
    )
    lead = "Watch a case base being sculpted, and ask why each case stays or goes."
    header = f'<header><h1>CaseSculpt lessons</h1><p class="lead">{lead}</p></header>'
    _save(index, document("CaseSculpt lessons", f'{header}<ul class="index">{cards}</ul>'))


def _subject(scene: Scene) -> object:
    if isinstance(scene, CompressScene):
        return scene.run.trace, scene.projection, scene.wish.layers, scene.wish.colour_by
    return scene.projection


def _reel(poses: list[Any], is_discreet: bool, plays: bool = True) -> Reel:
    if isinstance(poses[0], CompressScene) and not poses[0].run.is_decided:
        raise InputError("The run has not ended, so there is no result for a web page yet.")
    return (RunReel if isinstance(poses[0], CompressScene) else StreamReel)(poses, is_discreet, plays)


def _page(staged: Staged, reel: Reel, every: list[Reel], is_discreet: bool) -> Json:
    """The reel of a map that stands beside is added to `every`."""
    moment, board = staged.moment, staged.board
    page = {
        "reel": str(every.index(reel)),
        "frame": reel.steps.index(staged.scene.step),
        "pose": reel.writer.frame(reel.like(staged.scene), is_paired=bool(staged.pairing)),
        "mapHeading": staged.heading,
        "chart": chart_of(staged.track or reel.track(moment.test_curve), reel.steps),
        "caption": staged.caption,
        "panes": moment.panes,
        "point": moment.point,
        "play": moment.play,
        "board": board and {"title": board.title, "supports": supports(board.bars), "rest": board.note},
    }
    if pairing := staged.pairing:
        every.append(other := _reel([pairing.other], is_discreet, plays=False))
        pose = other.writer.frame(other.like(pairing.other))
        page["beside"] = {"reel": str(len(every) - 1), "pose": pose, "heading": pairing.heading}
    return page


def _write(
    path: Destination, title: str, index: Json, reels: list[Reel], stories: int, is_discreet: bool
) -> None:
    parts: dict[str, Json | bytes] = {}
    for number, reel in enumerate(reels):
        with part_of("Recording the steps", number, len(reels)):
            recorded = reel.record(stories)
        recorded[""]["thinning"] = reel.thinning
        parts |= {f"{number}{ending}": part for ending, part in recorded.items()}
        if sheet := reel.cast.sheet():
            parts[f"{number}-sheet"] = sheet
    sources = dict.fromkeys(reel.cast.naming.sources.main.source for reel in reels)
    credits = [f"{BUILT_IN[each].title}: {BUILT_IN[each].credit}" for each in sources if each in BUILT_IN]
    small_print = {"inside": _LEFT_OUT if is_discreet else _INSIDE, "credits": credits, "game": GUESS}
    _save(path, player_page(title, {"index": index | small_print | {"title": title}, **parts}))


def _save(path: Destination, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8", newline="\n")
