// The filters, the cards and the keyboard. The reader's text only ever goes into textContent.
const PAGE = 60;
const LOW = "low_confidence";
const gallery = $("gallery");
let threshold = data.threshold;
let shown = [];

const isLow = (source) => source.label && source.confidence < threshold;
const statusOf = (source) => (!source.label ? source.status : isLow(source) || source.flagged ? "uncertain" : "ok");
const flagsOf = (source) => (isLow(source) ? [LOW, ...source.flags] : source.flags);
const count = (number) => number.toLocaleString("en");

const FILTERS = {
  label: (source) => [source.label],
  status: (source) => [statusOf(source)],
  flag: flagsOf,
  reviewed: (source) => [decisions[source.row] ? "yes" : "no"],
};

function offer(id, values) {
  $(id).append(new Option("any", ""), ...[...new Set(values)].map((value) => new Option(value)));
}

function card(source) {
  const article = $("card").content.firstElementChild.cloneNode(true);
  const part = (selector) => article.querySelector(selector);
  article.source = source;
  if (source.picture) {
    const [jpeg, width] = source.picture;
    const bar = width > 200 ? 60 : 30;
    part("img").src = `data:image/jpeg;base64,${jpeg}`;
    part(".scale").textContent = `${bar}″`;
    part(".scale").style.width = `${(100 * bar) / width}%`;
  } else {
    part(".picture").classList.add("missing");
    part("img").remove();
  }
  // Of a path, the end tells more than the start.
  part("h3").textContent = /\.(fits?|fts)(\.\w+)?$/i.test(source.name) ? source.name.split(/[\\/]/).pop() : source.name;
  part("h3").title = source.name;
  part(".status").textContent = statusOf(source);
  part(".status").classList.add(statusOf(source));
  part(".position").textContent = source.position?.map((degrees) => `${degrees.toFixed(4)}°`).join(" ") ?? "";
  part(".facts").textContent = [
    source.peak && `${source.peak.toFixed(1)}\u00a0mJy`,
    source.size && `${source.size.toFixed(0)}″`,
    source.rows > 1 && `${source.rows}\u00a0rows`,
  ].filter(Boolean).join(" · ");
  part(".flags").textContent = source.label ? flagsOf(source).join(", ") : source.message;
  part(".flags").title = source.message;
  article.querySelectorAll(".choices button").forEach((button, index) => {
    button.style.setProperty("--share", `${100 * (source.p[index] ?? 0)}%`);
    button.classList.toggle("predicted", button.value === source.label);
    button.lastChild.textContent = source.p[index]?.toFixed(2) ?? "";
  });
  showDecision(article);
  return article;
}

function showDecision(article) {
  const decision = decisions[article.source.row];
  const verdict = !decision ? "" : decision === article.source.label ? "✓ accepted" : `→ ${decision}`;
  article.querySelector(".verdict span").textContent = verdict;
  for (const button of article.querySelectorAll("button")) button.classList.toggle("chosen", button.value === decision);
}

function showMore() {
  const first = gallery.children.length;
  gallery.append(...shown.slice(first, first + PAGE).map(card));
  $("more").hidden = gallery.children.length >= shown.length;
}

function drawCharts() {
  drawHistogram(shown, threshold);
  drawSky(shown);
}

function refresh() {
  const wanted = Object.keys(FILTERS).filter((id) => $(id).value).map((id) => [FILTERS[id], $(id).value]);
  shown = sources.filter((source) => wanted.every(([values, value]) => values(source).includes(value)));
  const classified = sources.filter((source) => source.label);
  const ok = classified.filter((source) => statusOf(source) === "ok").length;
  const share = ((100 * ok) / Math.max(classified.length, 1)).toFixed(1);
  $("coverage").textContent = `Coverage ${share}%: ${count(ok)} of ${count(classified.length)} sources are ok, which leaves ${count(classified.length - ok)} to review.`;
  $("level").textContent = threshold.toFixed(3);
  $("shown").textContent = `${count(shown.length)} of ${count(sources.length)}`;
  gallery.replaceChildren();
  showMore();
  drawCharts();
}

function record(article, label) {
  decide(article.source, label);
  showDecision(article);
}

function move(article, steps) {
  const index = [...gallery.children].indexOf(article) + steps;
  if (index >= gallery.children.length) showMore();
  gallery.children[index]?.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, input")) return;
  const key = event.key.toLowerCase();
  const columns = getComputedStyle(gallery).gridTemplateColumns.split(" ").length;
  const steps = { arrowright: 1, j: 1, arrowleft: -1, k: -1, arrowdown: columns, arrowup: -columns }[key];
  const article = event.target.closest("article");
  const label = { a: article?.source.label || undefined, x: "Other", u: null, ...Object.fromEntries(data.classes.map((name, i) => [i + 1, name])) }[key];
  if (!article) {
    // The first key only shows where the reader is, so that nothing is decided unseen.
    if (Math.abs(steps) === 1 || key === "a" || label) gallery.firstChild?.focus();
  } else if (steps) {
    event.preventDefault();
    move(article, steps);
  } else if (label !== undefined && !event.repeat) {
    record(article, label);
    if (label) move(article, 1);
  }
}

gallery.onclick = ({ target }) => {
  const [article, button] = [target.closest("article"), target.closest("button")];
  if (button) record(article, decisions[article.source.row] === button.value ? null : button.value);
  article?.focus();
};
for (const id in FILTERS) $(id).onchange = refresh;
$("threshold").oninput = () => {
  threshold = $("threshold").valueAsNumber;
  refresh();
};
$("more").onclick = showMore;
addEventListener("keydown", onKey);
addEventListener("resize", drawCharts);

offer("label", data.classes);
offer("status", ["ok", "uncertain", ...sources.map((source) => source.status)]);
offer("flag", [LOW, ...sources.flatMap((source) => source.flags)]);
$("threshold").value = threshold;
changeDecisions(() => {});
refresh();
