// What the close view lists about a source.
const MOST_ROWS_LISTED = 20;

// Each is a heading, the key that a source must have, and what writes it from the source.
const FACTS = [
  ["Source", "jName", ({ jName }) => jName],
  ["Flux", "flux", describeFlux],
  ["Total flux", "total", describeTotal],
  ["One body with", "partner", ({ partner }) => partner],
  ["Peak", "peak", describePeak],
  ["Largest size", "las", describeLargestSize],
  ["Along the ridge", "length", ({ length }) => extent(length)],
  ["Outline", "size", ({ size }) => `${extent(size)} across, with the beam and out to 3σ`],
  ["Position angle", "angle", ({ angle }) => `${angle.toFixed(0)}°`],
  ["Bend", "bend", describeBend],
  ["FR ratio", "frRatio", ({ frRatio }) => frRatio.toFixed(2)],
  ["FR type", "frType", ({ frType, frChance }) => withChance(frType, frChance)],
  ["Core", "coreError", describeCore],
  ["Host", "hostStatus", describeHost],
  ["Runner-up", "second", ({ second, secondChance }) => withChance(second, secondChance)],
  ["Redshift", "z", ({ z }) => String(Number(z.toPrecision(4)))],
  ["Spectral index", "index", describeSpectralIndex],
  ["Flux missed", "missing", ({ missing }) => `${(100 * missing).toFixed(0)}%`],
  ["Components", "parts", ({ parts }) => String(parts)],
  ["Power", "power", describePower],
  ["Rows", "rows", describeRows],
  ["Notes", "name", (source) => notesOf(source) || "none"],
];

function showFacts(source) {
  const known = FACTS.filter(([, key]) => source[key] !== undefined);
  const entries = known.flatMap(([heading, , describe]) => [
    element("dt", {}, heading),
    element("dd", {}, describe(source)),
  ]);
  $("facts").replaceChildren(...entries);
}

function withChance(name, chance) {
  return Number.isFinite(chance) ? `${name}, ${chance.toFixed(2)}` : name;
}

function describeFlux({ flux, fluxError }) {
  const error = fluxError ? ` ± ${rounded(fluxError)}` : "";
  return `${rounded(flux)}${error} mJy`;
}

function atLeast(isLimit) {
  return isLimit ? "≥\u00a0" : "";
}

function describeTotal({ total, totalError, totalFrom, fluxIsLimit }) {
  const error = totalError && !fluxIsLimit ? ` ± ${rounded(totalError)}` : "";
  return `${atLeast(fluxIsLimit)}${rounded(total)}${error} mJy (${totalFrom})`;
}

function describePower({ power, fluxIsLimit }) {
  return `${atLeast(fluxIsLimit)}${power.toExponential(1)} W/Hz`;
}

function describePeak({ peak, rms }) {
  const significance = rms ? `, ${rounded(peak / rms)}σ` : "";
  return `${rounded(peak)} mJy/beam${significance}`;
}

function describeLargestSize({ las, lasError, limit, kpc, sizeIsLimit }) {
  if (sizeIsLimit && !las) {
    return "unresolved, but may be part of something larger";
  }
  let text = atLeast(sizeIsLimit) + extent(las);
  if (lasError && !sizeIsLimit) {
    text += ` ± ${rounded(lasError)}″`;
  }
  if (limit) {
    text += `, under ${limit}″`;
  }
  if (kpc) {
    text += `, ${atLeast(sizeIsLimit)}${rounded(kpc)} kpc`;
  }
  return text;
}

function describeBend({ bend, bendError }) {
  const error = bendError ? ` ± ${bendError.toFixed(0)}°` : "";
  return `${bend.toFixed(0)}°${error}`;
}

function describeCore({ coreFlux, coreError }) {
  const flux = coreFlux ? `${rounded(coreFlux)} mJy` : "not seen";
  return `${flux}, host within ${coreError}″`;
}

function describeHost({ host, hostChance, hostStatus }) {
  return host ? withChance(host, hostChance) : hostStatus.replace("_", " ");
}

function describeSpectralIndex({ index, indexError }) {
  const error = indexError ? ` ± ${indexError.toFixed(2)}` : "";
  return `${index.toFixed(2)}${error}`;
}

function describeRows({ rows }) {
  const numbers = rows.slice(0, MOST_ROWS_LISTED).map(([number]) => number);
  const more = rows.length > MOST_ROWS_LISTED ? "…" : "";
  return numbers.join(", ") + more;
}
