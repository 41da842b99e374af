// The histogram of confidence, and power against size.
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name || "faint"}`);
const COLOURS = Object.fromEntries(["", "line", "ink"].map((name) => [name, colour(name)]));
const colourOf = (label) => data.colours[data.classes.indexOf(label)] ?? COLOURS[""];
const CHANCE = 1 / data.classes.length;

// Draws the grid, and gives the pen with functions from values to pixels.
function axes(canvas, [left, right], [bottom, top], xText, yText) {
  const { clientWidth: width, clientHeight: height } = canvas;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  const x = (value) => 44 + ((value - left) / (right - left)) * (width - 56);
  const y = (value) => height - 18 - ((value - bottom) / (top - bottom)) * (height - 26);
  const fill = (style, ...box) => Object.assign(pen, { fillStyle: style }).fillRect(...box);
  const write = (textAlign, ...text) =>
    Object.assign(pen, { fillStyle: COLOURS[""], textAlign }).fillText(...text);
  for (const tick of ticks(left, right, width / 90)) {
    fill(COLOURS.line, x(tick), y(top), 1, y(bottom) - y(top));
    write("center", xText(tick), x(tick), height - 3);
  }
  for (const tick of ticks(bottom, top, 4)) {
    fill(COLOURS.line, x(left), y(tick), x(right) - x(left), 1);
    write("right", yText(tick), 39, y(tick) + 4);
  }
  return { pen, x, y, fill };
}

function ticks(from, to, most) {
  const [low, high] = [Math.min(from, to), Math.max(from, to)];
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  // Only RA runs backwards, and a wide range of it reads best in steps that divide the circle.
  const steps =
    from - to > 90 ? [15, 30, 60, 120, 180] : [1, 2, 5, 10].map((factor) => factor * power);
  const step = steps.find((step) => (high - low) / step <= most) ?? steps.at(-1);
  const first = Math.ceil(low / step);
  return Array.from(
    { length: Math.floor(high / step + 1e-9) - first + 1 },
    (_, i) => +((first + i) * step).toPrecision(8),
  );
}

function drawHistogram(shown, threshold) {
  const width = (1 - CHANCE) / 30;
  const bins = Array.from({ length: 30 }, () => ({ total: 0, counts: new Map() }));
  for (const { label, confidence } of shown.filter((source) => source.counted)) {
    const bin = bins[Math.max(0, Math.min(29, Math.floor((confidence - CHANCE) / width)))];
    bin.counts.set(label, (bin.counts.get(label) ?? 0) + 1);
    bin.total += 1;
  }
  const top = Math.max(4, ...bins.map((bin) => bin.total));
  const { x, y, fill } = axes($("histogram"), [CHANCE, 1], [0, top], String, String);
  bins.forEach((bin, index) => {
    let below = 0;
    for (const label of data.classes.filter((name) => bin.counts.has(name))) {
      const above = below + bin.counts.get(label);
      fill(
        colourOf(label),
        x(CHANCE + index * width),
        y(above),
        x(width) - x(0) - 1,
        y(below) - y(above),
      );
      below = above;
    }
  });
  fill(COLOURS.ink, x(Math.max(threshold, CHANCE)) - 1, 0, 2, y(0));
}

const withPower = sources.filter((source) => source.counted && source.power > 0 && source.kpc > 0);
$("physical").hidden = !withPower.length;

function drawPowers(shown) {
  if (!withPower.length) return;
  const decades = (key) => {
    const logs = Float64Array.from(withPower, (source) => Math.log10(source[key])).sort();
    return [Math.floor(logs[0]), Math.floor(logs.at(-1)) + 1];
  };
  const whole = (write) => (value) => (Number.isInteger(value) ? write(value) : "");
  const { pen, x, y } = axes(
    $("powers"),
    decades("kpc"),
    decades("power"),
    whole((power) => (Math.abs(power) < 4 ? String(10 ** power) : `1e${power}`)),
    whole((power) => `1e${power}`),
  );
  const isShown = new Set(shown);
  for (const source of withPower.filter((one) => isShown.has(one))) {
    pen.fillStyle = pen.strokeStyle = colourOf(labelOf(source) || source.label);
    pen.beginPath();
    pen.arc(
      x(Math.log10(source.kpc)),
      y(Math.log10(source.power)),
      withPower.length > 2000 ? 1.3 : 2.5,
      0,
      2 * Math.PI,
    );
    pen[statusOf(source) === "ok" || labelOf(source) ? "fill" : "stroke"]();
  }
}
