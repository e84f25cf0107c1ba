// The regions: outlines filled in the theme's colours, and faded by two small grids.

const gridImages = new WeakMap();

// A grid is written as changes, the bottom row first. `rgba` turns a value into a pixel.
function gridImage(grid, rgba) {
  const known = gridImages.get(grid);
  if (known?.theme === theme()) return known.canvas;
  const { width, changes } = grid;
  const height = changes.length / width;
  const pixels = new ImageData(width, height);
  let value = 0;
  changes.forEach((change, at) => {
    value += change;
    pixels.data.set(rgba(value), 4 * ((height - 1 - Math.floor(at / width)) * width + (at % width)));
  });
  const canvas = Object.assign(make("canvas"), { width, height });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  gridImages.set(grid, { canvas, theme: theme() });
  return canvas;
}

function pathOf(lines, plane) {
  const path = new Path2D();
  for (const moves of lines) {
    for (let at = 0, x = 0, y = 0; at < moves.length; at += 2) {
      x += moves[at];
      y += moves[at + 1];
      path[at ? "lineTo" : "moveTo"](plane.x(x), plane.y(y));
    }
  }
  return path;
}

function paintGround(context, reel, ground, plane) {
  const { palette, ink } = theme();
  const box = [plane.x(0), plane.y(look.span), plane.x(look.span) - plane.x(0), plane.y(0) - plane.y(look.span)];
  const stretch = (image) => context.drawImage(image, 0.5, 0.5, image.width - 1, image.height - 1, ...box);
  const fade = (grid) => {
    context.globalCompositeOperation = "destination-in";
    stretch(gridImage(grid, (value) => [0, 0, 0, value]));
    context.globalCompositeOperation = "source-over";
  };
  const areas = ground.areas.map(([colour, rings]) => [`rgb(${palette[colour]})`, pathOf(rings, plane)]);
  if (ground.shades) stretch(gridImage(ground.shades, (value) => [...palette[value], 255]));
  for (const [fillStyle, path] of areas) Object.assign(context, { fillStyle }).fill(path, "evenodd");
  fade(ground.strength);
  Object.assign(context, { lineWidth: 1.2, lineJoin: "round", globalAlpha: 0.5 });
  for (const [strokeStyle, path] of areas) Object.assign(context, { strokeStyle }).stroke(path);
  Object.assign(context, { strokeStyle: ink, lineWidth: 1, globalAlpha: 0.15 }).stroke(pathOf(ground.contours, plane));
  context.globalAlpha = 1;
  fade(reel.near);
}
