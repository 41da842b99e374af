// What the browser keeps. Each decision is an item of its own, with where its source is, so that
// neither tabs nor reviewers can overwrite one another, and a new page of the same sky finds them.
const STORE = `radioclf ${JSON.stringify(data.classes)} `;
const EDIT_STORE = "radioclf edit ";
const isItemKey = (key) => key?.startsWith(STORE) || key?.startsWith(EDIT_STORE);
const READER_KEY = "radioclf reader";
const items = new Map();
const unplaced = new Map(
  sources.filter((source) => !source.position).map((source) => [source.name, source]),
);

// The same rule as find_rows in identity.py.
function sourceAt({ name, position, peak, reach }) {
  if (!position) return unplaced.get(name);
  const [samePosition, sameSource, tolerance] = data.match;
  const [nearest] = rowsAround(position, sameSource);
  const differs = peak && Math.abs(nearest?.source.peak - peak) > tolerance * peak;
  if (nearest && (!differs || nearest.distance < samePosition)) return nearest.source;
  return peak && reach
    ? rowsAround(position, reach).find((row) => row.source.peak === peak)?.source
    : undefined;
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    $("warning").hidden = false;
  }
}

// CRC-32, as zlib has it.
function checksum(bytes) {
  let sum = ~0;
  for (const byte of bytes) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return (~sum >>> 0).toString(16).padStart(8, "0");
}

const encoder = new TextEncoder();

function itemKey(source, { reviewer, label, sample, time }) {
  return `${STORE}${source.position ?? source.name} ${checksum(encoder.encode([reviewer, label, sample, time]))}`;
}

// An item as [key, text, source], for `keep`.
function item(source, decision, key = itemKey(source, decision)) {
  const { name, position, peak } = source;
  const place = {
    ...(position ? { position } : { name }),
    peak,
    reach: source.size + source.offset,
  };
  return [key, JSON.stringify({ ...decision, place }), source];
}

// An item with no text is one that was undone.
function readItem(key, text, source = items.get(key)?.source) {
  if (!isItemKey(key) || text === null || text === items.get(key)?.text) return;
  const { place, ...decision } = JSON.parse(text || "{}");
  source ??= place && sourceAt(place);
  items.set(key, { text, source });
  if (!source) return;
  const kept = (source[key.startsWith(EDIT_STORE) ? "keptEdits" : "kept"] ??= new Map());
  // Release 0.3.0 kept no reviewer.
  if (text) kept.set(key, { reviewer: "", named: false, rank: 0, ...decision, key });
  else kept.delete(key);
  reconsider(source);
}

function readStorage() {
  withStorage((storage) => Object.entries(storage).forEach(([key, text]) => readItem(key, text)));
}

// Gives the item that would put things back.
function keep([key, text, source]) {
  const before = [key, items.get(key)?.text ?? ""];
  readItem(key, text, source);
  withStorage((storage) => storage.setItem(key, text));
  return before;
}

// Every decision on the source that was not taken back, also those that have been superseded.
function everyDecision(source) {
  const given = (source.given ?? []).map(([reviewer, named, label, sample, time, rank, seen]) => {
    const decision = {
      reviewer,
      named,
      label,
      sample,
      time,
      rank: time ? 0 : data.made + rank,
      seen,
    };
    return { ...decision, key: itemKey(source, decision) };
  });
  // A page made with --truth shows those labels, even if they had been taken back before.
  const shown = given.filter(({ key }) => !(source.kept?.get(key)?.takenBack > data.made));
  return withReadersName(
    [...shown, ...(source.kept?.values() ?? [])].filter((one) => !one.takenBack),
  );
}

// The items that take back one reviewer's decisions with their copies, or with no reviewer all.
function takingBack(source, reviewer) {
  const all = everyDecision(source);
  const theirs = all.filter((one) => !reviewer || one.reviewer === reviewer);
  const copies = all.filter(
    (one) => !one.named && one.time && theirs.some((other) => isSame(one, other)),
  );
  const takenBack = Math.max(Date.now(), data.made + 1);
  return [...new Set([...theirs, ...copies])].map(({ key }) =>
    item(source, { label: "", time: 0, takenBack }, key),
  );
}

function nameReader(name) {
  reader.firstName ||= `reader ${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
  reader.name = name || reader.firstName;
  withStorage((storage) => storage.setItem(READER_KEY, JSON.stringify(reader)));
  for (const source of sources)
    if (source.given || source.kept || source.keptEdits) reconsider(source);
}

function restoreDecisions() {
  Object.assign(
    reader,
    withStorage((storage) => JSON.parse(storage.getItem(READER_KEY))),
  );
  nameReader(reader.name);
  readStorage();
  // Release 0.2.0 kept one item for a whole page, by row number.
  const byRow = withStorage((storage) => JSON.parse(storage.getItem(data.firstStorageKey)));
  for (const source of byRow ? sources : []) {
    const label = source.rows.map(([row]) => byRow[row]).find(Boolean);
    if (label && !source.kept) keep(item(source, { label, sample: "", time: 0 }));
  }
}
