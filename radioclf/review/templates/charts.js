// The histogram of confidence, and power against size.
const CHANCE = 1 / data.classes.length;
const BINS = 30;
const BIN_WIDTH = (1 - CHANCE) / BINS;
const LIMIT_RADII = 3.5;
const CROWDED_POWERS = 2000;

const withPower = sources.filter((source) => source.counted && source.power > 0 && source.kpc > 0);

function binned(some) {
  const bins = Array.from({ length: BINS }, () => ({ total: 0, counts: new Map() }));
  for (const { label, confidence } of some.filter((source) => source.counted)) {
    const bin = bins[clamp(Math.floor((confidence - CHANCE) / BIN_WIDTH), 0, BINS - 1)];
    bin.counts.set(label, (bin.counts.get(label) ?? 0) + 1);
    bin.total += 1;
  }
  return bins;
}

function drawHistogram(threshold) {
  const bins = binned(shown);
  // Any lower, and the ticks would be fractions of a source.
  const top = Math.max(MOST_Y_TICKS, ...bins.map((bin) => bin.total));
  const { x, y, fill } = drawAxes($("histogram"), [CHANCE, 1], [0, top], String, String);
  const barWidth = x(BIN_WIDTH) - x(0) - 1;
  for (const [index, { counts }] of bins.entries()) {
    let below = 0;
    for (const label of data.classes.filter((name) => counts.has(name))) {
      const above = below + counts.get(label);
      fill(colourOf(label), x(CHANCE + index * BIN_WIDTH), y(above), barWidth, y(below) - y(above));
      below = above;
    }
  }
  fill(COLOURS.ink, x(Math.max(threshold, CHANCE)) - 1, 0, 2, y(0));
}

// Of all sources, so that a filter does not move the axes.
function decadesOf(key) {
  const logs = Float64Array.from(withPower, (source) => Math.log10(source[key])).sort();
  return [Math.floor(logs[0]), Math.floor(logs.at(-1)) + 1];
}

function powerTick(exponent) {
  return Number.isInteger(exponent) ? `1e${exponent}` : "";
}

function sizeTick(exponent) {
  const isShortInFull = Number.isInteger(exponent) && Math.abs(exponent) < 4;
  return isShortInFull ? String(10 ** exponent) : powerTick(exponent);
}

function drawPowers() {
  if (!withPower.length) {
    return;
  }
  const ranges = [decadesOf("kpc"), decadesOf("power")];
  const { pen, x, y } = drawAxes($("powers"), ...ranges, sizeTick, powerTick);
  const radius = withPower.length > CROWDED_POWERS ? 1.3 : 2.5;
  const isShown = new Set(shown);
  for (const source of withPower.filter((one) => isShown.has(one))) {
    const colour = colourOf(finalLabelOf(source));
    const at = [x(Math.log10(source.kpc)), y(Math.log10(source.power))];
    pen.strokeStyle = colour;
    drawLimits(pen, source, at, LIMIT_RADII * radius);
    pen.beginPath();
    pen.arc(...at, radius, 0, 2 * Math.PI);
    if (statusOf(source) === "ok" || labelOf(source)) {
      pen.fillStyle = colour;
      pen.fill();
    } else {
      pen.stroke();
    }
  }
}

// A tail points the way in which the true value lies.
function drawLimits(pen, { fluxIsLimit, sizeIsLimit }, [x, y], length) {
  pen.beginPath();
  if (fluxIsLimit) {
    pen.moveTo(x, y);
    pen.lineTo(x, y - length);
  }
  if (sizeIsLimit) {
    pen.moveTo(x, y);
    pen.lineTo(x + length, y);
  }
  pen.stroke();
}
