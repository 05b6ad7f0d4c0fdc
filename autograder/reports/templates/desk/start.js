// The saved output of the one cell in the notebook that `autograder desk` opens. It runs that cell.
globalThis.jupyterapp?.restored.then(async () => {
  const { shell, commands } = jupyterapp;
  const panel = [...shell.widgets("main")].find((each) => each.context?.path === "desk.ipynb");
  const { model, sessionContext } = panel.context;
  await sessionContext.ready;
  // Nothing in this notebook is worth saving, and two tabs would each save over the other's.
  const forget = () => queueMicrotask(() => (model.dirty = false));
  model.stateChanged.connect(forget);
  forget();
  shell.collapseLeft();
  shell.activateById(panel.id);
  await commands.execute("notebook:run-all-cells");
  if (panel.content.model.cells.get(0).outputs.get(0)?.type === "error") return;
  panel.toolbar.hide();
  panel.addClass("deckmark-alone");
});
