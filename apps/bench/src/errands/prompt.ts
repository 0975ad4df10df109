/** One request to the model, read as loosely as a model would, so that its layout may differ between versions. */
export class Prompt {
  /** The page as it is now. */
  readonly outline: string;
  /** What comes before it: the goal, the steps so far, notes and feedback. */
  readonly history: string;

  constructor(
    readonly instructions: string,
    readonly text: string,
  ) {
    const start = Math.max(0, text.lastIndexOf('\nPage: '));
    this.history = text.slice(0, start);
    this.outline = text.slice(start);
  }

  /** The outline's line for an element, such as `button "Save"`. */
  line(element: string): string | undefined {
    return this.outline.split('\n').find((line) => line.includes(element) && REF.test(line));
  }

  has(element: string): boolean {
    return this.line(element) !== undefined;
  }

  ref(element: string): string {
    const ref = REF.exec(this.line(element) ?? '')?.[1];
    if (!ref) throw new Error(`The outline has no ${element}:${this.outline}`);
    return ref;
  }

  /** The pattern's first group, wherever it is in the text. */
  find(pattern: RegExp): string | undefined {
    return pattern.exec(this.text)?.[1];
  }
}

const REF = /\[(e\d+)\]/;
