// Asking the kernel, and knowing when it will not answer. Every request can safely be sent twice.

const PATIENCE = 2500;
const LONGEST_WAIT = 20000;
const GONE = ["starting", "restarting", "autorestarting", "terminating", "dead"];

function randomId() {
  return Array.from(crypto.getRandomValues(new Uint32Array(3)), (each) => each.toString(36)).join("");
}

class Link {
  /** `changed` is called when `health` becomes "well", "silent" or "dead". */
  constructor(model, changed) {
    Object.assign(this, { model, changed, pending: new Map(), health: "well" });
    // Replies go to every tab that shows this widget, and each takes only its own.
    model.on("msg:custom", ({ id, reply }) => this.settle(id, reply));
    model.on("comm:close", () => this.die());
    // JupyterLab tells of its kernel at once. Elsewhere, silence does.
    const kernel = (this.kernel = model.widget_manager?.kernel);
    kernel?.statusChanged?.connect((_, status) => GONE.includes(status) && this.die());
    kernel?.disposed?.connect(() => this.die());
    kernel?.connectionStatusChanged?.connect((_, status) => {
      if (status !== "connected") return this.become("silent");
      if (!this.pending.size) this.become("well");
      for (const [id, { request }] of this.pending) model.send({ id, request });
    });
  }

  ask(request) {
    return new Promise((resolve) => {
      const id = randomId();
      this.pending.set(id, { request, resolve });
      if (this.health === "dead") return this.die();
      this.model.send({ id, request });
      this.remind(id, PATIENCE);
    });
  }

  /** A request or its reply can be lost with no sign, as when a page has just been reloaded. So it is sent until it is answered. */
  remind(id, wait) {
    const asked = this.pending.get(id);
    asked.timer = setTimeout(() => {
      this.become("silent");
      // A kernel that is busy is most likely at work on it.
      if (this.kernel?.status !== "busy" || wait === LONGEST_WAIT) this.model.send({ id, request: asked.request });
      this.remind(id, Math.min(2 * wait, LONGEST_WAIT));
    }, wait);
  }

  settle(id, reply) {
    const asked = this.pending.get(id);
    if (!asked) return;
    this.pending.delete(id);
    clearTimeout(asked.timer);
    this.become("well");
    asked.resolve(reply);
  }

  die() {
    this.become("dead");
    for (const id of [...this.pending.keys()]) this.settle(id, { error: "The kernel has stopped.", lost: true });
  }

  become(health) {
    if (this.health === "dead" || this.health === health) return;
    this.health = health;
    this.changed();
  }
}
