// Many students at once: groups with the same mistake, confirmation in bulk, and who has a criterion.
// The first two act on what is listed, as it was listed.

const EXAMPLES = 3, MOST_EXAMPLES = 8;

/** The tab remembers each tick that the marker changes. One that they took off stays off; one that they put on lasts until that mark changes. */
function withTicks(session, listKey, members, tickedAtFirst) {
  return members.map((member) => {
    const tickKey = JSON.stringify([listKey, member.student, member.item]), kept = session.kept.ticks[tickKey];
    return { ...member, tickKey, ticked: kept === undefined ? tickedAtFirst(member) : kept === member.version };
  });
}

async function listGroups(session) {
  const reply = await session.ask("groups", { item: session.state.item });
  if (reply.error) return session.heard(reply);
  for (const group of reply.groups) group.members = withTicks(session, group.key, group.members, (member) => !member.marked);
  session.list = { groups: reply.groups };
}

async function listProvisional(session) {
  const reply = await session.ask("provisional");
  if (session.heard(reply)) session.list = { provisional: withTicks(session, "provisional", reply.members, () => true) };
}

async function listHolders(session, criterion) {
  const reply = await session.ask("holders", { item: session.state.item, criterion: criterion.id });
  if (session.heard(reply)) session.list = { criterion, holders: reply.members };
}

function markGroup(session) {
  const { list, draft } = session, members = list.group.members.filter((member) => member.ticked);
  return session.leave(async () => {
    const { criteria, mark, stands, comment } = draft?.choice ?? NOTHING;
    if (!members.length) return session.say("Tick the students who belong in the group.", true);
    if (!(criteria?.length || mark?.trim() || stands || comment.trim())) return session.say("Choose a criterion, or type a mark or a comment.", true);
    const choice = { ...draft.choice, mark: mark?.trim() || null };
    if (!(await session.forEach("markgroup", members, { action: draft.action, choice }))) return;
    if (session.kept.drafts[draft.key] === draft) delete session.kept.drafts[draft.key];
    await listGroups(session);
  });
}

function listPane(session) {
  const element = h("section.dk-list", { tabIndex: -1 });
  const turnTo = (list) => () => {
    if (session.moving) return;
    session.list = list;
    session.changed();
  };
  const title = (text, back, ...more) => h("div.dk-row", {}, button("◀ Back", back, "Esc"), h("h2", {}, text), ...more);
  let shown, confirm;

  function tickBox(members, ariaLabel) {
    return h("input", { type: "checkbox", ariaLabel, members, onchange: ({ target }) => {
      for (const member of members) {
        member.ticked = target.checked;
        session.kept.ticks[member.tickKey] = member.ticked && member.version;
      }
      session.changed();
    } });
  }

  function memberRow(member, open, about) {
    const { student, item, name } = member, example = h("div");
    const details = h("details", {}, h("summary", {}, h("b", {}, name), h("span.quiet", {}, about)), example);
    details.ontoggle = async () => {
      if (example.hasChildNodes()) return;
      const { html, error } = await session.ask("example", { student, item });
      Object.assign(example, error ? { textContent: error } : { innerHTML: html });
      activateReplays(example);
    };
    details.open = open;
    const visit = Object.assign(button("Open", () => session.go({ student, item }), "", ".dk-plain"), { ariaLabel: `Open ${name}` });
    return h("div.dk-member", {}, member.tickKey && tickBox([member], `${name}, ${session.called(item)}`), details, visit);
  }

  function groupList({ groups }) {
    const rows = groups.map((group, at) => {
      const unmarked = group.members.filter((each) => !each.marked).length;
      const here = group.members.some((each) => each.student === session.state.student);
      return h("button.dk-group", { type: "button", onclick: turnTo({ groups, group }) }, h("kbd", {}, at < 9 && `${at + 1}`),
        h("b", {}, plural(group.members.length, "student")), h("span", {}, group.title, here && h("span.quiet", {}, ` (with ${session.state.name})`)),
        h("span.quiet", {}, unmarked ? `${unmarked} not marked by staff` : "all marked"));
    });
    return [title(`Groups for ${session.title(session.state.item)}`, back), rows,
      !rows.length && h("p.quiet", {}, "No two students have the same answer, or fail the same tests.")];
  }

  function groupMembers({ group }) {
    const about = ({ marked, score, max }) => `${score || "–"} / ${max}${marked ? ", already marked by staff" : ""}`;
    const kinds = [...Map.groupBy(group.members, (each) => each.symptom)];
    // One of each symptom, so that a different mistake does not hide behind the commonest.
    const examples = new Set(kinds.slice(0, MOST_EXAMPLES).map(([, members]) => members[0]));
    for (const member of group.members) if (examples.size < EXAMPLES) examples.add(member);
    return [title(group.title, back), h("p.quiet", {}, "Open any to see their work, and untick those who do not belong."),
      ...kinds.map(([symptom, members]) => [
        h("label.dk-kind", {}, tickBox(members, `All: ${symptom}`), h("b", {}, plural(members.length, "student")), symptom),
        ...members.map((member) => memberRow(member, examples.has(member), about(member)))])];
  }

  function provisionalList(list) {
    confirm = button("", () => {
      const members = list.provisional.filter((member) => member.ticked);
      if (!members.length) return;
      session.leave(async () => {
        await session.forEach("confirm", members, {});
        session.list = null;
      });
    }, "", ".dk-main");
    const some = list.provisional.length;
    return [title("Provisional marks", back), h("p.quiet", {}, some ? "Any that changes before you confirm it is left out." : "There are none."),
      some && h("p", {}, confirm), list.provisional.map((each) => memberRow(each, false, `${session.called(each.item)}: ${each.score} / ${each.max}`))];
  }

  function holderList({ criterion, holders }) {
    return [title(`${criterion.shown} ${criterion.text}: ${plural(holders.length, "student")}`, back),
      !holders.length && h("p.quiet", {}, "Nobody has this criterion."),
      holders.map((member) => memberRow(member, false, `${member.score} / ${member.max}`))];
  }

  function viewOf(list) {
    if (list.holders) return holderList(list);
    if (list.provisional) return provisionalList(list);
    return list.group ? groupMembers(list) : groupList(list);
  }

  function back() {
    if (session.list) turnTo(session.list.group ? { groups: session.list.groups } : null)();
  }

  function draw() {
    const { list } = session;
    if (list !== shown) {
      fill(element, ...viewOf((shown = list)));
      element.scrollTop = 0;
    }
    for (const box of element.querySelectorAll(".dk-kind > input, .dk-member > input")) {
      box.checked = box.members.every((each) => each.ticked);
      box.indeterminate = !box.checked && box.members.some((each) => each.ticked);
    }
    if (list.provisional) confirm.textContent = `Confirm ${plural(list.provisional.filter((each) => each.ticked).length, "mark")}`;
  }

  const choose = (number) => element.querySelectorAll(".dk-group")[number - 1]?.click();
  return { element, draw, back, choose };
}
