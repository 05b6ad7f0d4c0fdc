// The viewer for replays, which replay/packing.py describes. It needs replay.css and nothing else.
// All that a replay holds is the student's, so it only ever becomes text.

/** Bring to life each "Step through this call" button under `root`. It may be called again at any time. */
function activateReplays(root) {
  for (const holder of root.querySelectorAll(".replay[data-replay]:not(.rp-ready)")) {
    const button = holder.querySelector(".replay-open");
    let viewer;
    const toggle = async () => {
      const shown = await (viewer ??= unpackReplay(holder.dataset.replay)
        .then((replay) => replayViewer(replay, toggle))
        .catch(() => rp("p", "", "This replay cannot be shown in this browser.")));
      const opening = !shown.isConnected;
      button.setAttribute("aria-expanded", opening);
      if (opening) holder.append(shown);
      else shown.remove();
      if (opening) shown.refresh?.();
      (opening ? shown : button).focus({ preventScroll: true });
      if (opening) shown.scrollIntoView({ block: "nearest" });
    };
    button.addEventListener("click", toggle);
    holder.classList.add("rp-ready");
    holder.hidden = false;
  }
}

/** An element. Its classes get the prefix that keeps them apart from the page's. */
function rp(tag, classes, ...children) {
  const element = document.createElement(tag);
  element.classList.add(...classes.split(" ").filter(Boolean).map((name) => `rp-${name}`));
  element.append(...children.filter(Boolean));
  return element;
}

async function unpackReplay(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const replay = await new Response(stream).json();
  // The classes whose objects point to their own kind, such as the nodes of a ring.
  replay.linked = new Set();
  let things = new Map();
  replay.steps = replay.steps.map(([skipped, event, view, line, depth, stack, value, printed, changes], at) => {
    things = new Map(things);
    for (const [key, thing] of Object.entries(changes)) {
      if (!thing) things.delete(+key);
      else {
        const [kind, title, labels, values, size] = thing;
        const label = (each, i) => (kind === "set" ? `${each}` : (kind !== "table" && labels[i]) || `${i}`);
        things.set(+key, { kind, title, labels, size, cells: new Map(values.map((each, i) => [label(each, i), each])) });
      }
    }
    for (const { kind, title, cells } of things.values()) {
      if (kind === "object" && [...cells.values()].some((each) => things.get(each)?.title === title)) replay.linked.add(title);
    }
    const starts = replay.calls.includes(at);
    return { skipped, event, view: replay.views[view], line, depth, stack, value, printed, things, starts };
  });
  numberNodes(replay);
  return replay;
}

/** Nodes look alike, so each gets a number, which it keeps. Each new structure counts from 1. */
function numberNodes({ steps, linked }) {
  const numbers = new Map();
  for (const step of steps) {
    const nodes = [...step.things.keys()].filter((id) => linked.has(step.things.get(id).title)).sort((a, b) => a - b);
    let last = Math.max(0, ...nodes.map((id) => numbers.get(id) ?? 0));
    for (const id of nodes) step.things.get(id).number = numbers.get(id) ?? numbers.set(id, ++last).get(id);
  }
}

const titleOf = ({ title, number }) => (number ? `${title} #${number}` : title);

function replayViewer(replay, close) {
  const { steps, jump } = replay;
  const unfolded = new Set();
  const used = replay.calls.map((start, i) => attributesUsed(steps.slice(start, replay.calls[i + 1])));
  let at = replay.opening;
  const button = (classes, text, title, target) =>
    Object.assign(rp("button", classes, text), { type: "button", title, onclick: () => go(target()) });
  const back = button("", "◀ Back", "The step before (←)", () => at - 1);
  const next = button("main", "Next ▶", "The next step (→)", () => at + 1);
  const slider = Object.assign(rp("input", "slider"), { type: "range", min: 0, max: steps.length - 1, ariaLabel: "Step" });
  slider.oninput = () => go(+slider.value);
  const leap = jump && button(jump.alarm ? "jump" : "", `Jump to ${jump.label}`, `Go to step ${jump.step + 1} (J)`, () => jump.step);
  const calls = replay.calls.map((start) => button("call", callText(steps[start], false), "Go to this call", () => start));
  const [count, story, source, memory, screen] = ["count", "story", "source", "memory", "screen"].map((name) => rp("div", name));
  story.ariaLive = "polite";
  const viewer = rp("div", "viewer",
    rp("div", "controls", back, next, slider, count, leap),
    calls.length > 1 && rp("div", "calls", rp("span", "quiet", "Calls"), ...calls),
    story,
    rp("div", "panes", rp("div", "left", source, steps.some((step) => step.printed) && screen), memory),
    rp("div", "keys", "← → step · Home, End · J jump · Esc close · Click a value to see which line wrote it"));
  Object.assign(viewer, { tabIndex: 0, role: "group", ariaLabel: "Your code, step by step", refresh: () => go(at) });
  viewer.dataset.lmSuppressShortcuts = "true"; // JupyterLab has its own uses for these keys.
  viewer.onkeydown = (event) => {
    const targets = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: steps.length - 1, j: jump?.step, J: jump?.step };
    if (event.altKey || event.ctrlKey || event.metaKey || (targets[event.key] ?? event.key === "Escape") === false) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.key === "Escape") close();
    else go(targets[event.key]);
  };
  const actions = {
    unfold: (id) => go(at, unfolded.add(id)),
    // To the last step, up to this one, after which the value was not what it had been.
    written: (id, label) => go(steps.findLastIndex((step, i) => i <= at &&
      (!i || steps[i - 1].things.get(id)?.cells.get(label) !== step.things.get(id)?.cells.get(label)))),
  };

  function go(target) {
    const leaps = Math.abs(target - at) > 1 && document.activeElement !== slider;
    at = Math.max(0, Math.min(steps.length - 1, target));
    const step = steps[at], reached = jump?.step === at ? jump : null;
    const call = replay.calls.findLastIndex((start) => start <= at), ran = lineJustRun(steps, at);
    const changed = step.starts ? [] : changesBetween(steps[at - 1], step);
    slider.value = at;
    slider.ariaValueText = count.textContent = `Step ${at + 1} of ${steps.length}`;
    back.ariaDisabled = at === 0;
    next.ariaDisabled = at === steps.length - 1;
    calls.forEach((each, i) => (each.ariaPressed = i === call));
    const note = reached?.note || (at === steps.length - 1 ? replay.ending : "");
    story.classList.toggle("rp-alarm", Boolean(reached?.alarm) || step.event === "raise");
    const namesSharing = note.includes("one and the same");
    story.replaceChildren(withCode("", tellStep(steps, at, ran, changed, namesSharing)), note && withCode("note", note.split("`")));
    drawSource(source, step, ran);
    const earlier = steps.slice(0, at).map((each) => each.printed).join("").slice(-5000);
    screen.replaceChildren(rp("div", "heading", "Printed"), rp("pre", "", earlier, rp("mark", "", step.printed)));
    screen.lastChild.scrollTop = screen.lastChild.scrollHeight;
    if (memory.contains(document.activeElement)) viewer.focus({ preventScroll: true });
    // A width in pixels keeps the boxes under their arrows when the page is printed.
    memory.style.setProperty("--rp-room", `${Math.max(memory.clientWidth, 450)}px`);
    const stuck = at >= jump?.step ? jump.stuck.map(String) : [];
    const waiting = (id) => waitingLine(steps, at, id).toLowerCase(), isProgram = !steps[replay.calls[call]].view.name;
    drawMemory(memory, step, { changed, wrong: reached?.cell, stuck, waiting, isProgram, linked: replay.linked, used: used[call], unfolded, ...actions });
    shrinkToFit(memory.firstChild, memory.clientWidth);
    // It never gets lower, so that what is below it stays still.
    memory.style.minHeight = `${memory.offsetHeight}px`;
    bringIntoView(memory, memory.querySelector(".rp-wrong") ?? memory.querySelector(".rp-changed") ?? memory.querySelector(".rp-active"));
    bringIntoView(source.lastChild, source.querySelector(".rp-now"));
    bringIntoView(calls[call].parentNode, calls[call]);
    // The viewer may have grown past the foot of the window on the way to the jump.
    if (reached && leaps) viewer.scrollIntoView({ block: "nearest" });
  }

  let width;
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width && contentRect.width !== width) requestAnimationFrame(() => go(at));
    width = contentRect.width;
  }).observe(viewer);
  return viewer;
}

/** For a narrow screen. What would then be too small to read is scrolled instead. */
function shrinkToFit(canvas, width) {
  const scale = Math.max(Math.min(width / canvas.offsetWidth, 1), 0.72);
  canvas.style.margin = `0 ${(scale - 1) * canvas.offsetWidth}px ${(scale - 1) * canvas.offsetHeight}px 0`;
  canvas.style.scale = scale;
}

/** Scrolls `pane` alone, and never the page. */
function bringIntoView(pane, element) {
  if (!pane || !element) return;
  const outer = pane.getBoundingClientRect(), inner = element.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom - 20) pane.scrollTop += inner.top - outer.top - outer.height / 3;
  if (element.matches(".rp-call")) pane.scrollLeft += Math.max(inner.right - outer.right, 0) + Math.min(inner.left - outer.left, 0);
}

// What happened, in words.

/** Every second piece is code. */
function withCode(classes, pieces) {
  return rp("p", classes, ...pieces.map((piece, i) => (i % 2 ? rp("code", "", piece) : piece)));
}

/** The same call's step before this one, if no steps are missing in between. */
function lineJustRun(steps, at) {
  for (let i = at; !steps[i].starts && !steps[i].skipped && steps[i - 1].depth >= steps[at].depth; i--) {
    if (steps[i - 1].depth === steps[at].depth) return steps[i - 1].stack.at(-1) === steps[at].stack.at(-1) ? steps[i - 1] : null;
  }
  return null;
}

const rowOf = (step) => step.view.lines.find(([number]) => number === step.line) ?? [0, "", 0, step.line];
const lineOf = (step) => (rowOf(step)[2] ? `Cell ${rowOf(step)[2]}, line ${rowOf(step)[3]}` : `Line ${rowOf(step)[3]}`);

/** The line on which an outer call waits for an inner one, if no steps are missing since it began. */
function waitingLine(steps, at, frame) {
  for (let i = at; !steps[i].starts && !steps[i].skipped; i--) {
    if (steps[i - 1].stack.at(-1) === frame) return lineOf(steps[i - 1]);
  }
  return "";
}

/** Each is a thing and the label of a value in it, or no label if it only lost some. */
function changesBetween(before, step) {
  return [...step.things].flatMap(([id, thing]) => {
    const old = before.things.get(id);
    if (!old || old === thing) return [];
    // A global variable comes into view when a function that mentions it is called.
    const isNew = (label, value) => old.cells.get(label) !== value && (thing.title || old.cells.has(label) || step.depth <= before.depth);
    const labels = [...thing.cells].filter(([label, value]) => isNew(label, value)).map(([label]) => label);
    return thing.kind !== "frame" && thing.size < old.size ? [[id]] : labels.map((label) => [id, label]);
  });
}

function brief(step, value, depth = 0) {
  const thing = step.things.get(value);
  if (!thing) return typeof value === "string" ? value : "…";
  if (thing.kind === "object" || thing.kind === "table") return `<${titleOf(thing)}>`;
  const ends = thing.title === "tuple" ? "()" : thing.kind === "list" ? "[]" : "{}";
  const items = depth > 1 ? ["…"] : [...thing.cells].slice(0, 9).map(([label, each]) =>
    (thing.kind === "dict" ? `${label}: ` : "") + brief(step, each, depth + 1));
  let most = items.length;
  while (most && items.slice(0, most).join(", ").length > 44) most--;
  return ends[0] + [...items.slice(0, most), ...(most < thing.size && depth < 2 ? ["…"] : [])].join(", ") + ends[1];
}

function callText(step, named) {
  if (!step.view.name) return step.view.file;
  const given = [...step.things.get(step.stack.at(-1)).cells].slice(0, step.view.parameters).filter(([name]) => name !== "self");
  const shown = given.map(([name, value]) => (named ? `${name}=` : "") + brief(step, value, named ? 0 : 1));
  return `${step.view.name.replace(/\.__init__$/, "")}(${shown.join(", ")})`;
}

/** For each thing, the shortest way to write it in the code that is running. */
function namesIn(step) {
  const names = new Map([...step.stack].reverse().map((id) => [id, ""]));
  const of = (id, label) => {
    const { kind } = step.things.get(id), name = names.get(id) ?? "the result";
    if (kind === "frame") return label;
    if (label === undefined || kind === "set" || kind === "table") return name;
    return kind === "object" ? (label.includes(".") ? label : `${name}.${label}`) : `${name}[${label}]`;
  };
  for (const id of names.keys()) {
    for (const [label, value] of step.things.get(id).cells) {
      if (step.things.has(value) && !names.has(value)) names.set(value, of(id, label));
    }
  }
  return of;
}

function tellChanges(before, step, changed) {
  const nameOf = namesIn(step), said = new Map();
  for (const [id, label] of changed) {
    const thing = step.things.get(id), name = nameOf(id, label), value = thing.cells.get(label);
    const old = before.things.get(id).cells.get(label), target = step.things.get(value);
    if (label === undefined || thing.kind === "set" || thing.kind === "table") {
      said.set(name, [label === undefined ? "shortened " : "changed ", name, ...(thing.kind === "table" ? [""] : [" to ", brief(step, id), ""])]);
    } else if (target?.number) {
      const [pointer, owner] = thing.number ? [label, ` of ${titleOf(thing)}`] : [name, ""];
      said.set(name, ["made ", pointer, `${owner} point to ${titleOf(target)}`]);
    } else if (target && nameOf(value) !== name) {
      // Putting a list into another is no news. A second variable for one list is.
      const alias = thing.kind === "frame" ? ["made ", name, ` the same ${target.title} as `] : ["set ", name, " to "];
      said.set(name, [...alias, nameOf(value), ""]);
    } else if (old === undefined || target) said.set(name, ["set ", name, " to ", brief(step, value), ""]);
    else said.set(name, ["changed ", name, " from ", brief(before, old), " to ", brief(step, value), ""]);
  }
  const all = [...said.values()], parts = all.length > 3 ? [...all.slice(0, 2), [`made ${all.length - 2} more changes`]] : all;
  return step.printed && !step.skipped ? [...parts, ["printed some text"]] : parts;
}

/** A list that has just come to hold one list or object several times, as `[row] * 4` does. */
function tellRepeats(before, step) {
  const repeats = (each, id) => {
    const items = [...(each.things.get(id)?.cells.values() ?? [])].filter((value) => each.things.has(value));
    return items.filter((value) => value === items.find((one, i) => items.indexOf(one) < i));
  };
  for (const [id, { kind, size }] of step.things) {
    const same = kind === "list" && before.things.get(id) !== step.things.get(id) ? repeats(step, id) : [];
    if (same.length <= repeats(before, id).length) continue;
    const count = same.length < size ? `${same.length} of the` : size > 2 ? `All ${size}` : "Both";
    return [`${count} items of `, namesIn(step)(id), ` are one and the same ${step.things.get(same[0]).title}. `];
  }
  return [""];
}

function tellStep(steps, at, ran, changed, namesSharing) {
  const step = steps[at], before = steps[at - 1], pieces = [""];
  const say = (first, ...rest) => pieces.push(pieces.pop() + first, ...rest);
  const caller = step.stack.map((id) => id !== step.stack.at(-1) && waitingLine(steps, at, id)).findLast(Boolean);
  if (step.skipped) say(`${step.skipped.toLocaleString("en")} step${step.skipped > 1 ? "s are" : " is"} left out here. `);
  else if (step.starts) say(step.view.name ? "The call begins: " : "Python starts to run ", callText(step, true), ". ");
  else if (!ran && step.depth >= before.depth) say(caller ? `${caller} calls ` : "Next comes ", callText(step, true), ". ");
  else {
    const parts = tellChanges(before, step, changed), text = ran ? rowOf(ran)[1] : "";
    parts.forEach(([first, ...rest], i) => say((i ? (i + 1 < parts.length ? ", " : " and ") : `${lineOf(ran ?? before)} `) + first, ...rest));
    if (parts.length) say(". ");
    if (!namesSharing) say(...tellRepeats(before, step));
    const [, keyword] = (ran?.event === "line" && step.event !== "raise" && /^\s*(if|elif|while|for)\b[^#]*:\s*(#.*)?$/.exec(text)) || [];
    const entered = step.event === "line" && step.line > ran?.line && rowOf(step)[1].search(/\S/) > text.search(/\S/);
    if (keyword === "for") say(entered || parts.length ? "" : "The loop has no items left. ");
    else if (keyword) say(`The condition on ${lineOf(ran).toLowerCase()} is ${entered ? "true" : "false"}. `);
  }
  if (step.event === "line") say(`${lineOf(step)} runs next.`);
  else if (step.event === "end") say("That is the end.");
  else if (step.event !== "raise") say("", step.view.name, ` ${step.event}s `, brief(step, step.value), ".");
  else if (!step.value) say(`The call is stopped on ${lineOf(step).toLowerCase()}.`);
  else say(before?.event === "raise" && !step.starts ? `${lineOf(step)} made that call, so it raises ` : `${lineOf(step)} raises `, step.value, "");
  return pieces;
}

// The student's lines.

const REPLAY_TOKENS = new RegExp(
  /(#.*)|("{3}.*|'{3}.*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\b(\d[\d_.]*|True|False|None)\b/.source +
  /|\b(and|as|assert|async|await|break|class|continue|def|del|elif|else|except|finally|for|from|global|if|import)\b/.source +
  /|\b(in|is|lambda|nonlocal|not|or|pass|raise|return|try|while|with|yield)\b|\w+|[^\w#"']+|./.source, "g");

function drawSource(pane, step, ran) {
  const { view } = step;
  if (pane.view !== view) {
    const indent = Math.min(...view.lines.filter(([, text]) => text).map(([, text]) => text.search(/\S/)));
    const rows = view.lines.flatMap(([number, text, cell, shown], i) => {
      const [previous, , above] = view.lines[i - 1] ?? [number - 1];
      const tokens = [...text.slice(indent).matchAll(REPLAY_TOKENS)].map(([all, ...groups]) => {
        const kind = ["comment", "string", "number", "keyword", "keyword"][groups.findIndex(Boolean)];
        return kind ? rp("span", kind, all) : all;
      });
      const row = Object.assign(rp("div", "line", rp("i", "", `${shown}`), rp("span", "", ...tokens)), { number });
      row.style.setProperty("--rp-indent", `${Math.max(text.slice(indent).search(/\S/), 0) + 4}ch`);
      const gap = number > previous + 1 && rp("div", "line", rp("i", "", "⋮"));
      return [cell && cell !== above ? rp("div", "cell", `Cell ${cell}`) : gap, row];
    });
    const legend = rp("span", "legend", rp("span", "was", "just ran"), rp("span", "is", "next"));
    pane.replaceChildren(rp("div", "heading", rp("span", "", view.file), legend), rp("div", "lines", ...rows));
    pane.style.setProperty("--rp-digits", `${Math.max(2, ...view.lines.map(([, , , shown]) => `${shown}`.length))}ch`);
    pane.view = view;
  }
  pane.dataset.event = step.event;
  pane.querySelector(".rp-is").textContent = { line: "next", raise: "raises", end: "last" }[step.event] ?? `${step.event}s`;
  for (const row of pane.lastChild.children) {
    row.classList.toggle("rp-now", row.number === step.line);
    row.classList.toggle("rp-ran", row.number === ran?.line && row.number !== undefined);
  }
}

// Boxes and arrows. What only one box holds is drawn inside it. Whatever is shared stands alone, once.

/** The attributes that these steps' functions mention, apart from those that only set up an object. */
function attributesUsed(steps) {
  const views = [...new Set(steps.map(({ view }) => view))].filter((view, i) => !i || !view.name.endsWith("__init__"));
  return new Set(views.flatMap(({ lines }) => lines.flatMap(([, text]) => text.match(/(?<=\.)\w+/g) ?? [])));
}

function drawMemory(pane, step, { changed, wrong, stuck, waiting, isProgram, linked, used, unfolded, unfold, written }) {
  const { things } = step, holders = new Map(), boxes = new Map(), links = [], heap = rp("div", "heap");
  const marked = new Set(changed.map(String)), wanted = new Set([...changed.map(([id]) => id), wrong?.[0], step.value]);
  for (const [id, thing] of things) {
    for (const value of thing.cells.values()) {
      if (thing.kind === "frame") wanted.add(value);
      else if (things.has(value)) holders.set(value, [...(holders.get(value) ?? []), id]);
    }
  }
  const nests = (id) => holders.get(id)?.length === 1 && !linked.has(things.get(id).title);

  const pointer = ({ number }) => rp("span", "value pointer", number && `#${number}`, rp("i", "dot"));

  function cell(id, label, value, depth) {
    const target = things.get(value), inner = target && depth && depth < 5 && nests(value) && !boxes.has(value);
    const element = inner ? box(value, depth) : target ? pointer(target) : rp("span", "value", brief(step, value));
    const isChanged = marked.has(`${id},${label}`);
    if (target && !inner) links.push({ dot: element.lastChild, value, id, isChanged });
    if (isChanged) element.classList.add("rp-changed");
    if (`${wrong}` === `${id},${label}`) element.classList.add("rp-wrong");
    if (!inner && label !== undefined) element.onclick = () => written(id, label);
    return element;
  }

  function box(id, depth) {
    const { kind, title, labels, cells, size } = things.get(id), element = rp("div", `box ${kind}`), body = rp("div", "body");
    boxes.set(id, element);
    const tall = kind === "dict" || [...cells.values()].some((value) => things.has(value));
    const objects = kind !== "object" && [...cells.values()].some((value) => things.get(value)?.kind === "object");
    const most = unfolded.has(id) || kind === "table" ? Infinity : kind === "object" ? (depth ? 3 : Infinity) : objects ? 5 : tall ? 12 : 60;
    const more = (text, opens) => Object.assign(rp(opens ? "button" : "span", "more", text), opens && { type: "button", onclick: () => unfold(id) });
    if (kind === "table") {
      body.style.gridTemplateColumns = `repeat(${labels.length}, auto)`;
      body.append(...labels.map((label) => rp("span", "value edge", label)));
    }
    let hidden = 0, index = 0;
    [...cells].forEach(([label, value], i) => {
      const usual = cells.size <= most || (kind === "object" ? !i || used.has(label) : i < most / 2 - 1 || i >= cells.size - 2);
      const singled = marked.has(`${id},${label}`) || `${wrong}` === `${id},${label}` || (things.has(value) && wanted.has(value));
      if (!usual && !singled) return hidden++;
      if (kind !== "object" && (hidden || (kind === "list" && +label > index))) body.append(more(hidden ? `${kind === "list" ? label - index : hidden} more…` : "…", hidden));
      [hidden, index] = [kind === "object" ? hidden : 0, +label + 1];
      const drawn = cell(id, label, value, depth + 1);
      if (kind === "table" && i % labels.length === 0) drawn.classList.add("rp-edge");
      body.append(kind === "table" ? drawn : rp("div", things.has(value) ? "item whole" : "item", kind !== "set" && rp("span", "label", label), drawn));
    });
    if (hidden) body.append(more(`${hidden} more…`, true));
    if (kind !== "list" && kind !== "table" && size > cells.size) body.append(more(`${size - cells.size} more`));
    const places = holders.get(id)?.length > 1 && !linked.has(title) ? `one ${title}, in ${holders.get(id).length} places` : "";
    const length = kind === "object" || kind === "table" ? "" : size ? ` of ${size.toLocaleString("en")}` : ", empty";
    const plain = depth && title === "list" && !tall && size && size <= 9;
    element.append(plain ? "" : rp("div", "title", titleOf(things.get(id)) + length, places && rp("b", "", places)), body);
    // A grid's row of short values is never wrapped.
    const classes = { tall, flat: !tall, changed: marked.has(`${id}`), plain, row: plain && [...cells.values()].join("").length <= 27 };
    element.classList.add(...Object.keys(classes).filter((name) => classes[name]).map((name) => `rp-${name}`));
    return element;
  }

  function place(id) {
    if (boxes.has(id)) return;
    const from = links.length;
    heap.append(box(id, 0));
    for (const { value } of links.slice(from)) place(value);
  }

  const calls = step.stack.filter((id) => things.get(id).title).length, hidden = step.depth - calls - isProgram;
  const frames = step.stack.flatMap((id, i) => {
    const { title, cells } = things.get(id), active = i === step.stack.length - 1;
    const rows = [...cells].map(([name, value]) => rp("div", "variable",
      Object.assign(rp("button", "name", name), { type: "button", title: "Go to the step that wrote it", onclick: () => written(id, name) }),
      stuck.includes(`${id},${name}`) && rp("span", "stuck", "stays the same"),
      cell(id, name, value, 0)));
    if (active && (step.event === "return" || step.event === "yield")) {
      rows.push(rp("div", "variable result", rp("span", "name", `${step.event}s`), cell(id, undefined, step.value, 0)));
    }
    const waits = !active && waiting(id) && rp("small", "", `waits on ${waiting(id)}`);
    const frame = rp("div", active ? "frame active" : "frame", rp("div", "title", title || "Global variables", waits), ...rows);
    return [hidden > 0 && i === step.stack.length - 7 && rp("div", "more", `${hidden} more call${hidden > 1 ? "s" : ""}`), frame];
  });
  const roots = links.map(({ value }) => value);
  for (const id of [...roots.filter((each) => !nests(each)), ...roots]) place(id);
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  pane.replaceChildren(rp("div", "canvas", rp("div", "frames", rp("div", "heading", "Variables"), ...frames), heap, svg));
  if (boxes.size) heap.prepend(rp("div", "heading", "Lists and objects"));
  drawArrows(svg, heap, links.map((link) => ({ ...link, target: boxes.get(link.value) })));
}

/** Those from variables come from the left. Those between boxes keep to lanes on the right, and so cross no box. */
function drawArrows(svg, heap, links) {
  const origin = svg.parentNode.getBoundingClientRect();
  const rect = (element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return { left: left - origin.left, right: right - origin.left, top: top - origin.top, bottom: bottom - origin.top };
  };
  const boxes = [...heap.querySelectorAll(":scope > .rp-box")].map(rect), edge = rect(heap).left, lanes = new Map(), taken = [];
  for (const link of links) {
    const dot = rect(link.dot);
    Object.assign(link, { x: (dot.left + dot.right) / 2, y: (dot.top + dot.bottom) / 2, to: rect(link.target), inHeap: heap.contains(link.dot) });
    const lane = lanes.get(link.target) ?? { top: link.to.top + 11, bottom: link.to.top + 11 };
    if (link.inHeap) lanes.set(link.target, { top: Math.min(lane.top, link.y), bottom: Math.max(lane.bottom, link.y) });
  }
  for (const lane of [...lanes.values()].sort((a, b) => a.bottom - a.top - (b.bottom - b.top))) {
    const beside = (others) => others.filter((other) => other.top <= lane.bottom && other.bottom >= lane.top).map((other) => other.right);
    lane.right = Math.max(...beside(boxes).map((right) => right + 22), ...beside(taken).map((right) => right + 11));
    taken.push(lane);
  }
  for (const { x, y, to, target, inHeap, isChanged, dot } of links.sort((a, b) => a.isChanged - b.isChanged)) {
    const end = to.top + (target.parentNode === heap ? 11 : 4), lane = lanes.get(target)?.right;
    const bend = Math.max(-7, Math.min(7, (end - y) / 2)), tip = inHeap ? to.right + 1 : to.left - 1, barb = inHeap ? 7 : -7;
    const route = inHeap
      ? `H${lane - 7} Q${lane} ${y} ${lane} ${y + bend} V${end - bend} Q${lane} ${end} ${lane - 7} ${end}`
      : `H${edge - 46} C${edge - 22} ${y} ${edge - 32} ${end} ${edge - 9} ${end}`;
    const path = svg.appendChild(document.createElementNS(svg.namespaceURI, "path"));
    path.setAttribute("d", `M${x} ${y} ${route} H${tip} m${barb} -4 l${-barb} 4 l${barb} 4`);
    path.setAttribute("class", isChanged ? "rp-new" : dot.closest(".rp-frame:not(.rp-active)") ? "rp-faint" : "");
  }
  heap.style.marginRight = `${Math.max(0, ...taken.map((lane) => lane.right - rect(heap).right))}px`;
}
