// The student's running program: what it prints, a line to type on, and Stop.

const CONSOLE = `
  <form class="dk-command">
    <code></code><input name="arguments" aria-label="Arguments" placeholder="arguments, if it takes any" spellcheck="false" autocomplete="off">
    <button type="button" name="end" title="For a program that reads until its input ends (Ctrl+D)">End input</button>
    <button type="button" name="halt">Stop</button>
    <button name="again">Run again</button>
    <button type="button" name="close">Close</button>
  </form>
  <div class="dk-screen" tabindex="0" role="log" aria-label="What your program prints"><span></span><input aria-label="Type to your program" spellcheck="false" autocomplete="off"></div>
  <p class="dk-ending" role="status"></p>`;
const IN_A_TRACEBACK = /File "(?<file>[^"\n]+)", line (?<line>\d+)/g;

/** Fills `box`, and gives the function that draws it anew. `run(part, arguments)` starts a program. */
function programConsole(panel, box, model, run) {
  box.innerHTML = CONSOLE;
  const form = box.querySelector("form"), screen = box.querySelector(".dk-screen");
  const [printed, typed] = screen.children, { end, halt, again, close, arguments: words } = form.elements;
  let wasRunning = false;

  form.onsubmit = (event) => {
    event.preventDefault();
    run(model.get("program").part, words.value);
  };
  end.onclick = () => model.send({ program: "end input" });
  halt.onclick = () => model.send({ program: "stop" });
  close.onclick = () => model.send({ program: "close" });
  screen.onclick = (event) => event.target.role !== "link" && getSelection().isCollapsed && typed.focus({ preventScroll: true });
  typed.onkeydown = (event) => {
    if (event.key === "Enter" && !event.isComposing) {
      model.send({ type: typed.value });
      typed.value = "";
      screen.scrollTop = screen.scrollHeight;
    } else if (event.ctrlKey && event.key === "d") {
      event.preventDefault();
      end.click();
    } else if (event.ctrlKey && event.key === "c" && !typed.value) halt.click();
  };

  return function draw() {
    const program = model.get("program"), running = Boolean(program.part) && !program.ending;
    const hadFocus = box.contains(document.activeElement), starts = running && !wasRunning;
    // Somebody who has scrolled up to read is left there.
    const follows = starts || screen.scrollHeight - screen.scrollTop - screen.clientHeight < 30;
    wasRunning = running;
    box.hidden = !program.part;
    if (box.hidden) return;
    form.querySelector("code").textContent = `python ${program.file}`;
    if (starts || !words.value) words.value = program.arguments;
    printed.textContent = program.screen;
    markPlaces(printed, IN_A_TRACEBACK);
    linkPlaces(panel, printed, program.files);
    for (const control of [end, halt, typed]) control.hidden = !running;
    for (const control of [again, close]) control.hidden = running;
    screen.hidden = !running && !program.screen;
    box.querySelector(".dk-ending").textContent = program.ending || "It is running. If it asks for something, type your answer and press Enter.";
    if (follows) screen.scrollTop = screen.scrollHeight;
    if (starts && panel.contains(document.activeElement)) {
      typed.value = "";
      typed.focus({ preventScroll: true });
    }
    if (!running && hadFocus && document.activeElement !== words) screen.focus({ preventScroll: true });
  };
}
