// What the keys do.
const TEXT_CONTROLS = "select, #search, #reviewer, #level";

// These need no current source.
const PAGE_KEYS = new Map([
  ["u", undo],
  ["r", redo],
  ["s", saveIfAny],
  ["w", () => toggle("wide")],
  ["c", () => toggle("contours")],
  ["m", () => toggle("smooth")],
  ["/", startSearch],
  ["?", showHelp],
]);

function saveIfAny() {
  if (!$("save").disabled) {
    saveDecisions();
  }
}

function startSearch() {
  if (!closeView.open) {
    $("search").select();
  }
}

function showHelp() {
  $("help").showModal();
}

// In the close view there are no rows to move between.
function cardsInRow() {
  return closeView.open ? 0 : getComputedStyle(gallery).gridTemplateColumns.split(" ").length;
}

function placesMovedBy(key) {
  switch (key) {
    case "arrowright":
    case "j":
      return 1;
    case "arrowleft":
    case "k":
      return -1;
    case "arrowdown":
      return cardsInRow();
    case "arrowup":
      return -cardsInRow();
    default:
      return 0;
  }
}

function labelGivenBy(key) {
  if (key === "x") {
    return data.other;
  }
  if (key === "n") {
    return NOT_REAL;
  }
  return /^[1-9]$/.test(key) ? data.classes[Number(key) - 1] : undefined;
}

// A run of accepting must not wipe out a correction. The label of an artefact, or of a source as it
// was before an edit, is nothing to accept.
function acceptCurrent() {
  if (current.counted && !isDecided(current) && !isBeingEdited(current)) {
    giveLabel(current, current.label, { movesOn: true });
  } else {
    move(1);
  }
}

function stepThroughParts(step) {
  if (current.label) {
    nextPart(current, step);
  }
}

function moveChosenPart() {
  if (closeView.open && view.parts && current.label) {
    movePart(current, chosenIndex(current));
  }
}

function toggleCloseView() {
  if (closeView.open) {
    closeView.close();
  } else {
    openCloseView(current);
  }
}

// What the key does with the current source, if anything.
function sourceActionOf(key, event) {
  const places = placesMovedBy(key);
  if (places) {
    return () => move(places);
  }
  const label = labelGivenBy(key);
  if (label) {
    return () => giveLabel(current, label, { movesOn: true });
  }
  switch (key) {
    case "a":
      return acceptCurrent;
    case "p":
      return () => stepThroughParts(event.shiftKey ? -1 : 1);
    case "e":
      return moveChosenPart;
    case "backspace":
    case "delete":
      return () => clearLabel(current);
    case "z":
      return toggleCloseView;
    case "enter":
      return event.target.matches("button, a, summary") ? undefined : toggleCloseView;
    default:
      return undefined;
  }
}

function onKeyInControl(key, control) {
  if (key === "enter" && control === $("search")) {
    goTo(shown[0]);
  } else if (key === "escape") {
    control.blur();
  }
}

function onKey(event) {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || $("help").open) {
    return;
  }
  if (event.target.matches(TEXT_CONTROLS)) {
    onKeyInControl(key, event.target);
    return;
  }
  const isArrow = key.startsWith("arrow");
  const movesSlider = isArrow && event.target === $("threshold");
  const scrollsPage = (key === "arrowup" || key === "arrowdown") && !isCurrentInSight();
  const action = PAGE_KEYS.get(key) ?? sourceActionOf(key, event);
  if (!action || movesSlider || scrollsPage) {
    return;
  }

  event.preventDefault();
  const mayBeHeld = isArrow || key === "j" || key === "k";
  if (event.repeat && !mayBeHeld) {
    return;
  }
  if (PAGE_KEYS.has(key) || isCurrentInSight()) {
    action();
  } else {
    // The first key only shows where the reader is, so that nothing is decided unseen.
    goTo(current ?? nextAfter(pageStart - 1));
  }
}

addEventListener("keydown", onKey);
