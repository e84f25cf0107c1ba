// The legends, the bars, the inspector and the sieves.

const ROW_HEIGHT = 22;
const LINE_STYLES = { help: [], ink: [], harm: [4, 2] };

function showLegend(element, entries) {
  const key = JSON.stringify([entries, darkness.matches]);
  if (element.shown === key) return;
  element.shown = key;
  fill(
    element,
    entries.map(([style, code, name, detail, title, ticks]) => {
      const values = ticks.map(([place, text]) => styled(make("small", text), { left: `${100 * place}%` }));
      if (style === "scale")
        return Object.assign(make("li.scale", shortened(name, 24), make("div.ramp", values)), { title });
      const sign =
        style in LINE_STYLES
          ? lineIcon({ colour: style, dashes: LINE_STYLES[style] })
          : markIcon(style, code);
      return Object.assign(make("li", sign, shortened(name, 28), detail && make("small", `· ${detail}`)), {
        title,
      });
    }),
  );
}

const signColour = (bars, place) => ((bars.merits ?? bars.lengths)[place] < 0 ? "harm" : "help");

function barRow(reel, bars, place, onChoose, isRinged = false) {
  const [number, length] = [bars.cases[place], bars.lengths[place]];
  const bar = styled(make("i"), {
    left: thousandths(bars.zero + Math.min(length, 0)),
    width: thousandths(Math.abs(length)),
    background: `var(--${signColour(bars, place)})`,
  });
  const name = bars.names?.[place] ?? reel.names[number];
  const cells = bars.names ? [] : reel.cells[number].slice(0, reel.columnsInBars);
  const row = make(
    "button.row",
    markIcon("kept", reel.codes[number], isRinged),
    reel.sheet && thumbnail(reel, number, 17),
    make("span.name", name),
    cells.map((cell) => make("span.cell", cell)),
    make("span.length", length !== 0 && bar),
    make("span.value", bars.texts[place]),
  );
  return pressing(row, () => onChoose(number));
}

function barHeadings(reel) {
  const titles = reel.columns
    .slice(0, reel.columnsInBars)
    .map((title) => Object.assign(make("span.cell", title), { title }));
  return (
    titles.length > 0 &&
    make(
      "div.row.headings",
      make("i.mark"),
      make("span.name"),
      titles,
      make("span.length"),
      make("span.value"),
    )
  );
}

// Only the rows in sight exist, so that a thousand bars cost no more than a dozen.
class Ranking {
  constructor(onChoose) {
    Object.assign(this, {
      onChoose,
      element: byId("ranking"),
      content: make("div"),
      rows: make("div"),
      top: 0,
    });
    this.content.append(this.rows);
    this.element.append(this.content);
    const measure = () => {
      [this.top, this.height, this.width] = [
        this.element.scrollTop,
        this.element.clientHeight,
        this.element.offsetWidth,
      ];
      this.draw();
    };
    this.element.addEventListener("scroll", measure);
    new ResizeObserver(measure).observe(this.element);
  }

  show(reel, frame, selected) {
    const isNew = `${selected}` !== `${this.selected}` || frame.bars === null || reel !== this.reel;
    if (reel !== this.reel) fill(byId("columns"), barHeadings(reel));
    Object.assign(this, { reel, frame, selected });
    this.content.style.height = `${ROW_HEIGHT * (frame.bars?.cases.length ?? 0)}px`;
    const place = selected.length === 1 ? (frame.bars?.cases.indexOf(selected[0]) ?? 0) : 0;
    if (isNew && place >= 0) {
      const [top, height] = [place * ROW_HEIGHT, this.element.clientHeight];
      if (top < this.top || top + ROW_HEIGHT > this.top + height) this.element.scrollTop = top - height / 2;
      this.top = this.element.scrollTop;
    }
    this.draw();
  }

  draw() {
    if (!this.frame || !this.width) return;
    const { bars, ringed } = this.frame;
    const context = pen(byId("profile"), this.width, 26);
    if (!bars) return fill(this.rows);
    const first = clamp(Math.floor(this.top / ROW_HEIGHT), 0, bars.cases.length - 1);
    const count = Math.min(Math.ceil(this.height / ROW_HEIGHT) + 1, bars.cases.length - first);
    this.rows.style.top = `${first * ROW_HEIGHT}px`;
    fill(
      this.rows,
      Array.from({ length: count }, (_, at) => {
        const number = bars.cases[first + at];
        const row = barRow(this.reel, bars, first + at, this.onChoose, ringed.includes(number));
        row.classList.toggle("selected", this.selected.includes(number));
        row.tabIndex = -1;
        return row;
      }),
    );
    const pitch = Math.min(this.width / bars.cases.length, 16);
    const base = 25 - (24 * bars.zero) / 1000;
    Object.assign(context, { fillStyle: theme().line }).fillRect(0, base, this.width, 1);
    for (const [colour, sign] of [
      ["help", 1],
      ["harm", -1],
    ]) {
      context.beginPath();
      bars.lengths.forEach((length, place) => {
        if (length * sign > 0)
          context.rect(
            place * pitch,
            base,
            Math.max(pitch - (pitch > 4), 1),
            -sign * Math.max(0.024 * length * sign, 1),
          );
      });
      Object.assign(context, { fillStyle: theme()[colour] }).fill();
    }
  }
}

function supportBars(supports) {
  return make(
    "div",
    supports.map(([code, name, length, text]) => {
      const tint = (colour, share) => `color-mix(in srgb, ${colour} ${share}%, transparent)`;
      const [full, rest] = [
        code < -1 ? tint("var(--accent)", 30) : tint(colourOf(code), 42),
        tint("var(--muted)", 8),
      ];
      const background = `linear-gradient(to right, ${full} ${100 * length}%, ${rest} 0)`;
      return styled(make("div.support", code >= -1 && markIcon("kept", code), make("span", name), text), {
        background,
      });
    }),
  );
}

function sideBySide(reel, pairs, onChoose, isAboutTheFirst) {
  const named = (number) =>
    pressing(make("button", markIcon("kept", reel.codes[number]), reel.tags[number]), () => onChoose(number));
  if (reel.texts) {
    return make(
      "div",
      pairs.map(([number, title]) =>
        make(
          "div",
          make("p.muted", `${title} · ${reel.tags[number]}`),
          styled(make("p.quote", reel.texts[number]), { borderColor: colourOf(reel.codes[number]) }),
        ),
      ),
    );
  }
  const shown = pairs.slice(0, reel.sheet ? 4 : 3);
  const corner = () => reel.columns.length > 0 && make("th.corner");
  return make(
    isAboutTheFirst && reel.columns.length ? "table.about" : "table",
    make(
      "tr",
      corner(),
      shown.map(([, title]) => make("th", title)),
    ),
    make(
      "tr",
      corner(),
      shown.map(([number]) => make("th", reel.sheet && thumbnail(reel, number, 53), named(number))),
    ),
    reel.columns.map((title, at) =>
      make(
        "tr",
        Object.assign(make("th", title), { title }),
        shown.map(([number]) => make("td", reel.cells[number][at])),
      ),
    ),
  );
}

function working({ stages, sides, loss: [curve, points], gaps }) {
  const inPlot = (place) => place.map((share) => 1000 * share);
  const ends = points.flatMap((point, at) => [
    styled(placed(make("i.dot"), inPlot(point)), { transform: "translate(-50%, 50%)" }),
    placed(make("i.muted", ["with it", "without"][at]), inPlot(point)),
  ]);
  const line = polyline(curve.map(inPlot), { colour: "muted", dashes: [], width: 1, opacity: 1 });
  const pictures = {
    0: make(
      "div.pair",
      sides.map((bars, at) =>
        make("div", make("p.muted", ["With the case", "Without it"][at]), supportBars(bars)),
      ),
    ),
    2: [
      make("div.loss", styled(plotOf(line), { width: "100%", height: "100%" }), ends),
      make(
        "p.ends.muted",
        gaps.map((text) => make("span", text)),
      ),
    ],
  };
  return stages.map(([title, text], at) =>
    make("div", make("p.field", `${at + 1}. ${title}`), make("p", text), pictures[at]),
  );
}

// `extras` are the player's: a button beside the title, and what goes under it.
function showSaid(element, reel, said, onChoose, extras = {}) {
  const optional = (what, text) => text && make(what, text);
  fill(
    element,
    said.title && make("div.top", make("h3", said.title), extras.button),
    extras.first,
    said.stages && working(said),
    said.beside && sideBySide(reel, said.beside, onChoose, Boolean(said.title)),
    optional("p", said.sentence),
    optional("p.field", said.standing),
    said.supports && make("div", optional("p.field", said.supportsTitle), supportBars(said.supports)),
    optional("p", said.profile),
    said.bars &&
      make(
        "div",
        optional("p.field", said.barsTitle),
        !said.bars.names && barHeadings(reel),
        said.bars.cases.map((_, at) => barRow(reel, said.bars, at, onChoose)),
      ),
    optional("p.muted", said.rest),
  );
}

function showLanes(element, { title, about, fate, slots, rows }) {
  const width = element.clientWidth - 42;
  const across = Math.ceil(slots / Math.ceil((slots * (slots > 60 ? 9 : 14)) / width));
  const pitch = Math.min(width / across, 22);
  const lane = ({ name, ruling, accepted, leads, shown, codes }) => {
    const height = Math.min(pitch, 18) * Math.ceil(slots / across);
    const canvas = styled(make("canvas"), { width: `${width}px`, height: `${height}px` });
    const context = pen(canvas, width, height);
    const size = Math.round(Math.min(0.7 * pitch, 10));
    for (let slot = 0; slot < slots; slot++) {
      const place = [
        ((slot % across) + 0.5) * pitch,
        (Math.floor(slot / across) + 0.5) * Math.min(pitch, 18),
      ];
      stamp(
        context,
        ...place,
        slot < codes.length ? sprite("kept", codes[slot], size) : sprite("ghost", -1, 0.6 * size),
      );
      if (accepted && slot === codes.length - 1) stamp(context, ...place, sprite("next", 0, size + 5));
    }
    const words = make(
      "div.top",
      make("span", leads && make("i.star", "★ "), name),
      make(accepted ? "span.taken" : "span.muted", ruling),
    );
    return make(shown ? "div.lane.shown" : "div.lane", words, canvas);
  };
  fill(element, make("h3", title), make("p.muted", about), width > 0 ? rows.map(lane) : [], make("p", fate));
}
