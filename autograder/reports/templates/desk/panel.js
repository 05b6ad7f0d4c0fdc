// The right-hand side: criteria, a typed mark, the comment, and whether all that is saved.

function markingPanel(session) {
  const field = (tag, name, properties) => h(tag, { ...properties, oninput: ({ target }) => session.edit({ [name]: target.value }) });
  const mark = field("input.dk-mark", "mark", { inputMode: "decimal", autocomplete: "off", onfocus: () => mark.select() });
  const comment = field("textarea", "comment", { ariaLabel: "Comment", placeholder: "Comment, for the student", rows: 2 });
  const why = field("input", "why", { ariaLabel: "Note for staff", placeholder: "Note, for staff only" });
  const [head, trouble, rows, outOf, actions, history] = ["head", "trouble", "criteria", "out-of", "actions", "history"].map((name) => h(`div.dk-${name}`));
  const form = criterionForm(session), markLabel = h("span");
  const typed = h("div.dk-typed", {}, h("label", {}, markLabel, mark), outOf, comment, why);
  // Going from the mark to its comment is one piece of work, so only leaving them all saves.
  typed.addEventListener("focusout", (event) => document.hasFocus() && !typed.contains(event.relatedTarget) && session.save());
  const element = h("section.dk-panel", { ariaLabel: "Marking" }, head, trouble, rows, form.element, typed, actions, history);

  // The members of a group all have the same marks from the grader and the plain run, or none.
  const graded = () => session.list?.group?.members[0] ?? session.state;
  // With no criterion the mark is 0 where they count up. The key 0 never gives any other mark.
  const fromZero = () => !graded().automatic && session.state.upwards;
  const earning = () => session.state.criteria.filter((each) => each.number && each.marks > 0).map((each) => each.id);
  const stand = () => session.apply({ stands: true, criteria: [], mark: null });
  const none = () => fromZero() && stand();
  const plainScore = () => graded().plainScore;
  const takePlain = () => plainScore() && session.apply({ stands: false, criteria: [], mark: "plain" });

  function full() {
    if (session.state.kind !== "item") return;
    if (!fromZero()) stand();
    else if (earning().length) session.apply({ stands: false, criteria: earning(), mark: "" });
  }

  function pick(number) {
    const criterion = session.state.criteria?.find((each) => each.number === number);
    if (criterion) session.toggle(criterion.id);
  }

  function row(key, marks, text, on, onclick, ...more) {
    const tone = marks.startsWith("+") ? ".good" : marks.startsWith("−") ? ".bad" : "";
    return h("div.dk-criterion", {},
      h("button", { type: "button", ariaPressed: on, onclick }, h("kbd", {}, `${key}`.length === 1 && `${key}`), h(`b${tone}`, {}, marks), h("span", {}, text)),
      ...more);
  }

  const link = (text, ariaLabel, onclick) => Object.assign(button(text, onclick, "", ".dk-plain"), { ariaLabel });

  function criteriaRows(state, choice, group) {
    const plain = !state.handedIn && !group ? "No marks" : graded().automatic ? "The grader's mark stands" : state.upwards ? "None of these is met" : "Full marks";
    const stands = choice.stands || (!group && !session.draft && state.marked && !state.applied.length && !state.adjustment);
    const change = (upwards) => session.moving
      || session.inTurn(() => session.changeCriteria(state.item, { upwards }, { upwards: !upwards }, "the way of counting"));
    const isPlain = choice.mark === "plain" || (!group && !session.draft && state.isPlain);
    const undecided = !group && state.plainScore && !state.marked;
    return [
      undecided ? row("K", state.start, plain, stands, () => session.confirm()) : row(fromZero() ? 0 : "=", group ? "" : state.start, plain, stands, stand),
      plainScore() && row("P", plainScore(), "The plain run's mark", isPlain, takePlain),
      state.criteria.map((criterion) => row(criterion.number, criterion.shown, criterion.text, session.criteria.includes(criterion.id),
        () => session.toggle(criterion.id),
        criterion.number && link("Who", `Who has ${criterion.text}`, () => session.leave(() => listHolders(session, criterion))),
        criterion.number && link("Edit", `Edit ${criterion.text}`, () => form.open(criterion)))),
      fromZero() && earning().length > 1 && row("=", "", "All are met", false, full),
      !group && state.adjustment && !state.isPlain && row(null, state.adjustment, "Typed adjustment", choice.mark !== "", () => session.apply({ mark: "" })),
      h("div.dk-row", {}, button("Add a criterion", () => form.open(), "A", ".dk-plain"),
        !state.automatic && button(state.upwards ? "Count down instead" : "Count up instead", () => change(!state.upwards), "", ".dk-plain.dk-end")),
    ];
  }

  /** All that is stored for the item, for a marker whose own save has clashed with it. */
  function asStored(state) {
    if (state.kind !== "item") return state.history.slice(0, 1);
    const applied = state.criteria.filter((criterion) => state.applied.includes(criterion.id));
    const comments = [state.comment && `Comment: ${state.comment}`, ...state.lines.map(({ place, text }) => `On ${place}: ${text}`)].filter(Boolean);
    return [`It now has ${state.score || "no mark"}.`, ...applied.map(({ shown, text }) => `${shown} ${text}`), ...state.needs, ...comments,
      comments.length && "If you save yours, these comments are kept too."].filter(Boolean);
  }

  function troubleBox(state, draft) {
    if (!draft?.problem) return [!session.list && state.needs.map((text) => h("p.dk-note", {}, text))];
    const again = draft.clash ? button("Save mine instead", () => session.insist()) : !draft.group && button("Try again", () => session.save());
    return [h("div.dk-note.dk-alarm", { role: "alert" },
      h("p", {}, h("b", {}, "Not saved. "), draft.problem),
      draft.clash && asStored(state).map((text) => h("p.lines", {}, text)),
      h("div.dk-row", {}, again, button(draft.clash ? "Keep theirs" : "Discard", () => session.discard())))];
  }

  function draw() {
    const { state, choice, draft, list } = session, group = list?.group, item = state.kind === "item";
    const ticked = group?.members.filter((each) => each.ticked).length;
    const saving = draft && !draft.problem && session.saving === draft;
    const [status, tone] = saving ? ["Saving…", "quiet"] : draft ? ["Not saved", "warn"] : group ? ["", "quiet"]
      : state.marked ? ["Saved ✓", "good"] : state.waits ? ["Waiting", "quiet"] : [state.history.length ? "Saved ✓" : "", "good"];
    const score = group ? plural(ticked, "student") : item ? `${state.score || "–"} / ${state.max}` : "";
    update(head, [state.item, session.title(state.item), score, status], () =>
      [h("b", { title: session.tip(state.item) }, session.title(state.item)), h(`span.dk-saved.${tone}`, {}, status), h("span.dk-score", {}, score)]);
    update(trouble, [state, draft?.problem, draft?.clash, Boolean(list)], () => troubleBox(state, draft));
    update(rows, [state, session.criteria, choice.stands, choice.mark === "", choice.mark === "plain", Boolean(draft), group?.key], () => (item ? criteriaRows(state, choice, group) : []));
    [typed.hidden, comment.hidden] = [state.kind === "other", !item];
    markLabel.textContent = item ? "Mark" : "Days late";
    outOf.textContent = item ? `of ${state.max}` : "";
    setValue(mark, choice.mark ?? (group ? "" : state.score));
    setValue(comment, choice.comment);
    setValue(why, choice.why);
    update(actions, [state.confirmable, state.marked, state.kind, ticked], () => (group
      ? [button(`Apply to ${plural(ticked, "student")}`, () => markGroup(session), "K", ".dk-main")]
      : [state.confirmable && button("Confirm as it is", () => session.confirm(), "K"),
        state.marked && button("Withdraw the mark", () => session.apply({ criteria: [], mark: "", stands: false }), "", ".dk-plain")]));
    const past = [...(group ? [] : state.history), ...(state.changes ?? [])];
    update(history, past, () => [past.length && h("details", {}, h("summary", {}, `History (${past.length})`), past.map((text) => h("p", {}, text)))]);
    form.draw();
  }

  return { element, draw, full, none, takePlain, pick, mark, comment, form };
}

/** Adds a criterion or changes one. What is typed in it is kept like a draft, with the item that it is for. */
function criterionForm(session) {
  const field = (name, properties) => h("input", { ...properties, oninput: ({ target }) => {
    session.kept.form.new[name] = target.value;
    session.changed();
  } });
  const marks = field("marks", { ariaLabel: "Criterion's marks", placeholder: "-1", className: "dk-mark" });
  const text = field("text", { ariaLabel: "Criterion", placeholder: "The reason, as students will read it" });
  const [about, remove] = [h("p"), button("Remove", () => submit(true), "", ".dk-plain.dk-end")];
  const element = h("div.dk-form", {}, h("div.dk-row", {}, marks, text), about,
    h("div.dk-row", {}, button("Save criterion", () => submit(), "", ".dk-main"), button("Cancel", close), remove));
  element.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing || event.target.matches("button")) return;
    event.stopPropagation();
    if (text.value.trim()) submit();
    else text.focus();
  };

  function open(criterion) {
    const { form } = session.kept, old = criterion && { id: criterion.id, text: criterion.text, marks: criterion.marks };
    if (session.state.kind !== "item") return false;
    // What has been typed is first saved or cancelled.
    if (!form || form.new.text === (form.old?.text ?? "")) {
      session.kept.form = { item: session.state.item, old, new: { id: randomId(), text: "", marks: "", ...old } };
    }
    session.changed();
    return focusOn(marks);
  }

  function close() {
    session.kept.form = null;
    session.changed();
  }

  function submit(removed = false) {
    const { form } = session.kept;
    session.inTurn(async () => {
      if (session.kept.form !== form) return;
      const now = { ...(removed ? form.old : form.new), removed }, back = { old: now, new: form.old ?? { ...now, removed: true } };
      const reply = await session.changeCriteria(form.item, { old: form.old, new: now }, back, `the criterion “${now.text}”`);
      if (!reply) return;
      if (!reply.error) return (session.kept.form = null);
      form.problem = reply.error;
      if (!reply.clash || !form.old || session.state.item !== form.item) return;
      // The list now shows the other's version, so saving again replaces that one.
      const theirs = session.state.criteria.find((each) => each.id === now.id);
      form.old = theirs ? { id: theirs.id, text: theirs.text, marks: theirs.marks } : { ...form.old, removed: true };
    });
  }

  function draw() {
    const { form } = session.kept;
    element.hidden = !form;
    if (!form) return;
    setValue(marks, form.new.marks);
    setValue(text, form.new.text);
    remove.hidden = !form.old;
    about.className = form.problem ? "bad" : "quiet";
    about.textContent = form.problem ?? (form.old ? `The change reaches everyone who has it in ${session.called(form.item)}.`
      : `For ${session.called(form.item)}. -1 takes a mark off, and 1 adds one.`);
  }

  return { element, open, draw };
}
