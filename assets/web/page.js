// The page as a whole: the account or the lesson's pages, the game, and the keys.

const PANES = ["stage", "timeline", "competence", "lanes", "inspector", "board"];

class Show {
  constructor(index) {
    Object.assign(this, { index, player: new Player(() => this.arrange()), number: 0, game: null });
    pressing(byId("back"), () => (this.game ? this.open(this.number) : this.turn(-1)));
    pressing(byId("next"), () => this.turn(1));
    pressing(byId("game"), () => this.beginGame());
    pressing(byId("panels"), () => {
      byId("panels").ariaPressed = byId("panels").ariaPressed !== "true";
      this.arrange();
      this.player.show();
    });
    addEventListener("keydown", (event) => this.press(event));
    darkness.addEventListener("change", () => {
      this.arrange();
      if (this.game) this.showRound();
      else this.player.show();
      for (const map of [this.player.map, this.player.otherMap]) map.redraw();
    });
    say("inside", index.inside);
    say("credits", index.credits.join(" "));
    say("game", index.game);
    if (index.account) this.showAccount(index.account);
    if (index.lesson?.index) byId("contents").href = encodeURIComponent(index.lesson.index);
  }

  showAccount({ title, lead, parts, notes }) {
    say("title", title);
    say("lead", lead);
    fill(
      byId("parts"),
      parts.map(([name, text]) =>
        styled(make("div", make("dt", name), make("dd", text)), { flexGrow: text.length + 40 }),
      ),
    );
    fill(
      byId("note-list"),
      [...notes, this.index.inside].map((note) => make("li", note)),
    );
    byId("account").hidden = false;
  }

  async open(number) {
    const { pages, lesson } = this.index;
    const page = pages[(this.number = number)];
    const reels = await Promise.all([page.reel, page.beside?.reel].map((name) => name && openReel(name)));
    if (number !== this.number) return;
    Object.assign(this, { game: null, page, reel: reels[0] });
    Object.assign(this.player, { onPick: null, stories: null });
    const isLast = number === pages.length - 1;
    if (lesson)
      this.speak(page.heading, page.caption, "Back", isLast && lesson.next ? "Next lesson" : "Next");
    byId("back").disabled = number === 0;
    byId("next").disabled = isLast && !lesson?.next;
    byId("panels").ariaPressed = false;
    byId("show").hidden = byId("footer").hidden = false;
    say("thinning", this.reel.thinning);
    this.arrange();
    this.player.load(page, ...reels);
    if (page.play && page.frame > 0 && !stillness.matches) this.player.play(page.frame, lesson.seconds);
  }

  speak(heading, speech, back, next) {
    for (const [id, text] of Object.entries({ heading, speech, back, next })) say(id, text);
  }

  arrange() {
    const { page, reel, game } = this;
    const every = ["stage", "timeline", ...(reel.aboutBars ? ["competence", "inspector"] : ["lanes"])];
    const isWhole = !page.panes || byId("panels").ariaPressed === "true";
    // A story needs somewhere to be told, so a click on a case brings the inspector.
    const shown = game
      ? ["stage", "inspector"]
      : [...(isWhole ? every : [...page.panes, page.board && "board"]), this.player.stories && "inspector"];
    for (const pane of PANES) {
      byId(pane).hidden = !shown.includes(pane);
      byId(pane).classList.toggle("pointed", !game && pane === page.point);
    }
    for (const id of ["middle", "side"])
      byId(id).hidden = [...byId(id).children].every(({ hidden }) => hidden);
    byId("inspector").classList.toggle("asked", Boolean(this.player.stories));
    byId("bar").hidden = !game && !this.index.lesson;
    byId("panels").hidden = Boolean(game);
    byId("contents").hidden = Boolean(game) || !this.index.lesson?.index;
    byId("game").hidden = !isWhole || !reel.rounds?.length;
    if (page.board) showSaid(byId("board"), reel, page.board);
  }

  turn(direction) {
    const { pages, lesson } = this.index;
    if (this.game) return direction > 0 && this.nextRound();
    if (this.number + direction in pages) return this.open(this.number + direction);
    if (direction > 0 && lesson?.next) location.href = lesson.next;
  }

  beginGame() {
    this.player.pause();
    this.game = { number: 0, guesses: [] };
    this.player.onPick = (_, x, y) => {
      const { plane } = this.player.map;
      const away = this.round.cases
        .map((number) => plane.at(this.reel.at[number]))
        .map(([across, down]) => Math.hypot(across - x, down - y));
      if (Math.min(...away) < 30) this.guess(away.indexOf(Math.min(...away)));
    };
    byId("other-map").hidden = true;
    this.arrange();
    this.showRound();
    byId("show").scrollIntoView();
  }

  get round() {
    return this.reel.rounds[this.game.number];
  }

  guess(place) {
    if (this.game.guesses.length > this.game.number) return;
    this.game.guesses.push(place);
    this.showRound();
    byId("next").focus();
  }

  nextRound() {
    if (this.game.guesses.length === this.game.number) return;
    if (++this.game.number === this.reel.rounds.length) return this.open(this.number);
    this.showRound();
  }

  showRound() {
    const { round, reel, game } = this;
    const guess = game.guesses[game.number];
    const [isAnswered, isLast] = [guess !== undefined, round === reel.rounds.at(-1)];
    const right = game.guesses.filter((each, number) => each === reel.rounds[number].answer).length;
    const speech = isAnswered
      ? `${round.verdicts[guess]} ${isLast ? reel.scores[right] : ""}`
      : round.question;
    this.speak(round.heading, speech.trim(), "Leave", isLast ? "Finish" : "Next round");
    [byId("back").disabled, byId("next").disabled] = [false, !isAnswered];
    const frame = round.frames[Number(isAnswered)];
    this.player.showWords(frame, frame.key);
    for (const paint of this.player.map.show(reel, frame, frame.layers)) paint();
    const first = round.choices.map((title, place) =>
      pressing(Object.assign(make("button.choice", title), { disabled: isAnswered }), () =>
        this.guess(place),
      ),
    );
    showSaid(byId("inspector"), reel, { ...round.said, ...(isAnswered && round.solved) }, () => {}, {
      first,
    });
  }

  press(event) {
    const { player } = this;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const isOwned = event.target.matches?.(key === " " ? "button, summary, select" : "select");
    if (!this.page || isOwned || event.ctrlKey || event.metaKey || event.altKey) return;
    const paging =
      this.game || this.index.lesson ? { PageDown: () => this.turn(1), PageUp: () => this.turn(-1) } : {};
    const zooming = {
      "+": () => player.map.zoom(1.5),
      "=": () => player.map.zoom(1.5),
      "-": () => player.map.zoom(1 / 1.5),
    };
    const { start, earlier, play, later, chosen, end } = player.moves;
    // Elsewhere these two scroll the page.
    const selecting = byId("player").contains(event.target)
      ? { ArrowDown: () => player.selectNext(1), ArrowUp: () => player.selectNext(-1) }
      : {};
    const own = this.game
      ? {
          x: () => this.guess(0),
          y: () => this.guess(1),
          z: () => this.guess(2),
          Escape: () => this.open(this.number),
        }
      : {
          " ": play,
          ArrowLeft: earlier,
          ArrowRight: later,
          Home: start,
          End: end,
          c: chosen,
          Escape: () => player.select(null),
          ...selecting,
        };
    const action = { ...paging, ...zooming, ...own }[key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

let show;
(async () => {
  look = await part("look");
  show = new Show(await part("index"));
  await show.open(0);
  if (location.hash === "#game" && show.reel.rounds?.length) show.beginGame();
  performance.mark("ready");
})().catch((error) => {
  byId("failure").hidden = false;
  throw error;
});
