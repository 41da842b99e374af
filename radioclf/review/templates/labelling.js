// Giving labels, and taking them back.

// A label on a lobe that was joined is one on its galaxy.
function giveLabel(source, label, { movesOn }) {
  const galaxy = galaxyOf(source);
  const isLobe = galaxy !== source;
  if (isLobe && label === NOT_REAL) {
    tell(`${source.name} is already no source of its own: it is part of ${galaxy.name}.`);
  } else {
    const { labels, edits } = verdictOf(galaxy);
    const decision = {
      named: true,
      label,
      sample: isSampling() && !isLobe ? DRAWN : "",
      time: timeAfter([...labels, ...edits]),
      seen: seenOn(galaxy),
    };
    takeStep(label, [item(galaxy, decision)], source);
  }
  carryOn(source, { movesOn });
}

// Another reviewer's decision goes only if it is the only one, and then not unremarked.
function clearLabel(source) {
  const galaxy = galaxyOf(source);
  const holder = decisionsOn(galaxy).length ? galaxy : source;
  const decisions = decisionsOn(holder);
  if (ownDecision(holder)) {
    takeStep("cleared", takingBack(holder, reader.name), source);
  } else if (decisions.length === 1) {
    const [{ reviewer }] = decisions;
    tell(`Took the decision of ${reviewer} on ${holder.name} off this page. Undo brings it back.`);
    takeStep(`cleared the decision of ${reviewer}`, takingBack(holder, reviewer), source);
  } else {
    if (decisions.length) {
      tell(
        `None of the decisions on ${holder.name} is yours to clear. Decide it, and yours stands.`,
      );
    }
    return;
  }
  carryOn(source, { movesOn: false });
}

function carryOn(source, { movesOn }) {
  const next = nextAfter(shown.indexOf(source)) ?? source;
  const isNowHidden = !passing([source], ["reviewed"]).length;
  current = movesOn || isNowHidden ? next : source;
  if (view.reviewed) {
    refresh();
  }
  if (movesOn) {
    goTo(current);
  } else {
    showReview();
  }
}

function takeBackEverything() {
  const takenBack = timeAfter([]);
  const changes = sources.flatMap((source) => [
    ...takingBack(source),
    ...everyEdit(source).map(({ key }) => item(source, { takenBack }, key)),
  ]);
  takeStep("taking back every decision", changes);
}
