// Which sources are shown, and where the reader is among them.
const PAGE = 60;
const gallery = $("gallery");
const closeView = $("close");
const isDrawnOrder = () => view.order === "sample";
const keyOf = (source) => String(source?.position ?? source?.rows[0][0]);

const FILTERS = {
  label: (source) => (source.counted ? [source.label] : []),
  status: (source) => [statusOf(source)],
  flag: flagsOf,
  reviewed: (source) => [
    isDecided(source) ? "yes" : "no",
    isDecided(source) && labelOf(source) !== source.label && "changed",
    isInConflict(source) && "conflict",
    needsLabel(source) && "outdated",
  ],
};
const UNFILTERED = { label: "", status: "", flag: "", reviewed: "", search: "" };

// The controls only ever show this, so that what a browser restores in them cannot mislead.
const view = {
  ...UNFILTERED,
  order: "sorted",
  reversed: false,
  parts: false,
  threshold: null,
  wide: false,
  contours: true,
  smooth: false,
};
let shown = [];
let first = 0;
let current;

const VIEW_KEY = `radioclf view ${location.pathname}`;

function rememberView() {
  const memory = { view, current: keyOf(current), isClose: closeView.open };
  withStorage(() => sessionStorage.setItem(VIEW_KEY, JSON.stringify(memory)));
}

function showControls() {
  for (const id of [...Object.keys(UNFILTERED), "order"]) {
    if ($(id).value !== view[id]) $(id).value = view[id];
  }
  if (document.activeElement !== $("reviewer")) $("reviewer").value = reader.name;
  $("threshold").value = view.threshold ?? data.threshold;
  if (document.activeElement !== $("level")) $("level").value = view.threshold ?? data.threshold;
  $("reverse").hidden = !columns.has(view.order);
  $("reverse").textContent = view.reversed ? "↑" : "↓";
  $("ordering").textContent = columns.has(view.order) ? view.order : $("ordering").dataset.own;
  $("reset").hidden = view.threshold === null;
  $("filters").classList.toggle(
    "active",
    Object.keys(FILTERS).some((id) => view[id]),
  );
  $("widen").setAttribute("aria-pressed", view.wide);
  $("sampling").hidden = !isDrawnOrder();
  $("sorted").hidden = isDrawnOrder();
  $("start").hidden = isDrawnOrder() || !drawn.length;
}

// A filter that was left on must not hide what the reader is looking for.
function passing(some, ids) {
  const wanted = ids.filter((id) => view[id] && !view.search.trim());
  return some.filter((source) => wanted.every((id) => FILTERS[id](source).includes(view[id])));
}

function refresh() {
  distances.clear();
  const ordered = isDrawnOrder()
    ? drawn
    : columns.has(view.order)
      ? sortedBy(view.order, view.reversed)
      : sources;
  const found = view.search.trim() ? search(view.search) : ordered;
  shown = passing(found, Object.keys(FILTERS));
  showControls();
  showCounts(shown);
  showCoverage(passing(found, ["label", "reviewed", ...(view.flag === LOW ? [] : ["flag"])]));
  drawCharts();
  $("shown").textContent = `${count(shown.length)} of ${count(sources.length)}`;
  $("empty").hidden = shown.length > 0;
  if (!shown.includes(current)) current = undefined;
  showPage(Math.max(shown.indexOf(current), 0));
  showReview();
}

function drawCharts() {
  drawHistogram(shown, view.threshold ?? data.threshold);
  drawSky(shown);
  drawPowers(shown);
}

function showPage(index) {
  first = index - (index % PAGE);
  gallery.replaceChildren(...shown.slice(first, first + PAGE).map(card));
  $("pages").hidden = shown.length <= PAGE;
  $("range").textContent =
    `${count(first + 1)}–${count(first + gallery.children.length)} of ${count(shown.length)}`;
  $("earlier").disabled = !first;
  $("later").disabled = first + PAGE >= shown.length;
}

// All that a decision changes.
function showReview() {
  const decided = sum([...reviewed].map((source) => linesOn(source).length));
  $("save").replaceChildren(
    `Save ${count(decided)}`,
    element("span", { className: "roomy" }, decided === 1 ? " decision" : " decisions"),
  );
  $("save").disabled = !decided;
  $("undo").disabled = $("undo-close").disabled = !steps.done.length;
  $("redo").disabled = $("redo-close").disabled = !steps.undone.length;
  const outdated = [...review().verdicts.keys()].filter(needsLabel).length;
  $("outdated").textContent = `${count(outdated)} to label again`;
  $("outdated").hidden = !outdated;
  const conflicts = conflicted().length;
  $("conflicts").textContent = plural(conflicts, "conflict");
  $("conflicts").hidden = !conflicts;
  for (const article of gallery.children) {
    showDecision(article);
    article.classList.toggle("current", article.source === current);
  }
  showFractions();
  if (closeView.open && !current) closeView.close();
  if (closeView.open) {
    fillCloseView(current);
    const last = steps.done.at(-1)?.name;
    const place = `${count(shown.indexOf(current) + 1)} of ${count(shown.length)}`;
    $("place").textContent = [
      place,
      last && `last: ${last}`,
      $("progress").textContent,
      $("gap").textContent,
    ]
      .filter(Boolean)
      .join(" · ");
  }
  rememberView();
}

const currentCard = () => gallery.children[shown.indexOf(current) - first];

function goTo(source) {
  if (source && !shown.includes(source)) return;
  current = source ?? current;
  if (current && !currentCard()) showPage(shown.indexOf(current));
  showReview();
  currentCard()?.focus({ preventScroll: true });
  currentCard()?.scrollIntoView({ block: "nearest" });
}

function isInSight() {
  if (closeView.open) return true;
  const box = currentCard()?.querySelector(".picture").getBoundingClientRect();
  const middle = box && (box.top + box.bottom) / 2;
  return middle > $("bar").getBoundingClientRect().bottom && middle < innerHeight;
}

// The next that is undecided, or failing that simply the next.
const after = (index) =>
  shown.find((source, place) => place > index && !isDecided(source)) ?? shown[index + 1];

// A source that the reader went looking for is no random pick.
const isSampling = () =>
  isDrawnOrder() &&
  !Object.keys(UNFILTERED).some((id) => view[id] && (id !== "reviewed" || view[id] !== "no"));

// A label on a lobe that was joined is one on its galaxy.
function record(source, label, movesOn) {
  const galaxy = galaxyOf(source);
  if (galaxy !== source && label === NOT_REAL) {
    tell(`${source.name} is already no source of its own: it is part of ${galaxy.name}.`);
  } else {
    const { labels, edits } = verdictOf(galaxy);
    const sample = isSampling() && galaxy === source ? DRAWN : "";
    takeStep(
      label,
      [
        item(galaxy, {
          named: true,
          label,
          sample,
          time: timeAfter([...labels, ...edits]),
          seen: seenOn(galaxy),
        }),
      ],
      source,
    );
  }
  carryOn(source, movesOn);
}

// Another reviewer's decision goes only if it is the only one, and then not unremarked.
function clear(source) {
  const holder = decisionsOn(galaxyOf(source)).length ? galaxyOf(source) : source;
  const decisions = decisionsOn(holder);
  const { reviewer } = ownDecision(holder) ?? (decisions.length === 1 ? decisions[0] : {});
  if (!reviewer)
    return (
      decisions.length &&
      tell(
        `None of the decisions on ${holder.name} is yours to clear. Decide it, and yours stands.`,
      )
    );
  if (reviewer !== reader.name)
    tell(`Took the decision of ${reviewer} on ${holder.name} off this page. Undo brings it back.`);
  takeStep(
    reviewer === reader.name ? "cleared" : `cleared the decision of ${reviewer}`,
    takingBack(holder, reviewer),
    source,
  );
  carryOn(source, false);
}

function carryOn(source, movesOn) {
  const next = after(shown.indexOf(source));
  current = movesOn || !passing([source], ["reviewed"]).length ? (next ?? source) : source;
  if (view.reviewed) refresh();
  if (movesOn) goTo(current);
  else showReview();
}

// Goes to the source, whatever hides it.
function reveal(source) {
  current = source;
  refresh();
  if (!current) change(UNFILTERED);
  if (!shown.includes(source)) change({ order: "sorted" });
  goTo(source);
}

function change(changes) {
  Object.assign(view, changes);
  refresh();
}

// A new choice of sources is shown from its start.
function narrow(changes) {
  current = undefined;
  change(changes);
  const { top } = gallery.getBoundingClientRect();
  if (top < $("bar").offsetHeight || top > innerHeight - 100) gallery.scrollIntoView();
}

function chooseOrder(order) {
  if (columns.has(order)) return narrow({ order, reversed: false, search: "" });
  change({ ...UNFILTERED, order });
  goTo(shown.find((source) => !isDecided(source)) ?? shown[0]);
}

function openCloseView(source) {
  // So that a phone's Back closes it, and does not leave the page.
  if (!closeView.open) history[history.state ? "replaceState" : "pushState"]({ isClose: true }, "");
  if (!closeView.open) closeView.showModal();
  goTo(source);
  closeView.focus();
}

function toggle(name) {
  view[name] = !view[name];
  showControls();
  showPage(first);
  showReview();
}

function move(places) {
  goTo(shown[Math.min(Math.max(shown.indexOf(current) + places, 0), shown.length - 1)]);
}

// After a reload, just as it was. In a new tab, after the latest decision.
function resume() {
  const memory = withStorage(() => JSON.parse(sessionStorage.getItem(VIEW_KEY)));
  const latest = [...reviewed]
    .filter((source) => decisionOf(source)?.time)
    .sort((a, b) => decisionOf(a).time - decisionOf(b).time)
    .at(-1);
  Object.assign(
    view,
    memory?.view ?? { order: latest && sampleOf(latest) === DRAWN ? "sample" : view.order },
  );
  if (!columns.has(view.order) && !isDrawnOrder()) view.order = "sorted";
  for (const id in FILTERS)
    if (![...$(id).options].some((option) => option.value === view[id])) view[id] = "";
  refresh();
  const remembered = shown.find((source) => keyOf(source) === memory?.current);
  if (remembered && memory.isClose) openCloseView(remembered);
  else if (remembered || (latest && !memory))
    goTo(remembered ?? after(isDrawnOrder() ? -1 : shown.indexOf(latest)));
}
