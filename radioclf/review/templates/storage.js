// What the browser keeps. Each decision is an item of its own, with where its source is, so that
// neither tabs nor reviewers can overwrite one another, and a new page of the same sky finds them.
const STORE = `radioclf ${JSON.stringify(data.classes)} `;
const EDIT_STORE = "radioclf edit ";
const READER_KEY = "radioclf reader";
const CRC_POLYNOMIAL = 0xedb88320;
const encoder = new TextEncoder();
const items = new Map();
const unplaced = new Map(
  sources.filter((source) => !source.position).map((source) => [source.name, source]),
);

const isItemKey = (key) => key?.startsWith(STORE) || key?.startsWith(EDIT_STORE);

// The same rule as find_rows in identity.py.
function sourceAt({ name, position, peak, reach }) {
  if (!position) {
    return unplaced.get(name);
  }
  const [samePositionArcsec, sameSourceArcsec, peakTolerance] = data.match;
  const [nearest] = rowsAround(position, sameSourceArcsec);
  if (nearest) {
    const peaksDiffer = peak && Math.abs(nearest.source.peak - peak) > peakTolerance * peak;
    if (!peaksDiffer || nearest.distance < samePositionArcsec) {
      return nearest.source;
    }
  }
  if (!peak || !reach) {
    return undefined;
  }
  return rowsAround(position, reach).find((row) => row.source.peak === peak)?.source;
}

// A browser may refuse storage, or run out of it.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    $("warning").hidden = false;
    return undefined;
  }
}

function rememberInTab(key, value) {
  withStorage(() => sessionStorage.setItem(key, JSON.stringify(value)));
}

function recallInTab(key) {
  return withStorage(() => JSON.parse(sessionStorage.getItem(key)));
}

function recallInBrowser(key) {
  return withStorage((storage) => JSON.parse(storage.getItem(key)));
}

// CRC-32, as zlib has it.
function checksum(bytes) {
  let crc = ~0;
  for (const byte of bytes) {
    crc ^= byte;
    for (let bit = 0; bit < 8; bit++) {
      crc = (crc >>> 1) ^ (crc & 1 ? CRC_POLYNOMIAL : 0);
    }
  }
  return (~crc >>> 0).toString(16).padStart(8, "0");
}

const fingerprint = (...values) => checksum(encoder.encode(values.join(",")));

function itemKey(source, { reviewer, label, sample, time }) {
  return `${STORE}${source.position ?? source.name} ${fingerprint(reviewer, label, sample, time)}`;
}

// An item as [key, text, source], for `keep`.
function item(source, decision, key = itemKey(source, decision)) {
  const { name, position, peak } = source;
  const where = position ? { position } : { name };
  const place = { ...where, peak, reach: source.size + source.offset };
  return [key, JSON.stringify({ ...decision, place }), source];
}

// An item with no text is one that was undone.
function readItem(key, text, knownSource = items.get(key)?.source) {
  if (!isItemKey(key) || text === null || text === items.get(key)?.text) {
    return;
  }
  const { place, ...decision } = JSON.parse(text || "{}");
  const source = knownSource ?? (place && sourceAt(place));
  items.set(key, { text, source });
  if (!source) {
    return;
  }

  const kind = key.startsWith(EDIT_STORE) ? "keptEdits" : "kept";
  source[kind] ??= new Map();
  if (text) {
    // Release 0.3.0 kept no reviewer.
    source[kind].set(key, { reviewer: "", named: false, rank: 0, ...decision, key });
  } else {
    source[kind].delete(key);
  }
  reconsider(source);
}

function readStorage() {
  withStorage((storage) => {
    for (const [key, text] of Object.entries(storage)) {
      readItem(key, text);
    }
  });
}

// Gives the item that would put things back.
function keep([key, text, source]) {
  const before = [key, items.get(key)?.text ?? ""];
  readItem(key, text, source);
  withStorage((storage) => storage.setItem(key, text));
  return before;
}

// A page made with --truth shows what it was given, even if that had been taken back before.
function notTakenBack(given, kept) {
  const isTakenBackSince = ({ key }) => kept?.get(key)?.takenBack > data.made;
  const all = [...given.filter((one) => !isTakenBackSince(one)), ...(kept?.values() ?? [])];
  return all.filter((one) => !one.takenBack);
}

// Every decision on the source that was not taken back, also those that have been superseded.
function everyDecision(source) {
  const given = (source.given ?? []).map(([reviewer, named, label, sample, time, order, seen]) => {
    const rank = time ? 0 : data.made + order;
    const decision = { reviewer, named, label, sample, time, rank, seen };
    return { ...decision, key: itemKey(source, decision) };
  });
  return withReadersName(notTakenBack(given, source.kept));
}

// The items that take back one reviewer's decisions with their copies, or with no reviewer all.
function takingBack(source, reviewer) {
  const all = everyDecision(source);
  const theirs = all.filter((one) => !reviewer || one.reviewer === reviewer);
  const isCopy = (one) => !one.named && one.time && theirs.some((other) => isSame(one, other));
  const going = [...new Set([...theirs, ...all.filter(isCopy)])];
  const takenBack = timeAfter([]);
  return going.map(({ key }) => item(source, { label: "", time: 0, takenBack }, key));
}

function nameReader(name) {
  if (!reader.firstName) {
    const [random] = crypto.getRandomValues(new Uint32Array(1));
    reader.firstName = `reader ${random.toString(36)}`;
  }
  reader.name = name || reader.firstName;
  withStorage((storage) => storage.setItem(READER_KEY, JSON.stringify(reader)));
  for (const source of sources) {
    if (source.given || source.kept || source.keptEdits) {
      reconsider(source);
    }
  }
}

function restoreDecisions() {
  Object.assign(reader, recallInBrowser(READER_KEY));
  nameReader(reader.name);
  readStorage();
  adoptLabelsByRow();
}

// Release 0.2.0 kept one item for a whole page, by row number.
function adoptLabelsByRow() {
  const byRow = recallInBrowser(data.firstStorageKey);
  if (!byRow) {
    return;
  }
  for (const source of sources) {
    const label = source.rows.map(([row]) => byRow[row]).find(Boolean);
    if (label && !source.kept) {
      keep(item(source, { label, sample: "", time: 0 }));
    }
  }
}
