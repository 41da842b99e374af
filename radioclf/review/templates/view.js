// Which sources the reader has asked for, in what order, and how they are drawn.
const VIEW_KEY = `radioclf view ${location.pathname}`;
const UNFILTERED = { label: "", status: "", flag: "", reviewed: "", search: "" };
const LEAST_OF_GALLERY_IN_SIGHT_PIXELS = 100;

// By the id of each filter, what gives the choices that a source passes.
const FILTERS = {
  label: (source) => (isGalaxy(source) ? [countedAs(source)] : []),
  status: (source) => [statusOf(source)],
  flag: flagsOf,
  reviewed: reviewStatesOf,
};
const FILTER_IDS = Object.keys(FILTERS);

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

let beforeSearch;

const isDrawnOrder = () => view.order === "sample";
const isColumnOrder = () => columnOrders.has(view.order);
const isSearching = () => view.search.trim() !== "";
const thresholdInUse = () => view.threshold ?? data.threshold;
const keyOf = (source) => String(source?.position ?? source?.rows[0][0]);

// A source that the reader went looking for is no random pick. Hiding the decided does no harm.
function isSampling() {
  const isPicking = view.label || view.status || view.flag || view.search;
  return isDrawnOrder() && !isPicking && (!view.reviewed || view.reviewed === "no");
}

const awaitsLook = (source) => source.isWorthALook && !isDecided(source);

function reviewStatesOf(source) {
  const states = [isDecided(source) ? "yes" : "no"];
  if (isDecided(source) && labelOf(source) !== source.label) {
    states.push("changed");
  }
  if (awaitsLook(source)) {
    states.push("worth");
  }
  if (isInConflict(source)) {
    states.push("conflict");
  }
  if (needsLabel(source)) {
    states.push("outdated");
  }
  return states;
}

// A filter that was left on must not hide what the reader is looking for.
function passing(some, filterIds) {
  const active = isSearching() ? [] : filterIds.filter((id) => view[id]);
  return some.filter((source) => active.every((id) => FILTERS[id](source).includes(view[id])));
}

function unfilteredSources() {
  distances.clear();
  if (isSearching()) {
    return search(view.search);
  }
  if (isDrawnOrder()) {
    return drawn;
  }
  return isColumnOrder() ? sortedBy(view.order, view.reversed) : sources;
}

function showControls() {
  for (const id of [...Object.keys(UNFILTERED), "order"]) {
    if ($(id).value !== view[id]) {
      $(id).value = view[id];
    }
  }
  showUnlessTyping($("reviewer"), reader.name);
  showUnlessTyping($("level"), thresholdInUse());
  $("threshold").value = thresholdInUse();
  $("reverse").hidden = !isColumnOrder();
  $("reverse").textContent = view.reversed ? "↑" : "↓";
  $("ordering").textContent = isColumnOrder() ? view.order : $("ordering").dataset.own;
  $("reset").hidden = isAsRun();
  const isFiltered = FILTER_IDS.some((id) => view[id]);
  $("filters").classList.toggle("active", isFiltered);
  $("widen").setAttribute("aria-pressed", view.wide);
  $("sampling").hidden = !isDrawnOrder();
  $("sorted").hidden = isDrawnOrder();
  $("start").hidden = isDrawnOrder() || !drawn.length;
}

function showUnlessTyping(input, value) {
  if (document.activeElement !== input) {
    input.value = value;
  }
}

function changeView(changes) {
  Object.assign(view, changes);
  refresh();
}

// A new choice of sources is shown from its start.
function narrow(changes) {
  current = undefined;
  changeView(changes);
  const { top } = gallery.getBoundingClientRect();
  const isTooLow = top > innerHeight - LEAST_OF_GALLERY_IN_SIGHT_PIXELS;
  if (top < $("bar").offsetHeight || isTooLow) {
    gallery.scrollIntoView();
  }
}

// Where the reader was is kept until the search ends.
function find(text) {
  const wasSearching = isSearching();
  if (!wasSearching) {
    beforeSearch = { source: current, scroll: scrollY, ra: sky.ra, dec: sky.dec };
  }
  narrow({ search: text });
  if (isSearching()) {
    bringOntoMap(shown[0]);
  } else if (wasSearching && beforeSearch) {
    const { source, scroll, ra, dec } = beforeSearch;
    Object.assign(sky, { ra, dec });
    current = source;
    refresh();
    scrollTo(0, scroll);
  }
}

function chooseOrder(order) {
  if (columnOrders.has(order)) {
    narrow({ order, reversed: false, search: "" });
  } else {
    changeView({ ...UNFILTERED, order });
    goTo(shown.find((source) => !isDecided(source)) ?? shown[0]);
  }
}

function toggle(name) {
  view[name] = !view[name];
  showControls();
  showPage(pageStart);
  showReview();
}

function rememberView() {
  rememberInTab(VIEW_KEY, { view, current: keyOf(current), isClose: closeView.open });
}

// After a reload, just as it was. In a new tab, after the latest decision.
function resume() {
  const memory = recallInTab(VIEW_KEY);
  const latest = latestDecided();
  if (memory?.view) {
    Object.assign(view, memory.view);
  } else if (latest && sampleOf(latest) === DRAWN) {
    view.order = "sample";
  }
  dropChoicesNotOffered();
  refresh();

  const remembered = shown.find((source) => keyOf(source) === memory?.current);
  if (remembered && memory.isClose) {
    openCloseView(remembered);
  } else if (remembered) {
    goTo(remembered);
  } else if (latest && !memory) {
    goTo(nextAfter(isDrawnOrder() ? -1 : shown.indexOf(latest)));
  }
}

function latestDecided() {
  const timed = [...reviewed].filter((source) => decisionOf(source)?.time);
  return timed.sort((a, b) => decisionOf(a).time - decisionOf(b).time).at(-1);
}

// The page may have been made again from other results since the view was remembered.
function dropChoicesNotOffered() {
  if (!isColumnOrder() && !isDrawnOrder()) {
    view.order = "sorted";
  }
  for (const id of FILTER_IDS) {
    const isOffered = [...$(id).options].some((option) => option.value === view[id]);
    if (!isOffered) {
      view[id] = "";
    }
  }
}
