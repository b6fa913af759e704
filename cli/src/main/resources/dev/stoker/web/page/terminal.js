// What a terminal would have left of a log. Progress bars redraw their line, and nested ones move up to theirs.

const CONTROL = /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-Z\\^-~]|[\0-\x08\x0a-\x1f\x7f\u202a-\u202e\u2066-\u2069]/g;
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-?]{0,40}|\][^\x07\x1b\n]{0,500})?$/;

export class Terminal {
  #lines = [""];
  #row = 0;
  /** The cursor is at the start of its line, so the next text replaces that line. */
  #atStart = true;
  #pending = "";

  /** A piece may end anywhere, even inside an escape sequence. */
  write(piece) {
    const whole = this.#pending + piece;
    this.#pending = whole.match(UNFINISHED_ESCAPE)?.[0] ?? "";
    const text = whole.slice(0, whole.length - this.#pending.length);
    let from = 0;
    for (const match of text.matchAll(CONTROL)) {
      this.#print(text.slice(from, match.index));
      this.#obey(match[2] ?? match[0], match[1]);
      from = match.index + match[0].length;
    }
    this.#print(text.slice(from));
  }

  #print(text) {
    if (!text) return;
    this.#lines[this.#row] = (this.#atStart ? "" : this.#lines[this.#row]) + text;
    this.#atStart = false;
  }

  #obey(command, argument) {
    const steps = Number(argument) || 1;
    if (command === "\n" && ++this.#row === this.#lines.length) this.#lines.push("");
    if (command === "A" || command === "F") this.#row = Math.max(0, this.#row - steps);
    if (command === "B" || command === "E") this.#row = Math.min(this.#lines.length - 1, this.#row + steps);
    if (command === "\b" && !this.#atStart) this.#lines[this.#row] = this.#lines[this.#row].slice(0, -1);
    if (command === "K" && (this.#atStart || argument === "2")) this.#lines[this.#row] = "";
    if ("\n\rEF".includes(command) || (command === "G" && steps === 1)) this.#atStart = true;
  }

  /** Drops the start, so that at most so many characters remain. Says whether there were more. */
  keepLast(most) {
    const text = this.text();
    if (text.length <= most) return false;
    const kept = text.slice(-most).split("\n");
    this.#row = Math.max(0, this.#row - (this.#lines.length - kept.length));
    this.#lines = kept;
    return true;
  }

  text() {
    return this.#lines.join("\n");
  }
}
