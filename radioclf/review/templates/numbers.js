// Arithmetic, and numbers as the page writes them.
const sum = (values) => values.reduce((total, value) => total + value, 0);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const withCommas = (number) => number.toLocaleString("en");
const plural = (number, noun) => `${withCommas(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => (100 * share).toFixed(1);
const extent = (arcsec) => (arcsec ? `${arcsec.toFixed(0)}″` : "unresolved");
const plusSign = (number) => (number < 0 ? "" : "+");

// For numbers and for text.
function ascending(one, other) {
  if (one > other) {
    return 1;
  }
  return one < other ? -1 : 0;
}

function rounded(value) {
  if (value >= 100) {
    return withCommas(Math.round(value));
  }
  const figures = value < 10 ? 2 : 3;
  return String(Number(value.toPrecision(figures)));
}

function decimalDegrees([ra, dec]) {
  return `${ra.toFixed(5)} ${plusSign(dec)}${dec.toFixed(5)}`;
}

function sexagesimal([ra, dec]) {
  const hours = ((ra + 360) % 360) / 15;
  const sign = dec < 0 ? "-" : "+";
  return `${inSixtieths(hours, 2, 24)} ${sign}${inSixtieths(Math.abs(dec), 1, 360)}`;
}

// Rounding comes first, so that 59.999 seconds carry over.
function inSixtieths(value, decimals, fullCircle) {
  const scale = 10 ** decimals;
  const seconds = (Math.round(value * 3600 * scale) / scale) % (3600 * fullCircle);
  const twoDigits = (part) => String(Math.floor(part)).padStart(2, "0");
  const lastPart = (seconds % 60).toFixed(decimals).padStart(3 + decimals, "0");
  return `${twoDigits(seconds / 3600)}:${twoDigits((seconds / 60) % 60)}:${lastPart}`;
}

// As 0.85, 0,85, 85 or 85%. What is none of these gives undefined.
function parseProbability(text) {
  const match = /^\s*(\d+[.,]?\d*|[.,]\d+)\s*(%?)\s*$/.exec(text);
  if (!match) {
    return undefined;
  }
  const [, digits, percentSign] = match;
  const number = Number(digits.replace(",", "."));
  const probability = percentSign || number > 1 ? Number((number / 100).toFixed(6)) : number;
  return probability <= 1 ? probability : undefined;
}
