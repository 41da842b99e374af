// Merging and splitting. An edit names its part by position, and is kept as a decision is.
function partsOf(source) {
  source.inView ??= (source.picture?.parts ?? []).map(namedPart);
  return source.inView;
}

// The owner is the first row of the source that the part belongs to, which has so many islands.
function namedPart([x, y, ra, dec, isOwn, owner, islands]) {
  return { x, y, position: [ra, dec], isOwn: Boolean(isOwn), owner, islands };
}

function editKey(source, { reviewer, part, edit, time }) {
  return `${EDIT_STORE}${source.position} ${fingerprint(reviewer, part, edit, time)}`;
}

const editItem = (source, edit) => item(source, edit, editKey(source, edit));

// Every edit that was not taken back, the latest last. A saved file has copies of the reader's own.
function everyEdit(source) {
  if (!source.givenEdits && !source.keptEdits) {
    return [];
  }
  const given = (source.givenEdits ?? []).map((edit) => ({ ...edit, key: editKey(source, edit) }));
  const isOwn = (one) => ["", reader.firstName].includes(one.reviewer);
  return notTakenBack(given, source.keptEdits)
    .map((one) => (isOwn(one) ? { ...one, reviewer: reader.name } : one))
    .sort(byKeys("time"));
}

// Each reviewer's latest on each part.
function editsOn(source) {
  const all = everyEdit(source);
  return all.filter((one) => {
    const isAlike = (other) => other.reviewer === one.reviewer && isSamePart(one.part, other.part);
    return one === all.findLast(isAlike);
  });
}

function editsAt(position, edits) {
  // Dec alone rules out nearly all, and is much quicker.
  const isNearInDec = ({ part }) => Math.abs(part[1] - position[1]) * 3600 < data.samePart;
  return edits.filter((edit) => isNearInDec(edit) && isSamePart(edit.part, position));
}

// Of the edits on one part, the one that adds it to the source that it ends in, as in moves.py.
function lastAddition(edits) {
  const isLatest = (edit) => edit === edits.findLast((other) => other.source === edit.source);
  return edits.findLast((edit) => isAddition(edit) && isLatest(edit));
}

function isInSource(source, { position, isOwn }) {
  const edits = editsAt(position, review().edits);
  const addition = lastAddition(edits);
  if (addition) {
    return addition.source === source;
  }
  return isOwn && !edits.some((one) => one.source === source);
}

// The items that move a part into the source, or out of it.
function moving(source, part, joins) {
  const earlier = editsAt(part.position, review().edits);
  const time = timeAfter([...earlier, ...verdictOf(source).labels]);
  const changes = everyEdit(source)
    .filter((one) => isByReader(one) && isSamePart(one.part, part.position))
    .map(({ key }) => item(source, { takenBack: time }, key));

  // Back where the finder put it, a part needs an edit only to overrule another.
  const rivals = earlier.filter((one) => one.source !== source || !isByReader(one));
  if (joins !== part.isOwn || rivals.length) {
    const edit = joins ? "add" : "remove";
    const seen = rivals.map((one) => one.time);
    changes.push(editItem(source, { reviewer: "", edit, part: part.position, time, seen }));
  }
  return changes;
}
