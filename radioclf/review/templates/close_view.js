// One source enlarged, with all that is known of it.
const closeView = $("close");
const COPIED_MS = 1500;
let scrollOnClosing;

// It closes on to the source's card, unless it `returnsTo` some other height in the page.
function openCloseView(source, { returnsTo } = {}) {
  if (!closeView.open) {
    scrollOnClosing = returnsTo;
    // So that a phone's Back closes it, and does not leave the page.
    if (history.state) {
      history.replaceState({ isClose: true }, "");
    } else {
      history.pushState({ isClose: true }, "");
    }
    closeView.showModal();
  }
  goTo(source);
  closeView.focus();
}

function afterCloseView() {
  // The event comes late, and by then the view may be open again.
  if (closeView.open) {
    return;
  }
  if (history.state?.isClose) {
    history.replaceState({ isSpare: true }, "");
  }
  goTo(current);
  if (scrollOnClosing !== undefined) {
    scrollTo(0, scrollOnClosing);
  }
}

function fillCloseView(source) {
  showSource(closeView, source);
  showPosition(source.position);
  showMarked(source);
  showFacts(source);
  showPictureTools(source);
  showEdits(source);
  showPlace(source);
}

function showPosition(position) {
  if (!position) {
    $("positions").replaceChildren();
    $("viewers").replaceChildren();
    return;
  }
  $("positions").replaceChildren(
    copyable(decimalDegrees(position)),
    copyable(sexagesimal(position)),
  );
  $("viewers").replaceChildren("Optical: ", ...viewersOf(position));
}

function showMarked({ coreRa, coreDec, hostRa, hostDec }) {
  const marked = Object.entries({ Core: [coreRa, coreDec], Host: [hostRa, hostDec] });
  const lines = marked
    .filter(([, position]) => position.every(Number.isFinite))
    .map(([name, position]) => {
      const line = copyable(decimalDegrees(position));
      line.prepend(`${name}: `);
      line.append(" ", ...viewersOf(position));
      return line;
    });
  $("marked").replaceChildren(...lines);
}

function viewersOf(position) {
  return [
    linkOut("Legacy Surveys", legacySurveysAddress(position)),
    " · ",
    linkOut("Aladin Lite", aladinAddress(position)),
  ];
}

function linkOut(text, href) {
  return element("a", { href, target: "_blank", rel: "noreferrer" }, text);
}

function legacySurveysAddress([ra, dec]) {
  const query = `ra=${ra}&dec=${dec}&layer=ls-dr10&zoom=14&mark=${ra},${dec}`;
  return `https://www.legacysurvey.org/viewer?${query}`;
}

function aladinAddress([ra, dec]) {
  const target = encodeURIComponent(`${ra} ${plusSign(dec)}${dec}`);
  return `https://aladin.cds.unistra.fr/AladinLite/?target=${target}&fov=0.1`;
}

function showPictureTools({ picture, image }) {
  closeView.classList.toggle("bare", !view.contours);
  if (view.smooth && picture?.smoothing) {
    const [clip, blur] = picture.smoothing;
    for (const channel of $("clip").children) {
      channel.setAttribute("slope", 1 / clip);
    }
    $("blur").setAttribute("stdDeviation", blur);
    closeView.querySelector("image").setAttribute("filter", "url(#smoothed)");
  }
  for (const name of ["wide", "contours", "smooth"]) {
    $(name).setAttribute("aria-pressed", view[name]);
  }
  $("wide").disabled = !picture?.isWide;
  $("contours").disabled = !picture;
  $("smooth").disabled = !picture;
  $("plainer").hidden = picture?.isWide || !image;
}

// The close view covers the bar, so it repeats what that says.
function showPlace(source) {
  const lastStep = steps.done.at(-1)?.name;
  const remarks = [
    `${withCommas(shown.indexOf(source) + 1)} of ${withCommas(shown.length)}`,
    lastStep ? `last: ${lastStep}` : "",
    $("progress").textContent,
    $("gap").textContent,
  ];
  $("place").textContent = remarks.filter(Boolean).join(" · ");
}

function copyable(text) {
  const button = element("button", { className: "copy" }, "Copy");
  return element("p", {}, element("code", {}, text), button);
}

// The clipboard's own interface is missing on a page that is served without https.
function copyTextBefore(button) {
  getSelection().selectAllChildren(button.previousElementSibling);
  if (!document.execCommand("copy")) {
    return;
  }
  button.textContent = "Copied";
  setTimeout(() => {
    button.textContent = "Copy";
  }, COPIED_MS);
}
