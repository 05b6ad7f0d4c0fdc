// The student's running program: what it prints, a line to type on, and Stop.

const CONSOLE = `
  <div class="dk-command">
    <code></code><input name="arguments" aria-label="Arguments" placeholder="arguments, if it takes any" spellcheck="false" autocomplete="off">
    <button type="button" name="end" title="For a program that reads until its input ends (Ctrl+D)">End input</button>
    <button type="button" name="halt">Stop</button>
    <button type="button" name="again">Run again</button>
    <button type="button" name="close">Close</button>
  </div>
  <div class="dk-screen" tabindex="0" role="log" aria-label="What your program prints"><span></span><input aria-label="Type to your program" spellcheck="false" autocomplete="off"></div>
  <p class="dk-ending" role="status"></p>`;
const IN_A_TRACEBACK = /File "(?<file>[^"\n]+)", line (?<line>\d+)/g;

/** Fills `box`, and gives the functions that draw it anew and that start a part's program. `ask` sends a message once the files are saved. */
function programConsole(panel, box, model, ask) {
  box.innerHTML = CONSOLE;
  const [controls, screen, ending] = box.children;
  const [command, words, end, halt, again, close] = controls.children, [printed, typed] = screen.children;
  let shownRun, wantsKeyboard = false;

  async function run(part) {
    wantsKeyboard = true;
    await ask({ run: part, arguments: model.get("program").part === part ? words.value : "" });
    panel.scrollIntoView({ block: "start", behavior: "smooth" });
  }

  again.onclick = () => run(model.get("program").part);
  onEnter(words, again.onclick);
  end.onclick = () => model.send({ program: "end input" });
  halt.onclick = () => model.send({ program: "stop" });
  close.onclick = () => model.send({ program: "close" });
  screen.onclick = (event) => {
    if (event.target.role !== "link" && getSelection().isCollapsed) typed.focus({ preventScroll: true });
  };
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

  function draw() {
    const program = model.get("program"), running = Boolean(program.part) && !program.ending;
    const hadFocus = box.contains(document.activeElement), starts = program.number !== shownRun;
    // Somebody who has scrolled up to read is left there.
    const follows = starts || screen.scrollHeight - screen.scrollTop - screen.clientHeight < 30;
    shownRun = program.number;
    box.hidden = !program.part;
    if (box.hidden) return;
    command.textContent = `python ${program.file}`;
    if (starts) [words.value, typed.value] = [program.arguments, ""];
    printed.textContent = program.screen;
    markPlaces(printed, IN_A_TRACEBACK);
    linkPlaces(panel, printed, program.files);
    for (const control of [end, halt, typed]) control.hidden = !running;
    for (const control of [again, close]) control.hidden = running;
    screen.hidden = !running && !program.screen;
    ending.textContent = program.ending || "It is running. If it asks for something, type your answer and press Enter.";
    if (follows) screen.scrollTop = screen.scrollHeight;
    if (starts && wantsKeyboard) {
      wantsKeyboard = false;
      typed.focus({ preventScroll: true });
    }
    // Otherwise the keys that are typed next would be the notebook's shortcuts, which can delete a cell.
    if (!running && hadFocus && document.activeElement !== words) (screen.hidden ? again : screen).focus({ preventScroll: true });
  }

  return { draw, run };
}
