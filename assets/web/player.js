// Which step is on show, whether it moves by itself, and which case is selected.

const TELLING_SECONDS = 4;
const BLEND_SECONDS = 0.28;

class Player {
  constructor(onSelect) {
    this.onSelect = onSelect;
    this.choose = (number) => this.select(number);
    this.onPick = null; // A game takes the clicks over.
    this.map = new MapView(byId("map"), (x, y, reach) =>
      (this.onPick ?? this.choose)(this.map.caseAt(x, y, reach), x, y),
    );
    this.otherMap = new MapView(byId("other-map"));
    this.chart = new Chart(byId("chart"), (place) => this.goTo(place));
    this.ranking = new Ranking(this.choose);
    Object.assign(this, { playing: null, selected: null, stories: null, speed: 1 });
    fill(
      byId("speed"),
      look.speeds.map(([value, name]) =>
        Object.assign(make("option", name), { value, selected: value === 1 }),
      ),
    );
    byId("speed").addEventListener("change", (event) => this.setSpeed(Number(event.target.value)));
    this.moves = {
      start: () => this.goTo(0),
      earlier: () => this.goTo(this.place - 1),
      play: () => (this.playing ? this.pause() : this.play()),
      later: () => this.goTo(this.place + 1),
      chosen: () => this.goTo(this.page.chart.star ?? this.place),
      end: () => this.goTo(this.last),
    };
    for (const [id, move] of Object.entries(this.moves)) pressing(byId(id), move);
    new ResizeObserver(
      () => this.reel && !this.onPick && this.frame.lanes && showLanes(byId("lanes"), this.frame.lanes),
    ).observe(byId("player"));
  }

  get last() {
    return this.reel.frames.length - 1;
  }

  // A lesson's page has its own scene for one step.
  get frame() {
    return (
      (this.place === this.page.frame && !this.playing && this.page.pose) ||
      itemOf(this.reel.frames, this.place)
    );
  }

  get isRushing() {
    return Boolean(this.playing) && this.speed !== look.telling;
  }

  load(page, reel, otherReel) {
    Object.assign(this, {
      page,
      reel,
      otherReel,
      place: page.frame,
      playing: null,
      selected: null,
      stories: null,
    });
    this.chart.load(page.chart);
    this.ranking.selected = null; // So that it scrolls to the selection, though it may have been hidden till now.
    byId("chosen").hidden = page.chart.star === null;
    byId("unit").textContent = reel.aboutBars?.[0] ?? "";
    byId("unit").title = reel.aboutBars?.[1] ?? "";
    byId("stage").classList.toggle("streaming", !reel.aboutBars);
    this.show();
  }

  goTo(place) {
    this.playing = null;
    this.seek(clamp(place, 0, this.last), BLEND_SECONDS);
  }

  seek(place, seconds) {
    const isNext = place === this.place + 1;
    this.place = place;
    this.show(seconds, isNext);
  }

  setSpeed(speed) {
    this.speed = speed;
    if (this.playing) this.playing.pace = null;
    this.show();
  }

  // Up to the result, and from there or from the end, again from the start.
  play(until, seconds) {
    const result = this.page.chart.star || this.last;
    if (until !== undefined || this.place === result || this.place === this.last) this.place = 0;
    until ??= this.place < result ? result : this.last;
    const playing = {
      until,
      pace: seconds && Math.max(until / seconds, this.reel.pace / 2),
      owed: 0,
      clock: null,
    };
    const tick = (now) => {
      if (this.playing !== playing) return;
      const pace =
        playing.pace || (this.speed === look.telling ? 1 / TELLING_SECONDS : this.speed * this.reel.pace);
      playing.owed += (Math.min(now - (playing.clock ?? now), 100) * pace) / 1000;
      playing.clock = now;
      if (playing.owed >= 1 && !this.chores.length) {
        const place = Math.min(this.place + Math.floor(playing.owed), until);
        playing.owed %= 1;
        if (place === until) this.playing = null;
        this.seek(place, Math.min(0.6, 1 / pace));
      }
      // A step is shown piece by piece, so that no frame has too much to do.
      for (let count = Math.ceil((5 * pace) / 60); count--;) this.chores.shift()?.();
      requestAnimationFrame(tick);
    };
    this.playing = playing;
    this.show();
    requestAnimationFrame(tick);
  }

  pause() {
    this.playing = null;
    this.show();
  }

  async select(number) {
    const { reel } = this;
    this.selected = number;
    const stories = number === null ? null : await storiesOf(reel, number);
    if (this.selected !== number || this.reel !== reel) return;
    this.stories = stories ?? null;
    if (!stories) this.selected = null;
    this.onSelect();
    this.show();
  }

  // Along the bars, or with none, along the cases on the map.
  selectNext(direction) {
    const order = this.frame.bars?.cases ?? [...new Set(this.frame.plotted)];
    if (order.length)
      this.select(
        order[
          clamp(order.indexOf(this.selected ?? this.frame.selected?.[0]) + direction, 0, order.length - 1)
        ],
      );
  }

  show(seconds = 0, isNext = false) {
    const { reel, frame, page, isRushing } = this;
    const story =
      this.stories && (this.stories.findLast(({ step }) => step <= frame.step) ?? this.stories[0]);
    const base = story ? itemOf(reel.frames, this.place) : frame;
    const isAboutOne = ({ kind }) => kind === "lines" || kind === "tag";
    let layers = base.layers.filter(
      (layer) =>
        (isNext || layer.kind !== "vanishing") &&
        !((story || (isRushing && base.bars !== undefined)) && isAboutOne(layer)),
    );
    if (story)
      layers = [
        ...story.layers.filter(({ kind }) => kind === "lines"),
        ...layers,
        ...story.layers.filter(({ kind }) => kind !== "lines"),
      ];
    const key = story?.key
      ? [...base.key.filter(([style]) => style !== "help" && style !== "harm"), ...story.key]
      : base.key;
    const beside = frame === page.pose && page.beside;
    byId("other-map").hidden = !beside;
    const said = story?.said ?? (isRushing ? frame.tally : null) ?? frame.said ?? {};
    byId("play").ariaLabel = this.playing ? "Pause" : "Play";
    const words = () => {
      this.showWords(base, key);
      byId("caption").ariaLive = isRushing ? "off" : "polite";
      say("caption", isRushing ? frame.rush : frame.caption);
      say("position", frame.position);
      this.chart.show(this.place, frame.position);
    };
    this.chores = [
      words,
      ...this.map.show(
        reel,
        base,
        layers,
        frame === page.pose && (beside || !story) ? page.mapHeading : "",
        seconds,
      ),
      () =>
        frame.lanes
          ? showLanes(byId("lanes"), frame.lanes)
          : this.ranking.show(reel, frame, story ? [this.selected] : frame.selected),
      () => showSaid(byId("inspector"), reel, said, this.choose, story ? this.aboutStory(story) : {}),
      ...(beside ? this.otherMap.show(this.otherReel, beside.pose, beside.pose.layers, beside.heading) : []),
    ];
    if (!this.playing) while (this.chores.length) this.chores.shift()();
  }

  showWords(frame, key) {
    for (const id of ["headline", "result", "change", "warning", "agreement"]) say(id, frame[id]);
    byId("warning").hidden = !frame.warning;
    showLegend(byId("classes"), frame.classes);
    showLegend(byId("key"), key);
  }

  // A large run has its cases' stories at some steps only, and says so.
  aboutStory(story) {
    const button = pressing(Object.assign(make("button", "×"), { ariaLabel: "Clear the selection" }), () =>
      this.select(null),
    );
    if (story.step === this.frame.step || (story.final && story.step < this.frame.step)) return { button };
    const place = this.reel.steps.indexOf(story.step);
    const go = pressing(make("button", "Go there"), () => this.goTo(place));
    return {
      button,
      first: make("p.aside", `This is its story at step ${story.step.toLocaleString("en")}. `, go),
    };
  }
}
