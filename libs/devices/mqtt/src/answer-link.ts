import type { Answer, Dialect } from '#core/device-model';
import type { FirmwareAnswers } from '#devices/commands';
import type { Session } from '#devices/registry';
import { CoalescedTask } from './coalesced-task.js';

/** Past this many, a later answer takes the last one's place, and keeps what that reported. */
const MOST_WAITING = 16;
/** No answer of stock firmware comes near it. */
const MAX_ANSWER_BYTES = 16 * 1024;

interface Parts {
  readonly answers: FirmwareAnswers;
  readonly settings: { readonly commandLockSeconds: number };
  readonly stopped: AbortSignal;
}

/** Listens to one connection of stock firmware. A report that repeats the last, and follows no command, costs no query. */
export class AnswerLink {
  readonly #known: Record<string, string | number> = {};
  readonly #waiting: Answer[] = [];
  readonly #storing: CoalescedTask;
  #expectsUntilMs = -Infinity;

  constructor(
    private readonly session: Session,
    private readonly dialect: Dialect,
    private readonly parts: Parts,
  ) {
    this.#storing = new CoalescedTask(() => this.#store(), parts.stopped);
  }

  /** A command is about to leave. */
  expect(): void {
    this.#expectsUntilMs = performance.now() + this.parts.settings.commandLockSeconds * 1000;
  }

  hear(topic: string, body: Buffer): void {
    const answer = body.length <= MAX_ANSWER_BYTES && this.dialect.answerIn(topic, body);
    if (!answer || Object.keys(answer.values).length === 0) return;
    const isNews = Object.entries(answer.reported).some(([name, value]) => this.#known[name] !== value);
    if (!isNews && performance.now() > this.#expectsUntilMs) return;
    Object.assign(this.#known, answer.reported);
    const merged = this.#waiting.length >= MOST_WAITING ? this.#waiting.pop() : undefined;
    this.#waiting.push({ values: answer.values, reported: { ...merged?.reported, ...answer.reported } });
    this.#storing.wake();
  }

  async #store(): Promise<void> {
    for (let first; (first = this.#waiting[0]); this.#waiting.shift())
      await this.parts.answers.take(this.session, first, this.dialect);
  }
}
