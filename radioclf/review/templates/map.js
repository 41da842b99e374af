// The sky map, which zooms until a click can mean only one source.
const MAP_REACH_PIXELS = 24;
const DOT_PIXELS = 5;
const NARROWEST_DEG = 0.002;
const CLICK_ZOOM = 12;
const BUTTON_ZOOM = 3;
const WHEEL_ZOOM = 1.3;
const SKY_AXES = ["ra", "dec"];

// `ra` and `dec` are the ranges in view. drawSky adds `inView`, and `pixel` and `at` to convert.
const sky = wholeSky();
let drag;

// The map starts after the widest empty stretch of RA, so that a field across 0h stays whole.
function wholeSky() {
  const placed = sources.filter((source) => source.position);
  const ras = Float64Array.from(placed, (source) => source.position[0]).sort();
  const decs = Float64Array.from(placed, (source) => source.position[1]).sort();
  const gaps = ras.map((ra, index) => (index ? ra - ras[index - 1] : ra - ras.at(-1) + 360));
  const widest = gaps.reduce((best, gap, index) => (gap > gaps[best] ? index : best), 0);
  const start = ras[widest] ?? 0;
  const whole = {
    ra: withMargins(start, start + 360 - (gaps[widest] ?? 0)).reverse(),
    dec: withMargins(decs[0] ?? -90, decs.at(-1) ?? 90),
  };
  return { unwrap: (ra) => (ra < start ? ra + 360 : ra), whole, ...whole };
}

function withMargins(low, high) {
  const leastDeg = 0.01;
  const margin = (high - low) / 25;
  return [low - leastDeg - margin, high + leastDeg + margin];
}

const isBetween = (value, [one, other]) => (value - one) * (value - other) <= 0;
const widthOf = ([one, other]) => Math.abs(one - other);
const middleOf = ([one, other]) => (one + other) / 2;
const degreeTick = (degrees) => `${Number(degrees.toFixed(4))}°`;
const raTick = (ra) => degreeTick((ra + 360) % 360);

function isOnMap({ position }) {
  if (!position) {
    return false;
  }
  return isBetween(sky.unwrap(position[0]), sky.ra) && isBetween(position[1], sky.dec);
}

function dotSize(dots) {
  if (dots > 3000) {
    return 1.5;
  }
  return dots > 200 ? 3.5 : 6;
}

function drawSky() {
  const { pen, x, y, fill } = drawAxes($("sky"), sky.ra, sky.dec, raTick, degreeTick);
  sky.pixel = ([ra, dec]) => [x(sky.unwrap(ra)), y(dec)];
  sky.at = (across, down) => [(across - x(0)) / (x(1) - x(0)), (down - y(0)) / (y(1) - y(0))];
  sky.inView = shown.filter(isOnMap);
  const size = dotSize(sky.inView.length);
  pen.globalAlpha = 0.8;
  // A source with no class hides none that has one.
  for (const isCounted of [false, true]) {
    for (const source of sky.inView.filter((one) => one.counted === isCounted)) {
      const colour = isCounted ? colourOf(finalLabelOf(source)) : COLOURS.faint;
      const [across, down] = sky.pixel(source.position);
      fill(colour, across - size / 2, down - size / 2, size, size);
    }
  }
  markOnMap(current);
}

function markOnMap(source) {
  const isInView = Boolean(source && sky.pixel) && isOnMap(source);
  $("here").hidden = !isInView;
  if (isInView) {
    const [across, down] = sky.pixel(source.position);
    $("here").style.translate = `${across}px ${down}px`;
  }
}

// At the same scale.
function bringOntoMap(source) {
  if (!source?.position || isOnMap(source)) {
    return;
  }
  const [ra, dec] = source.position;
  for (const [axis, middle] of Object.entries({ ra: sky.unwrap(ra), dec })) {
    const step = middle - middleOf(sky[axis]);
    sky[axis] = sky[axis].map((end) => end + step);
  }
  drawSky();
}

// The point stays where it is on the screen, and never more than the whole is shown.
function zoomSky(factor, point = [middleOf(sky.ra), middleOf(sky.dec)]) {
  for (const [index, axis] of SKY_AXES.entries()) {
    const width = widthOf(sky[axis]);
    const allowed = Math.max(factor, NARROWEST_DEG / width);
    if (allowed * width >= widthOf(sky.whole[axis])) {
      sky[axis] = sky.whole[axis];
    } else {
      sky[axis] = sky[axis].map((end) => point[index] + (end - point[index]) * allowed);
    }
  }
  drawSky();
}

// The sources that a click may mean, the nearest first.
function sourcesUnder({ offsetX, offsetY }) {
  const near = [];
  for (const source of sky.inView) {
    const [across, down] = sky.pixel(source.position);
    const distance = Math.hypot(across - offsetX, down - offsetY);
    if (distance < MAP_REACH_PIXELS) {
      near.push({ source, distance });
    }
  }
  const least = near.reduce((best, one) => Math.min(best, one.distance), Infinity);
  const under = near
    .filter((one) => one.distance < least + DOT_PIXELS / 2)
    .sort((a, b) => a.distance - b.distance)
    .map((one) => one.source);
  const counted = under.filter((source) => source.counted);
  return counted.length ? counted : under;
}

function clickSky(event) {
  if (drag?.moved) {
    return;
  }
  const [nearest, ...others] = sourcesUnder(event);
  if (!nearest) {
    return;
  }
  const isFullyZoomed = widthOf(sky.dec) <= 1.01 * NARROWEST_DEG;
  if (!others.length || isFullyZoomed) {
    openCloseView(nearest, { returnsTo: scrollY });
  } else {
    const [ra, dec] = nearest.position;
    zoomSky(1 / CLICK_ZOOM, [sky.unwrap(ra), dec]);
  }
}

function startDrag({ offsetX, offsetY }) {
  drag = { x: offsetX, y: offsetY, held: sky.at(offsetX, offsetY), moved: false };
}

function dragSky({ offsetX, offsetY, buttons }) {
  if (!buttons || !drag) {
    return;
  }
  drag.moved ||= Math.hypot(offsetX - drag.x, offsetY - drag.y) > DOT_PIXELS;
  if (!drag.moved) {
    return;
  }
  const under = sky.at(offsetX, offsetY);
  for (const [index, axis] of SKY_AXES.entries()) {
    sky[axis] = sky[axis].map((end) => end + drag.held[index] - under[index]);
  }
  drawSky();
}

// A plain wheel goes on scrolling the page. A pinch on a touchpad comes with the control key.
function wheelSky(event) {
  if (!event.ctrlKey) {
    return;
  }
  event.preventDefault();
  const factor = event.deltaY > 0 ? WHEEL_ZOOM : 1 / WHEEL_ZOOM;
  zoomSky(factor, sky.at(event.offsetX, event.offsetY));
}

$("sky").onpointerdown = startDrag;
$("sky").onpointermove = dragSky;
$("sky").onclick = clickSky;
$("sky").onwheel = wheelSky;
$("zoom-in").onclick = () => zoomSky(1 / BUTTON_ZOOM);
$("zoom-out").onclick = () => zoomSky(BUTTON_ZOOM);
$("zoom-all").onclick = () => zoomSky(Infinity);
