// Draws three charts for each judged event, from the JSON in each `.charts`. Names only ever go
// into textContent.
(() => {
  "use strict";
  const WIDTH = 440, HEIGHT = 190, TOP = 10, BOTTOM = 162, RIGHT = 410, BINS = 30;

  function add(parent, tag, attributes = {}, text = "") {
    const element = tag === "svg" || parent instanceof SVGElement
      ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    element.textContent = text;
    return parent.appendChild(element);
  }

  function figure(parent, kind, caption) {
    const holder = add(parent, "figure", { class: kind });
    add(holder, "figcaption", {}, caption);
    return add(holder, "svg",
      { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": caption });
  }

  // Maps values to the span from `start` to `end`, with a few round ticks.
  function scale(values, start, end, leastStep) {
    let low = values.reduce((a, b) => Math.min(a, b)), high = values.reduce((a, b) => Math.max(a, b));
    const margin = Math.max((high - low) * 0.06, leastStep * 0.6);
    low -= margin;
    high += margin;
    const power = 10 ** Math.floor(Math.log10((high - low) / 4));
    const step = Math.max(leastStep,
      [1, 2, 5, 10].map((times) => times * power).find((size) => (high - low) / size <= 4));
    const place = (value) => start + ((value - low) / (high - low)) * (end - start);
    place.ticks = [];
    for (let tick = Math.ceil(low / step); tick * step <= high; tick++) place.ticks.push(tick * step);
    return place;
  }

  const number = (value, digits = 12) =>
    (value || 0).toLocaleString("en-US", { maximumSignificantDigits: digits });
  const percent = (share) => `${share > 0 ? "+" : ""}${number(share * 100, 3)}%`;
  const formats = {
    ns: (value) => (value < 1e9 ? `${number(value / 1e6, 6)} ms` : `${number(value / 1e9, 6)} s`),
    bytes: (value) => (value < 2 ** 20 ? `${number(value)} B` : `${number(value / 2 ** 20, 5)} MiB`),
  };

  function drawBottomAxis(svg, x, format) {
    for (const tick of x.ticks) {
      add(svg, "line", { x1: x(tick), x2: x(tick), y1: TOP, y2: BOTTOM });
      add(svg, "text", { x: x(tick), y: BOTTOM + 16, "text-anchor": "middle" }, format(tick));
    }
  }

  function drawDistributions(svg, sides, format) {
    const left = 64, x = scale(sides.flatMap((side) => side.samples), left, RIGHT, 1);
    const binWidth = (RIGHT - left) / BINS, rowHeight = (BOTTOM - TOP) / 2;
    const histograms = sides.map(({ samples }) => {
      const shares = Array(BINS).fill(0);
      for (const value of samples) shares[Math.floor((x(value) - left) / binWidth)] += 1 / samples.length;
      return shares;
    });
    const tallest = Math.max(...histograms.flat());
    drawBottomAxis(svg, x, format);
    histograms.forEach((shares, row) => {
      const base = TOP + (row + 1) * rowHeight, side = sides[row];
      add(svg, "line", { x1: left, x2: RIGHT, y1: base, y2: base });
      add(svg, "text", { x: 0, y: base - rowHeight / 2, class: side.colour }, side.label);
      shares.forEach((share, bin) => {
        const height = (share / tallest) * (rowHeight - 8);
        if (share)
          add(svg, "rect", { x: left + bin * binWidth, y: base - height, width: binWidth - 1, height, class: side.colour });
      });
    });
  }

  function drawPairs(svg, sides, seeds, format, sample) {
    const y = scale(sides.flatMap((side) => side.samples), BOTTOM, TOP, 1);
    const left = 10 + 7 * Math.max(...y.ticks.map((tick) => format(tick).length), 1);
    const r = seeds.length > 100 ? 1.5 : 3.5;
    for (const tick of y.ticks) {
      add(svg, "line", { x1: left, x2: WIDTH, y1: y(tick), y2: y(tick) });
      add(svg, "text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, format(tick));
    }
    seeds.forEach((seed, index) => {
      const x = left + ((index + 0.5) / seeds.length) * (WIDTH - left), pair = add(svg, "g");
      const [a, b] = sides.map((side) => side.samples[index]);
      add(pair, "title", {}, `${sample} ${seed}: ${format(a)}, then ${format(b)}`);
      add(pair, "line", { x1: x, x2: x, y1: y(a), y2: y(b), class: "pair" });
      add(pair, "circle", { cx: x, cy: y(a), r: r + 1, class: "a" });
      add(pair, "circle", { cx: x, cy: y(b), r, class: "b" });
      if (index % Math.ceil(seeds.length / 8) === 0)
        add(svg, "text", { x, y: BOTTOM + 16, "text-anchor": "middle" }, seed);
    });
  }

  function drawInterval(svg, event, limit) {
    const changes = (event.seeds ?? [])
      .map((_, index) => event.b.samples[index] / event.a.samples[index] - 1).filter(Number.isFinite);
    const marks = [0, event.change, event.low, event.high].filter(Number.isFinite);
    // The furthest pairs stay off the chart, or a disturbed run would squeeze the interval to a dot.
    const sorted = [...changes].sort((a, b) => a - b), cut = Math.floor(sorted.length / 10);
    const x = scale([...marks, ...sorted.slice(cut, sorted.length - cut), limit ?? 0], 30, RIGHT, 1e-7);
    const upright = (value, kind) =>
      add(svg, "line", { x1: x(value), x2: x(value), y1: TOP, y2: BOTTOM, class: kind });
    drawBottomAxis(svg, x, percent);
    upright(0, "zero");
    if (limit !== null) upright(limit, "limit");
    changes.forEach((change, index) => {
      if (x(change) >= 30 && x(change) <= RIGHT)
        add(svg, "circle", { cx: x(change), cy: 85 + (70 * (index + 0.5)) / changes.length, r: 2.5, class: "change" });
    });
    if (event.low !== null && event.high !== null)
      add(svg, "line", { x1: x(event.low), x2: x(event.high), y1: 45, y2: 45, class: "estimate" });
    if (event.change !== null) add(svg, "circle", { cx: x(event.change), cy: 45, r: 4, class: "estimate" });
  }

  // One line of steps for a benchmark and event. A commit with no count leaves a gap in the dots.
  function drawHistory(svg, { commits, moves }, { benchmark, event, values }) {
    const known = values.flatMap((value, index) => (value === null ? [] : [index]));
    const counts = known.map((index) => values[index]);
    const y = scale(counts, BOTTOM, TOP + 12, Math.max(...counts) / 200 || 1);
    const left = 10 + 7 * Math.max(...y.ticks.map((tick) => number(tick, 6).length), 1);
    const x = (index) => left + ((index + 0.5) / commits.length) * (RIGHT - left);
    for (const tick of y.ticks) {
      add(svg, "line", { x1: left, x2: RIGHT, y1: y(tick), y2: y(tick) });
      add(svg, "text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, number(tick, 6));
    }
    const steps = known.map((index, n) => `${n ? "H" : "M"}${x(index)}${n ? "V" : " "}${y(values[index])}`);
    add(svg, "path", { d: steps.join(""), class: "steps" });
    commits.forEach(({ id, subject, failure }, index) => {
      const name = id.slice(0, 8), value = values[index];
      const move = moves.find((one) => one.commit === id && one.benchmark === benchmark && one.event === event);
      if (index % Math.ceil(commits.length / 4) === 0)
        add(svg, "text", { x: x(index), y: BOTTOM + 16, "text-anchor": "middle" }, name);
      if (value === null && failure)
        add(add(svg, "line", { x1: x(index), x2: x(index), y1: TOP, y2: BOTTOM, class: "broken" }),
          "title", {}, `${name} ${subject}: ${failure}`);
      if (value === null) return;
      const tone = !move ? "a" : move.over_limit ? "rose" : move.verdict === "faster" ? "fell" : "b";
      add(add(svg, "circle", { cx: x(index), cy: y(value), r: move ? 4.5 : 2.5, class: tone }),
        "title", {}, `${name} ${subject}: ${number(value)}`);
      if (move && move.change !== null)
        add(svg, "text", { x: x(index), y: y(value) - 8, "text-anchor": "middle", class: tone }, percent(move.change));
    });
  }

  for (const holder of document.querySelectorAll(".history")) {
    const data = JSON.parse(holder.querySelector("script").textContent);
    for (const series of data.series.filter(({ values }) => values.some((value) => value !== null)))
      drawHistory(figure(holder, "series", `${series.benchmark}: ${series.event}`), data, series);
  }

  for (const charts of document.querySelectorAll(".charts")) {
    const data = JSON.parse(charts.querySelector("script").textContent);
    for (const event of data.events.filter(({ verdict }) => verdict)) {
      const format = formats[event.unit] ?? number;
      const sides = [
        { ...event.a, colour: "a", label: data.name ? "baseline" : "A" },
        { ...event.b, colour: "b", label: data.name ? "now" : "B" },
      ];
      add(charts, "h3", {}, event.label);
      const figures = add(charts, "div", { class: "figures" });
      drawDistributions(figure(figures, "distributions", "Distributions"), sides, format);
      if (event.seeds)
        drawPairs(figure(figures, "pairs", `Pairs, by ${data.sample}`), sides, event.seeds, format, data.sample);
      const caption = `Change, with its 95% interval${event.limit === null ? "" : " and the limit"}`;
      drawInterval(figure(figures, "interval", caption + (event.seeds ? "; dots are pairs" : "")), event, event.limit);
    }
  }
})();
