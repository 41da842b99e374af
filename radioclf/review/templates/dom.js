// Making elements. The reader's text only ever goes into textContent, and never becomes the key of
// a plain object.
const $ = (id) => document.getElementById(id);
const cloned = (templateId) => $(templateId).content.firstElementChild.cloneNode(true);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function svgElement(tag, attributes, ...children) {
  const made = document.createElementNS($("filter").namespaceURI, tag);
  setAttributes(made, attributes);
  made.append(...children);
  return made;
}

function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
}

// An empty text hides the notice.
function tell(text) {
  $("notice").hidden = !text;
  $("notice").firstChild.textContent = text;
}
