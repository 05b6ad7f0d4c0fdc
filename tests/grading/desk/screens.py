"""The desk's own JavaScript in a browser, with no Jupyter. The test carries each message to the real server.

So the test decides how long a message is on its way, and whether it arrives at all.
"""

import json
from collections import deque

from autograder.grading.desk.server import serve
from autograder.reports.pages import render

# The browser is handed this page, and asks no server for it.
ADDRESS = "http://desk.invalid/"
PAGE = """<!doctype html><meta charset="utf-8"><style>%(css)s</style><div id="here"></div>
<script>
  // The desk's slow timers go off only when the test says so.
  const slow = new Map(), quickTimeout = setTimeout, quickClear = clearTimeout;
  let timers = 1e6;
  const later = (run, again) => (slow.set(++timers, { run, again }), timers);
  setTimeout = (run, wait = 0) => (wait < 1000 ? quickTimeout(run, wait) : later(run, false));
  setInterval = (run) => later(run, true);
  clearTimeout = clearInterval = (id) => slow.delete(id) || quickClear(id);
  function passTime() {
    for (const [id, { run, again }] of [...slow]) if (again || slow.delete(id)) run();
  }
  const outbox = [], listeners = {}, traits = %(traits)s;
  const model = {
    get: (name) => traits[name],
    on: (name, listener) => (listeners[name] = listener),
    send: (message) => outbox.push(JSON.stringify(message)),
  };
</script>
<script type="module">
  const desk = await import("./desk.js");
  desk.default.render({ model, el: document.getElementById("here") });
  window.rendered = true;
</script>"""
# All that the marker can see. Nothing here reads the desk's own variables.
LOOK = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)].filter((e) => e.checkVisibility());
  const text = (selector) => all(selector)[0]?.innerText ?? "";
  return {
    sent: outbox.splice(0),
    busy: document.querySelector(".deckmark-desk").ariaBusy === "true" || !all(".dk-way").length,
    student: text(".dk-student h2").split(",")[0],
    item: text(".dk-head b"),
    answer: text(".dk-answer p"),
    pressed: all(".dk-criterion > [aria-pressed=true] > span").map((e) => e.innerText),
    mark: all(".dk-typed .dk-mark")[0]?.value ?? "",
    comments: all(".dk-typed textarea, .dk-line-comment textarea").map((e) => e.value).join(" "),
    ticks: Object.fromEntries(all(".dk-member > input").map((e) => [e.ariaLabel.split(",")[0], e.checked])),
    buttons: all("button").map((e) => e.ariaLabel ?? e.firstChild?.textContent ?? ""),
    question: text("dialog p"),
    message: text(".dk-message"),
    keysOff: all(".dk-spare").length > 0,
  };
}"""
# Playwright's own click first waits for several frames, which would be most of a run's time.
CLICK = """async (name) => {
  // No hand is quicker than a timer with no delay, and the desk shows some buttons on such a timer.
  await new Promise((done) => setTimeout(done));
  const dialog = document.querySelector("dialog[open]");
  const button = [...(dialog ?? document).querySelectorAll("button")]
    .find((e) => e.checkVisibility() && (e.ariaLabel ?? e.innerText).includes(name));
  const closed = dialog && new Promise((done) => dialog.addEventListener("close", done));
  button.focus();
  button.dispatchEvent(new MouseEvent("click", { bubbles: true, detail: 1 }));
  await closed;
}"""


class Screen:
    """One marker's tab. `seen` is what it showed after the last thing that happened to it."""

    def __init__(self, context, folder, who):
        self.who, self.page = who, context.new_page()
        self.root = self.page.locator(".deckmark-desk")
        self.requests, self.replies = deque(), deque()
        traits = json.dumps({"folder": str(folder), "who": who})
        html = PAGE % {"css": render("desk/desk.css"), "traits": traits}
        script = render("desk/desk.js")
        self.page.route(ADDRESS, lambda route: route.fulfill(body=html, content_type="text/html"))
        self.page.route(
            "**/desk.js", lambda route: route.fulfill(body=script, content_type="text/javascript")
        )
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.reload()

    def reload(self):
        """Requests that have left still reach the server, but their replies find nobody waiting."""
        self.page.goto(ADDRESS)
        self.page.wait_for_function("window.rendered")
        self.look()

    def look(self):
        self.seen = self.page.evaluate(LOOK)
        self.requests += map(json.loads, self.seen["sent"])
        return self.seen

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        return self.look()

    def type(self, text):
        self.page.keyboard.type(text)
        return self.look()

    def click(self, name):
        """The first button whose name has `name` in it."""
        self.page.evaluate(CLICK, name)
        return self.look()

    def pass_time(self):
        self.page.evaluate("passTime()")
        return self.look()

    def serve_one(self):
        message = self.requests.popleft()
        self.replies.append({"id": message["id"], "reply": serve(message["request"])})

    def deliver_one(self):
        reply = json.dumps(self.replies.popleft())
        self.page.evaluate("reply => listeners['msg:custom'](JSON.parse(reply))", reply)
        return self.look()

    def settle(self):
        """Carry messages until there are no more."""
        self.look()
        while self.requests or self.replies:
            self.deliver_one() if self.replies else self.serve_one()
        return self.seen

    def do(self, *keys):
        """Press each key once the one before has had its whole effect."""
        for key in keys:
            self.press(key)
            self.settle()
        return self.seen

    def choose(self, name):
        self.click(name)
        return self.settle()

    def go_to(self, student):
        self.root.get_by_label("Student", exact=True).select_option(student)
        return self.settle()

    def text(self):
        return self.root.inner_text()
