import { TidegateError } from '#core/base';
import { typedJson } from '../api/json';
import { numberFault, numberOf } from './typed';

/** This is what a form holds when it is sent. An empty field is one that was not given. */
export class Fields {
  readonly #form: HTMLFormElement;
  readonly #data: FormData;

  constructor(
    form: HTMLFormElement,
    /** It is the same when the form is sent again unchanged, so that the hub can tell a retry. */
    readonly requestId: string,
  ) {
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

  /** Gives the lines that are not empty. */
  lines(name: string): string[] {
    return this.raw(name)
      .split('\n')
      .flatMap((line) => line.trim() || []);
  }

  number(name: string): number | undefined {
    const message = numberFault(this.raw(name));
    if (message) throw new TidegateError('input.invalid', message, undefined, { faults: [{ member: name, message }] });
    return numberOf(this.raw(name));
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
    if (!(error instanceof TidegateError)) return error;
    const { member = '', faults } = error.blame;
    if (!faults) {
      this.#fieldOf(member)?.focus();
      return error;
    }
    const lines = faults.map(({ member, message }) => {
      const field = this.#fieldOf(member);
      const label = field?.labels?.[0]?.firstChild?.textContent ?? field?.ariaLabel ?? member;
      return `${label && `${label}: `}${message}.`;
    });
    if (error.kind !== 'invalid') return new Error([error.message, ...lines, error.remedy].join(' '), { cause: error });
    faults.flatMap(({ member }) => this.#fieldOf(member) ?? [])[0]?.focus();
    return new Error(lines.join(' '), { cause: error });
  }

  /** A field is named for its member, or for the list that holds it. A request may have wrapped it in other members. */
  #fieldOf(member: string): HTMLInputElement | undefined {
    const path = member.split('.');
    const index = path.findIndex((step) => /^\d+$/.test(step));
    const names = (index < 0 ? path : path.slice(0, index)).flatMap((_, start) =>
      path.slice(start).map((_, dropped) => path.slice(start, path.length - dropped).join('.')),
    );
    return names
      .map((name) => this.#form.elements.namedItem(name))
      .find((field): field is HTMLInputElement => field instanceof HTMLElement);
  }
}
