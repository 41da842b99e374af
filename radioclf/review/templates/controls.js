// What the buttons, menus and fields do.
function onClick(event) {
  const { target } = event;
  const button = target.closest("button");
  if (button?.matches(".copy")) {
    copyTextBefore(button);
    return;
  }
  const source = target.closest("article, #close")?.source;
  if (!source) {
    return;
  }
  if (button?.choice) {
    clickChoice(source, button.choice);
  } else if (target.closest(".part")) {
    movePart(source, partAt(event));
  } else if (target.closest(".picture")) {
    clickPicture(source);
  } else if (!closeView.open) {
    goTo(source);
  }
}

function clickChoice(source, choice) {
  // Where anybody else has another view, one's own class is chosen to settle it.
  const { current: labels, disputes } = verdictOf(source);
  const isAgreed = !disputes.length && labels.every((one) => one.label === choice);
  if (!closeView.open && isAgreed && labels.some(isByReader)) {
    clearLabel(source);
  } else {
    giveLabel(source, choice, { movesOn: closeView.open });
  }
  // On the button, Enter or the space bar would decide the next source too.
  if (closeView.open) {
    closeView.focus({ preventScroll: true });
  } else {
    focusCurrentCard();
  }
}

function clickPicture(source) {
  if (!closeView.open) {
    openCloseView(source);
  } else if (!view.parts) {
    toggle("wide");
  }
}

// A choice made with the mouse hands the keys back to the cards. One that is typed keeps them.
function onChoice(select, choose) {
  let isTyped = false;
  select.onkeydown = () => {
    isTyped = true;
  };
  select.onpointerdown = () => {
    isTyped = false;
  };
  select.onchange = () => {
    choose(select.value);
    if (isTyped) {
      select.focus({ preventScroll: true });
    } else {
      select.blur();
    }
  };
}

const showOnly = (state) => narrow({ ...UNFILTERED, order: "sorted", reviewed: state });

// Choosing sources.
for (const id of FILTER_IDS) {
  onChoice($(id), (value) => narrow({ [id]: value }));
}
onChoice($("order"), chooseOrder);
$("search").oninput = () => find($("search").value);
$("reverse").onclick = () => narrow({ reversed: !view.reversed });
$("clear").onclick = () => narrow(UNFILTERED);
$("conflicts").onclick = () => showOnly("conflict");
$("worth").onclick = () => showOnly("worth");
$("outdated").onclick = () => showOnly("outdated");
$("start").onclick = () => chooseOrder("sample");
$("gap").onclick = () => chooseOrder("sample");

// The threshold.
$("threshold").oninput = () => changeView({ threshold: $("threshold").valueAsNumber });
let thresholdBeforeTyping = null;
$("level").onfocus = () => {
  thresholdBeforeTyping = view.threshold;
};
$("level").oninput = () => {
  const typed = parseProbability($("level").value);
  $("level").setAttribute("aria-invalid", typed === undefined);
  changeView({ threshold: typed ?? thresholdBeforeTyping });
};
$("level").onblur = () => {
  $("level").removeAttribute("aria-invalid");
  showControls();
};
$("reset").onclick = () => changeView({ threshold: null });

// The cards.
addEventListener("click", onClick);
$("earlier").onclick = () => goTo(shown[pageStart - CARDS_PER_PAGE]);
$("later").onclick = () => goTo(shown[pageStart + CARDS_PER_PAGE]);
$("widen").onclick = () => toggle("wide");
gallery.addEventListener("focusin", ({ target }) => {
  // The card that Tab reaches is the one that a key labels.
  const isAnotherCard = target.source && target.source !== current;
  if (isAnotherCard && target.matches(":focus-visible")) {
    goTo(target.source);
  }
});

// The close view.
$("previous").onclick = () => move(-1);
$("next").onclick = () => move(1);
$("wide").onclick = () => toggle("wide");
$("contours").onclick = () => toggle("contours");
$("smooth").onclick = () => toggle("smooth");
$("show-parts").onclick = () => toggle("parts");
$("move-part").onclick = () => movePart(current, chosenIndex(current));
$("undo-close").onclick = undo;
$("redo-close").onclick = redo;
$("unreal").onclick = () => {
  giveLabel(current, NOT_REAL, { movesOn: true });
  closeView.focus();
};
closeView.onclose = afterCloseView;
addEventListener("popstate", ({ state }) => {
  if (!state?.isClose) {
    closeView.close();
  }
});

// The reader's decisions.
$("undo").onclick = undo;
$("redo").onclick = redo;
$("reviewer").onchange = () => {
  nameReader($("reviewer").value.trim());
  $("reviewer").blur();
  showControls();
  showReview();
};
$("save").onclick = () => {
  saveDecisions();
  focusCurrentCard();
};
$("load").onclick = () => $("file").click();
$("file").onchange = async () => {
  tell(await loadDecisions([...$("file").files]));
  $("file").value = "";
  refresh();
};
$("forget").onclick = () => {
  const question =
    "Take back every decision on this page, also those of other reviewers? " +
    "Undo brings them back, and files that you saved stay as they are.";
  if (!confirm(question)) {
    return;
  }
  takeBackEverything();
  $("help").close();
  refresh();
};

// The bar and the dialogs.
$("unfold").onclick = () => {
  const isUnfolded = $("bar").classList.toggle("unfolded");
  $("unfold").setAttribute("aria-expanded", isUnfolded);
};
$("ask").onclick = showHelp;
$("dismiss").onclick = () => tell("");
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclick = ({ target }) => {
    const isOnBackdrop = target === dialog;
    if (isOnBackdrop || target.matches(".shut")) {
      dialog.close();
    }
  };
}
