// What all sections share. The scripts of a page run as one, in the order of frame.rs.

const root = document.documentElement;
root.classList.add("has-scripts");

/** @type {(count: number) => string} */
const number = (count) => count.toLocaleString("en-US");

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

/** @type {(within: ParentNode, selector: string) => any[]} */
const all = (within, selector) => [...within.querySelectorAll(selector)];

/** @type {(within: ParentNode) => any} */
const dataOf = (within) => JSON.parse(all(within, "script")[0].textContent);

/**
 * Makes an element. Children that are strings become text, never markup.
 * @param {string} tag
 * @param {object} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElement}
 */
function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/**
 * The slider: how many tests count as run, and who wants to know.
 * @type {{after: number, listeners: (() => void)[]}}
 */
const stop = { after: Infinity, listeners: [] };

/**
 * Dims all that only later tests meet.
 * @param {ParentNode} within
 */
function dimLate(within) {
  for (const element of all(within, "[data-after]")) {
    element.classList.toggle("late", Number(element.dataset.after) > stop.after);
  }
}

all(document, "#theme")[0].onclick = () => {
  const isDark = (root.style.colorScheme || (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  root.style.colorScheme = isDark ? "light" : "dark";
};

for (const button of all(document, "[data-copy]")) {
  button.onclick = async () => {
    const line = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(line.textContent);
      button.textContent = "Copied";
    } catch {
      // Pages that come over plain HTTP have no clipboard.
      getSelection()?.selectAllChildren(line);
      button.textContent = "Selected";
    }
  };
  button.onblur = () => (button.textContent = "Copy");
}

// A machine that is wider than the page opens on what it lacks, or else on its start.
for (const view of all(document, ".machine .scroll")) {
  const [focus] = [...all(view, ".bad"), ...all(view, ".dot")];
  if (focus)
    view.scrollLeft = focus.getBoundingClientRect().left - view.getBoundingClientRect().left - view.clientWidth / 2;
}
