// The page's data, and a few helpers. Users' text reaches the page only as text nodes.

const byId = (id) => document.getElementById(id);
const opened = new Map();

function bytesOf(name) {
  const packed = atob(byId(`part-${name}`).textContent);
  const bytes = new Uint8Array(packed.length);
  for (let at = 0; at < packed.length; at++) bytes[at] = packed.charCodeAt(at);
  return bytes;
}

// A part is gzipped JSON in base 64, and is unpacked when it is first wanted.
function part(name) {
  if (!opened.has(name)) {
    const stream = new Response(bytesOf(name)).body.pipeThrough(new DecompressionStream("gzip"));
    opened.set(name, new Response(stream).json());
  }
  return opened.get(name);
}

async function openReel(name) {
  const pictures = byId(`part-${name}-sheet`) && createImageBitmap(new Blob([bytesOf(`${name}-sheet`)]));
  const reel = Object.assign(await part(name), { name });
  if (pictures) reel.sheet.image = await pictures;
  return reel;
}

async function storiesOf(reel, number) {
  const name = `${reel.name}-${Math.floor(number / reel.casesAPart)}`;
  return byId(`part-${name}`) ? (await part(name))[number] : undefined;
}

// Steps and grounds come as texts, and are read when they are first shown.
function itemOf(list, place) {
  if (typeof list[place] === "string") list[place] = JSON.parse(list[place]);
  return list[place];
}

// `what` is a tag and its classes, as in "p.muted". Empty children are left out.
function make(what, ...children) {
  const [tag, ...classes] = what.split(".");
  const element = document.createElement(tag);
  element.className = classes.join(" ");
  element.append(...children.flat().filter(Boolean));
  return element;
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter(Boolean));
}

function styled(element, style) {
  Object.assign(element.style, style);
  return element;
}

function pressing(element, action) {
  element.addEventListener("click", action);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function say(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

// Sizes a canvas for this screen, and gives a blank context that counts in CSS pixels.
function pen(canvas, width, height) {
  const [wide, high] = [width, height].map((side) => Math.max(1, Math.round(side * devicePixelRatio)));
  if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width + 1, height + 1);
  return context;
}

function bitmap(width, height, paint) {
  const canvas = new OffscreenCanvas(width, height);
  paint(canvas.getContext("2d"));
  return canvas.transferToImageBitmap();
}

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const darkness = matchMedia("(prefers-color-scheme: dark)");
const stillness = matchMedia("(prefers-reduced-motion: reduce)");
let look;
const theme = () => look.themes[darkness.matches ? "dark" : "light"];
