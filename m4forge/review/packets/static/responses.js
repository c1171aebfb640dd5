// The reviewer's answers: kept in the browser between visits, and saved as a file to send back.

export class Responses {
  /** False once the browser has refused to keep them. */
  areKept = true;
  #byId = {};
  #place;

  constructor(packet) {
    this.packet = packet;
    this.#place = `m4forge-packet-${packet.packet}`;
    this.#read();
  }

  of(id) {
    return this.#byId[id];
  }

  /** An empty response is kept too, as it withdraws an objection that may have been sent. */
  has(id) {
    return Boolean(this.of(id)?.objection) || (this.of(id)?.answer ?? null) !== null;
  }

  get all() {
    return this.packet.cards.map(({ id }) => this.of(id)).filter(Boolean);
  }

  change(id, changes, seconds) {
    // Another tab may have added to them.
    this.#read();
    const old = this.of(id) ?? { id, answer: null, objection: null, seconds };
    this.#byId[id] = { ...old, ...changes, at: new Date().toISOString() };
    try {
      localStorage.setItem(this.#place, JSON.stringify(this.#byId));
    } catch {
      this.areKept = false;
    }
  }

  /** Returns the file's name. */
  download() {
    this.#read();
    const { packet, reviewer } = this.packet;
    const content = { format: "m4forge-answers-1", packet, reviewer, responses: this.all };
    const file = new Blob([JSON.stringify(content, null, 1)], { type: "application/json" });
    const link = document.createElement("a");
    link.href = URL.createObjectURL(file);
    link.download = `answers-${packet.slice(0, 8)}.json`;
    link.click();
    return link.download;
  }

  #read() {
    try {
      if (this.areKept) this.#byId = JSON.parse(localStorage.getItem(this.#place)) ?? {};
    } catch {
      this.areKept = false;
    }
  }
}
