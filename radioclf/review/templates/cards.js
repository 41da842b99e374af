// A source as a card. The close view has the same picture, choices and verdict.
const FITS_SUFFIX = /\.(fits?|fts)(\.\w+)?$/i;

function cardOf(source) {
  const card = cloned("card");
  showSource(card, source);
  card.querySelector(".facts").textContent = briefFacts(source);
  card.querySelector(".key").textContent = reasonForPlace(source);
  return card;
}

function briefFacts({ flux, peak, rms, las, size, fluxIsLimit, sizeIsLimit }) {
  const facts = [];
  if (flux) {
    facts.push(`${atLeast(fluxIsLimit)}${rounded(flux)}\u00a0mJy`);
  } else if (peak) {
    facts.push(`${rounded(peak)}\u00a0mJy/beam`);
  }
  if (peak && rms) {
    facts.push(`${withCommas(Math.round(peak / rms))}σ`);
  }
  const arcsec = las ?? size;
  if (arcsec !== undefined) {
    facts.push(atLeast(sizeIsLimit && arcsec) + extent(arcsec));
  }
  return facts.join(" · ");
}

// The value by which the cards are in order.
function reasonForPlace(source) {
  if (distances.has(source)) {
    return `${rounded(distances.get(source))}″ away`;
  }
  if (view.search) {
    return "";
  }
  const value = columnOrders.get(view.order)?.(source);
  return typeof value === "number" ? `${columnOf(view.order)} ${value}` : "";
}

// Of a path, the end tells more than the start.
function shortName({ name }) {
  return FITS_SUFFIX.test(name) ? name.split(/[\\/]/).pop() : name;
}

// The node is a card or the close view.
function showSource(node, source) {
  node.source = source;
  const status = statusOf(source);
  const badge = element("span", { className: `status ${status}` }, status);
  node.querySelector(".picture").replaceChildren(pictureOf(source, node === closeView), badge);

  const heading = node.querySelector("h3");
  heading.textContent = shortName(source);
  heading.title = source.name;

  const flags = node.querySelector(".flags");
  flags.textContent = source.label ? flagsOf(source).join(", ") : (source.message ?? "");
  flags.title = notesOf(source);

  for (const [index, button] of node.querySelectorAll(".choices button").entries()) {
    const probability = source.p?.[index];
    button.style.setProperty("--share", `${100 * (probability ?? 0)}%`);
    button.classList.toggle("predicted", CHOICES[index] === source.label);
    button.lastChild.textContent = probability?.toFixed(2) ?? "";
    button.choice = CHOICES[index];
  }
  showDecision(node);
}

function showDecision(node) {
  const { source } = node;
  const isSettled = verdictOf(source).isSettled && !isInConflict(source) && !isJoined(source);
  node.querySelector(".verdict").textContent = verdictText(source);
  node.querySelector(".said").replaceChildren(...opinionsOn(source));
  node.classList.toggle("conflict", isInConflict(source));
  node.classList.toggle("settled", isSettled);
  node.classList.toggle("outdated", needsLabel(source));
  node.classList.toggle("joined", isJoined(source));

  const label = labelOf(source);
  const countsAsOther = label && label !== NOT_REAL && !data.classes.includes(label);
  const chosen = countsAsOther ? data.other : label;
  for (const button of node.querySelectorAll(".choices button")) {
    button.setAttribute("aria-pressed", button.choice === chosen);
  }
}

function verdictText(source) {
  if (isJoined(source)) {
    return `part of ${galaxyOf(source).name}`;
  }
  if (needsLabel(source)) {
    return "edited: label it again";
  }
  const words = [];
  const label = labelOf(source);
  if (label) {
    words.push(label === source.label ? "✓ accepted" : `→ ${label}`);
  }
  if (!label && source.shapeless && source.counted) {
    words.push(data.unclassified);
  }
  if (editsOn(source).length) {
    words.push("edited");
  }
  return words.join(", ");
}

// The labels, the latest first, and then the edits that are in dispute.
function opinionsOn(source) {
  const { current: labels, held, standing, disputes } = verdictOf(source);
  const line = (text, className = "") => element("li", { title: text, className }, text);

  function styleOf(label) {
    if (label === standing) {
      return "stands";
    }
    return held.includes(label) ? "" : "overruled";
  }

  const isOnlyOwn = labels.length === 1 && isByReader(labels[0]);
  const listed = isOnlyOwn ? [] : [...labels].reverse();
  const disputed = [...new Set(disputes.flat())];
  return [
    ...listed.map((one) => line(`${nameOf(one.reviewer)}: ${one.label}`, styleOf(one))),
    ...disputed.map((edit) => line(describeEdit(edit, source))),
  ];
}
