// The sources, and how to find one. The reader's text only ever goes into textContent, and never
// becomes the key of a plain object.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const sources = data.sources;
const CHOICES = [...data.classes, data.other];
const RADIAN = Math.PI / 180;

for (const source of sources) {
  source.position = source.rows[0][1];
  source.flags = source.flags?.split(" ") ?? [];
  source.confidence = Math.max(0, ...(source.p ?? []));
  // Artefacts, and rows with no class, are not drawn.
  source.counted = source.draw !== undefined;
}
const drawn = sources.filter((source) => source.counted).sort((a, b) => a.draw - b.draw);

const count = (number) => number.toLocaleString("en");
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => (100 * share).toFixed(1);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function arcsecBetween([ra, dec], [otherRa, otherDec]) {
  const haversine = (degrees) => Math.sin((degrees * RADIAN) / 2) ** 2;
  const across = Math.cos(dec * RADIAN) * Math.cos(otherDec * RADIAN) * haversine(ra - otherRa);
  return (7200 * Math.asin(Math.min(1, Math.sqrt(haversine(dec - otherDec) + across)))) / RADIAN;
}

// Every row that has a position, in strips of Dec an arcminute wide.
const strips = new Map();
for (const source of sources) {
  for (const [, position] of source.rows.filter((row) => row[1])) {
    const strip = Math.floor(position[1] * 60);
    (strips.get(strip) ?? strips.set(strip, []).get(strip)).push({ source, position });
  }
}

// The rows within so many arcseconds, the nearest first.
function rowsAround(position, reach) {
  const found = [];
  const [first, last] = [-reach, reach].map((step) => Math.floor(position[1] * 60 + step / 60));
  for (let strip = Math.max(first, -5400); strip <= Math.min(last, 5400); strip++) {
    for (const row of strips.get(strip) ?? []) {
      const distance = arcsecBetween(position, row.position);
      if (distance <= reach) found.push({ source: row.source, distance });
    }
  }
  return found.sort((a, b) => a.distance - b.distance);
}

// Degrees, sexagesimal with the RA in hours, or a J-name. Anything else gives undefined.
function parsePosition(typed) {
  const text = typed.replace(/[−–—]/g, "-").trim();
  const name = /J ?(\d\d)(\d\d)(\d\d(?:\.\d+)?) ?([+-]\d\d)(\d\d)(\d\d(?:\.\d+)?)$/i.exec(text);
  const isNumbers = /^[\d\s.,:+\-hmsd°'"′″]+$/i.test(text);
  const parts = name?.slice(1) ?? (isNumbers && text.match(/[+-]?\d+\.?\d*/g));
  if (![2, 4, 6].includes(parts?.length)) return undefined;
  const angle = (some) => (some[0][0] === "-" ? -1 : 1) * some.reduce((sum, part, index) => sum + Math.abs(part) / 60 ** index, 0);
  const half = parts.length / 2;
  const inHours = /\dh/i.test(text) || (half > 1 && !/^[\d.]+[d°]/i.test(text));
  const [ra, dec] = [angle(parts.slice(0, half)) * (inHours ? 15 : 1), angle(parts.slice(half))];
  return ra >= 0 && ra <= 360 && Math.abs(dec) <= 90 ? [ra, dec] : undefined;
}

function sexagesimal([ra, dec]) {
  const written = (value, decimals, whole) => {
    const seconds = (Math.round(value * 3600 * 10 ** decimals) / 10 ** decimals) % (3600 * whole);
    const padded = [seconds / 3600, (seconds / 60) % 60].map((part) => String(Math.floor(part)).padStart(2, "0"));
    return [...padded, (seconds % 60).toFixed(decimals).padStart(3 + decimals, "0")].join(":");
  };
  return `${written(((ra + 360) % 360) / 15, 2, 24)} ${dec < 0 ? "-" : "+"}${written(Math.abs(dec), 1, 360)}`;
}

const SEARCH_ARCSEC = 300;

// By any row's name, whole names first. Failing that, by position.
function search(text) {
  const simple = (name) => name.toLowerCase().replace(/[−–]/g, "-").replace(/\s/g, "");
  const wanted = simple(text);
  const namesOf = (source) => (source.names ??= [source.name, source.jName, ...source.rows.map((row) => row[2])].filter(Boolean).map(simple));
  const named = sources.filter((source) => namesOf(source).some((name) => name.includes(wanted)));
  const position = parsePosition(text);
  if (named.length || !position) return [...new Set([...named.filter((source) => source.names.includes(wanted)), ...named])];
  return [...new Set(rowsAround(position, SEARCH_ARCSEC).map((row) => row.source))];
}
