// Merging and splitting. An edit names its part by position, and is kept as a decision is.
const partsOf = (source) => (source.inView ??= (source.picture?.parts ?? []).map(namedPart));

// The owner is the first row of the source that the part belongs to, which has so many islands.
function namedPart([x, y, ra, dec, isOwn, owner, islands]) {
  return { x, y, position: [ra, dec], isOwn: Boolean(isOwn), owner, islands };
}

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
  return all
    .map((one) =>
      ["", reader.firstName].includes(one.reviewer) ? { ...one, reviewer: reader.name } : one,
    )
    .sort(byKeys("time"));
}

// Each reviewer's latest on each part.
function editsOn(source) {
  const all = everyEdit(source);
  return all.filter(
    (one) =>
      one ===
      all.findLast((other) => other.reviewer === one.reviewer && isSamePart(one.part, other.part)),
  );
}

function isInSource(source, { position, isOwn }) {
  const edits = onSamePart({ part: position }, review().edits);
  const addition = lastAddition(edits);
  if (addition) return addition.source === source;
  return isOwn && !edits.some((one) => one.source === source);
}

function movePart(source, index) {
  const part = partsOf(source)[index];
  if (!part) return;
  const joins = !isInSource(source, part);
  const isLast =
    !joins && partsOf(source).filter((other) => isInSource(source, other)).length === 1;
  if (isLast || isJoined(source)) {
    $("edits").textContent = isLast
      ? "A source needs one part. If it is not real, press N."
      : `This is part of ${galaxyOf(source).name}: change its parts there.`;
    return;
  }
  const earlier = onSamePart({ part: part.position }, review().edits);
  const own = everyEdit(source).filter(
    (one) => one.reviewer === reader.name && isSamePart(one.part, part.position),
  );
  const rivals = earlier.filter((one) => one.source !== source || one.reviewer !== reader.name);
  const time = timeAfter([...earlier, ...verdictOf(source).labels]);
  const changes = own.map(({ key }) => item(source, { takenBack: time }, key));
  // Back where the finder put it, a part needs an edit only to overrule another.
  if (joins !== part.isOwn || rivals.length) {
    changes.push(
      editItem(source, {
        reviewer: "",
        edit: joins ? "add" : "remove",
        part: part.position,
        time,
        seen: rivals.map((one) => one.time),
      }),
    );
  }
  chosenPart = { source, index };
  takeStep(joins ? "added a part" : "removed a part", changes, source);
  showReview();
}

// The circles of close parts overlap, so a click means the one whose centre is nearest.
function partAt({ clientX, clientY }) {
  const apart = [...closeView.querySelectorAll(".part circle")].map((circle) => {
    const { x, y, width, height } = circle.getBoundingClientRect();
    return Math.hypot(x + width / 2 - clientX, y + height / 2 - clientY);
  });
  return apart.indexOf(Math.min(...apart));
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
    const classes = [
      "part",
      isInSource(source, part) && "own",
      index === chosenIndex(source) && "chosen",
    ]
      .filter(Boolean)
      .join(" ");
    const transform = `translate(${part.x} ${part.y}) scale(${reach / 100})`;
    group.append(
      svg(
        "g",
        { class: classes, transform },
        svg("circle", { r: 4.5 }),
        svg("text", { x: 5, y: -4 }, index + 1),
      ),
    );
  });
}

function showEdits(source) {
  const part = view.parts && partsOf(source)[chosenIndex(source)];
  $("show-parts").disabled = !partsOf(source).length || !source.label;
  $("show-parts").setAttribute("aria-pressed", view.parts);
  $("move-part").disabled = !part || !source.label;
  $("move-part").lastChild.textContent = !part
    ? "Move"
    : `${isInSource(source, part) ? "Remove" : "Add"} ${chosenIndex(source) + 1}`;
  const { edits, disputes } = verdictOf(source);
  const lines = edits.map(
    (edit) =>
      `${describeEdit(edit, source)}${disputes.flat().includes(edit) ? " (in conflict)" : ""}`,
  );
  $("edits").replaceChildren(...lines.map((text) => element("li", {}, text)));
}

function describeEdit({ reviewer, edit, part, source: edited }, source) {
  const number = partsOf(source).findIndex((one) => isSamePart(one.position, part)) + 1;
  const what = number ? `part ${number}` : `the part at ${part.join(" ")}`;
  const where =
    edited && edited !== source ? ` ${edit === "add" ? "to" : "from"} ${edited.name}` : "";
  return `${nameOf(reviewer)} ${edit === "add" ? "added" : "removed"} ${what}${where}`;
}
