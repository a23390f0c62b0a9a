// Draws the graph whose element holds this script. Names only ever go into textContent.
(() => {
  "use strict";
  const ROW_PIXELS = 20;
  const graph = document.currentScript.parentElement;
  const data = JSON.parse(graph.querySelector("script[type='application/json']").textContent);
  const [frames, detail, search, found, reset, side] =
    ["frames", "detail", "search", "found", "reset", "side"]
      .map((name) => graph.querySelector(`.flame-${name}`));
  const nodeOf = new WeakMap();

  const root = { name: "all", object: "", depth: 0, cost: data.total, children: [] };
  const nodes = [];
  for (const [parentIndex, functionIndex, ...cost] of data.nodes) {
    const parent = nodes[parentIndex] ?? root;
    const [name, object] = data.functions[functionIndex];
    const node = { name, object, cost, parent, depth: parent.depth + 1, children: [] };
    parent.children.push(node);
    nodes.push(node);
  }
  for (const node of [root, ...nodes])
    node.children.sort((a, b) => (a.name > b.name) - (a.name < b.name));
  const objects = [...new Set(data.functions.map(([, object]) => object))];
  let zoomed = root;

  const width = (node) => node.cost[side ? side.selectedIndex : 0];
  const grouped = (number) => number.toLocaleString("en-US");
  const percent = (part, whole) => `${(whole ? (100 * part) / whole : 0).toFixed(2)}%`;
  const matches = (node) =>
    search.value && node !== root && node.name.toLowerCase().includes(search.value.toLowerCase());
  const hash = (text) => [...text].reduce((sum, c) => (sum * 31 + c.codePointAt(0)) % 9973, 7);

  function colour(node) {
    if (side) {
      const [after, before] = node.cost;
      const change = Math.abs(after - before) / Math.max(after, before, 1);
      if (!change) return "hsl(0 0% 86%)";
      return `hsl(${after > before ? 4 : 212} 85% ${88 - 26 * Math.sqrt(change)}%)`;
    }
    if (node === root) return "hsl(0 0% 82%)";
    // One hue for each program or library.
    const hue = (28 + 67 * objects.indexOf(node.object)) % 240;
    return `hsl(${hue + (hash(node.name) % 16) - 8} 72% ${66 + (hash(node.name) % 11)}%)`;
  }

  function describe(node) {
    const [after, before] = node.cost;
    let text = `${grouped(after)} ${data.event} (${percent(after, root.cost[0])})`;
    if (side) {
      const sign = after < before ? "−" : "+";
      const change = Math.abs(after - before);
      text += `, ${sign}${grouped(change)} (${before ? sign + percent(change, before) : "new"})`;
    }
    return `${text}  ·  ${node.name}${node.object && `  ·  ${node.object}`}`;
  }

  function addFrame(node, left, share) {
    const frame = frames.appendChild(document.createElement("div"));
    frame.className = "flame-frame";
    frame.classList.toggle("above", node.depth < zoomed.depth);
    frame.classList.toggle("found", Boolean(matches(node)));
    frame.style.cssText = `left:${100 * left}%;width:${100 * share}%;` +
      `top:${node.depth * ROW_PIXELS}px;background:${colour(node)}`;
    if (share > 0.015) {
      frame.textContent = node.name;
      frame.tabIndex = 0;
    }
    nodeOf.set(frame, node);
  }

  function draw() {
    let deepest = 0;
    frames.replaceChildren();
    for (let node = zoomed.parent; node; node = node.parent) addFrame(node, 0, 1);
    for (const pending = [[zoomed, 0]]; pending.length;) {
      let [node, left] = pending.pop();
      const share = width(node) / width(zoomed);
      if (!(share > 0.0005)) continue;
      addFrame(node, left, share);
      deepest = Math.max(deepest, node.depth);
      for (const child of node.children) {
        pending.push([child, left]);
        left += width(child) / width(zoomed);
      }
    }
    frames.style.height = `${(deepest + 1) * ROW_PIXELS}px`;
    found.textContent = search.value && `${percent(foundCost(root), width(root))} matches`;
    detail.textContent = describe(zoomed);
    reset.disabled = zoomed === root;
  }

  function foundCost(node) {
    return matches(node) ? width(node) : node.children.reduce((sum, c) => sum + foundCost(c), 0);
  }

  function zoom(node) {
    zoomed = node ?? zoomed;
    draw();
  }

  const show = (event) => (detail.textContent = describe(nodeOf.get(event.target) ?? zoomed));
  frames.addEventListener("mouseover", show);
  frames.addEventListener("focusin", show);
  frames.addEventListener("click", (event) => zoom(nodeOf.get(event.target)));
  frames.addEventListener("keydown", (event) => event.key === "Enter" && event.target.click());
  reset.addEventListener("click", () => zoom(root));
  side?.addEventListener("change", () => zoom(root));
  search.addEventListener("input", draw);
  draw();
})();
