// The sources, and which lie near a position.
const data = JSON.parse($("data").textContent);
const sources = data.sources;
const CHOICES = [...data.classes, data.other];
const NOT_REAL = data.notReal;
const RADIAN = Math.PI / 180;
const STRIPS_PER_DEGREE = 60;
const POLAR_STRIP = 90 * STRIPS_PER_DEGREE;

// Each of a source's rows is [number, position, name], but the first has no name of its own.
const firstRowOf = (source) => source.rows[0][0];

for (const [place, source] of sources.entries()) {
  source.place = place;
  source.position = source.rows[0][1];
  source.flags = source.flags?.split(" ") ?? [];
  source.confidence = Math.max(0, ...(source.p ?? []));
  // Artefacts, and rows with no class, are not drawn.
  source.counted = source.draw !== undefined;
}
const drawn = sources.filter((source) => source.counted).sort((a, b) => a.draw - b.draw);

// Every row that has a position, in strips of Dec.
const strips = new Map();
for (const source of sources) {
  for (const [, position] of source.rows) {
    if (!position) {
      continue;
    }
    const strip = Math.floor(position[1] * STRIPS_PER_DEGREE);
    if (!strips.has(strip)) {
      strips.set(strip, []);
    }
    strips.get(strip).push({ source, position });
  }
}

const haversine = (degrees) => Math.sin((degrees * RADIAN) / 2) ** 2;

function arcsecBetween([ra, dec], [otherRa, otherDec]) {
  const across = Math.cos(dec * RADIAN) * Math.cos(otherDec * RADIAN) * haversine(ra - otherRa);
  const halfAngle = Math.asin(Math.min(1, Math.sqrt(haversine(dec - otherDec) + across)));
  return (2 * 3600 * halfAngle) / RADIAN;
}

// The rows within so many arcseconds, the nearest first.
function rowsAround(position, reach) {
  const middle = position[1] * STRIPS_PER_DEGREE;
  const margin = reach / (3600 / STRIPS_PER_DEGREE);
  const lowest = Math.max(Math.floor(middle - margin), -POLAR_STRIP);
  const highest = Math.min(Math.floor(middle + margin), POLAR_STRIP);
  const found = [];
  for (let strip = lowest; strip <= highest; strip++) {
    for (const row of strips.get(strip) ?? []) {
      const distance = arcsecBetween(position, row.position);
      if (distance <= reach) {
        found.push({ source: row.source, distance });
      }
    }
  }
  return found.sort((a, b) => a.distance - b.distance);
}
