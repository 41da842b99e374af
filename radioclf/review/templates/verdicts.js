// What the labels and edits on one galaxy come to. record.py has the same rules, and explains them.
const isSamePart = (one, other) => arcsecBetween(one, other) < data.samePart;
const isSameSource = (one, other) => String(one.on) === String(other.on);
const hasSeen = (later, earlier) => Boolean(later.seen?.includes(earlier.time));

function wasShown(edit, label) {
  if (edit.time > label.time) return false;
  return !label.seen || hasSeen(label, edit) || edit.reviewer === label.reviewer;
}

function agree(one, other) {
  if (one.edit !== other.edit) return false;
  if (isSamePart(one.part, other.part)) return isSameSource(one, other);
  return one.edit === "add" && !isSameSource(one, other) && one.reviewer !== other.reviewer;
}

function isOutdated(label, edits) {
  const known = edits.filter((edit) => wasShown(edit, label));
  const isCovered = edits.every(
    (edit) => known.includes(edit) || known.some((other) => agree(edit, other)),
  );
  return Boolean(label.time) && !isCovered;
}

function clash(one, other) {
  if (!isSamePart(one.part, other.part)) return false;
  return isSameSource(one, other)
    ? one.edit !== other.edit
    : one.edit === "add" && other.edit === "add";
}

function disputesAmong(edits, current) {
  const replaces = (later, earlier) =>
    isSamePart(later.part, earlier.part) &&
    (later.reviewer === earlier.reviewer || hasSeen(later, earlier));
  const held = edits.filter(
    (edit, index) => !edits.slice(index + 1).some((later) => replaces(later, edit)),
  );
  const pairs = held.flatMap((one, index) => held.slice(index + 1).map((other) => [one, other]));
  const isAccepted = (pair) => current.some((label) => pair.every((edit) => hasSeen(label, edit)));
  return pairs.filter((pair) => clash(...pair) && !isAccepted(pair));
}

// The edits must be in order of time.
function verdictOn(labels, edits) {
  const fresh = labels.filter((label) => !isOutdated(label, edits));
  const onGalaxy = fresh.filter((label) => !label.isOnLobe);
  const isHeeded = (label) =>
    label.isOnLobe &&
    label.label !== NOT_REAL &&
    !onGalaxy.some((other) => other.reviewer === label.reviewer);
  const current = latestOfEach([...onGalaxy, ...fresh.filter(isHeeded)]);
  const overrules = (later, earlier) => later.label !== earlier.label && hasSeen(later, earlier);
  const held = current.filter(
    (label, index) => !current.slice(index + 1).some((later) => overrules(later, label)),
  );
  const differ = (some) => some.some((one) => one.label !== some[0].label);
  return {
    labels,
    edits,
    current,
    held,
    standing: held.findLast((one) => one.label !== NOT_REAL) ?? held.at(-1),
    isInConflict: differ(held),
    isSettled: differ(current) && !differ(held),
    needsLabel: !current.length && fresh.length < labels.length,
    disputes: disputesAmong(edits, current),
  };
}

function keeps({ standing, held }, isArtefact) {
  if (standing?.label === NOT_REAL) return false;
  return !isArtefact || held.some(({ label }) => label !== data.other && label !== NOT_REAL);
}
