// What all charts share: colours, axes and ticks.
const styleColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const COLOURS = { faint: styleColour("faint"), line: styleColour("line"), ink: styleColour("ink") };
const MARGIN = { left: 44, right: 12, top: 8, bottom: 18 };
const PIXELS_PER_X_TICK = 90;
const MOST_Y_TICKS = 4;
const STEPS_THAT_DIVIDE_THE_CIRCLE = [15, 30, 60, 120, 180];
const ROUNDING_SLACK = 1e-9;

const colourOf = (label) => data.colours[data.classes.indexOf(label)] ?? COLOURS.faint;

// Draws the grid, and gives the pen with functions from values to pixels.
function drawAxes(canvas, [left, right], [bottom, top], xText, yText) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";

  const plotWidth = width - MARGIN.left - MARGIN.right;
  const plotHeight = height - MARGIN.top - MARGIN.bottom;
  const x = (value) => MARGIN.left + ((value - left) / (right - left)) * plotWidth;
  const y = (value) => height - MARGIN.bottom - ((value - bottom) / (top - bottom)) * plotHeight;

  function fill(colour, ...box) {
    pen.fillStyle = colour;
    pen.fillRect(...box);
  }

  function write(text, alignment, across, down) {
    pen.fillStyle = COLOURS.faint;
    pen.textAlign = alignment;
    pen.fillText(text, across, down);
  }

  for (const tick of ticks(left, right, width / PIXELS_PER_X_TICK)) {
    fill(COLOURS.line, x(tick), y(top), 1, y(bottom) - y(top));
    write(xText(tick), "center", x(tick), height - 3);
  }
  for (const tick of ticks(bottom, top, MOST_Y_TICKS)) {
    fill(COLOURS.line, x(left), y(tick), x(right) - x(left), 1);
    write(yText(tick), "right", MARGIN.left - 5, y(tick) + 4);
  }
  return { pen, x, y, fill };
}

function ticks(from, to, most) {
  const low = Math.min(from, to);
  const high = Math.max(from, to);
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const decimalSteps = [1, 2, 5, 10].map((factor) => factor * power);
  // Only RA runs backwards.
  const isWideRangeOfRa = from - to > 90;
  const candidates = isWideRangeOfRa ? STEPS_THAT_DIVIDE_THE_CIRCLE : decimalSteps;
  const step = candidates.find((one) => (high - low) / one <= most) ?? candidates.at(-1);
  const first = Math.ceil(low / step);
  const last = Math.floor(high / step + ROUNDING_SLACK);
  const tickAt = (index) => Number(((first + index) * step).toPrecision(8));
  return Array.from({ length: last - first + 1 }, (_, index) => tickAt(index));
}
