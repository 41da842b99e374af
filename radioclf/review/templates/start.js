// Starting the page, and keeping it up with the window and with other tabs.
let catchUpTimer;

// It waits, because another tab may load thousands of decisions at once.
function catchUp() {
  clearTimeout(catchUpTimer);
  catchUpTimer = setTimeout(() => {
    showControls();
    if (view.reviewed) {
      refresh();
    } else {
      showReview();
    }
  });
}

function onStorage({ key, newValue }) {
  if (key === READER_KEY && newValue) {
    restoreDecisions();
    catchUp();
  } else if (isItemKey(key)) {
    readItem(key, newValue);
    catchUp();
  }
}

// A page that Back has restored has missed what other tabs did.
function onPageShow({ persisted }) {
  showControls();
  if (persisted) {
    restoreDecisions();
    catchUp();
  }
}

function warnOfLoss(event) {
  const isStorageRefused = !$("warning").hidden;
  const hasDecisions = !$("save").disabled;
  if (isStorageRefused && hasDecisions) {
    event.preventDefault();
  }
}

function noteBarHeight() {
  document.documentElement.style.setProperty("--bar", `${$("bar").offsetHeight}px`);
}

function offer(id, values) {
  const options = [...new Set(values)].map((value) => new Option(value, value));
  $(id).append(new Option("any", ""), ...options);
}

function fillMenus() {
  const orders = [...columnOrders.keys()].map((order) => new Option(columnOf(order), order));
  $("order").append(element("optgroup", { label: "By column" }, ...orders));
  const hasShapeless = sources.some((source) => source.shapeless);
  offer("label", [...CHOICES, ...(hasShapeless ? [data.unclassified] : [])]);
  offer("status", [...CLASSIFIED_STATUSES, ...sources.map(statusOf)]);
  offer("flag", [LOW, ...sources.flatMap((source) => source.flags)]);
}

addEventListener("resize", drawCharts);
addEventListener("storage", onStorage);
addEventListener("pageshow", onPageShow);
addEventListener("beforeunload", warnOfLoss);
new ResizeObserver(noteBarHeight).observe($("bar"));

history.scrollRestoration = "manual";
$("physical").hidden = !withPower.length;
fillMenus();
restoreDecisions();
restoreSteps();
if (sources.some((source) => source.given)) {
  tell(describeConflicts());
}
resume();
