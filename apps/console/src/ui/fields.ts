import { TidegateError } from '#core/base';
import { typedJson } from '../api/json';

/** This is what a form holds when it is sent. An empty field is one that was not given. */
export class Fields {
  readonly #form: HTMLFormElement;
  readonly #data: FormData;

  constructor(form: HTMLFormElement) {
    this.#form = form;
    this.#data = new FormData(form);
  }

  /** It is exactly as typed. */
  raw(name: string): string {
    return this.all(name)[0] ?? '';
  }

  text(name: string): string | undefined {
    return this.raw(name).trim() || undefined;
  }

  number(name: string): number | undefined {
    return this.text(name) === undefined ? undefined : Number(this.text(name));
  }

  json(name: string, what: string): unknown {
    return this.text(name) === undefined ? undefined : typedJson(this.raw(name), what);
  }

  has(name: string): boolean {
    return this.#data.has(name);
  }

  all(name: string): string[] {
    return this.#data.getAll(name) as string[];
  }

  /** Words a refusal with the form's labels, and puts the cursor in the first field at fault. */
  blame(error: Error): Error {
    if (!(error instanceof TidegateError && error.blame.faults)) return error;
    const faults = error.blame.faults.map(({ member, message }) => {
      const field = this.#form.elements.namedItem(member.slice(member.lastIndexOf('.') + 1)) as HTMLInputElement | null;
      const label = field?.labels?.[0]?.firstChild?.textContent;
      return label ? { field, text: `${label}: ${message}.` } : { text: `${member && `${member}: `}${message}.` };
    });
    faults.find(({ field }) => field)?.field?.focus();
    return new Error(faults.map(({ text }) => text).join(' '), { cause: error });
  }
}
