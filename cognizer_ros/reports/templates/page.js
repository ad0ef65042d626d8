"use strict";
// The page reads without this. It adds finding a claim, opening all, and a whole printout.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const tools = document.querySelector(".tools");
const MOST_FOUND = 100;

function unpack(packed) {
  // Its text is markup that was escaped with the rest of the page.
  packed.outerHTML = packed.textContent;
}

function offerOpening(button) {
  button.onclick = () => {
    const open = button.textContent === "Open all";
    for (const details of all("#tree details")) details.open = open;
    button.textContent = open ? "Close all" : "Open all";
  };
}

// From the markup, since building 10,000 claims to search them takes seconds.
function indexOf(tree) {
  const meanings = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&#34;": '"', "&#39;": "'" };
  return tree.innerHTML.match(/<!--claim-->.*?<!--end-->/gs).map((markup) => ({
    markup,
    status: markup.match(/data-status="(\w+)"/)[1],
    text: markup
      .match(/<summary>.*?(?=<svg|<\/summary>)/gs)
      .join(" ")
      .replace(/<[^>]*>|&#?\w+;/g, (part) => meanings[part] ?? " ")
      .toLowerCase(),
  }));
}

function offerFinding(input, select, output) {
  const tree = document.getElementById("tree");
  const found = document.getElementById("found");
  let index;
  input.oninput = select.oninput = () => {
    index ??= indexOf(tree);
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    tree.hidden = words.length > 0 || select.value !== "";
    const matches = index.filter(
      ({ status, text }) =>
        tree.hidden && [status, ""].includes(select.value) && words.every((w) => text.includes(w)),
    );
    found.innerHTML = matches.slice(0, MOST_FOUND).map(({ markup }) => markup).join("");
    const first = matches.length > MOST_FOUND ? `the first ${MOST_FOUND} of ` : "";
    output.value = tree.hidden ? `${first}${matches.length.toLocaleString("en")} found` : "";
  };
}

function reveal() {
  const id = location.hash.slice(1);
  if (!id) return;
  all("noscript").filter((packed) => packed.textContent.includes(` id="${id}"`)).forEach(unpack);
  const target = document.getElementById(id);
  if (!target) return;
  for (let at = target; at; at = at.parentElement) if (at.tagName === "DETAILS") at.open = true;
  if (target.matches(".claim")) target.querySelector("details").open = true;
  target.scrollIntoView();
}

if (tools) {
  tools.hidden = false;
  (tools.querySelector("button") ? offerOpening : offerFinding)(...tools.children);
}
for (const part of all(".part")) {
  part.ontoggle = () => all("noscript", part).forEach(unpack);
  if (part.matches(":only-child")) part.ontoggle();
}
addEventListener("hashchange", reveal);
reveal();

let openedForPrint = [];
addEventListener("beforeprint", () => {
  const isWanted = (details) =>
    details.matches(".part") ? details.matches(":only-child") : !details.closest(".part");
  openedForPrint = all("details:not([open])").filter((d) => !d.closest(".more") && isWanted(d));
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => openedForPrint.forEach((details) => (details.open = false)));
