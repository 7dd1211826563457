// The grid of pairs: a window on the triangle of all values, and for a large model a map of the whole.

const MOST_SHOWN_VALUES = 20;
const MOST_MAP_PIXELS = 240;

for (const panel of all(document, ".pairs")) {
  /** @type {{parameters: [string, string[]][], cells: number[][]}} */
  const { parameters, cells } = dataOf(panel);
  const values = parameters.flatMap(([name, texts], parameter) => texts.map((text) => ({ parameter, name, text })));
  const [table, reading] = all(panel, "table, .reading");
  const [overview, canvas, frame, ...choosers] = all(panel, ".overview, canvas, .map i, select");
  const lastTest = cells.reduce((most, row) => Math.max(most, ...row), 1);

  // Places are a row and a column. No row is needed for the first parameter, and no column for the last.
  const least = [parameters[0][1].length, 0];
  const ends = [values.length, values.length - parameters[parameters.length - 1][1].length];
  const sizes = ends.map((end, axis) => Math.min(end - least[axis], MOST_SHOWN_VALUES));
  let [corner, cursor] = [least, least];

  /** @type {(place: number[]) => boolean} */
  const isPair = ([row, column]) => values[row]?.parameter > values[column]?.parameter;

  /** @type {(place: number[]) => string[]} */
  const settingsOf = ([row, column]) => [column, row].map((at) => `${values[at].name}=${values[at].text}`);

  /** @type {(place: number[]) => string} */
  const describe = (place) => {
    const test = cells[place[0]][place[1]];
    const state = test > 0 ? `first in test ${number(test)}` : test < 0 ? "missing" : "impossible or not owed";
    return `${settingsOf(place).join(", ")}: ${state}`;
  };

  /** @type {(place: number[]) => void} */
  const listTests = (place) => showTests(settingsOf(place).join(", "), settingsOf(place));

  /** @type {(place: number[]) => HTMLElement} */
  const cellAt = (place) => {
    if (!isPair(place)) return make("td", {});
    const test = cells[place[0]][place[1]];
    const className = test > 0 ? "met" : test < 0 ? "missing" : "barred";
    const text = test < 0 ? "×" : test === 0 ? "" : test < 1000 ? String(test) : `${Math.floor(test / 1000)}k`;
    const tabIndex = String(place) === String(cursor) ? 0 : -1;
    const cell = make("td", { className, tabIndex, ariaLabel: describe(place) }, text);
    if (test > 0) cell.dataset.after = String(test);
    cell.style.setProperty("--lateness", String(test / lastTest));
    cell.onpointerenter = () => (reading.textContent = describe(place));
    cell.onfocus = () => {
      all(table, "[tabindex='0']").forEach((own) => (own.tabIndex = -1));
      [cursor, cell.tabIndex, reading.textContent] = [place, 0, describe(place)];
    };
    cell.ondblclick = () => listTests(place);
    return cell;
  };

  /**
   * The heading of the parameter of `line[at]`, if it starts there.
   * @type {(line: number[], at: number, span: "rowSpan" | "colSpan") => HTMLElement[]}
   */
  const parameterAt = (line, at, span) => {
    const { parameter, name } = values[line[at]];
    const count = line.filter((own) => values[own].parameter === parameter).length;
    const className = span === "colSpan" && name.length <= count * 4 ? "parameter wide" : "parameter";
    const isFirst = values[line[at - 1]]?.parameter !== parameter;
    return isFirst ? [make("th", { className, title: name, [span]: count }, make("span", {}, name))] : [];
  };

  /** @type {(value: number, scope: string) => HTMLElement} */
  const headingAt = (value, scope) => {
    const { text } = values[value];
    return make("th", { scope, title: text, className: text.length < 3 ? "wide" : "" }, make("span", {}, text));
  };

  /** @param {number[]} wanted The window's first row and column. */
  const draw = (wanted) => {
    corner = wanted.map((at, axis) => clamp(at, least[axis], ends[axis] - sizes[axis]));
    const [rows, columns] = corner.map((first, axis) => Array.from({ length: sizes[axis] }, (_, at) => first + at));
    if (!rows.includes(cursor[0]) || !columns.includes(cursor[1])) cursor = [rows[rows.length - 1], columns[0]];
    const names = columns.flatMap((_, at) => parameterAt(columns, at, "colSpan"));
    const head = [
      make("tr", {}, make("td", { colSpan: 2, rowSpan: 2 }), ...names),
      make("tr", {}, ...columns.map((column) => headingAt(column, "col"))),
    ];
    const body = rows.map((row, at) =>
      make(
        "tr",
        {},
        ...parameterAt(rows, at, "rowSpan"),
        headingAt(row, "row"),
        ...columns.map((column) => cellAt([row, column])),
      ),
    );
    table.replaceChildren(make("thead", {}, ...head), make("tbody", {}, ...body));
    dimLate(table);
    const [top, left, height, width] = [...corner, ...sizes].map((own) => `${(own / values.length) * 100}%`);
    Object.assign(frame.style, { top, left, height, width });
    choosers.forEach((chooser, axis) => (chooser.value = values[corner[axis]].parameter));
  };

  table.onkeydown = (/** @type {KeyboardEvent} */ event) => {
    if (event.key === "Enter") return listTests(cursor);
    const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
    if (!step) return;
    event.preventDefault();
    const next = cursor.map((at, axis) => at + step[axis]);
    if (!isPair(next)) return;
    cursor = next;
    draw(corner.map((first, axis) => clamp(first, cursor[axis] - sizes[axis] + 1, cursor[axis])));
    all(table, "[tabindex='0']")[0].focus();
  };

  // Where pairs share a pixel the gravest shows, so that one missing pair among a million is still seen.
  const drawMap = () => {
    const side = (canvas.width = canvas.height = Math.min(values.length, MOST_MAP_PIXELS));
    const colours = [
      [0, 0, 0, 0],
      [128, 136, 150, 40],
      [70, 130, 230, 170],
      [128, 136, 150, 130],
      [225, 45, 55, 255],
    ];
    const [ranks, image] = [new Uint8Array(side * side), new ImageData(side, side)];
    cells.forEach((tests, row) =>
      tests.forEach((test, column) => {
        const pixel = Math.floor((row * side) / values.length) * side + Math.floor((column * side) / values.length);
        ranks[pixel] = Math.max(ranks[pixel], test < 0 ? 4 : test > stop.after ? 3 : test > 0 ? 2 : 1);
      }),
    );
    ranks.forEach((rank, pixel) => image.data.set(colours[rank], pixel * 4));
    canvas.getContext("2d").putImageData(image, 0, 0);
  };

  if (sizes.some((size, axis) => size < ends[axis] - least[axis])) {
    overview.hidden = false;
    choosers.forEach((chooser, axis) => {
      const options = parameters.map(([name], value) => make("option", { value }, name));
      chooser.append(...(axis === 0 ? options.slice(1) : options.slice(0, -1)));
      chooser.onchange = () => {
        const chosen = chooser.value;
        draw(
          corner.with(
            axis,
            values.findIndex((own) => own.parameter === Number(chosen)),
          ),
        );
        chooser.value = chosen;
      };
    });
    canvas.onclick = (/** @type {MouseEvent} */ { offsetX, offsetY }) =>
      draw(
        [offsetY, offsetX].map((at, axis) => Math.round((at / canvas.clientWidth) * values.length - sizes[axis] / 2)),
      );
    stop.listeners.push(drawMap);
    drawMap();
  }
  // The grid opens on the first pair that is missing.
  const wanting = cells.findIndex((row) => row.includes(-1));
  if (wanting >= 0) cursor = [wanting, cells[wanting].indexOf(-1)];
  draw(cursor.map((at, axis) => at - Math.floor(sizes[axis] / 2)));
  reading.textContent = describe(cursor);
}
