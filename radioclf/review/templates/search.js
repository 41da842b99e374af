// Finding sources by name or position.
const SEARCH_ARCSEC = 300;
const SHORT_NAME_ARCSEC = 600;
const RIGHT_THERE_ARCSEC = 3;
// From the middle of a minute of Dec, to hold a name that was cut off or one that was rounded.
const CELL_DEG = 1 / 60;
const HALF_A_MINUTE = 30;
const J_NAME =
  /(?:^|J ?)(\d\d)(\d\d)(\d\d(?:\.\d+)?|\.\d)? ?([+-]) ?(\d\d)(\d\d)(\d\d(?:\.\d+)?)?$/i;
const ONLY_COORDINATES = /^[\d\s.,;:+\-hmsd°'"′″]+$/i;
const SIGNED_NUMBER = /[+-]?(?:\d+\.?\d*|\.\d+)/g;
const OUTER_BRACKETS = /^[\s([]+|[\s)\]]+$/g;

// Those that the latest search by position found, in arcseconds.
const distances = new Map();

// A J-name or its digits. One that stops at minutes is cut off, so it stands for its cell's middle.
function parseName(text) {
  const match = J_NAME.exec(text);
  if (!match) {
    return undefined;
  }
  const [, hours, minutes, afterMinutes, sign, degrees, arcmin, arcsec = HALF_A_MINUTE] = match;
  const isTenthOfMinute = afterMinutes?.startsWith(".");
  const seconds = isTenthOfMinute ? 60 * afterMinutes : (afterMinutes ?? HALF_A_MINUTE);
  const ra = 15 * (Number(hours) + minutes / 60 + seconds / 3600);
  const fromEquator = Number(degrees) + arcmin / 60 + arcsec / 3600;
  return {
    position: [ra, sign === "-" ? -fromEquator : fromEquator],
    reach: afterMinutes ? SEARCH_ARCSEC : SHORT_NAME_ARCSEC,
  };
}

// Degrees, or sexagesimal with the RA in hours. A sign starts the Dec, or else half way does.
function parseNumbers(text) {
  if (!ONLY_COORDINATES.test(text)) {
    return undefined;
  }
  const numbers = text.replace(/([+-])\s+/g, "$1").match(SIGNED_NUMBER) ?? [];
  const lastSigned = numbers.findLastIndex((number) => /^[+-]/.test(number));
  const raLength = lastSigned > 0 ? lastSigned : numbers.length / 2;
  const makesAnAngle = (length) => [1, 2, 3].includes(length);
  if (!makesAnAngle(raLength) || !makesAnAngle(numbers.length - raLength)) {
    return undefined;
  }

  const saysHours = /\dh/i.test(text);
  const saysDegrees = /^[\d.]+[d°]/i.test(text);
  const isInHours = saysHours || (raLength > 1 && !saysDegrees);
  const stopsAtMinutes = isInHours && raLength === 2;
  const ra = angleOf(numbers.slice(0, raLength));
  return {
    position: [isInHours ? 15 * ra : ra, angleOf(numbers.slice(raLength))],
    reach: stopsAtMinutes ? SHORT_NAME_ARCSEC : SEARCH_ARCSEC,
  };
}

// They are still text, since "-0" has a sign.
function angleOf(numbers) {
  const size = sum(numbers.map((number, index) => Math.abs(number) / 60 ** index));
  return numbers[0].startsWith("-") ? -size : size;
}

function parsePosition(typed) {
  const text = typed.replace(/[−–—]/g, "-").replace(OUTER_BRACKETS, "");
  const found = parseName(text) ?? parseNumbers(text);
  if (!found) {
    return undefined;
  }
  const [ra, dec] = found.position;
  const isOnSky = ra >= 0 && ra <= 360 && Math.abs(dec) <= 90;
  return isOnSky ? found : undefined;
}

const simplified = (name) => name.toLowerCase().replace(/[−–]/g, "-").replace(/\s/g, "");

function namesOf(source) {
  if (!source.names) {
    const rowNames = source.rows.map(([, , name]) => name);
    source.names = [source.name, source.jName, ...rowNames].filter(Boolean).map(simplified);
  }
  return source.names;
}

// By any row's name, whole names first. Failing that, by position.
function search(text) {
  const wanted = simplified(text);
  const named = sources.filter((source) => namesOf(source).some((name) => name.includes(wanted)));
  const place = parsePosition(text);
  if (named.length || !place) {
    const exact = named.filter((source) => namesOf(source).includes(wanted));
    return [...new Set([...exact, ...(place ? likeliestFirst(named) : galaxiesFirst(named))])];
  }
  for (const { source, distance } of rowsAround(place.position, place.reach)) {
    if (!distances.has(source)) {
      distances.set(source, distance);
    }
  }
  const near = [...distances.keys()];
  if (place.reach !== SHORT_NAME_ARCSEC) {
    const isRightThere = (source) => distances.get(source) < RIGHT_THERE_ARCSEC;
    return [...new Set([...near.filter(isRightThere), ...galaxiesFirst(near)])];
  }
  const [, dec] = place.position;
  const isInCell = (source) => Math.abs(source.position[1] - dec) < CELL_DEG;
  const inCell = likeliestFirst(near.filter(isInCell).filter(isGalaxy));
  return [...new Set([...inCell, ...galaxiesFirst(near)])];
}

const galaxiesFirst = (some) => [...some.filter(isGalaxy), ...some.filter((one) => !isGalaxy(one))];

// A name with few digits is that of the brightest source there, and not of its sidelobes.
function likeliestFirst(some) {
  const brightness = (source) => source.flux ?? source.peak ?? 0;
  return galaxiesFirst([...some].sort((a, b) => brightness(b) - brightness(a)));
}

function whyNothingIsFound(text) {
  const place = parsePosition(text);
  if (place) {
    return `No source lies within ${place.reach / 60}′ of ${decimalDegrees(place.position)}.`;
  }
  return (
    `No name holds “${text.trim()}”, and it cannot be read as a position. ` +
    "Write one as 122.515 +42.468, 08:10:03.6 +42:28:04 or J081003.6+422804."
  );
}
