// A JupyterLab extension that runs the start page's panel cell whenever the page has a kernel and no live panel: when it is
// opened or reloaded, and after the kernel restarts. It imports nothing, so it needs no build.
// Browsers keep an extension's files for ever, so give this file a new number whenever you change it.
(() => {
  // Opening a notebook must not run somebody else's code, so only this one call is run, and only in the course's own start page.
  const START_PAGE = /^start-here[^/]*\.ipynb$/;
  const PANEL_CELL = /^from autograder import check_panel\s+check_panel\("[\w.-]+"\)\s*$/;

  function keepPanelsAlive(page) {
    const session = page.sessionContext;
    const sources = () => JSON.stringify(page.content.widgets.map((cell) => cell.model.sharedModel.getSource()));
    let hasRun = false, savedSources;

    async function runOnce() {
      const kernel = session.session?.kernel;
      if (hasRun || !page.context.isReady || kernel?.connectionStatus !== "connected" || kernel.status !== "idle") return;
      hasRun = true;
      for (const cell of page.content.widgets) {
        if (cell.model.type === "code" && PANEL_CELL.test(cell.model.sharedModel.getSource())) await cell.constructor.execute(cell, session);
      }
      // The student has changed nothing, so they should not be asked to save, nor two tabs save over each other.
      if (sources() === savedSources) page.context.model.dirty = false;
    }

    page.context.ready.then(() => (savedSources = sources()));
    page.context.saveState.connect((_, state) => state === "completed" && (savedSources = sources()));
    session.kernelChanged.connect(() => (hasRun = false));
    session.statusChanged.connect((_, status) => {
      if (status.endsWith("restarting")) hasRun = false;
      runOnce();
    });
    session.connectionStatusChanged.connect(runOnce);
    Promise.all([page.context.ready, session.ready]).then(runOnce);
  }

  function activate(app) {
    app.docRegistry.addWidgetExtension("Notebook", {
      createNew(page, context) {
        if (START_PAGE.test(context.path)) keepPanelsAlive(page);
      },
    });
  }

  // This is the form in which JupyterLab loads a prebuilt extension.
  const plugin = { id: "deckmark:start-page", autoStart: true, activate };
  globalThis._JUPYTERLAB ??= {};
  globalThis._JUPYTERLAB.deckmark = { init() {}, get: async () => () => ({ __esModule: true, default: plugin }) };
})();
