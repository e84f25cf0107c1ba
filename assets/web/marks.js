// How a case is drawn. The shapes and colours are the window's own.

const sprites = new Map();
const colourOf = (code) => theme().marks[code] ?? theme().muted;

function shapePath(index, size) {
  const path = new Path2D();
  if (index === 0) path.arc(0, 0, size / 2, 0, 2 * Math.PI);
  else for (const [x, y] of look.shapes[index]) path.lineTo(x * size, y * size);
  path.closePath();
  return path;
}

function paintMark(context, style, code, size) {
  const { surface, ink, accent, gold } = theme();
  const colour = colourOf(code);
  const weight = Math.max(0.6, size / 10);
  const isCase = ["kept", "ghost", "reference", "test"].includes(style);
  const shape = shapePath(isCase ? Math.max(code, 0) % look.shapes.length : 0, size);
  const stroke = (strokeStyle, lineWidth, globalAlpha = 1, path = shape) =>
    Object.assign(context, {
      strokeStyle,
      lineWidth,
      globalAlpha,
      lineCap: "round",
      lineJoin: "round",
    }).stroke(path);
  const flood = (globalAlpha) => Object.assign(context, { fillStyle: colour, globalAlpha }).fill(shape);
  const haloed = (width, path) => {
    stroke(surface, width + 2, size > 5 ? 0.85 : 0, path);
    stroke(ink, width, 1, path);
  };
  const arm = size / (style === "wrong" ? 2.6 : style === "under" ? -2 : 2);
  switch (style) {
    case "kept":
      if (size > 5) stroke(surface, 2.2 * weight);
      flood(1);
      return stroke(darkness.matches ? "#fff" : "#000", 0.7 * weight, 0.25);
    case "ghost":
      return stroke(colour, size > 4 ? Math.max(1, 1.3 * weight) : 0.8, size > 4 ? 0.6 : 0.35);
    case "reference":
      return flood(0.7);
    case "test":
      flood(0.55);
      return stroke(ink, 1.2 * weight);
    case "wrong":
      return haloed(
        Math.max(0.8, size / 6),
        new Path2D(`M${-arm} ${-arm}L${arm} ${arm}M${-arm} ${arm}L${arm} ${-arm}`),
      );
    case "over":
    case "under":
      return haloed(
        Math.max(1.1, size / 6),
        new Path2D(`M${-arm} ${arm / 2}L0 ${-arm / 2}L${arm} ${arm / 2}`),
      );
    case "pinned":
      return stroke(ink, 1.3, 1, shapePath(1, size));
    case "lit":
      return stroke(gold, Math.max(2, size / 5));
    case "flip":
      context.setLineDash([1, 3]);
      return stroke(ink, 1.3);
    case "selected":
      stroke(accent, size > 12 ? 6 : 4, 0.55);
      return stroke(ink, 1.3);
    default:
      return haloed(Math.max(1.2, size / 10), shape);
  }
}

function sprite(style, code, size) {
  const key = `${style} ${code} ${size} ${darkness.matches} ${devicePixelRatio}`;
  if (!sprites.has(key)) {
    const side = Math.ceil((size * 1.45 + (size > 5 ? 6 : 2)) * devicePixelRatio);
    sprites.set(
      key,
      bitmap(side, side, (context) => {
        context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, side / 2, side / 2);
        paintMark(context, style, code, size);
      }),
    );
  }
  return sprites.get(key);
}

// On whole pixels, which is both sharp and fast.
function stamp(context, x, y, image) {
  const ratio = devicePixelRatio;
  const side = image.width;
  context.drawImage(
    image,
    Math.round(x * ratio - side / 2) / ratio,
    Math.round(y * ratio - side / 2) / ratio,
    side / ratio,
    side / ratio,
  );
}

// Each kind of icon becomes a rule of the style sheet, which is far cheaper than a canvas for each.
function markIcon(style, code, isRinged = false) {
  const name = `mark-${style}-${code}-${isRinged}-${darkness.matches}`;
  if (!sprites.has(name)) {
    const canvas = make("canvas");
    const context = pen(canvas, 16, 16);
    const isRing = ["next", "lit", "flip", "pinned"].includes(style);
    stamp(context, 8, 8, sprite(style, code, isRing ? 12 : isRinged ? 7 : 9));
    if (isRinged) stamp(context, 8, 8, sprite("next", 0, 13.5));
    sprites.set(
      name,
      document.styleSheets[0].insertRule(`.${name} { background: url(${canvas.toDataURL()}) 0 / 16px }`),
    );
  }
  return make(`i.mark.${name}`);
}

function drawPicture(context, reel, number, left, top, side) {
  const { image, across, side: own } = reel.sheet;
  context.imageSmoothingEnabled = own > 12 || side < 4 * own;
  context.drawImage(
    image,
    (number % across) * own,
    Math.floor(number / across) * own,
    own,
    own,
    left,
    top,
    side,
    side,
  );
  context.imageSmoothingEnabled = true;
}

// A case's picture in its class's frame, at this many of the screen's pixels.
function framed(reel, number, side, isWrong) {
  const kind = `${side} ${darkness.matches}`;
  if (reel.framed?.kind !== kind) reel.framed = Object.assign([], { kind });
  const rim = Math.round(Math.max(devicePixelRatio, side / 16));
  return (reel.framed[2 * number + isWrong] ??= bitmap(side, side, (context) => {
    Object.assign(context, { fillStyle: colourOf(reel.codes[number]) }).fillRect(0, 0, side, side);
    drawPicture(context, reel, number, rim, rim, side - 2 * rim);
    const cross = sprite("wrong", 0, 6);
    if (isWrong) context.drawImage(cross, side - 0.8 * cross.width, -0.2 * cross.width);
  }));
}

function thumbnail(reel, number, side) {
  const canvas = styled(make("canvas.thumbnail"), { borderColor: colourOf(reel.codes[number]) });
  drawPicture(pen(canvas, side, side), reel, number, 0, 0, side);
  return canvas;
}

function lineIcon({ colour, dashes, width = 1, opacity = 1 }) {
  return svg(
    "svg",
    { class: "stroke", viewBox: "0 0 16 10" },
    polyline(
      [
        [0, 5],
        [16, 5],
      ],
      { colour, dashes, width, opacity },
    ),
  );
}

function polyline(places, { colour, dashes, width, opacity }) {
  const dashed = dashes.map((length) => 1.6 * length).join(" ") || "none";
  const style = `stroke: var(--${colour}); stroke-width: ${1.6 * width}; stroke-dasharray: ${dashed}; opacity: ${opacity}`;
  return svg("polyline", { points: places.join(" "), style });
}
