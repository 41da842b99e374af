// Which sources the edits have joined into one galaxy, and the verdict on each galaxy.
const NO_VERDICT = verdictOn([], []);
const byFirstRow = new Map(sources.map((source) => [source.rows[0][0], source]));
const reviewed = new Set();
let outcome;

// Call it whenever a label or an edit on a source changes.
function reconsider(source) {
  // Release 0.3.0 took a decision back with a later one that has no label.
  source.decisions = latestOfEach(everyDecision(source)).filter((one) => one.label);
  reviewed.add(source);
  outcome = undefined;
}

const review = () => (outcome ??= workOutReview());
const galaxyOf = (source) => heirOf(source, review().joinedTo);
const heirOf = (source, joinedTo) =>
  joinedTo.has(source) ? heirOf(joinedTo.get(source), joinedTo) : source;
const isJoined = (source) => review().joinedTo.has(source);
const verdictOf = (source) => review().verdicts.get(galaxyOf(source)) ?? NO_VERDICT;
const decisionOf = (source) => verdictOf(source).standing;
const labelOf = (source) => decisionOf(source)?.label ?? "";
const isDecided = (source) => isJoined(source) || Boolean(labelOf(source));
const isInConflict = (source) =>
  !isJoined(source) && (verdictOf(source).isInConflict || verdictOf(source).disputes.length > 0);
const isBeingEdited = (source) => verdictOf(source).edits.some((edit) => edit.source);
const conflicted = () => [...review().verdicts.keys()].filter(isInConflict);
const needsLabel = (source) => !isJoined(source) && verdictOf(source).needsLabel;

// Whether export lists it. A source that a reviewer has edited is no artefact unasked.
function isGalaxy(source) {
  return (
    Boolean(source.label) &&
    !isJoined(source) &&
    keeps(verdictOf(source), !source.counted && !editsOn(source).length)
  );
}

function workOutReview() {
  const edits = [...reviewed].flatMap(placedEdits).sort(byKeys("time"));
  const joinedTo = joinsBy(edits);
  const galaxies = new Map();
  const saidOf = (source) => {
    const galaxy = heirOf(source, joinedTo);
    if (!galaxies.has(galaxy)) galaxies.set(galaxy, { labels: [], edits: new Set() });
    return galaxies.get(galaxy);
  };
  for (const source of reviewed) {
    saidOf(source).labels.push(
      ...decisionsOn(source).map((one) => ({ ...one, isOnLobe: joinedTo.has(source) })),
    );
    for (const edit of source.doneEdits ?? []) saidOf(source).edits.add(edit);
  }
  for (const edit of edits) {
    for (const source of [edit.source, edit.owner].filter(Boolean)) {
      for (const rival of onSamePart(edit, edits)) saidOf(source).edits.add(rival);
    }
  }
  const verdicts = new Map(
    [...galaxies].map(([galaxy, said]) => [
      galaxy,
      verdictOn(said.labels, [...said.edits].sort(byKeys("time"))),
    ]),
  );
  return { edits, joinedTo, verdicts };
}

// A source's edits, each with the source that its part came from, as far as the picture tells.
function placedEdits(source) {
  return editsOn(source).map((edit) => {
    const part = partsOf(source).find((one) => isSamePart(one.position, edit.part));
    return {
      ...edit,
      on: source.position,
      source,
      owner: part?.isOwn ? source : byFirstRow.get(part?.owner),
      islands: part?.islands,
    };
  });
}

const onSamePart = (edit, edits) =>
  edits.filter(
    (other) =>
      Math.abs(other.part[1] - edit.part[1]) * 3600 < data.samePart &&
      isSamePart(other.part, edit.part),
  );

// Of the edits on one part, find the one that adds it to the source that it ends in, as moves.py does.
function lastAddition(edits) {
  const isLatest = (edit) => edit === edits.findLast((other) => other.source === edit.source);
  return edits.findLast((edit) => edit.edit === "add" && isLatest(edit));
}

// A source is joined to another once that has taken all its islands.
function joinsBy(edits) {
  const taken = new Map();
  for (const edit of edits.filter(
    (one) => one.owner && one.owner !== one.source && one === lastAddition(onSamePart(one, edits)),
  )) {
    taken.set(edit.owner, [...(taken.get(edit.owner) ?? []), edit]);
  }
  // Of two that take each other, the one that is called not real gives way, or else the later.
  const isRejected = ([source]) => Number(decisionsOn(source).at(-1)?.label === NOT_REAL);
  const joinedTo = new Map();
  for (const [owner, additions] of [...taken].sort((a, b) => isRejected(b) - isRejected(a))) {
    const { source, islands } = additions.at(-1);
    if (additions.length >= islands && heirOf(source, joinedTo) !== owner)
      joinedTo.set(owner, source);
  }
  return joinedTo;
}

// The times of what the reader sees on a galaxy, which a new decision or edit records.
function seenOn(source) {
  const verdict = verdictOf(source);
  const others = verdict.labels.filter((one) => one.reviewer !== reader.name);
  return [...new Set([...others, ...verdict.edits].map((one) => one.time))].sort((a, b) => a - b);
}

// It must be the latest, even if a colleague's clock is ahead.
function timeAfter(said) {
  return Math.max(Date.now(), data.made + 1, ...said.map((one) => one.time + 1));
}
