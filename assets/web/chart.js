// The curve under the map, which doubles as the control that picks the step.

const thousandths = (value) => `${value / 10}%`;
const placed = (element, [x, y]) => styled(element, { left: thousandths(x), bottom: thousandths(y) });

function plotOf(...shapes) {
  const upright = svg("g", { transform: "matrix(1 0 0 -1 0 1000)" }, ...shapes);
  return svg("svg", { viewBox: "0 0 1000 1000", preserveAspectRatio: "none" }, upright);
}

class Chart {
  constructor(element, onScrub) {
    this.element = element;
    const scrub = (event) => {
      const { left, width } = this.plot.getBoundingClientRect();
      const away = this.chart.along.map((along) => Math.abs(left + (along * width) / 1000 - event.clientX));
      onScrub(away[this.chart.star] < 4 ? this.chart.star : away.indexOf(Math.min(...away)));
    };
    element.addEventListener("pointerdown", (event) => {
      element.setPointerCapture(event.pointerId);
      scrub(event);
    });
    element.addEventListener(
      "pointermove",
      (event) => element.hasPointerCapture(event.pointerId) && scrub(event),
    );
    new ResizeObserver(() => this.thinLabels()).observe(element);
  }

  load(chart) {
    const sign = (pen) => (pen.sign ? make(`i.${pen.sign}`, pen.sign === "star" && "★") : lineIcon(pen));
    const entries = chart.legend.map(([pen, text]) => make("li", sign(pen), make("span", text)));
    this.chart = chart;
    this.reading = entries[0].lastChild;
    [this.cursor, this.dot] = [make("i.cursor"), make("i.dot")];
    this.labels = chart.labels.map(([along, text]) =>
      styled(make("span", text), {
        left: thousandths(along),
        transform: `translateX(${along < 1 ? 0 : along > 990 ? -100 : -50}%)`,
      }),
    );
    const curves = plotOf(
      ...chart.bands.map((band) => svg("polygon", { points: band.join(" ") })),
      ...chart.lines.map((line) => polyline(line.places, line)),
    );
    this.plot = make(
      "div",
      styled(curves, { overflow: "visible", clipPath: "inset(-5px 0)" }),
      chart.edits.map((along) => styled(make("i.edit"), { left: thousandths(along) })),
      chart.peaks.map((peak) => placed(make("i.peak"), peak)),
      this.cursor,
      chart.star !== null &&
        placed(make("i.star", "★"), [chart.along[chart.star], Math.max(chart.heights[chart.star], 0)]),
      this.dot,
    );
    const range = make(
      "div.range",
      chart.range.map((text) => make("span", text)),
    );
    fill(
      this.element,
      make("ul.legend", entries),
      range,
      make("div.plot", this.plot),
      make("div.sizes", this.labels),
    );
    this.element.title = chart.meaning;
    this.element.ariaValueMax = chart.along.length - 1;
    this.thinLabels();
  }

  thinLabels() {
    let free = -Infinity;
    for (const label of this.labels ?? []) {
      const { left, right } = label.getBoundingClientRect();
      label.style.visibility = left >= free ? "" : "hidden";
      if (left >= free) free = right + 12;
    }
  }

  show(place, position) {
    const { along, heights, readings, star } = this.chart;
    this.cursor.style.left = thousandths(along[place]);
    placed(this.dot, [along[place], heights[place]]).hidden = heights[place] < 0 || place === star;
    this.reading.textContent = readings[place];
    Object.assign(this.element, { ariaValueNow: place, ariaValueText: position });
  }
}
