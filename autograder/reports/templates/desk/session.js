// One tab's marking: where it is, what is not saved yet, and what can be undone. It draws nothing.

const MOST_UNDONE = 200;
const NOTHING = { criteria: [], mark: null, stands: false, comment: "", lines: [], why: "" };
// The page outlives a kernel, and sessionStorage a reload. Neither is shared with another tab.
const page = (globalThis.deckmarkDesk ??= { tab: randomId(), memory: {} });

function recall(key, initial) {
  try {
    page.memory[key] ??= JSON.parse(sessionStorage.getItem(`deckmark-desk-1 ${key}`));
  } catch {
    // The browser allows no storage, so the page's own memory must do.
  }
  return (page.memory[key] ??= initial);
}

function remember(key) {
  try {
    sessionStorage.setItem(`deckmark-desk-1 ${key}`, JSON.stringify(page.memory[key]));
  } catch {
    // As above. Leaving the page with anything unsaved is warned of.
  }
}

class Session {
  constructor(model, draw) {
    this.link = new Link(model, draw);
    this.marker = recall("marker", { who: model.get("who"), folder: "" });
    Object.assign(this, { draw, queue: Promise.resolve(), waiting: {}, settled: {}, others: [], message: {} });
  }

  ask(what, request) {
    return this.link.ask({ do: what, folder: this.folder, tab: page.tab, who: this.marker.who, ...request });
  }

  /** One thing after another, so that a save knows the version that the one before it made. */
  inTurn(act) {
    const done = this.queue.then(act).catch((error) => this.say(`The desk failed: ${error}`, true));
    // A student who is about to leave the screen is not drawn again first.
    return (this.queue = done.then(() => (this.moving ? this.store() : this.changed())));
  }

  store() {
    for (const key of ["marker", this.folder]) if (key) remember(key);
  }

  changed() {
    this.store();
    this.draw();
  }

  /** An item's name, with its part only where there are several. */
  title(item) {
    const part = `${this.items[0].split(".")[0]}.`;
    return this.items.every((each) => each.startsWith(part)) ? item.replace(part, "") : item;
  }

  say(text, bad = false) {
    this.message = { text, bad };
  }

  /** Take in what any reply may hold, and tell whether it was a success. */
  heard(reply, done = "") {
    for (const key of ["waiting", "settled", "others"]) this[key] = reply[key] ?? this[key];
    const left = (reply.left ?? []).map((each) => `${this.names.get(each.student)}: ${each.why}`);
    const said = [done, reply.said, reply.warning, left.length && `Left out: ${left.join(" ")}`];
    this.say(reply.error ?? said.filter(Boolean).join(" "), Boolean(reply.error || reply.warning || left.length));
    return !reply.error;
  }

  open(folder) {
    return this.inTurn(async () => {
      const reply = await this.ask("open", { folder });
      if (!this.heard(reply)) return;
      Object.assign(this, reply, { names: new Map(reply.students), state: null, list: null });
      this.marker.folder = this.folder;
      this.kept = recall(this.folder, { drafts: {}, undo: [], order: "waiting", form: null });
      for (const draft of Object.values(this.kept.drafts)) if (!draft.clash) draft.problem = "It was typed before this desk was opened.";
      await this.show(this.names.has(this.kept.place?.student) ? this.kept.place : { onward: true });
      if (reply.warning) this.say(reply.warning, true);
    });
  }

  async show(place) {
    const reply = await this.ask("show", { order: this.kept.order, ...place });
    if (this.heard(reply)) this.take(reply);
  }

  take({ state, answer, files, evidence }) {
    Object.assign(this, { state, work: { answer, files, evidence } });
    this.kept.place = { student: state.student, item: state.item };
  }

  /** Show the same place as it is now, and go on saying what was just done. */
  async refresh(place = this.kept.place) {
    const { message } = this;
    await this.show(place);
    if (!this.message.bad || message.bad) this.message = message;
  }

  /** Save, then do something that takes this student off the screen. A first refusal to save stops it. */
  leave(act) {
    if (this.moving) return;
    const { key } = this.subject, warned = this.kept.drafts[key]?.problem;
    if (!warned) this.save();
    Object.assign(this, { moving: true, ignored: false });
    this.draw();
    return this.inTurn(async () => {
      try {
        if (warned || !this.kept.drafts[key]?.problem) await act();
      } finally {
        this.moving = false;
      }
      if (this.ignored) this.say("A key came before this was on the screen, and was ignored.", true);
    });
  }

  go(place) {
    return this.leave(() => {
      this.list = null;
      return this.show({ ...this.kept.place, ...place });
    });
  }

  /** To an item, and on to a student who waits for it if only others do. */
  goToWaiting(item) {
    const elsewhere = this.waiting[item] && !this.waiting[item].includes(this.state.student);
    return this.go(elsewhere ? { item, onward: true, order: "waiting" } : { item });
  }

  /** Whom the panel is about: the student on the screen, or an open group. */
  get subject() {
    const { student, item, name, version } = this.state, group = this.list?.group;
    if (group) return { key: JSON.stringify(["group", group.key, item]), item, name: group.title, group: group.key };
    return { key: JSON.stringify([student, item]), student, item, name, version };
  }

  get draft() {
    return this.kept.drafts[this.subject.key];
  }

  get choice() {
    const { applied = [], comment = "", lines = [] } = this.list?.group ? {} : this.state;
    return this.draft?.choice ?? { ...NOTHING, criteria: applied, comment, lines };
  }

  /** A draft keeps the student, item and version that were on the screen when it was begun. */
  edit(changes) {
    const choice = { ...this.choice, ...changes }, problem = this.draft?.clash ? this.draft.problem : "";
    const draft = { ...this.subject, ...this.draft, choice, problem, action: randomId(), who: this.marker.who };
    this.kept.drafts[draft.key] = draft;
    this.changed();
  }

  /** A key or a click that changes the mark, and is saved at once. */
  apply(changes) {
    if (this.moving) return (this.ignored = true);
    this.edit(changes);
    this.save();
  }

  toggle(id) {
    const { criteria } = this.choice;
    this.apply({ criteria: criteria.includes(id) ? criteria.filter((each) => each !== id) : [...criteria, id], stands: false });
  }

  save(key = this.subject.key) {
    const { drafts } = this.kept, asked = drafts[key];
    if (!asked || asked.group || asked.clash || asked === this.saving) return;
    this.saving = asked;
    this.inTurn(async () => {
      const sent = drafts[key];
      if (sent && !sent.clash) await this.send(sent);
      if (this.saving === asked) this.saving = null;
    });
    this.draw();
  }

  async send(sent) {
    const { key, student, item, version, action, choice } = sent, { drafts } = this.kept;
    const seen = { student, item, version }, lines = choice.lines.filter((each) => each.text.trim());
    const reply = await this.ask("save", { who: sent.who.trim() || this.marker.who, action, seen, choice: { ...choice, lines } });
    const draft = drafts[key], here = this.state.student === student && this.state.item === item;
    if (!this.heard(reply, `Saved ${item} for ${sent.name}.`)) {
      if (draft) Object.assign(draft, { problem: reply.error, clash: reply.clash && reply.state.version });
      if (reply.clash && here) this.take(reply);
      return this.say("");
    }
    this.undoable(`${item} for ${sent.name}`, "undo", { action, seen: [seen] });
    if (here) this.state = reply.state;
    if (draft?.action === action) delete drafts[key];
    else if (draft) {
      // More was typed meanwhile. It builds on what has just been saved.
      draft.version = reply.state.version;
      if (draft.choice.mark === choice.mark) draft.choice.mark = null;
    }
  }

  /** The marker has seen what clashed, and wants their own in its place. */
  insist() {
    Object.assign(this.draft, { version: this.state.version, clash: false, problem: "" });
    this.save();
  }

  discard() {
    delete this.kept.drafts[this.subject.key];
    this.changed();
  }

  confirm() {
    if (this.moving) return (this.ignored = true);
    const { key, student, item, name } = this.subject;
    this.save();
    return this.inTurn(async () => {
      if (this.kept.drafts[key] || !this.state.confirmable || this.subject.key !== key) return;
      await this.forEach("confirm", [{ student, item, version: this.state.version }], {}, `${item} for ${name}`);
    });
  }

  /** It can be undone from the start, since a kernel may die half-way through. */
  async forEach(what, members, { action = randomId(), ...more }, title) {
    const seen = members.map(({ student, item, version }) => ({ student, item, version }));
    this.undoable(title ?? `${seen.length} marks`, "undo", { action, seen });
    this.changed();
    const reply = await this.ask(what, { action, seen, ...more }), done = seen.length - (reply.left?.length ?? 0);
    if (!reply.lost && (reply.error || !done)) this.kept.undo.pop();
    const verb = what === "confirm" ? "Confirmed" : "Saved";
    if (this.heard(reply, done ? `${verb} ${title ?? `${done} of ${seen.length}`}.` : "")) await this.refresh();
    return !reply.error && done > 0;
  }

  /** `change` and `back` each have a criterion as `old` and `new`, or `upwards`. */
  async changeCriteria(item, change, back, title) {
    const place = { student: this.state.student, item }, reply = await this.ask("criteria", { ...place, ...change });
    if (this.heard(reply, `Saved ${title}.`)) this.undoable(title, "criteria", { ...place, ...back });
    await this.refresh();
    return reply;
  }

  undoable(title, what, request) {
    const others = this.kept.undo.filter((each) => !request.action || each.request.action !== request.action);
    this.kept.undo = [...others.slice(1 - MOST_UNDONE), { title, what, request }];
  }

  undo() {
    return this.leave(async () => {
      const last = this.kept.undo.at(-1);
      if (!last) return this.say("There is nothing to undo.");
      const { seen } = last.request, reply = await this.ask(last.what, last.request);
      if (!reply.error || reply.clash) this.kept.undo.pop();
      if (!this.heard(reply, seen && reply.left?.length === seen.length ? "" : `Undid ${last.title}.`)) return;
      this.list = null;
      await this.refresh(seen?.length === 1 ? { student: seen[0].student, item: seen[0].item } : undefined);
    });
  }

  /** Keeps this tab's place from other markers, and finds a kernel that has gone without a word. */
  async beat() {
    if (!this.state || this.link.pending.size || this.moving) return;
    const { place, order } = this.kept, { others } = await this.ask("here", { ...place, order });
    if (!others || place !== this.kept.place || `${others}` === `${this.others}`) return;
    this.others = others;
    this.draw();
  }
}
