// What was typed into a form and not saved. It outlasts Esc, a reload and the server.

export class Unsaved {
  #place;

  constructor(name) {
    this.#place = `m4forge-unsaved ${name}`;
  }

  get value() {
    return JSON.parse(localStorage.getItem(this.#place));
  }

  /** Only what differs from the form as it opens is worth keeping. */
  keep(value, original) {
    const text = JSON.stringify(value);
    if (text === JSON.stringify(original)) this.forget();
    else localStorage.setItem(this.#place, text);
  }

  forget() {
    localStorage.removeItem(this.#place);
  }
}
