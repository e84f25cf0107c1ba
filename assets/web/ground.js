// The regions: outlines filled in the theme's colours, and faded by a small grid.

// A grid is written as changes, the bottom row first. Its values are colours in a palette, or else opacities.
function gridImage({ width, changes }, palette) {
  const height = changes.length / width;
  const pixels = new ImageData(width, height);
  for (let at = 0, value = 0; at < changes.length; at++) {
    const place = 4 * ((height - 1 - Math.floor(at / width)) * width + (at % width));
    value += changes[at];
    if (palette) pixels.data.set(palette[value], place);
    pixels.data[place + 3] = palette ? 255 : value;
  }
  return bitmap(width, height, (context) => context.putImageData(pixels, 0, 0));
}

function pathOf(lines, plane) {
  const path = new Path2D();
  for (const moves of lines) {
    let [x, y] = [plane.x(moves[0]), plane.y(moves[1])];
    path.moveTo(x, y);
    for (let at = 2; at < moves.length; at += 2) {
      x += moves[at] * plane.across;
      y -= moves[at + 1] * plane.up;
      path.lineTo(x, y);
    }
  }
  return path;
}

function paintGround(context, ground, plane) {
  const { palette, ink } = theme();
  const box = [
    plane.x(0),
    plane.y(look.span),
    plane.x(look.span) - plane.x(0),
    plane.y(0) - plane.y(look.span),
  ];
  const stretch = (image) => context.drawImage(image, 0.5, 0.5, image.width - 1, image.height - 1, ...box);
  const areas = ground.areas.map(([colour, rings]) => [`rgb(${palette[colour]})`, pathOf(rings, plane)]);
  context.globalAlpha = ground.strongest;
  if (ground.shades) stretch(gridImage(ground.shades, palette));
  for (const [fillStyle, path] of areas) Object.assign(context, { fillStyle }).fill(path, "evenodd");
  // Lines of at most one pixel are drawn by a much faster path.
  Object.assign(context, { lineWidth: 1 / Math.min(devicePixelRatio, 1.5), globalAlpha: 1 });
  for (const [strokeStyle, path] of areas) Object.assign(context, { strokeStyle }).stroke(path);
  Object.assign(context, { strokeStyle: ink, globalAlpha: 0.2 }).stroke(pathOf(ground.contours, plane));
  Object.assign(context, { globalAlpha: 1, globalCompositeOperation: "destination-in" });
  stretch(gridImage(ground.fade));
}
