// Finding sources by name or position, and putting them in order.
const [SEARCH_ARCSEC, SHORT_NAME_ARCSEC] = [300, 600];

// A J-name or its digits. One that stops at minutes is cut off, so it stands for its cell's middle.
function parseName(text) {
  const [, ...parts] =
    /(?:^|J ?)(\d\d)(\d\d)(\d\d(?:\.\d+)?|\.\d)? ?([+-]) ?(\d\d)(\d\d)(\d\d(?:\.\d+)?)?$/i.exec(
      text,
    ) ?? [];
  if (!parts.length) return undefined;
  const [hours, minutes, seconds, sign, degrees, arcmin, arcsec = 30] = parts;
  const ra =
    15 * (+hours + minutes / 60 + (seconds?.[0] === "." ? 60 * seconds : (seconds ?? 30)) / 3600);
  return {
    position: [ra, (sign + 1) * (+degrees + arcmin / 60 + arcsec / 3600)],
    reach: seconds ? SEARCH_ARCSEC : SHORT_NAME_ARCSEC,
  };
}

// Degrees, or sexagesimal with the RA in hours. A sign starts the Dec, and failing that, half way does.
function parseNumbers(text) {
  if (!/^[\d\s.,;:+\-hmsd°'"′″]+$/i.test(text)) return undefined;
  const parts = text.replace(/([+-])\s+/g, "$1").match(/[+-]?(?:\d+\.?\d*|\.\d+)/g) ?? [];
  const signed = parts.findLastIndex((part) => "+-".includes(part[0]));
  const half = signed > 0 ? signed : parts.length / 2;
  if (![1, 2, 3].includes(half) || ![1, 2, 3].includes(parts.length - half)) return undefined;
  const angle = (some) =>
    (some[0][0] === "-" ? -1 : 1) *
    some.reduce((sum, part, index) => sum + Math.abs(part) / 60 ** index, 0);
  const inHours = /\dh/i.test(text) || (half > 1 && !/^[\d.]+[d°]/i.test(text));
  const position = [angle(parts.slice(0, half)) * (inHours ? 15 : 1), angle(parts.slice(half))];
  return { position, reach: inHours && half === 2 ? SHORT_NAME_ARCSEC : SEARCH_ARCSEC };
}

function parsePosition(typed) {
  const text = typed.replace(/[−–—]/g, "-").replace(/^[\s([]+|[\s)\]]+$/g, "");
  const found = parseName(text) ?? parseNumbers(text);
  const [ra, dec] = found?.position ?? [];
  return ra >= 0 && ra <= 360 && Math.abs(dec) <= 90 ? found : undefined;
}

// Those that the latest search by position found, in arcseconds.
const distances = new Map();

// By any row's name, whole names first. Failing that, by position.
function search(text) {
  const simple = (name) => name.toLowerCase().replace(/[−–]/g, "-").replace(/\s/g, "");
  const wanted = simple(text);
  const namesOf = (source) =>
    (source.names ??= [source.name, source.jName, ...source.rows.map((row) => row[2])]
      .filter(Boolean)
      .map(simple));
  const named = sources.filter((source) => namesOf(source).some((name) => name.includes(wanted)));
  const place = parsePosition(text);
  if (named.length || !place)
    return [...new Set([...named.filter((source) => source.names.includes(wanted)), ...named])];
  for (const { source, distance } of rowsAround(place.position, place.reach))
    if (!distances.has(source)) distances.set(source, distance);
  return [...distances.keys()];
}

const BY = "by ";
const columns = new Map(
  data.columns.map(([name, held]) => [
    BY + name,
    (source) => (Array.isArray(held) ? held[source.place] : source[held]),
  ]),
);

// Numbers from the highest down and text from A, with empty cells and artefacts last either way.
function sortedBy(order, isReversed) {
  const valueOf = columns.get(order);
  const isLast = (source) => (valueOf(source) ?? null) === null || !source.counted;
  const compare = (a, b) =>
    ((a > b) - (a < b)) * (typeof a === "number" ? -1 : 1) * (isReversed ? -1 : 1);
  return [
    ...sources.filter((source) => !isLast(source)).sort((a, b) => compare(valueOf(a), valueOf(b))),
    ...sources.filter(isLast),
  ];
}
