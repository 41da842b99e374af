// Whose each decision is, and which sources make the random sample.
const DRAWN = "drawn";
const DECLARED = "declared";
const reader = { name: "", firstName: "" };

const decisionsOn = (source) => source.decisions ?? [];
const ownDecision = (source) => decisionsOn(source).find((one) => one.reviewer === reader.name);
const isSame = (one, other) => one.time === other.time && one.label === other.label;
const byKeys =
  (...keys) =>
  (one, other) =>
    keys.map((key) => (one[key] > other[key]) - (one[key] < other[key])).find(Boolean) ?? 0;

// The same rule as latest_of_each in record.py, which explains it.
function latestOfEach(decisions) {
  const ordered = [...decisions].sort(byKeys("time", "rank", "label", "named", "reviewer"));
  const sample =
    ordered.filter((one) => one.sample).sort(byKeys("time", "sample"))[0]?.sample ?? "";
  const distinct = ordered.filter(
    (one) => one.named || !one.time || one === ordered.findLast((other) => isSame(one, other)),
  );
  return distinct
    .filter((one) => one === distinct.findLast((other) => other.reviewer === one.reviewer))
    .map((one) => ({ ...one, sample }));
}

// The reader's decisions are kept with no name, so that it can change. A file may have copies of them.
function withReadersName(decisions) {
  const own = decisions.filter((one) => !one.reviewer);
  const isCopy = (one) =>
    own.some((mine) => isSame(mine, one) && (!one.named || (mine.named && one.time)));
  const isOwn = (one) => ["", reader.name, reader.firstName].includes(one.reviewer) || isCopy(one);
  return decisions.map((one) => (isOwn(one) ? { ...one, reviewer: reader.name } : one));
}

// The same rule as random_sample in fractions.py.
function randomSample() {
  const undecided = drawn.findIndex((source) => !isDecided(source));
  const reached = drawn.slice(0, undecided < 0 ? undefined : undecided);
  const size = reached.findLastIndex((source) => sampleOf(source) === DRAWN) + 1;
  return drawn.filter((source) => source.draw < size || sampleOf(source) === DECLARED);
}

const sampleOf = (source) => (isJoined(source) ? "" : decisionOf(source)?.sample);
