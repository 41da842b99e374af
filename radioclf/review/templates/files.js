// Saving the decisions as CSV, and loading them again.
const NOTHING = "nothing";
const COLUMNS = [
  ["row", (source) => source.rows[0][0]],
  ["name", (source) => source.name],
  ["ra_deg", (source) => source.position?.[0]],
  ["dec_deg", (source) => source.position?.[1]],
  ["reviewed_label", (_, { label }) => label],
  ["random_sample", (_, { sample }) => sample],
  ["decided_at", (_, { time }) => (time ? new Date(time).toISOString() : "")],
  ["reviewer", (_, { reviewer }) => reviewer],
  ["status", (source) => source.status],
  ["label", (source) => source.label],
  ...data.probabilityColumns.map((name, index) => [name, (source) => source.p?.[index]]),
  ["flags", (source) => source.flags.join(" ")],
  ["peak_mjy", (source) => source.peak],
  ["size_arcsec", (source) => source.size],
  ["offset_arcsec", (source) => source.offset],
  ["model", () => data.model],
  ["image_source", (source) => source.image],
  ["edit", (_, { edit }) => edit],
  ["part_ra_deg", (_, { part }) => part?.[0]],
  ["part_dec_deg", (_, { part }) => part?.[1]],
  [
    "has_seen",
    (_, { seen }) =>
      seen && (seen.map((time) => new Date(time).toISOString()).join(" ") || NOTHING),
  ],
];

// A spreadsheet would run text that starts like a formula, but not a bare sign or a number.
const isFormula = (text) =>
  /^(\s*[=+\-@]|[\t\r])/.test(text) && !/^(-+|[+-]|[+-][\d.,]+%?)$/.test(text);
const asTyped = (cell) => cell.replace(/^'(?=\s*[=+\-@])/, "");

function csvCell(value) {
  const text = typeof value === "string" && isFormula(value) ? `'${value}` : (value ?? "");
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const linesOn = (source) => [...editsOn(source), ...decisionsOn(source)];

function saveDecisions() {
  readStorage();
  const decided = sources
    .filter((source) => linesOn(source).length)
    .sort((a, b) => a.rows[0][0] - b.rows[0][0]);
  const linesOf = (source) =>
    linesOn(source).map((decision) => COLUMNS.map(([, cell]) => cell(source, decision)));
  const rows = [COLUMNS.map(([name]) => name), ...decided.flatMap(linesOf)];
  // The byte order mark tells Excel that the names are UTF-8.
  const text = "\ufeff" + rows.map((row) => row.map(csvCell).join(",") + "\n").join("");
  element("a", {
    href: URL.createObjectURL(new Blob([text], { type: "text/csv" })),
    download: "decisions.csv",
  }).click();
}

// A spreadsheet may have saved it again, with semicolons or tabs between the cells.
function parseCsv(text) {
  const between = /[,;\t]/.exec(text)?.[0] ?? ",";
  const cell = new RegExp(
    `(?:"([^"]*(?:""[^"]*)*)"|([^${between}\\r\\n]*))(${between}|\\r\\n?|\\n|$)`,
    "gy",
  );
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(cell)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).trim());
    if (end !== between) rows.push([]);
  }
  return rows.filter((row) => row.some(Boolean));
}

// As in spellings.py.
const SEPARATORS = /(?<=\p{L})[._-]+(?=[\p{L}\d])|(?<=\d)[._-]+(?=\p{L})|[._]+$|^[._-]+$/gu;
const plain = (text) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[‐-―−]/g, "-")
    .replace(/[\s\u200b]/g, "")
    .replace(SEPARATORS, "");

function classNamed(text) {
  return (
    CHOICES.find((name) => text === name) ??
    data.spellings.find(([word]) => word === plain(text))?.[1] ??
    (plain(text) && text)
  );
}

// As record_cell.py reads it: only in ISO's form, and in UTC unless it says otherwise.
function milliseconds(text) {
  const [, day, time = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+) ?(\S+)?)?$/.exec(text) ?? [];
  return (day && Date.parse(`${day}T${time}${zone.replace(/^[+-]\d\d$/, "$&:00")}`)) || 0;
}

function timesSeen(cell) {
  if (cell.toLowerCase() === NOTHING) return [];
  return /\d/.test(cell) ? cell.split(/\s+/).map(milliseconds) : null;
}

async function readDecisions(file) {
  const [header = [], ...rows] = parseCsv(await file.text());
  // Every saved file starts out with one name, so a checksum tells them apart.
  const unnamed = `${file.name} #${checksum(new Uint8Array(await file.arrayBuffer()))}`;
  const columns = new Map(header.map((name, index) => [name.toLowerCase(), index]));
  const missing = ["reviewed_label", "ra_deg", "dec_deg"].find((name) => !columns.has(name));
  if (missing) throw new Error(`it has no column ${missing}`);
  return rows.flatMap((row, index) => {
    if (row.slice(header.length).some(Boolean))
      throw new Error(`row ${index + 1} has more cells than the header`);
    const cell = (name) => asTyped(row[columns.get(name)] ?? "");
    const number = (name) => Number(cell(name).replace(",", ".").replace("−", "-") || NaN);
    const position = [number("ra_deg"), number("dec_deg")];
    const reach = number("size_arcsec") + number("offset_arcsec");
    const source = sourceAt({
      name: cell("name"),
      position: position.every(Number.isFinite) && position,
      peak: number("peak_mjy"),
      reach,
    });
    const name = cell("reviewer");
    const label = classNamed(cell("reviewed_label"));
    const sample = cell("random_sample").toLowerCase();
    const edit = cell("edit").toLowerCase();
    const part = [number("part_ra_deg"), number("part_dec_deg")];
    if (edit && !(["add", "remove"].includes(edit) && part.every(Number.isFinite)))
      throw new Error(`row ${index + 1} must say add or remove, and give a part`);
    const said = {
      source,
      reviewer: name || unnamed,
      time: milliseconds(cell("decided_at")),
      seen: timesSeen(cell("has_seen")),
    };
    return [
      ...(label ? [{ ...said, named: Boolean(name), label, sample }] : []),
      ...(edit ? [{ ...said, edit, part }] : []),
    ];
  });
}

// Loads them all as one step, and says what came of it.
async function loadDecisions(files) {
  const said = [];
  const changes = [];
  const loaded = [];
  const ranks = new Map();
  for (const file of files) {
    const found = await readDecisions(file).catch(
      (error) => void said.push(`Cannot load ${file.name}: ${error.message}.`),
    );
    if (!found) continue;
    const placed = found.filter((decision) => decision.source);
    changes.push(
      ...placed.filter((one) => one.edit).map(({ source, ...edit }) => editItem(source, edit)),
    );
    for (const { source, ...decision } of placed.filter((one) => one.label)) {
      // Of labels with no time the last given stands, as with --truth.
      ranks.set(
        source,
        Math.max(Date.now(), (ranks.get(source) ?? decisionsOn(source).at(-1)?.rank ?? 0) + 1),
      );
      changes.push(item(source, { ...decision, rank: decision.time ? 0 : ranks.get(source) }));
    }
    loaded.push(file.name);
    said.push(`Loaded ${plural(placed.length, "decision")} from ${file.name}.`);
    if (found.length > placed.length)
      said.push(
        `Keep that file: it has ${count(found.length - placed.length)} more, on no source of this page.`,
      );
  }
  if (!loaded.length) return said.join(" ");
  takeStep(`loading ${loaded.join(", ")}`, changes);
  const conflicts = describeConflicts();
  return [...said, ...(conflicts ? [conflicts, "Undo takes back the whole Load."] : [])].join(" ");
}
