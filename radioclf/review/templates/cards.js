// One source on the screen: as a card, and in the close view.
const cloned = (id) => $(id).content.firstElementChild.cloneNode(true);
const setAttributes = (node, values) =>
  Object.entries(values).forEach((pair) => node.setAttribute(...pair));
const figures = (value) =>
  value >= 100 ? count(Math.round(value)) : String(+value.toPrecision(value < 10 ? 2 : 3));
const extent = (arcsec) => (arcsec ? `${arcsec.toFixed(0)}″` : "unresolved");

// Drawn in arcseconds from the row's position, to the west and south.
function picture(source, isClose) {
  if (!source.picture) return element("p", { className: "missing" }, "No picture");
  const {
    url,
    box: [x, y, width, height],
    reach: widest,
    frame,
    contours,
    outline,
    ridge,
    marks,
  } = source.picture;
  const hasParts = isClose && view.parts && source.label;
  const made = cloned("picture");
  const reach = view.wide || hasParts ? widest : frame;
  const part = (selector) => made.querySelector(selector);
  setAttributes(part("svg"), { viewBox: [-reach, -reach, 2 * reach, 2 * reach].join(" ") });
  setAttributes(part("image"), { href: url, x, y, width, height });
  for (const [name, d] of Object.entries({ contours, outline, ridge }))
    setAttributes(part(`.${name}`), { d, transform: `scale(${1 / data.curveSteps})` });
  setAttributes(part(".mark"), { transform: `scale(${reach / 100})` });
  if (marks.core)
    setAttributes(part(".core"), {
      cx: marks.core[0],
      cy: marks.core[1],
      r: Math.max(source.coreError, reach / 60),
    });
  for (const name of ["host", "host2"].filter((one) => marks[one]))
    setAttributes(part(`.${name}`), {
      d: "M-3 0 0-3 3 0 0 3z",
      transform: `translate(${marks[name]}) scale(${reach / 100})`,
    });
  if (hasParts) drawParts(part(".parts"), source, reach);
  const bar = [300, 120, 60, 30, 15].find((length) => length < 0.6 * reach);
  part(".scale").textContent = bar < 60 ? `${bar}″` : `${bar / 60}′`;
  part(".scale").style.width = `${(50 * bar) / reach}%`;
  return made;
}

function fill(node, source) {
  const part = (selector) => node.querySelector(selector);
  node.source = source;
  part(".picture").replaceChildren(
    picture(source, node === $("close")),
    element("span", { className: `status ${statusOf(source)}` }, statusOf(source)),
  );
  // Of a path, the end tells more than the start.
  part("h3").textContent = /\.(fits?|fts)(\.\w+)?$/i.test(source.name)
    ? source.name.split(/[\\/]/).pop()
    : source.name;
  part("h3").title = source.name;
  part(".flags").textContent = source.label ? flagsOf(source).join(", ") : (source.message ?? "");
  part(".flags").title = notesOf(source);
  node.querySelectorAll(".choices button").forEach((button, index) => {
    button.style.setProperty("--share", `${100 * (source.p?.[index] ?? 0)}%`);
    button.classList.toggle("predicted", CHOICES[index] === source.label);
    button.lastChild.textContent = source.p?.[index]?.toFixed(2) ?? "";
    button.choice = CHOICES[index];
  });
  showDecision(node);
}

const nameOf = (reviewer) => (reviewer === reader.name ? "You" : reviewer);

function verdictText(source) {
  if (isJoined(source)) return `part of ${galaxyOf(source).name}`;
  if (needsLabel(source)) return "edited: label it again";
  const label = labelOf(source);
  const decided = label === source.label ? "✓ accepted" : `→ ${label}`;
  return [label && decided, editsOn(source).length && "edited"].filter(Boolean).join(", ");
}

function opinionsOn(source) {
  const { current, held, standing, disputes } = verdictOf(source);
  const isOnlyOwn = current.length === 1 && current[0].reviewer === reader.name;
  const line = (text, className = "") => element("li", { title: text, className }, text);
  const styleOf = (one) => (one === standing ? "stands" : held.includes(one) ? "" : "overruled");
  const labels = (isOnlyOwn ? [] : current).map((one) =>
    line(`${nameOf(one.reviewer)}: ${one.label}`, styleOf(one)),
  );
  return [
    ...labels.reverse(),
    ...[...new Set(disputes.flat())].map((edit) => line(describeEdit(edit, source))),
  ];
}

function showDecision(node) {
  const { source } = node;
  node.querySelector(".verdict").textContent = verdictText(source);
  node.querySelector(".said").replaceChildren(...opinionsOn(source));
  node.classList.toggle("conflict", isInConflict(source));
  node.classList.toggle(
    "settled",
    verdictOf(source).isSettled && !isInConflict(source) && !isJoined(source),
  );
  node.classList.toggle("outdated", needsLabel(source));
  node.classList.toggle("joined", isJoined(source));
  const label = labelOf(source);
  const chosen =
    data.classes.includes(label) || ["", NOT_REAL].includes(label) ? label : data.other;
  for (const button of node.querySelectorAll(".choices button"))
    button.setAttribute("aria-pressed", button.choice === chosen);
}

function card(source) {
  const article = cloned("card");
  fill(article, source);
  const size = source.las ?? source.size;
  article.querySelector(".facts").textContent = [
    source.flux
      ? `${figures(source.flux)}\u00a0mJy`
      : source.peak && `${figures(source.peak)}\u00a0mJy/beam`,
    source.peak && source.rms && `${count(Math.round(source.peak / source.rms))}σ`,
    size !== undefined && extent(size),
  ]
    .filter(Boolean)
    .join(" · ");
  const value = !view.search && columns.get(view.order)?.(source);
  article.querySelector(".key").textContent = distances.has(source)
    ? `${figures(distances.get(source))}″ away`
    : typeof value === "number"
      ? `${view.order.slice(BY.length)} ${value}`
      : "";
  return article;
}

const VIEWERS = [
  [
    "Legacy Surveys",
    ([ra, dec]) =>
      `https://www.legacysurvey.org/viewer?ra=${ra}&dec=${dec}&layer=ls-dr10&zoom=14&mark=${ra},${dec}`,
  ],
  [
    "Aladin Lite",
    ([ra, dec]) =>
      `https://aladin.cds.unistra.fr/AladinLite/?target=${encodeURIComponent(`${ra} ${dec < 0 ? "" : "+"}${dec}`)}&fov=0.1`,
  ],
];

const FACTS = [
  ["Source", "jName", (name) => name],
  [
    "Flux",
    "flux",
    (flux, { fluxError }) => `${figures(flux)}${fluxError ? ` ± ${figures(fluxError)}` : ""} mJy`,
  ],
  [
    "Peak",
    "peak",
    (peak, { rms }) => `${figures(peak)} mJy/beam${rms ? `, ${figures(peak / rms)}σ` : ""}`,
  ],
  [
    "Largest size",
    "las",
    (las, { lasError, kpc, limit }) =>
      `${extent(las)}${lasError ? ` ± ${figures(lasError)}″` : ""}${limit ? `, under ${limit}″` : ""}${kpc ? `, ${figures(kpc)} kpc` : ""}`,
  ],
  ["Along the ridge", "length", extent],
  ["Outline", "size", (size) => `${extent(size)} across, with the beam and out to 3σ`],
  ["Position angle", "angle", (angle) => `${angle.toFixed(0)}°`],
  [
    "Bend",
    "bend",
    (bend, { bendError }) => `${bend.toFixed(0)}°${bendError ? ` ± ${bendError.toFixed(0)}°` : ""}`,
  ],
  ["FR ratio", "frRatio", (ratio) => ratio.toFixed(2)],
  ["FR type", "frType", (type, { frChance }) => `${type}, ${frChance?.toFixed(2)}`],
  [
    "Core",
    "coreError",
    (error, { coreFlux }) =>
      `${coreFlux ? `${figures(coreFlux)} mJy` : "not seen"}, host within ${error}″`,
  ],
  [
    "Host",
    "hostStatus",
    (status, { host, hostChance }) =>
      host ? `${host}, ${hostChance?.toFixed(2)}` : status.replace("_", " "),
  ],
  ["Runner-up", "second", (name, { secondChance }) => `${name}, ${secondChance?.toFixed(2)}`],
  ["Redshift", "z", (z) => String(+z.toPrecision(4))],
  [
    "Spectral index",
    "index",
    (index, { indexError }) => `${index.toFixed(2)} ± ${indexError?.toFixed(2)}`,
  ],
  ["Flux missed", "missing", (share) => `${(100 * share).toFixed(0)}%`],
  ["Components", "parts", String],
  ["Power", "power", (power) => `${power.toExponential(1)} W/Hz`],
  [
    "Rows",
    "rows",
    (rows) =>
      rows
        .slice(0, 20)
        .map(([row]) => row)
        .join(", ") + (rows.length > 20 ? "…" : ""),
  ],
  ["Notes", "name", (_, source) => notesOf(source) || "none"],
];

function fillCloseView(source) {
  const { position, picture: drawing } = source;
  fill($("close"), source);
  const written = position
    ? [
        `${position[0].toFixed(5)} ${position[1] < 0 ? "" : "+"}${position[1].toFixed(5)}`,
        sexagesimal(position),
      ]
    : [];
  $("positions").replaceChildren(
    ...written.map((text) =>
      element("p", {}, element("code", {}, text), element("button", { className: "copy" }, "Copy")),
    ),
  );
  const links = VIEWERS.map(
    ([name, address]) =>
      position &&
      element("a", { href: address(position), target: "_blank", rel: "noreferrer" }, name),
  );
  $("viewers").replaceChildren(...(position ? ["Optical: ", links[0], " · ", links[1]] : []));
  const known = FACTS.filter(([, key]) => source[key] !== undefined);
  $("facts").replaceChildren(
    ...known.flatMap(([name, key, text]) => [
      element("dt", {}, name),
      element("dd", {}, text(source[key], source)),
    ]),
  );
  $("close").classList.toggle("bare", !view.contours);
  if (view.smooth && drawing?.smoothing) {
    const [clip, blur] = drawing.smoothing;
    for (const channel of $("clip").children) channel.setAttribute("slope", 1 / clip);
    $("blur").setAttribute("stdDeviation", blur);
    $("close").querySelector("image").setAttribute("filter", "url(#smoothed)");
  }
  for (const name of ["wide", "contours", "smooth"]) {
    $(name).setAttribute("aria-pressed", view[name]);
    $(name).disabled = name === "wide" ? !drawing?.isWide : !drawing;
  }
  $("plainer").hidden = drawing?.isWide || !source.image;
  showEdits(source);
}

// The clipboard's own interface is missing on a page that is served without https.
function copy(button) {
  getSelection().selectAllChildren(button.previousElementSibling);
  if (!document.execCommand("copy")) return;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}
