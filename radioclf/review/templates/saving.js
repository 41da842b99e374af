// Saving the decisions. The file has a line for each label and for each edit.
const SAW_NOTHING = "nothing";

const linesOn = (source) => [...editsOn(source), ...decisionsOn(source)];
const isoTime = (time) => new Date(time).toISOString();

function seenCell(seen) {
  if (!seen) {
    return "";
  }
  return seen.length ? seen.map(isoTime).join(" ") : SAW_NOTHING;
}

// Each is a heading, and what gives the cell from a source and what was said of it.
const SAVED_COLUMNS = [
  ["row", firstRowOf],
  ["name", (source) => source.name],
  ["ra_deg", (source) => source.position?.[0]],
  ["dec_deg", (source) => source.position?.[1]],
  ["reviewed_label", (_, said) => said.label],
  ["random_sample", (_, said) => said.sample],
  ["decided_at", (_, said) => (said.time ? isoTime(said.time) : "")],
  ["reviewer", (_, said) => said.reviewer],
  ["status", (source) => source.status],
  ["label", (source) => source.label],
  ...data.probabilityColumns.map((name, index) => [name, (source) => source.p?.[index]]),
  ["flags", (source) => source.flags.join(" ")],
  ["peak_mjy", (source) => source.peak],
  ["size_arcsec", (source) => source.size],
  ["offset_arcsec", (source) => source.offset],
  ["model", () => data.model],
  ["image_source", (source) => source.image],
  ["edit", (_, said) => said.edit],
  ["part_ra_deg", (_, said) => said.part?.[0]],
  ["part_dec_deg", (_, said) => said.part?.[1]],
  ["has_seen", (_, said) => seenCell(said.seen)],
];

function saveDecisions() {
  readStorage();
  const decided = sources.filter((source) => linesOn(source).length);
  decided.sort((a, b) => firstRowOf(a) - firstRowOf(b));
  const rows = [SAVED_COLUMNS.map(([heading]) => heading)];
  for (const source of decided) {
    for (const said of linesOn(source)) {
      rows.push(SAVED_COLUMNS.map(([, cellOf]) => cellOf(source, said)));
    }
  }
  const file = new Blob([csvText(rows)], { type: "text/csv" });
  element("a", { href: URL.createObjectURL(file), download: "decisions.csv" }).click();
}
