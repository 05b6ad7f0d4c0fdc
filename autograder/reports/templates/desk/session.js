// One tab's marking: where it is, what is not saved yet, and what can be undone. It draws nothing.

const MOST_UNDONE = 200;
// A choice that leaves the mark as it is.
const NO_MARK = { criteria: null, mark: null, stands: false, upwards: null };
const NOTHING = { ...NO_MARK, comment: "", lines: [], why: "" };
// The page outlives a kernel, and sessionStorage a reload. Neither is shared with another tab.
const page = (globalThis.deckmarkDesk ??= { tab: randomId(), memory: {} });

function recall(key, initial) {
  try {
    page.memory[key] ??= JSON.parse(sessionStorage.getItem(`deckmark-desk-2 ${key}`));
  } catch {
    // The browser allows no storage, so the page's own memory must do.
  }
  return (page.memory[key] ??= initial);
}

function remember(key) {
  try {
    sessionStorage.setItem(`deckmark-desk-2 ${key}`, JSON.stringify(page.memory[key]));
  } catch {
    // As above. Leaving the page with anything unsaved is warned of.
  }
}

function keyOf({ student, item }) {
  return JSON.stringify([student, item]);
}

class Session {
  constructor(model, draw) {
    this.link = new Link(model, draw);
    this.marker = recall("marker", { who: model.get("who"), folder: "" });
    Object.assign(this, { draw, queue: Promise.resolve(), waiting: {}, settled: {}, others: [], othersUnsaved: [], message: {} });
  }

  ask(what, request) {
    return this.link.ask({ do: what, folder: this.folder, tab: page.tab, who: this.marker.who, roster: this.roster, ...request });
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

  /** The title that the rubric gives the item, if any. */
  givenTitle(item) {
    return this.state?.titles[item];
  }

  /** An item's name within a sentence. */
  called(item) {
    return this.givenTitle(item) ? `“${this.givenTitle(item)}”` : item;
  }

  /** What an element that may cut a title short says under the pointer: all of it, and the key that commands take. */
  tip(item) {
    return this.givenTitle(item) ? `${this.givenTitle(item)}\n${item}` : "";
  }

  /** An item's name, with its part only where there are several. */
  title(item) {
    if (this.givenTitle(item)) return this.givenTitle(item);
    const part = `${this.items[0].split(".")[0]}.`;
    return this.items.every((each) => each.startsWith(part)) ? item.replace(part, "") : item;
  }

  /** The item's name in at most this many letters. The middle goes, since an end such as "(test 2)" tells items apart. */
  shortTitle(item, most) {
    const letters = [...this.title(item)], end = Math.floor(most / 3);
    if (!this.givenTitle(item) || letters.length <= most) return this.title(item);
    return `${letters.slice(0, most - end - 1).join("")}…${letters.slice(-end).join("")}`;
  }

  say(text, bad = false) {
    this.message = { text, bad };
  }

  /** Whether this tab holds anything that the folder does not. */
  get unsaved() {
    const { drafts = {}, form, spare } = this.kept ?? {};
    const criterion = form && (form.new.text !== (form.old?.text ?? "") || form.new.marks !== (form.old?.marks ?? ""));
    return Boolean(Object.keys(drafts).length || criterion || spare?.text);
  }

  /** The last message. That the marks are ready is checked at each drawing, so it never outlasts the truth. */
  get said() {
    if (!this.message.ready) return this.message.text ?? "";
    if (Object.keys(this.waiting).length) return "";
    if (this.unsaved) return "Nobody is left to mark, but this tab has work that is not saved.";
    if (this.othersUnsaved.length) return `Nobody is left to mark, but there is work that is not saved with ${this.othersUnsaved.join(" and ")}.`;
    return this.message.text;
  }

  /** Puts a question, with its `text` and the `answer` that says yes, and gives whether the marker said it. */
  async agrees(question) {
    const agreed = await new Promise((reply) => {
      this.question = { ...question, reply };
      this.draw();
    });
    this.question = null;
    if (!agreed) this.say("Nothing was changed.");
    return agreed;
  }

  /** What any reply may say of the class as a whole. */
  takeNews(reply) {
    for (const key of ["waiting", "settled", "others", "othersUnsaved", "roster", "items", "handedIn"]) this[key] = reply[key] ?? this[key];
    if (reply.students) this.names = new Map(reply.students);
  }

  /** Take in what any reply may hold, and tell whether it was a success. */
  heard(reply, done = "") {
    this.takeNews(reply);
    const left = (reply.left ?? []).map((each) => `${this.names.get(each.student)}: ${each.why}`);
    const said = [done, reply.said, reply.warning, left.length && `Left out: ${left.join(" ")}`];
    this.say(reply.error ?? said.filter(Boolean).join(" "), Boolean(reply.error || reply.warning || left.length));
    this.message.ready = reply.ready;
    return !reply.error;
  }

  open(folder) {
    return this.inTurn(async () => {
      const reply = await this.ask("open", { folder, roster: "" });
      if (!this.heard(reply)) return;
      Object.assign(this, { folder: reply.folder, assignment: reply.assignment, state: null, list: null });
      this.marker.folder = this.folder;
      this.kept = recall(this.folder, { drafts: {}, undo: [], order: "waiting", form: null, spare: null, ticks: {} });
      for (const draft of Object.values(this.kept.drafts)) if (!draft.clash) draft.problem = "It was typed before this desk was opened.";
      await this.show(this.names.has(this.kept.place?.student) ? this.kept.place : { onward: true });
      if (reply.warning) this.say(reply.warning, true);
    });
  }

  async show(place) {
    const reply = await this.ask("show", { order: this.kept.order, unsaved: this.unsaved, ...place });
    if (this.heard(reply)) this.take(reply);
  }

  take({ state, answer, files, evidence }) {
    Object.assign(this, { state, work: { answer, files, evidence } });
    this.kept.place = { student: state.student, item: state.item };
    const draft = this.kept.drafts[keyOf(state)];
    if (draft?.clash) this.rebase(draft);
  }

  /** A draft that has clashed takes in the comments that have been saved since, so that saving it cannot drop them. */
  rebase(draft) {
    const { comment = "", lines = [], upwards } = this.state, theirs = { comment, lines };
    const turned = draft.choice.upwards !== null && draft.choice.upwards !== upwards;
    draft.choice = { ...draft.choice, ...mergeComments(draft.base, draft.choice, theirs), ...(turned && NO_MARK) };
    draft.base = theirs;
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
    this.moving = true;
    this.draw();
    return this.inTurn(async () => {
      try {
        if (warned || !this.kept.drafts[key]?.problem) await act();
      } finally {
        this.moving = false;
      }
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
    return { key: keyOf(this.state), student, item, name, version };
  }

  get draft() {
    return this.kept.drafts[this.subject.key];
  }

  get choice() {
    const { comment = "", lines = [] } = this.list?.group ? {} : this.state;
    return this.draft?.choice ?? { ...NOTHING, comment, lines };
  }

  /** The ids of the criteria that are shown as chosen. */
  get criteria() {
    return this.choice.criteria ?? (this.list?.group ? [] : this.state.applied ?? []);
  }

  /** A draft keeps the student, item, version and comments that were on the screen when it was begun. */
  edit(changes) {
    const { comment, lines } = this.choice, problem = this.draft?.clash ? this.draft.problem : "";
    const choice = { ...this.choice, ...changes };
    if (this.state.kind === "item" && Object.keys(changes).some((name) => name in NO_MARK)) choice.upwards = this.state.upwards;
    const draft = { ...this.subject, base: { comment, lines }, ...this.draft, choice, problem, action: randomId(), who: this.marker.who };
    this.kept.drafts[draft.key] = draft;
    this.changed();
  }

  /** A key or a click that changes the mark, and is saved at once. */
  apply(changes) {
    if (this.moving) return;
    this.edit(changes);
    this.save();
  }

  toggle(id) {
    const { criteria } = this;
    this.apply({ criteria: criteria.includes(id) ? criteria.filter((other) => other !== id) : [...criteria, id], stands: false });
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
    if (!this.heard(reply, `Saved ${this.called(item)} for ${sent.name}.`)) {
      if (draft) Object.assign(draft, { problem: reply.error, clash: Boolean(reply.clash) });
      if (reply.clash && here) this.take(reply);
      return this.say("");
    }
    this.undoable(`${this.called(item)} for ${sent.name}`, "undo", { action, seen: [seen] });
    if (reply.overtaken) this.say(`${this.called(item)} for ${sent.name} was saved, but has changed again since.`, true);
    if (here && reply.overtaken) this.take(reply);
    else if (here) this.state = reply.state;
    if (draft?.action === action) delete drafts[key];
    else if (draft) {
      // More was typed meanwhile. It builds on what has just been saved, but not on anything that came after that.
      draft.base = { comment: choice.comment, lines };
      if (reply.overtaken) return;
      draft.version = reply.state.version;
      if (draft.choice.mark === choice.mark) draft.choice.mark = null;
    }
  }

  /** The marker has seen what clashed, and wants their own mark in its place. */
  insist() {
    if (this.moving) return;
    Object.assign(this.draft, { version: this.state.version, clash: false, problem: "", action: randomId() });
    this.save();
  }

  discard(key = this.subject.key) {
    delete this.kept.drafts[key];
    this.changed();
  }

  confirm() {
    if (this.moving) return;
    const { key, student, item, name } = this.subject, { work } = this;
    this.save();
    return this.inTurn(async () => {
      // The version may have moved on by the marker's own save. If the view was drawn again, it may be by another's.
      if (this.kept.drafts[key] || !this.state.confirmable || this.subject.key !== key) return;
      if (this.work !== work) return this.say("Nothing was confirmed, since this has just been drawn again.", true);
      await this.forEach("confirm", [{ student, item, version: this.state.version }], {}, `${this.called(item)} for ${name}`);
    });
  }

  /** It can be undone from the start, since a kernel may die half-way through. */
  async forEach(what, members, { action = randomId(), ...more }, title) {
    const seen = members.map(({ student, item, version }) => ({ student, item, version }));
    this.undoable(title ?? `${seen.length} marks`, "undo", { action, seen });
    this.changed();
    const reply = await this.ask(what, { action, seen, ...more }), left = new Set((reply.left ?? []).map(keyOf));
    const taken = seen.filter((member) => !left.has(keyOf(member))), done = taken.length;
    this.undoable(title ?? plural(done, "mark"), "undo", { action, seen: taken });
    if (!reply.lost && (reply.error || !done)) this.kept.undo.pop();
    const verb = what === "confirm" ? "Confirmed" : "Saved";
    if (this.heard(reply, done ? `${verb} ${title ?? `${done} of ${seen.length}`}.` : "")) await this.refresh();
    return !reply.error && done > 0;
  }

  /** The kernel answers with a question if the change would move other students' marks. Gives null if the marker says no. */
  async askAndAgree(what, request, title) {
    let reply = await this.ask(what, request);
    while (reply.question) {
      if (!(await this.agrees({ ...reply.question, text: `${title} ${reply.question.text}` }))) return null;
      reply = await this.ask(what, { ...request, agreed: reply.question.agreed });
    }
    return reply;
  }

  /** `change` and `back` each have a criterion as `old` and `new`, or `upwards`. Gives the reply, or null if it was called off. */
  async changeCriteria(item, change, back, title) {
    const place = { student: this.state.student, item }, doing = change.new?.removed ? "Remove" : "Change";
    const reply = await this.askAndAgree("criteria", { ...place, ...change }, `${doing} ${title}?`);
    if (!reply) return null;
    if (this.heard(reply, `${change.new?.removed ? "Removed" : "Saved"} ${title}.`)) this.undoable(title, "criteria", { ...place, ...back });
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
      const { seen } = last.request, marks = plural(seen?.length ?? 0, "mark");
      if (seen?.length > 1 && !(await this.agrees({ text: `This takes back the ${marks} that you gave together.`, answer: `Undo ${marks}` }))) return;
      // A change of criteria is asked about unless it moves only the mark on the screen, wherever the change was made.
      const request = seen ? last.request : { ...last.request, student: this.state.student };
      const reply = await this.askAndAgree(last.what, request, `Undo the change to ${last.title}?`);
      if (!reply) return;
      if (!reply.error || reply.clash) this.kept.undo.pop();
      if (!this.heard(reply, seen && reply.left?.length === seen.length ? "" : `Undid ${last.title}.`)) return;
      this.list = null;
      await this.refresh(seen?.length === 1 ? { student: seen[0].student, item: seen[0].item } : undefined);
    });
  }

  /** Keeps this tab's place from other markers, hears of the class, and finds a kernel that has gone without a word. */
  async beat() {
    if (!this.state || this.link.pending.size || this.moving) return;
    const { place, order } = this.kept, reply = await this.ask("here", { ...place, order, unsaved: this.unsaved });
    if (reply.error || place !== this.kept.place) return;
    this.takeNews(reply);
    this.draw();
  }
}
