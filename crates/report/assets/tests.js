// The table of tests. A filter looks at each distinct text once, and only one screenful becomes elements.

/** @typedef {{role: string, name: string, texts: string[], cells: number[]}} Column */

const MOST_SHOWN_TESTS = 50;
const MOST_SHOWN_COLUMNS = 100;

/**
 * Shows the tests that pass a filter, if the page has any.
 * @type {(filter: string, terms?: string[]) => void}
 */
let showTests = () => {};

for (const panel of all(document, ".tests")) {
  /** @type {{listed: number, columns: [[string, string], Column][], details: Record<number, string>}} */
  const data = dataOf(panel);
  const roles = ["outcome", "causes", "input", "expected", "note"];
  const columns = data.columns.map(([[role, name], column]) => ({ ...column, role, name }));
  /** @type {(column: Column) => number} */
  const rank = (column) => roles.indexOf(column.role) + (column.role === "note" && column.name === "id" ? 1 : 0);
  columns.sort((one, other) => rank(one) - rank(other));
  const shown = columns.slice(0, MOST_SHOWN_COLUMNS);
  const [search, hidesPasses] = all(panel, "input");
  const [reading, earlier, later] = all(panel, ".pager *");
  const body = make("tbody", {});
  /** @type {number[]} */
  let matches = [];
  let start = 0;
  /** @type {{column: Column, sign: number} | undefined} */
  let order;

  /** @type {(column: Column, test: number) => string} */
  const textOf = (column, test) => column.texts[column.cells[test] ?? 0];

  /** @type {(among: Column[], fits: (text: string, column: Column) => boolean) => (test: number) => boolean} */
  const anyOf = (among, fits) => {
    const judged = among.map((own) => ({ cells: own.cells, fit: own.texts.map((text) => fits(text, own)) }));
    const useful = judged.filter(({ fit }) => fit.includes(true));
    return (test) => useful.some(({ cells, fit }) => fit[cells[test] ?? 0]);
  };

  /** @type {(term: string) => (test: number) => boolean} */
  const conditionOf = (term) => {
    const lower = term.toLowerCase();
    for (const sign of ["!=", "="]) {
      const named = columns.filter(({ name }) => lower.startsWith(name.toLowerCase() + sign));
      if (named.length) {
        const value = term.slice(named[0].name.length + sign.length).trim();
        /** @type {(own: string) => boolean} */
        const occurs = (own) => named.some(({ texts }) => texts.includes(own));
        const wanted = occurs(value) ? [value] : value.split("|").map((own) => own.trim());
        // Values that differ in case alone are different values.
        /** @type {(text: string) => boolean} */
        const isWanted = (text) =>
          wanted.some((own) => own === text || (own.toLowerCase() === text.toLowerCase() && !occurs(own)));
        const holds = anyOf(named, (text, { role }) => (role === "causes" ? text.split(", ") : [text]).some(isWanted));
        return (test) => holds(test) === (sign === "=");
      }
    }
    return anyOf(columns, (text) => text.toLowerCase().includes(lower));
  };

  /** @param {string[]} terms */
  const select = (terms = search.value.split(",")) => {
    const conditions = terms
      .map((term) => term.trim())
      .filter(Boolean)
      .map(conditionOf);
    if (hidesPasses?.checked) conditions.push(anyOf(columns.slice(0, 1), (text) => text !== "pass"));
    matches = [...Array(data.listed).keys()].filter((test) => conditions.every((holds) => holds(test)));
    if (order) {
      const { column, sign } = order;
      const { compare } = new Intl.Collator("en", { numeric: true });
      const numbers = column.texts.map((text) => Number(text.replace(/ s$|,/g, "")));
      const keys = column.texts.map((_, at) => at);
      keys.sort(
        numbers.some(Number.isNaN)
          ? (a, b) => compare(column.texts[a], column.texts[b])
          : (a, b) => numbers[a] - numbers[b],
      );
      const ranks = new Uint32Array(keys.length);
      keys.forEach((key, at) => (ranks[key] = at));
      matches.sort((one, other) => sign * (ranks[column.cells[one] ?? 0] - ranks[column.cells[other] ?? 0]));
    }
    turnTo(0);
  };

  /** @type {(column: Column, test: number) => HTMLElement} */
  const cellOf = (column, test) => {
    const text = textOf(column, test);
    const tone = text === "pass" ? "good" : ["flaky", "could-not-start"].includes(text) ? "doubtful" : "bad";
    return make(
      "td",
      { className: column.role },
      column.role === "outcome" ? make("span", { className: `tag ${tone}` }, text) : text,
    );
  };

  /** @type {(test: number) => HTMLElement} */
  const rowOf = (test) => {
    const button = make("button", { type: "button", ariaExpanded: "false" }, number(test + 1));
    const row = make("tr", {}, make("th", { scope: "row" }, button), ...shown.map((column) => cellOf(column, test)));
    row.dataset.after = String(test + 1);
    button.onclick = () => {
      button.ariaExpanded = String(button.ariaExpanded === "false");
      if (button.ariaExpanded === "false") return row.nextElementSibling?.remove();
      const cells = columns
        .filter((column) => textOf(column, test))
        .map((column) => `${column.name}: ${textOf(column, test)}`);
      const text = [data.details[test], cells.join("\n")].filter(Boolean).join("\n\n");
      row.after(
        make("tr", { className: "unfolded" }, make("td", { colSpan: shown.length + 1 }, make("pre", {}, text))),
      );
    };
    return row;
  };

  /** @param {number} first */
  const turnTo = (first) => {
    start = first;
    const end = Math.min(start + MOST_SHOWN_TESTS, matches.length);
    body.replaceChildren(...matches.slice(start, end).map(rowOf));
    dimLate(body);
    reading.textContent = end ? `${number(start + 1)}–${number(end)} of ${number(matches.length)}` : "No test matches";
    [earlier.disabled, later.disabled] = [start === 0, end === matches.length];
  };

  /** @type {(column: Column) => HTMLElement} */
  const headingOf = (column) => {
    const button = make("button", { type: "button" }, column.name);
    const heading = make("th", { scope: "col", className: column.role === "expected" ? column.role : "" }, button);
    button.onclick = () => {
      order = order?.column !== column ? { column, sign: 1 } : order.sign > 0 ? { column, sign: -1 } : undefined;
      all(panel, "[aria-sort]").forEach((own) => (own.ariaSort = null));
      heading.ariaSort = order ? (order.sign > 0 ? "ascending" : "descending") : null;
      select();
    };
    return heading;
  };

  const headings = make("tr", {}, make("th", { scope: "col" }, "#"), ...shown.map(headingOf));
  all(panel, "table")[0].append(make("thead", {}, headings), body);
  if (columns.length > shown.length) {
    panel.append(make("p", { className: "note" }, `A test's number unfolds all ${number(columns.length)} columns.`));
  }
  search.oninput = () => select();
  if (hidesPasses) hidesPasses.onchange = () => select();
  earlier.onclick = () => turnTo(start - MOST_SHOWN_TESTS);
  later.onclick = () => turnTo(start + MOST_SHOWN_TESTS);
  showTests = (filter, terms) => {
    search.value = filter;
    select(terms);
    search.focus({ preventScroll: true });
    panel.scrollIntoView();
  };
  addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.ctrlKey && !event.metaKey && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
  select();
}

all(document, "[data-filter]").forEach((button) => (button.onclick = () => showTests(button.dataset.filter)));
