// A source's picture, drawn in arcseconds from the row's position, to the west and south.
const DIAMOND = "M-4 0 0-4 4 0 0 4z";
const SCALE_BARS_ARCSEC = [300, 120, 60, 30, 15];

// Marks are drawn in hundredths of the reach, so that they keep their size on the screen.
const markScale = (reach) => `scale(${reach / 100})`;

function pictureOf(source, isClose) {
  const { picture } = source;
  if (!picture) {
    return element("p", { className: "missing" }, "No picture");
  }
  const hasParts = isClose && view.parts && source.label;
  const reach = view.wide || hasParts ? picture.reach : picture.frame;
  const made = cloned("picture");
  const set = (selector, attributes) => setAttributes(made.querySelector(selector), attributes);

  const [x, y, width, height] = picture.box;
  set("svg", { viewBox: [-reach, -reach, 2 * reach, 2 * reach].join(" ") });
  set("image", { href: picture.url, x, y, width, height });
  for (const curve of ["nvss", "contours", "outline", "ridge"]) {
    set(`.${curve}`, { d: picture[curve], transform: `scale(${1 / data.curveSteps})` });
  }

  const { marks } = picture;
  set(".mark", { transform: markScale(reach) });
  if (marks.core) {
    const [cx, cy] = marks.core;
    const smallestVisible = reach / 60;
    set(".core", { cx, cy, r: Math.max(source.coreError, smallestVisible) });
  }
  for (const host of ["host", "host2"]) {
    if (marks[host]) {
      set(`.${host}`, { d: DIAMOND, transform: `translate(${marks[host]}) ${markScale(reach)}` });
    }
  }
  const showsCore = isClose && view.contours;
  for (const mark of made.querySelectorAll(showsCore ? ".core, .host, .host2" : ".host, .host2")) {
    const rim = mark.cloneNode();
    rim.setAttribute("class", "under");
    mark.before(rim);
  }
  if (hasParts) {
    drawParts(made.querySelector(".parts"), source, reach);
  }
  drawScaleBar(made.querySelector(".scale"), reach);
  return made;
}

function drawScaleBar(bar, reach) {
  const longest = 0.6 * reach;
  const arcsec = SCALE_BARS_ARCSEC.find((length) => length < longest);
  bar.textContent = arcsec < 60 ? `${arcsec}″` : `${arcsec / 60}′`;
  bar.style.width = `${(100 * arcsec) / (2 * reach)}%`;
}
