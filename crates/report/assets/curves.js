// The slider, and the charts that show where it stands.

/** @typedef {{noun: string, total: number, shares: boolean, tests: number, seconds: number[], lines: {points: number[][]}[]}} Curves */

const [stopField, stopRange, stopReading] = all(document, "#stop input, #stop output");

/** @param {number} tests */
function stopAfter(tests) {
  stop.after = clamp(Math.round(tests), 0, Number(stopRange.max));
  stopRange.value = stopField.value = stop.after;
  dimLate(document);
  stop.listeners.forEach((listener) => listener());
}

/**
 * Rounded down, so that 100% means all.
 * @type {(part: number, whole: number) => string}
 */
const percent = (part, whole) => `${Math.floor((part * 1000) / whole) / 10}%`;

/** @type {(seconds: number) => string} */
const duration = (seconds) =>
  seconds < 120 ? `${Number(seconds.toPrecision(3))} s` : `${number(Math.round(seconds / 60))} min`;

all(document, ".curves").forEach((panel, index) => {
  /** @type {{curves: Curves, logarithmic: boolean}} */
  const { curves, logarithmic } = dataOf(panel);
  const [area] = all(panel, ".area");
  area.append(make("i", { className: "beyond" }), make("i", { className: "dot" }));

  stop.listeners.push(() => {
    const reached = curves.lines.map((line) => line.points.findLast((point) => point[0] <= stop.after)?.[1] ?? 0);
    const across = logarithmic ? Math.log1p(stop.after) / Math.log1p(curves.tests) : stop.after / curves.tests;
    area.style.setProperty("--x", `${across * 100}%`);
    area.style.setProperty("--y", `${(reached[0] / curves.total) * 100}%`);
    all(panel, "[data-line]").forEach((label, at) => (label.textContent = percent(reached[at], curves.total)));
    if (index === 0) {
      const spent = curves.seconds.slice(0, stop.after).reduce((sum, own) => sum + own, 0);
      const whole = `${number(curves.total)} ${curves.noun}${curves.total === 1 ? "" : "s"}`;
      const time = curves.seconds.length ? `, in ${duration(spent)}` : "";
      const share = percent(reached[0], curves.total);
      const counts = curves.shares ? `${share} of ${curves.noun}s` : `${number(reached[0])} of ${whole} (${share})`;
      stopReading.textContent = counts + time;
    }
  });

  area.onpointerdown = area.onpointermove = (/** @type {PointerEvent} */ event) => {
    const box = area.getBoundingClientRect();
    const across = (event.clientX - box.left) / box.width;
    // A finger that comes down may mean to scroll.
    if (event.buttons === 1 && (event.pointerType === "mouse" || event.type === "pointermove")) {
      stopAfter(logarithmic ? Math.expm1(across * Math.log1p(curves.tests)) : across * curves.tests);
    }
  };
});

if (stopRange) {
  stopRange.oninput = () => stopAfter(stopRange.valueAsNumber);
  stopField.oninput = () => stopField.value !== "" && stopAfter(stopField.valueAsNumber);
  all(document, "[data-stop]").forEach((button) => (button.onclick = () => stopAfter(Number(button.dataset.stop))));
  stopAfter(Infinity);
}
