// What the manual has in the site and its Markdown cannot have on GitHub.

/* global hljs */

const RACE_LINK = /#sim\?[\w.]+=[\w.,:=&+/%-]+(?='|$)/m;

const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const all = (selector) => document.querySelectorAll(`main ${selector}`);

function showPlaceInContents() {
  const contents = document.getElementById("contents");
  const page = document.body.dataset.page.replace(/\.md$/, ".html");
  const link = contents.querySelector(`a[href="${page}"]`) ?? contents.querySelector("a");
  link.setAttribute("aria-current", "page");

  const sections = element("ol", { className: "sections" });
  for (const { id, textContent } of all("h2")) {
    sections.appendChild(element("li")).append(element("a", { href: `#${id}`, textContent }));
  }
  link.closest("li").append(sections);

  const button = contents.querySelector("button");
  button.addEventListener("click", () => {
    button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") === "false");
  });
}

function copyButton(text) {
  const button = element("button", { type: "button", textContent: "Copy" });
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  return button;
}

function equipExample(code) {
  const [race] = code.textContent.match(RACE_LINK) ?? [];
  const actions = element("div", { className: "actions" });
  if (race) actions.append(element("a", { href: `../${race}`, textContent: "Open as a race" }));
  if (!code.matches(".language-text")) actions.append(copyButton(code.textContent));

  const example = element("div", { className: "example" });
  const block = code.parentElement;
  block.replaceWith(example);
  example.append(block, actions);
}

function linkToRace(code) {
  const link = element("a", { href: `../${code.textContent}` });
  code.replaceWith(link);
  link.append(code);
}

showPlaceInContents();
all("pre code").forEach(equipExample);
for (const code of all(":not(pre) > code")) {
  if (code.textContent.search(RACE_LINK) === 0) linkToRace(code);
}

hljs.registerAliases("jsonc", { languageName: "json" });
all("pre code[class]").forEach((code) => hljs.highlightBlock(code));

// A keyboard can scroll only what it can reach.
all(":is(pre, .table-wrapper)").forEach((wide) => (wide.tabIndex = 0));
