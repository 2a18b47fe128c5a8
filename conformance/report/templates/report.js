// Without this script the report is one long page. With it: pages, filters, a theme switch and copy buttons.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];

function applyFilters(page) {
  const filters = page.querySelector(".filters");
  const words = filters.querySelector("input").value.toLowerCase().split(/\s+/);
  const chosen = all("select", filters).map((select) => select.value).filter(Boolean);
  const items = all("[data-tags]", page);
  for (const item of items) {
    const text = item.textContent.toLowerCase();
    const tags = `|${item.dataset.tags}|`;
    item.hidden = !words.every((word) => text.includes(word)) || !chosen.every((tag) => tags.includes(`|${tag}|`));
  }
  for (const group of all("[data-group]", page)) group.hidden = !group.querySelector("[data-tags]:not([hidden])");
  filters.querySelector("output").value = `${items.filter((item) => !item.hidden).length} of ${items.length}`;
}

function linkedElement() {
  try {
    return document.getElementById(decodeURIComponent(location.hash.slice(1)));
  } catch {
    return null; // not a link of ours
  }
}

function showLinkedElement() {
  const target = linkedElement();
  const page = target?.closest(".page") ?? document.querySelector(".page");
  for (const each of all(".page")) each.hidden = each !== page;
  for (const link of all("nav a")) link.ariaCurrent = link.hash === `#${page.id}` ? "page" : null;
  if (!target?.matches("details")) return scrollTo(0, 0);
  if (target.closest("[hidden]")) {
    for (const control of all(".filters input, .filters select", page)) control.value = "";
    applyFilters(page);
  }
  target.open = true;
  target.querySelector("summary").focus({ preventScroll: true });
  target.scrollIntoView();
}

async function copyProgram(button) {
  const program = button.nextElementSibling;
  getSelection().selectAllChildren(program);
  try {
    await navigator.clipboard.writeText(program.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected: press Ctrl+C"; // the browser keeps the clipboard from this page
  }
}

function switchTheme() {
  const root = document.documentElement;
  const dark = root.style.colorScheme ? root.style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = dark ? "light" : "dark";
}

for (const control of all(".filters, button")) control.hidden = false;
for (const filters of all(".filters")) filters.addEventListener("input", () => applyFilters(filters.closest(".page")));
for (const button of all(".copy")) button.addEventListener("click", () => copyProgram(button));
document.getElementById("theme").addEventListener("click", switchTheme);
addEventListener("hashchange", showLinkedElement);
addEventListener("click", (event) => {
  if (event.target.closest("a[href^='#']")?.hash === location.hash) showLinkedElement();
});
addEventListener("load", showLinkedElement);
showLinkedElement();
