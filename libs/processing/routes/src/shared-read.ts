import { errorText, retry, Wakeup } from '#core/base';
import { originIn, RecordCursor, type LogPosition, type Slice } from '#core/events';
import { Backlog, isSamePartition } from '#streams/leases';
import { Message } from '#streams/conditions';
import type { RouteServices, RouteTask } from './route-task.js';

/** Two reads that follow the end of a busy log are seldom at the same offset, but within this many events. */
const NEAR_EVENTS = 1000;
const MOST_EVENTS_TO_WAIT_FOR = 1_000_000;

/**
 * Finds each task a read of its partition. Tasks that wait for twins or for their checkpoints share only with their
 * like, so that they slow no other.
 */
export class SharedReads {
  readonly #reads = new Set<SharedRead>();
  readonly #byTask = new Map<RouteTask, SharedRead>();

  constructor(readonly services: RouteServices) {}

  /** Does nothing if the task has a read. */
  add(task: RouteTask): void {
    if (this.#byTask.has(task)) return;
    const read = this.#readFor(task, ({ offset }) => offset === task.offset) ?? new SharedRead(task.position, this);
    this.#reads.add(read);
    this.#join(task, read);
  }

  remove(task: RouteTask): void {
    const read = this.#byTask.get(task);
    this.#byTask.delete(task);
    read?.remove(task);
    if (read?.tasks.length === 0) this.#reads.delete(read);
  }

  /** Moves a read's tasks to one behind it, if waiting for that is less work than reading their own backlog twice. */
  merge(from: SharedRead): void {
    const worthWaiting = Math.min(MOST_EVENTS_TO_WAIT_FOR, from.left);
    const isNear = (task: RouteTask, { offset, left }: SharedRead) =>
      offset <= from.offset && task.offset - offset <= worthWaiting + (left === 0 ? NEAR_EVENTS : 0);
    for (const task of from.tasks) {
      const other = this.#readFor(task, (read) => read !== from && isNear(task, read));
      if (!other) continue;
      this.remove(task);
      this.#join(task, other);
    }
  }

  #join(task: RouteTask, read: SharedRead): void {
    this.#byTask.set(task, read);
    read.add(task);
  }

  #readFor(task: RouteTask, isNear: (read: SharedRead) => boolean): SharedRead | undefined {
    return [...this.#reads].find((read) => isNear(read) && read.suits(task));
  }
}

/** Reads one partition once, and shows each record to all of its tasks that have come to it. It ends with its last task. */
export class SharedRead {
  /** This is the next one to show. No task is behind it. */
  offset: number;
  /** This is how many events the log held beyond its last fetch. */
  left = Infinity;
  tasks: readonly RouteTask[] = [];
  #isFailing = false;
  /** It is made anew when the tasks have changed, so that it looks for no path that nobody wants. */
  #message: Message | undefined;
  readonly #news = new Wakeup();
  readonly #stop = new AbortController();

  constructor(
    private readonly from: LogPosition,
    private readonly all: SharedReads,
  ) {
    this.offset = from.offset;
    this.#run().catch((error) => {
      for (const task of this.tasks) task.fail(error);
    });
  }

  suits({ position, readsTwin, isSlow }: RouteTask): boolean {
    const [first] = this.tasks;
    const isAlike = first?.readsTwin === readsTwin && first.isSlow === isSlow;
    return isAlike && !this.#isFailing && isSamePartition(position, this.from);
  }

  add(task: RouteTask): void {
    this.tasks = [...this.tasks, task];
    this.#message = undefined;
  }

  remove(task: RouteTask): void {
    this.tasks = this.tasks.filter((each) => each !== task);
    this.#message = undefined;
    if (this.tasks.length === 0) this.#stop.abort();
  }

  async #run(): Promise<void> {
    const { signal } = this.#stop;
    const reader = this.all.services.source.reader([this.from]);
    const backlog = new Backlog(reader, { signal, onSlices: this.#news.notify, onHealth: this.#noteHealth });
    while (!signal.aborted) {
      const slice = backlog.takeSlice();
      if (!slice) await this.#news.wait(Infinity, signal);
      else if (slice.gap) {
        for (const task of this.tasks) task.cross(slice.gap);
        this.offset = slice.nextOffset;
      } else await this.#show(slice);
    }
  }

  async #show(slice: Slice): Promise<void> {
    this.left = Math.max(0, (slice.logEnd ?? 0) - slice.nextOffset);
    const twins = await this.#twinsFor(slice);
    const cursor = new RecordCursor(slice.batches, { ...this.from, offset: this.offset });
    while (this.tasks.length > 0 && this.#showUntilFull(cursor, twins)) {
      this.#reach(cursor.current.offset + 1, true);
      await this.#makeRoom();
    }
    this.#reach(slice.nextOffset, this.left > 0);
    slice.release?.();
    if (this.left === 0) for (const task of this.tasks) task.isSlow = false;
    this.all.merge(this);
  }

  /** Returns false at the end of the records. */
  #showUntilFull(cursor: RecordCursor, twins: Message['twins']): boolean {
    const { tasks } = this;
    const message = (this.#message ??= this.#newMessage());
    const record = cursor.current;
    message.twins = twins;
    let isFull = false;
    while (!isFull && cursor.advance()) {
      const origin = originIn(record);
      message.show(record);
      for (let index = 0; index < tasks.length; index++) if (tasks[index]!.take(record, origin)) isFull = true;
    }
    return isFull;
  }

  #newMessage(): Message {
    const message = new Message(this.all.services.limits.maxJsonDepth);
    for (const task of this.tasks) task.lookAt(message);
    return message;
  }

  #reach(offset: number, isBehind: boolean): void {
    this.offset = offset;
    for (const task of this.tasks) task.reach(offset, isBehind);
  }

  /** A task that is dropped here asks for a read again when it has room. */
  async #makeRoom(): Promise<void> {
    for (const task of this.tasks) {
      if (!task.isFull) continue;
      if (this.tasks.length === 1) task.isSlow ||= task.isCommitting;
      const isWorthWaiting = task.isSlow || !task.isCommitting;
      if (isWorthWaiting && (await task.getsRoomSoon())) continue;
      task.isSlow = true;
      this.all.remove(task);
    }
  }

  async #twinsFor({ batches }: Slice): Promise<Message['twins']> {
    if (!this.tasks[0]?.readsTwin) return new Map();
    const records = new RecordCursor(batches, this.from).toRecords();
    const twins = await retry(() => this.all.services.twinsOf(records), {
      signal: this.#stop.signal,
      onFailure: (error) => this.#report(`Cannot read twins: ${errorText(error)}`),
    });
    await this.#report(null);
    return twins;
  }

  readonly #noteHealth = async (error?: unknown): Promise<void> => {
    this.#isFailing = error !== undefined;
    if (!this.#isFailing) return this.#report(null);
    // What cannot be read may lie before the tasks that are further on.
    for (const task of this.tasks.filter(({ offset }) => offset > this.offset)) {
      this.all.remove(task);
      this.all.add(task);
    }
    return this.#report(errorText(error));
  };

  async #report(problem: string | null): Promise<void> {
    await Promise.all(this.tasks.map((task) => task.report(problem)));
  }
}
