// What the labels and edits on one galaxy come to. record.py has the same rules, and explains them.
const isSamePart = (one, other) => arcsecBetween(one, other) < data.samePart;
const isSameSource = (one, other) => String(one.on) === String(other.on);
const hasSeen = (later, earlier) => Boolean(later.seen?.includes(earlier.time));
const isAddition = (one) => one.edit === "add";
const differ = (labels) => labels.some((one) => one.label !== labels[0].label);

function wasShown(edit, label) {
  if (edit.time > label.time) {
    return false;
  }
  return !label.seen || hasSeen(label, edit) || edit.reviewer === label.reviewer;
}

function agree(one, other) {
  if (one.edit !== other.edit) {
    return false;
  }
  if (isSamePart(one.part, other.part)) {
    return isSameSource(one, other);
  }
  return isAddition(one) && !isSameSource(one, other) && one.reviewer !== other.reviewer;
}

function isOutdated(label, edits) {
  if (!label.time) {
    return false;
  }
  const known = edits.filter((edit) => wasShown(edit, label));
  const isCovered = (edit) => known.includes(edit) || known.some((other) => agree(edit, other));
  return !edits.every(isCovered);
}

function clash(one, other) {
  if (!isSamePart(one.part, other.part)) {
    return false;
  }
  if (isSameSource(one, other)) {
    return one.edit !== other.edit;
  }
  return isAddition(one) && isAddition(other);
}

function replacesEdit(later, earlier) {
  const knowsOfIt = later.reviewer === earlier.reviewer || hasSeen(later, earlier);
  return knowsOfIt && isSamePart(later.part, earlier.part);
}

function overrulesLabel(later, earlier) {
  return later.label !== earlier.label && hasSeen(later, earlier);
}

// Those that no later one supersedes.
function stillHeld(inOrder, supersedes) {
  return inOrder.filter((one, index) => {
    const laterOnes = inOrder.slice(index + 1);
    return !laterOnes.some((later) => supersedes(later, one));
  });
}

function disputesAmong(edits, labels) {
  const held = stillHeld(edits, replacesEdit);
  const pairs = held.flatMap((one, index) => held.slice(index + 1).map((other) => [one, other]));
  const isAccepted = (pair) => labels.some((label) => pair.every((edit) => hasSeen(label, edit)));
  return pairs.filter((pair) => clash(...pair) && !isAccepted(pair));
}

// The edits must be in order of time.
function verdictOn(labels, edits) {
  const fresh = labels.filter((label) => !isOutdated(label, edits));
  const onGalaxy = fresh.filter((label) => !label.isOnLobe);
  const heededOnLobes = fresh.filter((one) => {
    const hasLabelledGalaxy = onGalaxy.some((other) => other.reviewer === one.reviewer);
    return one.isOnLobe && one.label !== NOT_REAL && !hasLabelledGalaxy;
  });
  const latest = latestOfEach([...onGalaxy, ...heededOnLobes]);
  const held = stillHeld(latest, overrulesLabel);
  return {
    labels,
    edits,
    current: latest,
    held,
    standing: held.findLast((one) => one.label !== NOT_REAL) ?? held.at(-1),
    isInConflict: differ(held),
    isSettled: differ(latest) && !differ(held),
    needsLabel: !latest.length && fresh.length < labels.length,
    disputes: disputesAmong(edits, latest),
  };
}

function keeps({ standing, held }, isArtefact) {
  if (standing?.label === NOT_REAL) {
    return false;
  }
  return !isArtefact || held.some(({ label }) => label !== data.other && label !== NOT_REAL);
}
