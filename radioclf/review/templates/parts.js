// The parts of a source in the close view: choosing, moving and drawing them.
let chosenPart = { source: undefined, index: 0 };

const chosenIndex = (source) => (chosenPart.source === source ? chosenPart.index : 0);

function movePart(source, index) {
  const part = partsOf(source)[index];
  if (!part) {
    return;
  }
  const joins = !isInSource(source, part);
  const ownParts = partsOf(source).filter((other) => isInSource(source, other));
  if (!joins && ownParts.length === 1) {
    $("edits").textContent = "A source needs one part. If it is not real, press N.";
    return;
  }
  if (isJoined(source)) {
    $("edits").textContent = `This is part of ${galaxyOf(source).name}: change its parts there.`;
    return;
  }
  chosenPart = { source, index };
  takeStep(joins ? "added a part" : "removed a part", moving(source, part, joins), source);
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
  const wereShown = view.parts;
  const index = wereShown && chosenPart.source === source ? chosenPart.index + step : 0;
  view.parts = index >= 0 && index < partsOf(source).length;
  chosenPart = { source, index: view.parts ? index : 0 };
  if (view.parts !== wereShown) {
    showPage(pageStart);
  }
  openCloseView(source);
}

function drawParts(group, source, reach) {
  for (const [index, part] of partsOf(source).entries()) {
    const ring = svgElement("circle", { r: 4.5 });
    const number = svgElement("text", { x: 5, y: -4 }, index + 1);
    const transform = `translate(${part.x} ${part.y}) ${markScale(reach)}`;
    const marker = svgElement("g", { class: "part", transform }, ring, number);
    marker.classList.toggle("own", isInSource(source, part));
    marker.classList.toggle("chosen", index === chosenIndex(source));
    group.append(marker);
  }
}

function showEdits(source) {
  const index = chosenIndex(source);
  const part = view.parts ? partsOf(source)[index] : undefined;
  $("show-parts").disabled = !partsOf(source).length || !source.label;
  $("show-parts").setAttribute("aria-pressed", view.parts);
  $("move-part").disabled = !part || !source.label;
  if (part) {
    const verb = isInSource(source, part) ? "Remove" : "Add";
    $("move-part").lastChild.textContent = `${verb} ${index + 1}`;
  } else {
    $("move-part").lastChild.textContent = "Move";
  }

  const { edits, disputes } = verdictOf(source);
  const lines = edits.map((edit) => {
    const remark = disputes.flat().includes(edit) ? " (in conflict)" : "";
    return element("li", {}, describeEdit(edit, source) + remark);
  });
  $("edits").replaceChildren(...lines);
}

function describeEdit(edit, source) {
  const [verb, preposition] = isAddition(edit) ? ["added", "to"] : ["removed", "from"];
  const index = partsOf(source).findIndex((part) => isSamePart(part.position, edit.part));
  const what = index >= 0 ? `part ${index + 1}` : `the part at ${edit.part.join(" ")}`;
  const isElsewhere = edit.source && edit.source !== source;
  const where = isElsewhere ? ` ${preposition} ${edit.source.name}` : "";
  return `${nameOf(edit.reviewer)} ${verb} ${what}${where}`;
}
