// The mouth's crops, drawn for any moment of a video. Each utterance's come as tiles of one picture.

export class Flipbook {
  #runs = [];
  #shown;

  constructor(canvas) {
    this.canvas = canvas;
  }

  clear() {
    [this.#runs, this.#shown] = [[], undefined];
    this.canvas.getContext("2d").reset();
  }

  add(run) {
    this.#runs.push(run);
  }

  /** Between utterances it shows the nearest crop, dimmed. `face` is who is speaking, if known. */
  async draw(time, face) {
    const away = (run) => Math.max(run.start - time, time - run.start - run.count / run.fps, 0);
    const rank = (run) => away(run) + (run.face === face ? 0 : 0.001);
    const run = this.#runs.reduce((best, each) => (rank(each) < rank(best) ? each : best), this.#runs[0]);
    if (!run) return;
    if (this.#shown?.run !== run) {
      const sheet = Object.assign(new Image(), { src: `data:image/webp;base64,${run.sheet}` });
      this.#shown = { run, sheet, ready: sheet.decode() };
    }
    const { sheet, ready } = this.#shown;
    await ready;
    const side = Math.ceil(Math.sqrt(run.count));
    const [width, height] = [sheet.width / side, sheet.height / side];
    const index = Math.min(Math.max(Math.round((time - run.start) * run.fps), 0), run.count - 1);
    Object.assign(this.canvas, { width, height, className: away(run) ? "idle" : "" });
    this.canvas.getContext("2d").drawImage(sheet, -(index % side) * width, -Math.floor(index / side) * height);
  }
}
