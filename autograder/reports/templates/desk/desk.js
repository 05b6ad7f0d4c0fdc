{% for each in ["replay.js", "desk/elements.js", "desk/link.js", "desk/session.js", "desk/panel.js", "desk/work.js", "desk/lists.js"] %}
{% include each %}
{% endfor %}

// The desk as a whole: getting about, the keys, and what is said of the kernel.

const BEAT = 5000;
const ORDERS = { waiting: "by item", everyone: "by item, graded too", across: "by student" };
const KEYS = [["1–9", "criteria"], ["N", "next unmarked"], ["← →", "student"], [", .", "item"], ["M", "mark"], ["C", "comment"], ["L", "comment on a line"]];
const RUN_KEYS = [["K", "grader's mark"], ["P", "plain run's"]];

function navigation(session, home) {
  const choose = (label, act) => h("select", { ariaLabel: label, onchange: ({ target }) => (act(target.value), home()) });
  const students = choose("Student", (student) => session.go({ student }));
  const items = choose("Item", (item) => session.goToWaiting(item));
  const order = choose("Go through", (value) => ((session.kept.order = value), session.changed()));
  const [left, chips, others] = [h("span.dk-left"), h("div.dk-chips"), h("span.warn")];
  const [standing, bar, done] = [h("span.dk-standing"), h("progress", { ariaHidden: true }), h("span.dk-done")];
  fill(order, Object.entries(ORDERS).map(([value, text]) => new Option(text, value)));

  const beside = (all, one, step) => all[(all.indexOf(one) + step + all.length) % all.length];
  const step = (by) => session.go({ student: beside([...session.names.keys()], session.state.student, by) });
  const stepItem = (by) => session.go({ item: beside(session.state.targets.map(([target]) => target), session.state.item, by) });
  const next = () => session.go({ onward: true });
  const arrow = (text, ariaLabel, by) => Object.assign(button(text, () => step(by)), { ariaLabel });
  const element = h("div.dk-way", {},
    h("div.dk-row", {}, items, arrow("◀", "Previous student", -1), students, arrow("▶", "Next student", 1),
      button("Next unmarked", next, "N", ".dk-main"), order, h("span.dk-progress", {}, bar, done, left)),
    h("div.dk-row.dk-student", {}, h("h2"), standing, others, chips));

  function draw() {
    const { state, waiting, names } = session, here = new Set(waiting[state.item]);
    const targets = [...new Set([...session.items, ...Object.keys(waiting), state.item])];
    update(items, targets.map((each) => [each, waiting[each]?.length]), () =>
      targets.map((each) => new Option(session.title(each) + (waiting[each] ? ` (${waiting[each].length} waiting)` : ""), each)));
    update(students, session.folder, () => [[...names].map(([student, name]) => new Option(name, student))]);
    for (const option of students.options) {
      const waits = here.has(option.value);
      if (option.waits !== waits) Object.assign(option, { waits, text: names.get(option.value) + (waits ? " •" : "") });
    }
    [students.value, items.value, order.value] = [state.student, state.item, session.kept.order];
    const settled = session.settled[state.item] ?? 0, all = session.kept.order === "everyone" ? session.handedIn : settled + here.size;
    Object.assign(bar, { max: all || 1, value: settled, hidden: !all });
    done.textContent = all ? `${settled} of ${all} marked` : "";
    left.textContent = `${plural(new Set(Object.values(waiting).flat()).size, "student")} waiting`;
    element.querySelector("h2").textContent = state.name;
    standing.textContent = state.standing;
    others.textContent = session.others.length ? `Also here: ${session.others.join(", ")}` : "";
    update(chips, [state.targets, state.item], () => state.targets.map(([item, value, waits]) =>
      h(`button${waits ? ".dk-waits" : ""}`, { type: "button", ariaCurrent: item === state.item, onclick: () => session.go({ item }) },
        session.title(item), " ", h("b", {}, value))));
    standing.parentNode.hidden = Boolean(session.list);
  }

  return { element, draw, step, stepItem, next };
}

function warnings(session) {
  const [kernel, unsaved] = [h("div", { role: "alert" }), h("div")];
  const rerun = () => globalThis.jupyterapp.commands.execute("notebook:run-cell");

  function visit({ student, item, group }) {
    session.leave(async () => {
      session.list = null;
      await session.show({ student: student ?? session.state.student, item });
      if (!group) return;
      await listGroups(session);
      if (session.list) session.list.group = session.list.groups.find((each) => each.key === group);
    });
  }

  function draw() {
    const { health } = session.link, here = session.state && session.subject.key;
    update(kernel, health, () => [
      health === "silent" && h("p.dk-note", {}, "Waiting for the kernel. Nothing more is saved until it answers. If it has stopped, run this cell again: what you typed is kept."),
      health === "dead" && h("div.dk-note.dk-alarm.dk-row", {}, h("b", {}, "The kernel has stopped, so nothing can be saved."),
        "Run this cell again: what you typed is kept in this tab.", globalThis.jupyterapp && button("Run it again", rerun))]);
    const drafts = Object.values(session.kept?.drafts ?? {}).filter((each) => each.key !== here);
    update(unsaved, drafts.map((each) => each.key), () => [drafts.length && h("div.dk-note.dk-row.dk-unsaved", {}, h("b", {}, "Not saved:"),
      drafts.map((draft) => button(`${draft.name}, ${draft.item}`, () => visit(draft), "", ".dk-plain")))]);
  }

  return { element: h("div", {}, kernel, unsaved), draw };
}

function render({ model, el }) {
  const root = h("div.deckmark.deckmark-desk", { tabIndex: 0, ariaLabel: "Marking desk", role: "group" });
  const home = () => root.focus({ preventScroll: true }), session = new Session(model, draw);
  const [way, panel, work, list, warn] = [navigation(session, home), markingPanel(session), workPanes(session), listPane(session), warnings(session)];
  const folder = h("input", { value: model.get("folder") || session.marker.folder, placeholder: "The --out of autograder grade" });
  const who = h("input", { value: session.marker.who, oninput: () => ((session.marker.who = who.value), session.changed()) });
  const open = () => session.open(folder.value).then(() => session.state && home());
  const opening = h("div.dk-row", {}, h("label", {}, "Folder", folder), button("Open", open, "", ".dk-main"));
  const groups = () => session.state.kind === "item" && session.leave(() => listGroups(session));
  const report = () => session.inTurn(async () => session.heard(await session.ask("report")));
  const screen = () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen());
  const [title, message, undo] = [h("b"), h("p.dk-message", { role: "status" }), button("Undo", () => session.undo(), "Ctrl+Z")];
  const tools = h("div.dk-row", {}, title, undo, button("Groups", groups, "G"),
    button("Confirm all provisional…", () => session.leave(() => listProvisional(session))), button("Update class report", report), button("Full screen", screen, "F"));
  const keys = h("p.dk-keys");
  const body = h("div.dk-body", {}, work.element, list.element, work.evidence, panel.element);
  fill(root, h("div.dk-row.dk-top", {}, opening, tools, h("label.dk-end", {}, "Marker", who)), warn.element, way.element, body, h("div.dk-foot", {}, message, keys));
  root.dataset.lmSuppressShortcuts = "true";

  let drawn;
  function draw() {
    const { state } = session, focused = root.contains(document.activeElement), subject = state && session.subject.key;
    opening.hidden = Boolean(state);
    for (const each of [tools, way.element, body, keys]) each.hidden = !state;
    root.classList.toggle("dk-open", Boolean(state));
    root.ariaBusy = Boolean(session.moving);
    message.className = `dk-message ${session.message.bad ? "bad" : "quiet"}`;
    message.textContent = session.message.text ?? "";
    warn.draw();
    if (!state) return;
    Object.assign(title, { textContent: session.assignment, title: session.folder });
    Object.assign(undo, { ariaDisabled: !session.kept.undo.length, title: session.kept.undo.at(-1)?.title ?? "" });
    const help = state.plainScore && !session.list ? [...RUN_KEYS, ...KEYS] : KEYS;
    update(keys, help, () => help.map(([key, does]) => h("span", {}, h("kbd", {}, key), does)));
    work.element.hidden = work.evidence.hidden = Boolean(session.list);
    [list.element.hidden, panel.element.hidden] = [!session.list, Boolean(session.list && !session.list.group)];
    for (const part of [way, panel, session.list ? list : work]) part.draw();
    // Keys must not fall through to the notebook, nor typing run on into the next student's comment.
    if (focused && (subject !== drawn || !root.contains(document.activeElement) || !document.activeElement.checkVisibility())) home();
    drawn = subject;
  }

  function act(key) {
    const moves = { n: way.next, g: groups, f: screen, escape: list.back, arrowleft: () => way.step(-1), arrowright: () => way.step(1), ",": () => way.stepItem(-1), ".": () => way.stepItem(1) };
    const marks = { "=": panel.full, 0: panel.none, a: () => panel.form.open(), m: () => panel.mark.focus(), c: () => panel.comment.focus(),
      k: () => (session.list ? markGroup(session) : session.confirm()), p: panel.takePlain, l: work.chooseLine };
    if (session.list?.groups && !session.list.group && /^[1-9]$/.test(key)) return () => list.choose(+key);
    const marking = marks[key] ?? (/^[1-9]$/.test(key) && (() => panel.pick(+key)));
    if (marking && session.moving) return () => (session.ignored = true);
    return moves[key] ?? (!panel.element.hidden && marking);
  }

  root.onkeydown = (event) => {
    const { target } = event, key = event.key.toLowerCase();
    if (event.isComposing || event.altKey) return;
    let action;
    if ((event.ctrlKey || event.metaKey) && key === "s") action = () => session.state && session.save();
    else if (target.matches("textarea, select, input:not([type=checkbox])")) {
      if (key === "escape" || (key === "enter" && !event.shiftKey && !target.matches("select"))) action = target === folder ? open : home;
    } else if (session.state) {
      action = event.ctrlKey || event.metaKey ? key === "z" && !event.shiftKey && (() => session.undo()) : act(key);
    }
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    // A key that is held down would otherwise go on to students whom nobody has seen.
    if (!event.repeat) action();
  };
  // The second half of a double click would land on whatever the first has put there.
  root.addEventListener("click", (event) => {
    if (event.detail < 2 || !event.target.closest("button, summary, [type=checkbox]")) return;
    event.preventDefault();
    event.stopPropagation();
  }, true);
  // After a click, Enter or Space must not press that button again.
  root.addEventListener("click", ({ detail }) => detail && document.activeElement.matches("button:not(.replay *)") && home());

  const unsaved = (event) => session.kept && (Object.keys(session.kept.drafts).length || session.kept.form?.new.text) && event.preventDefault();
  const depart = () => session.state && session.ask("here"), beat = setInterval(() => session.beat(), BEAT);
  addEventListener("beforeunload", unsaved);
  addEventListener("pagehide", depart);
  el.append(root);
  draw();
  if (folder.value) open();
  return () => {
    clearInterval(beat);
    removeEventListener("beforeunload", unsaved);
    removeEventListener("pagehide", depart);
    depart();
  };
}

export default { render };
