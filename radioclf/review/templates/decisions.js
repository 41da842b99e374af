// Whose each decision is, and which sources make the random sample.
const DRAWN = "drawn";
const DECLARED = "declared";
const reader = { name: "", firstName: "" };

const isByReader = (said) => said.reviewer === reader.name;
const decisionsOn = (source) => source.decisions ?? [];
const ownDecision = (source) => decisionsOn(source).find(isByReader);
const isSame = (one, other) => one.time === other.time && one.label === other.label;
const nameOf = (reviewer) => (reviewer === reader.name ? "You" : reviewer);

// For sorting: the first key in which two differ decides.
function byKeys(...keys) {
  return (one, other) => {
    for (const key of keys) {
      const order = ascending(one[key], other[key]);
      if (order !== 0) {
        return order;
      }
    }
    return 0;
  };
}

// The same rule as latest_of_each in record.py, which explains it.
function latestOfEach(decisions) {
  const ordered = [...decisions].sort(byKeys("time", "rank", "label", "named", "reviewer"));
  const [firstSampled] = ordered.filter((one) => one.sample).sort(byKeys("time", "sample"));
  const sample = firstSampled?.sample ?? "";
  const isLastCopy = (one) => one === ordered.findLast((other) => isSame(one, other));
  const distinct = ordered.filter((one) => one.named || !one.time || isLastCopy(one));
  const isLatest = (one) => one === distinct.findLast((other) => other.reviewer === one.reviewer);
  return distinct.filter(isLatest).map((one) => ({ ...one, sample }));
}

// The reader's decisions are kept with no name, so that it can change. A file may have copies.
function withReadersName(decisions) {
  const own = decisions.filter((one) => !one.reviewer);
  const isCopy = (one, mine) => isSame(mine, one) && (!one.named || (mine.named && one.time));
  const readersNames = ["", reader.name, reader.firstName];
  return decisions.map((one) => {
    const isOwn = readersNames.includes(one.reviewer) || own.some((mine) => isCopy(one, mine));
    return isOwn ? { ...one, reviewer: reader.name } : one;
  });
}

const sampleOf = (source) => (isJoined(source) ? "" : decisionOf(source)?.sample);

// The same rule as random_sample in fractions.py.
function randomSample() {
  const firstUndecided = drawn.findIndex((source) => !isDecided(source));
  const reached = firstUndecided < 0 ? drawn : drawn.slice(0, firstUndecided);
  const size = reached.findLastIndex((source) => sampleOf(source) === DRAWN) + 1;
  return drawn.filter((source) => source.draw < size || sampleOf(source) === DECLARED);
}
