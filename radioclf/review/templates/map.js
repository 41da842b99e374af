// The sky map, which zooms until a click can mean only one source.
// The map starts after the widest empty stretch of RA, so that a field across 0h stays whole.
const sky = (() => {
  const placed = sources.filter((source) => source.position);
  const sorted = (axis) => Float64Array.from(placed, (source) => source.position[axis]).sort();
  const [ras, decs] = [sorted(0), sorted(1)];
  const gaps = ras.map((ra, index) => ra - ras.at(index - 1) + (index ? 0 : 360));
  const widest = gaps.reduce((best, gap, index) => (gap > gaps[best] ? index : best), 0);
  const padded = (low, high) => [low - 0.01 - (high - low) / 25, high + 0.01 + (high - low) / 25];
  const start = ras[widest] ?? 0;
  const whole = {
    ra: padded(start, start + 360 - (gaps[widest] ?? 0)).reverse(),
    dec: padded(decs[0] ?? -90, decs.at(-1) ?? 90),
  };
  return {
    unwrap: (ra) => (ra < start ? ra + 360 : ra),
    whole,
    ...whole,
  };
})();

const [MAP_REACH_PIXELS, DOT_PIXELS, NARROWEST_DEG] = [24, 5, 0.002];

function drawSky(shown) {
  const degrees = (value) => `${+value.toFixed(4)}°`;
  const { pen, x, y, fill } = axes(
    $("sky"),
    sky.ra,
    sky.dec,
    (ra) => degrees((ra + 360) % 360),
    degrees,
  );
  const isInside = (value, [one, other]) => (value - one) * (value - other) <= 0;
  sky.pixel = ([ra, dec]) => [x(sky.unwrap(ra)), y(dec)];
  sky.at = (across, down) => [(across - x(0)) / (x(1) - x(0)), (down - y(0)) / (y(1) - y(0))];
  sky.inView = shown.filter(
    ({ position }) =>
      position && isInside(sky.unwrap(position[0]), sky.ra) && isInside(position[1], sky.dec),
  );
  const size = sky.inView.length > 3000 ? 1.5 : sky.inView.length > 200 ? 3.5 : 6;
  pen.globalAlpha = 0.8;
  // A source with no class hides none that has one.
  for (const isCounted of [false, true]) {
    for (const { position, label } of sky.inView.filter((source) => source.counted === isCounted)) {
      fill(
        colourOf(isCounted && label),
        ...sky.pixel(position).map((middle) => middle - size / 2),
        size,
        size,
      );
    }
  }
}

// The point stays where it is on the screen, and never more than the whole is shown.
function zoomSky(factor, point = [sky.ra, sky.dec].map(([one, other]) => (one + other) / 2)) {
  const width = ([one, other]) => Math.abs(one - other);
  ["ra", "dec"].forEach((axis, index) => {
    const allowed = Math.max(factor, NARROWEST_DEG / width(sky[axis]));
    sky[axis] =
      allowed * width(sky[axis]) >= width(sky.whole[axis])
        ? sky.whole[axis]
        : sky[axis].map((end) => point[index] + (end - point[index]) * allowed);
  });
  drawSky(shown);
}

function clickSky({ offsetX, offsetY }) {
  const apart = (source, [x, y]) =>
    Math.hypot(...sky.pixel(source.position).map((value, axis) => value - [x, y][axis]));
  const near = sky.inView
    .map((source) => ({ source, distance: apart(source, [offsetX, offsetY]) }))
    .filter((one) => one.distance < MAP_REACH_PIXELS);
  const least = near.reduce((best, one) => Math.min(best, one.distance), Infinity);
  const under = near
    .filter((one) => one.distance < least + DOT_PIXELS / 2)
    .sort((a, b) => a.distance - b.distance)
    .map((one) => one.source);
  const meant = under.some((source) => source.counted)
    ? under.filter((source) => source.counted)
    : under;
  if (meant.length === 1 || (meant.length && sky.dec[1] - sky.dec[0] <= 1.01 * NARROWEST_DEG))
    openCloseView(meant[0]);
  else if (meant.length) zoomSky(1 / 12, [sky.unwrap(meant[0].position[0]), meant[0].position[1]]);
}

let drag;
$("sky").onpointerdown = ({ offsetX, offsetY }) =>
  (drag = { from: [offsetX, offsetY], held: sky.at(offsetX, offsetY), moved: false });
$("sky").onpointermove = ({ offsetX, offsetY, buttons }) => {
  if (
    !buttons ||
    !drag ||
    !(drag.moved ||= Math.hypot(offsetX - drag.from[0], offsetY - drag.from[1]) > DOT_PIXELS)
  )
    return;
  const under = sky.at(offsetX, offsetY);
  ["ra", "dec"].forEach(
    (axis, index) => (sky[axis] = sky[axis].map((end) => end + drag.held[index] - under[index])),
  );
  drawSky(shown);
};
$("sky").onclick = (event) => drag?.moved || clickSky(event);
// A plain wheel goes on scrolling the page. A pinch on a touchpad comes with the control key.
$("sky").onwheel = (event) => {
  if (!event.ctrlKey) return;
  event.preventDefault();
  zoomSky(event.deltaY > 0 ? 1.3 : 1 / 1.3, sky.at(event.offsetX, event.offsetY));
};
for (const [id, factor] of [
  ["zoom-in", 1 / 3],
  ["zoom-out", 3],
  ["zoom-all", Infinity],
])
  $(id).onclick = () => zoomSky(factor);
