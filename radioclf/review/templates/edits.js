// Merging and splitting. An edit names its part by position, and is kept as a decision is.
const SAME_PART_ARCSEC = 2;
const partsOf = (source) => source.picture?.parts ?? [];
const isSamePart = (one, other) => arcsecBetween(one, other) < SAME_PART_ARCSEC;
let chosenPart = { source: undefined, index: 0 };

function editKey(source, { reviewer, part, edit, time }) {
  return `${EDIT_STORE}${source.position} ${checksum(encoder.encode([reviewer, part, edit, time]))}`;
}

const editItem = (source, edit) => item(source, edit, editKey(source, edit));

// Every edit that was not taken back, the latest last. A saved file has copies of the reader's own.
function everyEdit(source) {
  if (!source.givenEdits && !source.keptEdits) return [];
  const given = (source.givenEdits ?? []).map((edit) => ({ ...edit, key: editKey(source, edit) }));
  const shown = given.filter(({ key }) => !(source.keptEdits?.get(key)?.takenBack > data.made));
  const all = [...shown, ...(source.keptEdits?.values() ?? [])].filter((one) => !one.takenBack);
  return all.map((one) => (["", reader.firstName].includes(one.reviewer) ? { ...one, reviewer: reader.name } : one)).sort(byKeys("time"));
}

// Each reviewer's latest on each part.
function editsOn(source) {
  const all = everyEdit(source);
  return all.filter((one) => one === all.findLast((other) => other.reviewer === one.reviewer && isSamePart(one.part, other.part)));
}

function isInSource(source, [, , ra, dec, isOwn]) {
  const latest = editsOn(source).findLast((one) => isSamePart(one.part, [ra, dec]));
  return latest ? latest.edit === "add" : Boolean(isOwn);
}

function movePart(source, index) {
  const part = partsOf(source)[index];
  if (!part) return;
  const [position, joins] = [part.slice(2, 4), !isInSource(source, part)];
  if (!joins && partsOf(source).filter((other) => isInSource(source, other)).length === 1) {
    return void ($("edits").textContent = "A source needs one part. If it is not real, press N.");
  }
  const earlier = everyEdit(source).filter((one) => isSamePart(one.part, position));
  const [time, own] = [Math.max(Date.now(), data.made + 1, ...earlier.map((one) => one.time + 1)), earlier.filter((one) => one.reviewer === reader.name)];
  const changes = own.map(({ key }) => item(source, { takenBack: time }, key));
  // Back where the finder put it, a part needs an edit only to overrule somebody else's.
  if (joins !== Boolean(part[4]) || earlier.length > own.length) changes.push(editItem(source, { reviewer: "", edit: joins ? "add" : "remove", part: position, time }));
  chosenPart = { source, index };
  takeStep(joins ? "added a part" : "removed a part", changes, source);
  showReview();
}

// The first press shows the parts, each later one chooses the next, and the last hides them.
function nextPart(source, step) {
  const index = view.parts && chosenPart.source === source ? chosenPart.index + step : 0;
  const wasShown = view.parts;
  view.parts = index >= 0 && index < partsOf(source).length;
  chosenPart = { source, index: view.parts ? index : 0 };
  if (view.parts !== wasShown) showPage(first);
  openCloseView(source);
}

const chosenIndex = (source) => (chosenPart.source === source ? chosenPart.index : 0);

function drawParts(group, source, reach) {
  const svg = (tag, values, ...children) => {
    const made = document.createElementNS(group.namespaceURI, tag);
    setAttributes(made, values);
    made.append(...children);
    return made;
  };
  partsOf(source).forEach((part, index) => {
    const classes = ["part", isInSource(source, part) && "own", index === chosenIndex(source) && "chosen"].filter(Boolean).join(" ");
    const transform = `translate(${part[0]} ${part[1]}) scale(${reach / 100})`;
    group.append(svg("g", { class: classes, transform, "data-index": index }, svg("circle", { r: 4.5 }), svg("text", { x: 5, y: -4 }, index + 1)));
  });
}

function showEdits(source) {
  const part = view.parts && partsOf(source)[chosenIndex(source)];
  $("show-parts").disabled = !partsOf(source).length || !source.label;
  $("show-parts").setAttribute("aria-pressed", view.parts);
  $("move-part").disabled = !part || !source.label;
  $("move-part").lastChild.textContent = !part ? "Move" : `${isInSource(source, part) ? "Remove" : "Add"} ${chosenIndex(source) + 1}`;
  $("edits").replaceChildren(...editsOn(source).map(({ reviewer, edit, part: position }) => {
    const number = partsOf(source).findIndex((one) => isSamePart(one.slice(2, 4), position)) + 1;
    return element("li", {}, `${reviewer === reader.name ? "You" : reviewer} ${edit === "add" ? "added" : "removed"} ${number ? `part ${number}` : `the part at ${position.join(" ")}`}`);
  }));
}
