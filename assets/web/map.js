// The map: a ground, the marks over it, and the marks that vanish, each on a canvas of its own.

const NATURAL_HEIGHT = 380;
const FONT = "system-ui, -apple-system, 'Segoe UI', Roboto, sans-serif";

class MapView {
  constructor(element, onPick) {
    this.element = element;
    this.grounds = [make("canvas"), make("canvas")];
    this.marks = make("canvas");
    this.vanishing = make("canvas");
    this.heading = make("h3");
    this.camera = { zoom: 1, x: 0, y: 0 };
    const zooming = (sign, title, factor) =>
      pressing(Object.assign(make("button", sign), { title, ariaLabel: title }), () => this.zoom(factor));
    const tools = onPick && make("div.zoom", zooming("+", "Zoom in", 1.5), zooming("−", "Zoom out", 1 / 1.5));
    fill(element, this.grounds, this.marks, this.vanishing, this.heading, tools);
    this.vanishing.setAttribute("role", "img");
    new ResizeObserver(() => this.measure()).observe(element);
    if (onPick) this.listen(onPick);
  }

  measure() {
    [this.width, this.height] = [this.element.clientWidth, this.element.clientHeight];
    this.redraw();
  }

  // The marks that vanish do so, and the new ground blends in, over `seconds`. Returns the painting to be done.
  show(reel, frame, layers, heading = "", seconds = 0) {
    if (reel !== this.reel) {
      const [left, bottom, right, top] = reel.bounds;
      this.camera = { zoom: 1, x: 0, y: 0 };
      this.element.style.setProperty(
        "--shape",
        clamp((reel.aspect * (right - left)) / (top - bottom), 1.05, 1.4),
      );
    }
    Object.assign(this, { reel, frame, layers });
    this.heading.textContent = heading;
    for (const { style } of this.grounds) style.filter = frame.grey ? "grayscale(1)" : ""; // Colours mean something else.
    this.heading.hidden = !heading;
    this.vanishing.ariaLabel = `Map of the cases. ${heading || frame.headline}`;
    this.seconds = stillness.matches ? 0 : seconds;
    return [
      () => this.paintMarks(),
      () => this.paintedGround === `${reel.name} ${frame.ground}` || this.paintGround(),
    ];
  }

  redraw() {
    if (!this.reel) return;
    this.seconds = 0;
    this.paintGround();
    this.paintMarks();
  }

  zoom(factor) {
    const zoom = clamp(this.camera.zoom * factor, 1, 40);
    this.camera = zoom === 1 ? { zoom, x: 0, y: 0 } : { ...this.camera, zoom };
    this.redraw();
  }

  // From the ground's places to pixels, with the data in the middle and as large as fits.
  get plane() {
    const { reel, camera } = this;
    const [left, bottom, right, top] = reel.bounds;
    const margins = reel.axes ? [46, 30] : [0, 0];
    const area = [margins[0], 0, this.width - margins[0], this.height - margins[1]];
    const up = camera.zoom * Math.min(area[2] / (reel.aspect * (right - left)), area[3] / (top - bottom));
    const across = up * reel.aspect;
    const x = (place) => area[0] + area[2] / 2 + (place - (left + right) / 2 - camera.x) * across;
    const y = (place) => area[3] / 2 - (place - (bottom + top) / 2 - camera.y) * up;
    const at = (point) => [x(reel.points[2 * point]), y(reel.points[2 * point + 1])];
    return { area, across, up, x, y, at, scale: clamp((area[3] / NATURAL_HEIGHT) ** 0.6, 0.55, 1.25) };
  }

  onto(canvas, plane, paint) {
    const context = pen(canvas, this.width, this.height);
    context.save();
    context.beginPath();
    context.rect(...plane.area);
    context.clip();
    paint(context);
    context.restore();
    return context;
  }

  blend(canvas, from, to) {
    canvas.style.opacity = to;
    canvas.blending?.cancel();
    if (this.seconds > 0.04) canvas.blending = canvas.animate({ opacity: [from, to] }, 1000 * this.seconds);
  }

  paintGround() {
    if (!this.width || !this.height) return;
    const { reel, frame, plane } = this;
    const [fresh, stale] = this.grounds.reverse();
    this.onto(fresh, plane, (context) => {
      // The outlines run round the ground's edge too, where they are no borders.
      context.beginPath();
      context.rect(
        ...[
          plane.x(0) + 2,
          plane.y(look.span) + 2,
          look.span * plane.across - 4,
          look.span * plane.up - 4,
        ].map(Math.round),
      );
      context.clip();
      if (frame.ground !== null) paintGround(context, itemOf(reel.grounds, frame.ground), plane);
    });
    this.paintedGround = `${reel.name} ${frame.ground}`;
    this.blend(fresh, 0, 1);
    this.blend(stale, 1, 0);
  }

  paintMarks() {
    if (!this.width || !this.height) return;
    const { plane } = this;
    const painters = {
      marks: this.drawMarks,
      lines: this.drawLines,
      path: this.drawPath,
      cases: this.drawCases,
      names: this.drawNames,
    };
    const ofKind = (wanted) => this.layers.filter(({ kind }) => kind === wanted);
    this.taken = [];
    this.boxes = new Map();
    this.pictured = new Set(
      this.reel.sheet ? ofKind("cases")[0]?.cases.map((number) => this.reel.at[number]) : [],
    );
    const marks = this.onto(this.marks, plane, (context) => {
      const tags = ofKind("tag").map((tag) => this.placeTag(context, tag, plane));
      for (const layer of this.layers) {
        context.save();
        painters[layer.kind]?.call(this, context, layer, plane);
        context.restore();
      }
      for (const [box, text] of tags)
        this.label(context, box, text, theme().surface, theme().ink, 0.85, true);
    });
    if (this.reel.axes) this.drawAxes(marks, plane);
    if (this.seconds > 0.04 && ofKind("vanishing").length && !this.boxes.size) {
      this.onto(this.vanishing, plane, (context) =>
        ofKind("vanishing").forEach((layer) => this.drawMarks(context, layer, plane)),
      );
      this.blend(this.vanishing, 1, 0);
    }
    this.heading.style.left = `${plane.area[0]}px`;
    this.element.classList.toggle("zoomed", this.camera.zoom > 1);
  }

  drawMarks(context, { style, size, opacity, at, codes }, plane) {
    const [images, { points }] = [new Map(), this.reel];
    context.globalAlpha = opacity;
    const mayBeCovered = style === "kept" || style === "wrong";
    at.forEach((point, place) => {
      if (mayBeCovered && this.pictured.has(point)) return;
      const code = codes ? codes[place] : 0;
      const side = Math.round(2 * (size.length ? size[place] : size) * plane.scale);
      const key = 256 * code + side;
      if (!images.has(key)) images.set(key, sprite(style, code, side / 2));
      stamp(context, plane.x(points[2 * point]), plane.y(points[2 * point + 1]), images.get(key));
    });
  }

  drawLines(context, lines, plane) {
    context.strokeStyle = theme()[lines.colour];
    context.setLineDash(lines.dashed ? [5, 3] : []);
    lines.at.forEach((point, place) => {
      const weight = lines.weights[place];
      Object.assign(context, { globalAlpha: 0.22 + 0.18 * weight, lineWidth: [1, 1, 1.4, 1.9][weight] });
      context.stroke(new Path2D(`M${plane.at(lines.from)}L${plane.at(point)}`));
    });
  }

  drawPath(context, { places }, plane) {
    context.beginPath();
    for (let at = 0; at < places.length; at += 2)
      context.lineTo(plane.x(places[at]), plane.y(places[at + 1]));
    Object.assign(context, { strokeStyle: theme().ink, globalAlpha: 0.8, lineWidth: 1.6 }).stroke();
  }

  drawCases(context, layer, plane) {
    const [left, , width, height] = plane.area;
    const inSight = layer.cases
      .map((number) => [number, ...plane.at(this.reel.at[number])])
      .filter(([, x, y]) => x >= left && x <= left + width && y >= 0 && y <= height);
    if (this.reel.sheet) return this.drawPictures(context, layer, inSight, plane);
    context.font = `11px ${FONT}`;
    for (const [number, x, y] of inSight.length <= 160 ? inSight : []) {
      const text = shortened(this.reel.texts[number], inSight.length <= 20 && width > 500 ? 48 : 26);
      const wide = context.measureText(text).width + 8;
      const box = this.claim(
        [
          [x + 7, y - 8, wide, 16],
          [x - 7 - wide, y - 8, wide, 16],
        ],
        plane,
      );
      if (!box) continue;
      this.boxes.set(number, box);
      this.label(
        context,
        box,
        text,
        theme().ink,
        theme().surface,
        0.92,
        false,
        colourOf(this.reel.codes[number]),
      );
    }
  }

  drawPictures(context, layer, inSight, plane) {
    const side = Math.round(clamp(layer.side * plane.scale * this.camera.zoom ** 0.6, 14, 64));
    const cells = new Map();
    for (const each of inSight) {
      const cell = 4096 * Math.floor(each[1] / (0.75 * side)) + Math.floor(each[2] / (0.75 * side));
      if (!cells.has(cell)) cells.set(cell, each);
    }
    const wrong = new Set(layer.wrong);
    for (const [number, x, y] of [...cells.values()].reverse()) {
      const [left, top] = [x - side / 2, y - side / 2];
      stamp(context, x, y, framed(this.reel, number, Math.round(side * devicePixelRatio), wrong.has(number)));
      this.boxes.set(number, [left, top, side, side]);
    }
  }

  drawNames(context, { at, texts, codes, spare }, plane) {
    if (spare && this.reel.sheet) return;
    context.font = `600 11px ${FONT}`;
    at.forEach((point, place) => {
      const [[x, y], text] = [plane.at(point), shortened(texts[place], 36)];
      const wide = context.measureText(text).width + 6;
      const box = this.claim(
        [-20, 6].map((lift) => [x - wide / 2, y + lift, wide, 14]),
        plane,
      );
      if (box)
        this.label(context, box, text, theme().ink, theme().surface, 0.82, true, colourOf(codes[place]));
    });
  }

  placeTag(context, { at, text, below }, plane) {
    context.font = `600 11px ${FONT}`;
    const [[x, y], shown] = [plane.at(at[0]), shortened(text, 34)];
    const wide = context.measureText(shown).width + 10;
    const left = x + 13 + wide > this.width - 40 ? x - 13 - wide : x + 13;
    const box = [
      Math.max(left, Math.min(x, plane.area[0])),
      y < 29 || (below && y + 29 < plane.area[3]) ? y + 11 : y - 29,
      wide,
      18,
    ];
    this.taken.push(box, [x - 12, y - 12, 24, 24]);
    return [box, shown];
  }

  // The first of these boxes that is inside the map and free.
  claim(boxes, { area }) {
    const box = boxes.find(
      ([x, y, wide, high]) =>
        x >= area[0] &&
        y >= 0 &&
        x + wide <= this.width &&
        y + high <= area[3] &&
        !this.taken.some(
          ([left, top, width, height]) =>
            x < left + width && x + wide > left && y < top + height && y + high > top,
        ),
    );
    if (box) this.taken.push(box);
    return box;
  }

  label(context, box, text, ink, paper, opacity, isBold, rim) {
    const path = new Path2D();
    path.roundRect(...box, 4);
    Object.assign(context, { fillStyle: paper, globalAlpha: opacity }).fill(path);
    if (rim) Object.assign(context, { strokeStyle: rim, lineWidth: 1 }).stroke(path);
    const font = `${isBold ? 600 : 400} 11px ${FONT}`;
    Object.assign(context, {
      fillStyle: ink,
      globalAlpha: 1,
      font,
      textAlign: "center",
      textBaseline: "middle",
    });
    context.fillText(text, box[0] + box[2] / 2, box[1] + box[3] / 2 + 0.5);
  }

  drawAxes(context, plane) {
    const [left, , width, height] = plane.area;
    Object.assign(context, {
      fillStyle: theme().muted,
      font: `11px ${FONT}`,
      textBaseline: "middle",
      textAlign: "center",
    });
    context.fillText(this.reel.axes[0].name, left + width / 2, height + 23, width);
    context.save();
    context.rotate(-Math.PI / 2);
    context.fillText(this.reel.axes[1].name, -height / 2, 7, height);
    context.restore();
    for (const [x, text] of this.ticks(0, plane.x, left + 10, left + width - 10, 80))
      context.fillText(text, x, height + 9, 76);
    context.textAlign = "right";
    for (const [y, text] of this.ticks(1, plane.y, 8, height - 6, 50))
      context.fillText(text, left - 4, y, 28);
  }

  // Round values between two pixels, at least `room` pixels apart.
  ticks(axis, toPixels, from, to, room) {
    const { rect, axes } = this.reel;
    const [origin, unit] = [
      toPixels((-rect[axis] / rect[axis + 2]) * look.span),
      (toPixels(look.span) - toPixels(0)) / rect[axis + 2],
    ];
    const power = 10 ** Math.floor(Math.log10(room / Math.abs(unit)));
    const round = power * [1, 2, 5, 10].find((digit) => digit * power * Math.abs(unit) >= room);
    const { categories } = axes[axis];
    const pace = categories ? Math.max(1, Math.round(round)) : round;
    const [low, high] = [from, to].map((pixel) => (pixel - origin) / unit).sort((a, b) => a - b);
    return Array.from(
      { length: clamp(Math.floor(high / pace) - Math.ceil(low / pace) + 1, 0, 50) },
      (_, at) => {
        const value = Number(((Math.ceil(low / pace) + at) * pace).toPrecision(12));
        return [
          origin + value * unit,
          categories ? shortened(categories[value] ?? "", 12) : `${value}`.replace("-", "−"),
        ];
      },
    );
  }

  // The case that a press at these pixels means.
  caseAt(x, y, reach) {
    const { plane, reel } = this;
    const among = this.frame.plotted;
    const pictured = [...this.boxes].findLast(
      ([, [left, top, wide, high]]) => x >= left && x <= left + wide && y >= top && y <= top + high,
    );
    let nearest = null;
    for (const number of among) {
      const [across, down] = plane.at(reel.at[number]);
      const away = Math.hypot(across - x, down - y);
      if (away < reach) [nearest, reach] = [number, away];
    }
    return pictured && (reel.sheet || reach > 5) ? pictured[0] : nearest;
  }

  listen(onPick) {
    const surface = this.vanishing;
    let press = null;
    surface.addEventListener("pointerdown", (event) => {
      press = { x: event.clientX, y: event.clientY, camera: this.camera, hasMoved: false };
      surface.setPointerCapture(event.pointerId);
    });
    surface.addEventListener("pointermove", (event) => {
      if (!press) {
        const number = this.reel && this.caseAt(event.offsetX, event.offsetY, 11);
        surface.style.cursor = number === null ? "" : "pointer";
        surface.title = this.reel?.names[number] ?? "";
        return;
      }
      const [across, down] = [event.clientX - press.x, event.clientY - press.y];
      press.hasMoved ||= Math.hypot(across, down) > 6;
      if (!press.hasMoved || this.camera.zoom === 1) return;
      const { plane } = this;
      const within = (shift) => clamp(shift, -look.span / 2, look.span / 2);
      this.camera = {
        ...press.camera,
        x: within(press.camera.x - across / plane.across),
        y: within(press.camera.y + down / plane.up),
      };
      this.redraw();
    });
    surface.addEventListener("pointerup", (event) => {
      if (press && !press.hasMoved)
        onPick(event.offsetX, event.offsetY, event.pointerType === "touch" ? 24 : 11);
      press = null;
    });
    surface.addEventListener("pointercancel", () => (press = null));
    surface.addEventListener("wheel", (event) => {
      if (!event.ctrlKey) return; // A plain wheel scrolls the page; a pinch on a touch pad comes with Ctrl.
      event.preventDefault();
      this.zoom(Math.exp(-clamp(event.deltaY, -30, 30) / 100));
    });
  }
}

function shortened(text, most) {
  const letters = [...text.replace(/\s+/g, " ")];
  return letters.length <= most ? letters.join("") : `${letters.slice(0, most - 1).join("")}…`;
}
