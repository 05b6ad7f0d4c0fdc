{% include "replay.js" %}

const CONTROLS = `
  <div class="dk-controls">
    <button type="button" class="dk-main" name="check">Check my work</button>
    <button type="button" name="pack">Pack</button>
    <label>File <input name="path" placeholder="the usual one" spellcheck="false"></label>
  </div>
  <div class="dk-busy" hidden>
    <progress aria-label="Items tested"></progress><span></span><button type="button" name="stop">Stop</button>
  </div>
  <p class="dk-silent warn" role="alert" hidden>The kernel does not answer. Wait if a cell is running; otherwise run this cell again.</p>
  <div class="dk-report" aria-live="polite"></div>`;
const PATIENCE = 5000;

// `autograder lab` exposes JupyterLab. Without it, what is checked is what the student last saved.
async function saveOpenFiles() {
  const open = new Set([...(globalThis.jupyterapp?.shell.widgets("main") ?? [])].map((each) => each.context));
  // Only those with edits: another editor may have changed the rest. If one fails, JupyterLab says why.
  await Promise.allSettled([...open].filter((file) => file?.model?.dirty).map((file) => file.save()));
}

function render({ model, el }) {
  el.classList.add("deckmark");
  el.dataset.lmSuppressShortcuts = "true";
  el.innerHTML = CONTROLS;
  const [busy, silent, report, path] = [".dk-busy", ".dk-silent", ".dk-report", "input"].map((each) => el.querySelector(each));
  const named = (name) => el.querySelector(`button[name=${name}]`);
  let timer, address;
  path.value = model.get("path");

  async function press(button) {
    if (button !== "stop") await saveOpenFiles();
    clearTimeout(timer);
    if (!model.get("progress").length) timer = setTimeout(() => (silent.hidden = false), PATIENCE);
    model.send({ button, path: path.value });
  }

  function showProgress() {
    const [text, done, total] = model.get("progress");
    clearTimeout(timer);
    if (!text && busy.contains(document.activeElement)) named("check").focus();
    Object.assign(busy.querySelector("progress"), { max: total ?? 1, value: done ?? 0 });
    busy.querySelector("span").textContent = `${text}…`;
    [busy.hidden, silent.hidden, report.inert] = [!text, true, Boolean(text)];
    for (const name of ["check", "pack"]) named(name).ariaDisabled = Boolean(text);
  }

  function offerDownload() {
    const link = report.querySelector("a[download]"), bytes = model.get("handin");
    URL.revokeObjectURL(address);
    if (link && bytes?.byteLength) link.href = address = URL.createObjectURL(new Blob([bytes], { type: "application/zip" }));
  }

  function showReport() {
    report.innerHTML = model.get("report");
    activateReplays(report);
    offerDownload();
  }

  for (const name of ["check", "pack", "stop"]) named(name).onclick = () => press(name);
  path.onkeydown = (event) => event.key === "Enter" && press("check");
  model.on("change:progress", showProgress);
  model.on("change:report", () => {
    showReport();
    // The report is below the buttons, and so mostly off the screen. Somebody who has moved on is left there.
    if (el.contains(document.activeElement)) el.scrollIntoView({ block: "start", behavior: "smooth" });
  });
  model.on("change:handin", offerDownload);
  showProgress();
  showReport();
  return () => URL.revokeObjectURL(address);
}

export default { render };
