// The class fractions: their table, the advice on the sample, and the paragraph of methods.
// The outcomes of a review are the classes, then Other, and then no galaxy at all.
const OTHER_OUTCOME = data.classes.length;
const NO_GALAXY_OUTCOME = CHOICES.length;

function outcomeOf(source) {
  if (!isGalaxy(source)) {
    return NO_GALAXY_OUTCOME;
  }
  const index = data.classes.indexOf(labelOf(source) || source.label);
  return index < 0 ? OTHER_OUTCOME : index;
}

function countedAs(source) {
  const label = finalLabelOf(source);
  return [...data.classes, data.unclassified].includes(label) ? label : data.other;
}

function confusion(some) {
  const counts = data.classes.map(() => Array(NO_GALAXY_OUTCOME + 1).fill(0));
  for (const source of some) {
    counts[data.classes.indexOf(source.label)][outcomeOf(source)] += 1;
  }
  return counts;
}

const byOutcome = (some) => [...tally(some, outcomeOf, [...CHOICES.keys()]).values()];
const interval = ([, low, high]) => `${percent(low)}–${percent(high)}`;

// The same figures as class_fractions in fractions.py.
function fractions() {
  const galaxies = sources.filter(isGalaxy);
  const sample = randomSample();
  const decided = drawn.filter(isDecided);
  const added = byOutcome(galaxies.filter((source) => !source.counted));
  const estimated = amongGalaxies(byClass(drawn), confusion(sample), confusion(decided), added);
  const widest = Math.max(0, ...(estimated ?? []).map(([, low, high]) => high - low));
  const sampleSize = sample.filter(isGalaxy).length;
  const lacking = moreToQuote(sampleSize, galaxies.length, drawn.length - decided.length, widest);
  const drawnAmong = (some) => some.filter((source) => sampleOf(source) === DRAWN).length;
  return {
    galaxies,
    sampleSize,
    estimated,
    widest,
    lacking,
    isQuotable: Boolean(estimated) && !lacking,
    isComplete: decided.length === drawn.length,
    waiting: drawnAmong(decided) - drawnAmong(sample),
  };
}

function showFractions() {
  const found = fractions();
  showFractionTable(found);
  showMethods(found);
  $("advice").textContent = adviceOn(found);
  $("gap").textContent = describeGap(found);
  $("gap").hidden = !$("gap").textContent;
  $("progress").textContent = describeProgress(found);
}

function classDot(label) {
  const dot = element("i", { className: "dot" });
  dot.style.setProperty("--class", colourOf(label));
  return dot;
}

function showFractionTable({ galaxies, estimated, isQuotable, isComplete }) {
  const byModel = tally(galaxies, modelLabelOf, data.classes);
  const yours = tally(galaxies.filter(labelOf), countedAs, CHOICES);
  const final = tally(galaxies, countedAs, CHOICES);
  const names = [...new Set([...final.keys(), ...byModel.keys()])];

  function modelCell(name) {
    if (!byModel.has(name)) {
      return "";
    }
    const share = byModel.get(name) / Math.max(galaxies.length, 1);
    return [`${percent(share)}% `, element("small", {}, withCommas(byModel.get(name)))];
  }

  function correctedCell(label) {
    if (label >= estimated.length) {
      return "";
    }
    const [best] = estimated[label];
    const ends = isComplete ? "" : interval(estimated[label]);
    return [element("b", {}, `${percent(best)}% `), element("small", {}, ends)];
  }

  const headings = ["", "Model", "Yours", "Final"];
  const rows = names.map((name) => [
    [classDot(name), name],
    modelCell(name),
    withCommas(yours.get(name) ?? 0),
    withCommas(final.get(name) ?? 0),
  ]);
  if (isQuotable) {
    headings.push("Corrected (95%)");
    for (const [label, row] of rows.entries()) {
      row.push(correctedCell(label));
    }
  }
  fillTable("fractions", headings, rows);
}

function describeGap({ waiting }) {
  if (isDrawnOrder() && !isSampling()) {
    return "A filter or search is on: decisions miss the random sample";
  }
  return waiting > 0 ? `${plural(waiting, "decision")} wait for a skipped card of the sample` : "";
}

function describeProgress({ estimated, isQuotable, isComplete, sampleSize, widest, lacking }) {
  if (!estimated || isComplete) {
    return "";
  }
  const precision = isQuotable ? `±${percent(widest / 2)}%` : `about ${withCommas(lacking)} to go`;
  return `sample ${withCommas(sampleSize)}, ${precision}`;
}

function adviceOn(found) {
  const sentences = [adviceOnSample(found)];
  if (found.waiting) {
    const waiting = withCommas(found.waiting);
    sentences.push(
      `Another ${waiting} will count once you decide the first open card of the sample.`,
    );
  }
  const needsMeasuring = (one) => one.edit === "remove" || !labelOf(one.source);
  if (review().edits.some(needsMeasuring)) {
    sentences.push(
      "Your edits are not measured yet: quote evaluate's figures, which count what is split off " +
        "or classified again.",
    );
  }
  return sentences.join(" ");
}

function adviceOnSample({ galaxies, sampleSize, estimated, lacking, isQuotable, isComplete }) {
  const total = withCommas(galaxies.length);
  const basis = `random sample of ${withCommas(sampleSize)} of the ${total} sources`;
  if (isQuotable && isComplete) {
    return `All ${total} sources are labelled: quote the corrected fractions.`;
  }
  if (isQuotable) {
    const more = withCommas(moreToHalve(sampleSize, galaxies.length));
    return (
      `Quote the corrected fractions, from a ${basis}. ` +
      `About ${more} more would halve the intervals.`
    );
  }
  const needed = withCommas(lacking);
  if (estimated) {
    return `A ${basis} is too small for fractions to quote. Decide about ${needed} more.`;
  }
  return (
    "The model's counts include its mistakes. " +
    `For fractions to quote, review a random sample (${needed} or more).`
  );
}

function showMethods(found) {
  for (const place of document.querySelectorAll(".classified")) {
    place.textContent = plural(found.galaxies.length, "distinct source");
  }
  const accepted = found.galaxies.filter((source) => statusOf(source) === "ok");
  $("accepted").textContent = withCommas(accepted.length);
  $("quoted").textContent = isAsRun() ? $("quoted").dataset.own : ` of ${view.threshold}`;
  $("found").textContent = found.isQuotable ? describeEstimate(found) : describeModelCounts(found);
}

function describeModelCounts({ galaxies }) {
  const counts = [...tally(galaxies, modelLabelOf, data.classes)]
    .map(([name, number]) => `${withCommas(number)} ${name}`)
    .join(", ");
  return `The model labelled ${counts}. These counts are not corrected for its mistakes.`;
}

function describeEstimate({ galaxies, sampleSize, estimated, isComplete }) {
  const shares = CHOICES.map((name, label) => {
    const [best] = estimated[label];
    const ends = isComplete ? "" : ` (${interval(estimated[label])})`;
    return `${name} ${percent(best)}%${ends}`;
  }).join(", ");
  if (isComplete) {
    return `We inspected them all, and found ${shares}.`;
  }
  return (
    `We inspected a random sample of ${withCommas(sampleSize)}, and post-stratified it by the ` +
    `model's label. The fractions among all ${withCommas(galaxies.length)}, with 95% score ` +
    `intervals, are ${shares}.`
  );
}
