// Which sources the edits have joined into one galaxy, and the verdict on each galaxy.
const NO_VERDICT = verdictOn([], []);
const byFirstRow = new Map(sources.map((source) => [firstRowOf(source), source]));
const reviewed = new Set();
let cachedReview;

// Call it whenever a label or an edit on a source changes.
function reconsider(source) {
  // Release 0.3.0 took a decision back with a later one that has no label.
  source.decisions = latestOfEach(everyDecision(source)).filter((one) => one.label);
  reviewed.add(source);
  cachedReview = undefined;
}

function review() {
  cachedReview ??= workOutReview();
  return cachedReview;
}

function heirOf(source, joinedTo) {
  return joinedTo.has(source) ? heirOf(joinedTo.get(source), joinedTo) : source;
}

const galaxyOf = (source) => heirOf(source, review().joinedTo);
const isJoined = (source) => review().joinedTo.has(source);
const verdictOf = (source) => review().verdicts.get(galaxyOf(source)) ?? NO_VERDICT;
const decisionOf = (source) => verdictOf(source).standing;
const labelOf = (source) => decisionOf(source)?.label ?? "";
const modelLabelOf = (source) => (source.shapeless ? data.unclassified : source.label);
// As export publishes it.
const finalLabelOf = (source) => labelOf(source) || modelLabelOf(source);
const isDecided = (source) => isJoined(source) || Boolean(labelOf(source));
const isBeingEdited = (source) => verdictOf(source).edits.some((edit) => edit.source);
const needsLabel = (source) => !isJoined(source) && verdictOf(source).needsLabel;
const reviewedGalaxies = () => [...review().verdicts.keys()];

function isInConflict(source) {
  if (isJoined(source)) {
    return false;
  }
  const verdict = verdictOf(source);
  return verdict.isInConflict || verdict.disputes.length > 0;
}

// Whether export lists it. A source that a reviewer has edited is no artefact unasked.
function isGalaxy(source) {
  if (!source.label || isJoined(source)) {
    return false;
  }
  const isArtefact = !source.counted && !editsOn(source).length;
  return keeps(verdictOf(source), isArtefact);
}

function workOutReview() {
  const edits = [...reviewed].flatMap(placedEdits).sort(byKeys("time"));
  const joinedTo = joinsBy(edits);
  const verdicts = new Map();
  for (const [galaxy, said] of saidByGalaxy(edits, joinedTo)) {
    verdicts.set(galaxy, verdictOn(said.labels, [...said.edits].sort(byKeys("time"))));
  }
  return { edits, joinedTo, verdicts };
}

// The labels and edits that bear on each galaxy.
function saidByGalaxy(edits, joinedTo) {
  const galaxies = new Map();
  function saidOf(source) {
    const galaxy = heirOf(source, joinedTo);
    if (!galaxies.has(galaxy)) {
      galaxies.set(galaxy, { labels: [], edits: new Set() });
    }
    return galaxies.get(galaxy);
  }

  for (const source of reviewed) {
    const said = saidOf(source);
    const isOnLobe = joinedTo.has(source);
    said.labels.push(...decisionsOn(source).map((one) => ({ ...one, isOnLobe })));
    for (const edit of source.doneEdits ?? []) {
      said.edits.add(edit);
    }
  }
  for (const edit of edits) {
    const rivals = editsAt(edit.part, edits);
    for (const source of [edit.source, edit.owner].filter(Boolean)) {
      for (const rival of rivals) {
        saidOf(source).edits.add(rival);
      }
    }
  }
  return galaxies;
}

// A source's edits, each with the source that its part came from, as far as the picture tells.
function placedEdits(source) {
  return editsOn(source).map((edit) => {
    const part = partsOf(source).find((one) => isSamePart(one.position, edit.part));
    const owner = part?.isOwn ? source : byFirstRow.get(part?.owner);
    return { ...edit, on: source.position, source, owner, islands: part?.islands };
  });
}

// A source is joined to another once that has taken all its islands.
function joinsBy(edits) {
  const takenFrom = new Map();
  for (const edit of edits) {
    const isOnAnothersPart = edit.owner && edit.owner !== edit.source;
    if (isOnAnothersPart && edit === lastAddition(editsAt(edit.part, edits))) {
      takenFrom.set(edit.owner, [...(takenFrom.get(edit.owner) ?? []), edit]);
    }
  }
  // Of two that take each other, the one that is called not real gives way, or else the later.
  const isRejected = (source) => decisionsOn(source).at(-1)?.label === NOT_REAL;
  const owners = [...takenFrom.keys()];
  const rejectedFirst = [...owners.filter(isRejected), ...owners.filter((one) => !isRejected(one))];
  const joinedTo = new Map();
  for (const owner of rejectedFirst) {
    const additions = takenFrom.get(owner);
    const { source, islands } = additions.at(-1);
    if (additions.length >= islands && heirOf(source, joinedTo) !== owner) {
      joinedTo.set(owner, source);
    }
  }
  return joinedTo;
}

// The times of what the reader sees on a galaxy, which a new decision or edit records.
function seenOn(source) {
  const { labels, edits } = verdictOf(source);
  const othersLabels = labels.filter((one) => !isByReader(one));
  const times = new Set([...othersLabels, ...edits].map((one) => one.time));
  return [...times].sort(ascending);
}

// It must be the latest, even if a colleague's clock is ahead.
function timeAfter(said) {
  return Math.max(Date.now(), data.made + 1, ...said.map((one) => one.time + 1));
}
