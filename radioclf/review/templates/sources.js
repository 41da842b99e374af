// The sources, and which lie near a position. The reader's text only ever goes into textContent, and never
// becomes the key of a plain object.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const sources = data.sources;
const CHOICES = [...data.classes, data.other];
const NOT_REAL = data.notReal;
const RADIAN = Math.PI / 180;

for (const [place, source] of sources.entries()) {
  source.place = place;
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

function sexagesimal([ra, dec]) {
  const written = (value, decimals, whole) => {
    const seconds = (Math.round(value * 3600 * 10 ** decimals) / 10 ** decimals) % (3600 * whole);
    const padded = [seconds / 3600, (seconds / 60) % 60].map((part) =>
      String(Math.floor(part)).padStart(2, "0"),
    );
    return [...padded, (seconds % 60).toFixed(decimals).padStart(3 + decimals, "0")].join(":");
  };
  return `${written(((ra + 360) % 360) / 15, 2, 24)} ${dec < 0 ? "-" : "+"}${written(Math.abs(dec), 1, 360)}`;
}
