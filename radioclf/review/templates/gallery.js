// The cards that are shown, and where the reader is among them.
const CARDS_PER_PAGE = 60;
const gallery = $("gallery");
let shown = [];
let pageStart = 0;
let current;

const currentCard = () => gallery.children[shown.indexOf(current) - pageStart];

function refresh() {
  const found = unfilteredSources();
  shown = passing(found, FILTER_IDS);
  showControls();
  showCounts();
  showCoverage(found);
  drawCharts();
  $("shown").textContent = `${withCommas(shown.length)} of ${withCommas(sources.length)}`;
  $("empty").hidden = shown.length > 0;
  $("why-empty").textContent = isSearching() ? whyNothingIsFound(view.search) : "No source fits.";
  if (!shown.includes(current)) {
    current = undefined;
  }
  showPage(Math.max(shown.indexOf(current), 0));
  showReview();
}

function drawCharts() {
  drawHistogram(thresholdInUse());
  drawSky();
  drawPowers();
}

// The page that holds the card with this index.
function showPage(index) {
  pageStart = index - (index % CARDS_PER_PAGE);
  const onPage = shown.slice(pageStart, pageStart + CARDS_PER_PAGE);
  gallery.replaceChildren(...onPage.map(cardOf));
  const range = `${withCommas(pageStart + 1)}–${withCommas(pageStart + onPage.length)}`;
  $("range").textContent = `${range} of ${withCommas(shown.length)}`;
  $("pages").hidden = shown.length <= CARDS_PER_PAGE;
  $("earlier").disabled = pageStart === 0;
  $("later").disabled = pageStart + CARDS_PER_PAGE >= shown.length;
}

// All that a decision changes.
function showReview() {
  showReviewButtons();
  for (const card of gallery.children) {
    showDecision(card);
    card.classList.toggle("current", card.source === current);
  }
  showFractions();
  markOnMap(current);
  if (closeView.open) {
    if (current) {
      fillCloseView(current);
    } else {
      closeView.close();
    }
  }
  rememberView();
}

function showReviewButtons() {
  const decided = sumOf([...reviewed], (source) => linesOn(source).length);
  const noun = element("span", { className: "roomy" }, decided === 1 ? " decision" : " decisions");
  $("save").replaceChildren(`Save ${withCommas(decided)}`, noun);
  $("save").disabled = !decided;
  for (const id of ["undo", "undo-close"]) {
    $(id).disabled = !steps.done.length;
  }
  for (const id of ["redo", "redo-close"]) {
    $(id).disabled = !steps.undone.length;
  }

  const worth = sources.filter(awaitsLook).length;
  $("worth").textContent = `${withCommas(worth)} worth a look`;
  $("worth").hidden = !worth;

  const outdated = reviewedGalaxies().filter(needsLabel).length;
  $("outdated").textContent = `${withCommas(outdated)} to label again`;
  $("outdated").hidden = !outdated;

  const conflicts = reviewedGalaxies().filter(isInConflict).length;
  $("conflicts").textContent = plural(conflicts, "conflict");
  $("conflicts").hidden = !conflicts;
}

function focusCurrentCard() {
  currentCard()?.focus({ preventScroll: true });
}

// With no source, it goes back to the current one.
function goTo(source) {
  if (source && !shown.includes(source)) {
    return;
  }
  current = source ?? current;
  if (current && !currentCard()) {
    showPage(shown.indexOf(current));
  }
  showReview();
  focusCurrentCard();
  currentCard()?.scrollIntoView({ block: "nearest" });
}

function move(places) {
  goTo(shown[clamp(shown.indexOf(current) + places, 0, shown.length - 1)]);
}

// Goes to the source, whatever hides it.
function reveal(source) {
  current = source;
  refresh();
  if (!current) {
    changeView(UNFILTERED);
  }
  if (!shown.includes(source)) {
    changeView({ order: "sorted" });
  }
  goTo(source);
}

// The next that is undecided, or failing that simply the next.
function nextAfter(index) {
  return shown.find((source, place) => place > index && !isDecided(source)) ?? shown[index + 1];
}

function isCurrentInSight() {
  if (closeView.open) {
    return true;
  }
  const box = currentCard()?.querySelector(".picture").getBoundingClientRect();
  if (!box) {
    return false;
  }
  const middle = (box.top + box.bottom) / 2;
  return middle > $("bar").getBoundingClientRect().bottom && middle < innerHeight;
}
