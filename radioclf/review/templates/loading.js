// Loading saved decisions, which people and spreadsheets may have changed.
const NEEDED_COLUMNS = ["reviewed_label", "ra_deg", "dec_deg"];
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+) ?(\S+)?)?$/;
const SEPARATORS = /(?<=\p{L})[._-]+(?=[\p{L}\d])|(?<=\d)[._-]+(?=\p{L})|[._]+$|^[._-]+$/gu;

// As in spellings.py.
function plainSpelling(text) {
  return text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[‐-―−]/g, "-")
    .replace(/[\s\u200b]/g, "")
    .replace(SEPARATORS, "");
}

// A label that is no class of the model stays as it was written.
function classNamed(text) {
  if (CHOICES.includes(text)) {
    return text;
  }
  const plain = plainSpelling(text);
  const known = data.spellings.find(([spelling]) => spelling === plain);
  if (known) {
    return known[1];
  }
  return plain ? text : "";
}

// As record_cell.py reads it: only in ISO's form, and in UTC unless it says otherwise. Else 0.
function milliseconds(text) {
  const match = ISO_TIME.exec(text);
  if (!match) {
    return 0;
  }
  const [, day, time = "00:00", zone = "Z"] = match;
  const zoneWithMinutes = zone.replace(/^[+-]\d\d$/, "$&:00");
  return Date.parse(`${day}T${time}${zoneWithMinutes}`) || 0;
}

function timesSeen(cell) {
  if (cell.toLowerCase() === SAW_NOTHING) {
    return [];
  }
  return /\d/.test(cell) ? cell.split(/\s+/).map(milliseconds) : null;
}

function numberIn(cell) {
  return cell ? Number(cell.replace(",", ".").replace("−", "-")) : NaN;
}

// The label and the edit on a row, as far as it has them. `cell` gives the text under a heading.
function readRow(cell, rowNumber, unnamedReviewer) {
  const number = (heading) => numberIn(cell(heading));
  const position = [number("ra_deg"), number("dec_deg")];
  const source = sourceAt({
    name: cell("name"),
    position: position.every(Number.isFinite) ? position : undefined,
    peak: number("peak_mjy"),
    reach: number("size_arcsec") + number("offset_arcsec"),
  });
  const said = {
    source,
    reviewer: cell("reviewer") || unnamedReviewer,
    time: milliseconds(cell("decided_at")),
    seen: timesSeen(cell("has_seen")),
  };

  const found = [];
  const label = classNamed(cell("reviewed_label"));
  if (label) {
    const sample = cell("random_sample").toLowerCase();
    found.push({ ...said, named: Boolean(cell("reviewer")), label, sample });
  }
  const edit = cell("edit").toLowerCase();
  if (edit) {
    const part = [number("part_ra_deg"), number("part_dec_deg")];
    if (!["add", "remove"].includes(edit) || !part.every(Number.isFinite)) {
      throw new Error(`row ${rowNumber} must say add or remove, and give a part`);
    }
    found.push({ ...said, edit, part });
  }
  return found;
}

async function readDecisions(file) {
  const [header = [], ...rows] = parseCsv(await file.text());
  // Every saved file starts out with one name, so a checksum tells them apart.
  const unnamedReviewer = `${file.name} #${checksum(new Uint8Array(await file.arrayBuffer()))}`;
  const columns = new Map(header.map((heading, index) => [heading.toLowerCase(), index]));
  const missing = NEEDED_COLUMNS.find((heading) => !columns.has(heading));
  if (missing) {
    throw new Error(`it has no column ${missing}`);
  }
  return rows.flatMap((row, index) => {
    if (row.slice(header.length).some(Boolean)) {
      throw new Error(`row ${index + 1} has more cells than the header`);
    }
    const cell = (heading) => asTyped(row[columns.get(heading)] ?? "");
    return readRow(cell, index + 1, unnamedReviewer);
  });
}

// Of labels with no time the last given stands, as with --truth. `ranks` has each source's latest.
function loadedItems(decisions, ranks) {
  const edits = decisions.filter((one) => one.edit);
  const labels = decisions.filter((one) => one.label);
  const changes = edits.map(({ source, ...edit }) => editItem(source, edit));
  for (const { source, ...decision } of labels) {
    const rankBefore = ranks.get(source) ?? decisionsOn(source).at(-1)?.rank ?? 0;
    const rank = Math.max(Date.now(), rankBefore + 1);
    ranks.set(source, rank);
    changes.push(item(source, { ...decision, rank: decision.time ? 0 : rank }));
  }
  return changes;
}

// Loads them all as one step, and says what came of it.
async function loadDecisions(files) {
  const sentences = [];
  const loaded = [];
  const ranks = new Map();
  for (const file of files) {
    let found;
    try {
      found = await readDecisions(file);
    } catch (error) {
      sentences.push(`Cannot load ${file.name}: ${error.message}.`);
      continue;
    }
    const placed = found.filter((decision) => decision.source);
    loaded.push({ name: file.name, changes: loadedItems(placed, ranks) });
    sentences.push(`Loaded ${plural(placed.length, "decision")} from ${file.name}.`);
    if (found.length > placed.length) {
      const others = withCommas(found.length - placed.length);
      sentences.push(`Keep that file: it has ${others} more, on no source of this page.`);
    }
  }
  if (loaded.length) {
    const names = loaded.map((one) => one.name).join(", ");
    const changes = loaded.flatMap((one) => one.changes);
    takeStep(`loading ${names}`, changes);
    const conflicts = describeConflicts();
    if (conflicts) {
      sentences.push(conflicts, "Undo takes back the whole Load.");
    }
  }
  return sentences.join(" ");
}
