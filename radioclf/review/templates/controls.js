// What the keys and the buttons do.
function actionOf(key, isOnControl, isShifted) {
  const across = closeView.open
    ? 0
    : getComputedStyle(gallery).gridTemplateColumns.split(" ").length;
  const places = new Map([
    ["arrowright", 1],
    ["j", 1],
    ["arrowleft", -1],
    ["k", -1],
    ["arrowdown", across],
    ["arrowup", -across],
  ]).get(key);
  const label =
    key === "x"
      ? data.other
      : key === "n"
        ? NOT_REAL
        : /^[1-9]$/.test(key)
          ? data.classes[key - 1]
          : undefined;
  if (places) return () => move(places);
  if (label) return () => record(current, label, true);
  // A run of accepting must not wipe out a correction. The label of an artefact, or of a source as it
  // was before an edit, is nothing to accept.
  if (key === "a")
    return () =>
      current.counted && !isDecided(current) && !isBeingEdited(current)
        ? record(current, current.label, true)
        : move(1);
  if (key === "p") return () => current.label && nextPart(current, isShifted ? -1 : 1);
  if (key === "e")
    return () =>
      closeView.open && view.parts && current.label && movePart(current, chosenIndex(current));
  if (key === "backspace" || key === "delete") return () => clear(current);
  if (key === "z" || (key === "enter" && !isOnControl))
    return () => (closeView.open ? closeView.close() : openCloseView(current));
}

function onKey(event) {
  const key = event.key.toLowerCase();
  const isArrow = key.startsWith("arrow");
  if (event.ctrlKey || event.metaKey || event.altKey || $("help").open) return;
  if (event.target === $("search") && key === "enter") return goTo(shown[0]);
  if (event.target.matches("select, #search, #reviewer, #level"))
    return key === "escape" && event.target.blur();
  if (isArrow && event.target === $("threshold")) return;
  const anywhere = new Map([
    ["u", undo],
    ["r", redo],
    ["s", () => $("save").disabled || saveDecisions()],
    ["w", () => toggle("wide")],
    ["c", () => toggle("contours")],
    ["m", () => toggle("smooth")],
    ["/", () => closeView.open || $("search").select()],
    ["?", () => $("help").showModal()],
  ]).get(key);
  const action =
    anywhere ?? actionOf(key, event.target.matches("button, a, summary"), event.shiftKey);
  // With no card in sight, up and down still scroll.
  if (!action || (!isInSight() && (key === "arrowup" || key === "arrowdown"))) return;
  event.preventDefault();
  if (event.repeat && !isArrow && key !== "j" && key !== "k") return;
  // The first key only shows where the reader is, so that nothing is decided unseen.
  if (anywhere || isInSight()) action();
  else goTo(current ?? after(first - 1));
}

function onClick(event) {
  const { target } = event;
  const source = target.closest("article, #close")?.source;
  const button = target.closest("button");
  if (button?.matches(".copy")) copy(button);
  else if (source && button?.choice) {
    // Where anybody else has another view, one's own class is chosen to settle it.
    const { current: opinions, disputes } = verdictOf(source);
    const isAgreed = !disputes.length && opinions.every((one) => one.label === button.choice);
    const isTakenBack =
      !closeView.open && isAgreed && opinions.some((one) => one.reviewer === reader.name);
    if (isTakenBack) clear(source);
    else record(source, button.choice, closeView.open);
    // On the button, Enter or the space bar would decide the next source too.
    (closeView.open ? closeView : currentCard())?.focus({ preventScroll: true });
  } else if (source && target.closest(".part")) movePart(source, partAt(event));
  else if (source && target.closest(".picture")) {
    if (!closeView.open) openCloseView(source);
    else if (!view.parts) toggle("wide");
  } else if (source && !closeView.open) goTo(source);
}

function tell(text) {
  $("notice").hidden = !text;
  $("notice").firstChild.textContent = text;
}

function offer(id, values) {
  $(id).append(
    new Option("any", ""),
    ...[...new Set(values)].map((value) => new Option(value, value)),
  );
}

// A choice made with the mouse hands the keys back to the cards. One that is typed keeps them.
function onChoice(select, choose) {
  let isTyped = false;
  select.onkeydown = select.onpointerdown = ({ type }) => void (isTyped = type === "keydown");
  select.onchange = () => {
    choose(select.value);
    if (isTyped) select.focus({ preventScroll: true });
    else select.blur();
  };
}

for (const id in FILTERS) onChoice($(id), (value) => narrow({ [id]: value }));
onChoice($("order"), chooseOrder);
$("conflicts").onclick = () => narrow({ ...UNFILTERED, order: "sorted", reviewed: "conflict" });
$("outdated").onclick = () => narrow({ ...UNFILTERED, order: "sorted", reviewed: "outdated" });
$("reviewer").onchange = () => {
  nameReader($("reviewer").value.trim());
  $("reviewer").blur();
  showControls();
  showReview();
};
$("search").oninput = () => narrow({ search: $("search").value });
$("threshold").oninput = () => change({ threshold: $("threshold").valueAsNumber });
$("level").oninput = () =>
  $("level").value && $("level").validity.valid && change({ threshold: $("level").valueAsNumber });
$("level").onblur = showControls;
$("reverse").onclick = () => narrow({ reversed: !view.reversed });
$("gap").onclick = () => chooseOrder("sample");
$("show-parts").onclick = () => toggle("parts");
$("move-part").onclick = () => movePart(current, chosenIndex(current));
$("unreal").onclick = () => {
  record(current, NOT_REAL, true);
  closeView.focus();
};
$("reset").onclick = () => change({ threshold: null });
$("clear").onclick = () => narrow(UNFILTERED);
$("start").onclick = () => chooseOrder("sample");
$("earlier").onclick = () => goTo(shown[first - PAGE]);
$("later").onclick = () => goTo(shown[first + PAGE]);
$("previous").onclick = () => move(-1);
$("next").onclick = () => move(1);
$("undo").onclick = $("undo-close").onclick = undo;
$("redo").onclick = $("redo-close").onclick = redo;
for (const name of ["wide", "contours", "smooth"]) $(name).onclick = () => toggle(name);
$("widen").onclick = () => toggle("wide");
$("unfold").onclick = () =>
  $("unfold").setAttribute("aria-expanded", $("bar").classList.toggle("unfolded"));
$("ask").onclick = () => $("help").showModal();
$("dismiss").onclick = () => tell("");
$("save").onclick = () => {
  saveDecisions();
  currentCard()?.focus({ preventScroll: true });
};
$("load").onclick = () => $("file").click();
$("file").onchange = async () => {
  tell(await loadDecisions([...$("file").files]));
  $("file").value = "";
  refresh();
};
$("forget").onclick = () => {
  if (
    !confirm(
      "Take back every decision on this page, also those of other reviewers? Undo brings them back, and files that you saved stay as they are.",
    )
  )
    return;
  takeStep(
    "taking back every decision",
    sources.flatMap((source) => [
      ...takingBack(source),
      ...everyEdit(source).map(({ key }) => item(source, { takenBack: Date.now() }, key)),
    ]),
  );
  $("help").close();
  refresh();
};
for (const dialog of document.querySelectorAll("dialog")) {
  // A click on the dialog itself is one on its backdrop.
  dialog.onclick = ({ target }) => {
    if (target === dialog || target.matches(".shut")) dialog.close();
  };
}
closeView.onclose = () => {
  if (closeView.open) return;
  if (history.state?.isClose) history.replaceState({ isSpare: true }, "");
  goTo(current);
};
addEventListener("popstate", ({ state }) => state?.isClose || closeView.close());
// The card that Tab reaches is the one that a key labels.
gallery.addEventListener(
  "focusin",
  ({ target }) =>
    target.source &&
    target.source !== current &&
    target.matches(":focus-visible") &&
    goTo(target.source),
);
addEventListener("click", onClick);
addEventListener("keydown", onKey);
addEventListener("resize", drawCharts);
new ResizeObserver(() =>
  document.documentElement.style.setProperty("--bar", `${$("bar").offsetHeight}px`),
).observe($("bar"));
addEventListener("storage", ({ key, newValue }) => {
  if (key === READER_KEY && newValue) restoreDecisions();
  else if (isItemKey(key)) readItem(key, newValue);
  else return;
  catchUp();
});
addEventListener("pageshow", ({ persisted }) => {
  showControls();
  if (!persisted) return;
  restoreDecisions();
  catchUp();
});
addEventListener(
  "beforeunload",
  (event) => $("warning").hidden || $("save").disabled || event.preventDefault(),
);

// Another tab may load thousands of decisions at once.
function catchUp() {
  clearTimeout(catchUp.timer);
  catchUp.timer = setTimeout(() => {
    showControls();
    if (view.reviewed) refresh();
    else showReview();
  });
}

history.scrollRestoration = "manual";
$("order").append(
  element(
    "optgroup",
    { label: "By column" },
    ...[...columns.keys()].map((order) => new Option(order.slice(BY.length), order)),
  ),
);
offer("label", data.classes);
offer("status", ["ok", "uncertain", ...sources.map(statusOf)]);
offer("flag", [LOW, ...sources.flatMap((source) => source.flags)]);
restoreDecisions();
restoreSteps();
if (sources.some((source) => source.given)) tell(describeConflicts());
resume();
