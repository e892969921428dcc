/** A checkpoint store for simulations. It passes the same contract tests as the Postgres one. */
export class MemoryStore {
  tasks = [];
  commands = [];
  deadLetters = [];
  gaps = [];
  withheld = 0;
  #workers = new Map();
  #watchers = [];

  /** `layout` lists each task's partitions. */
  addGroup(layout, position = {}) {
    const groupId = this.tasks.length + 1;
    for (const [task, partitions] of layout.entries()) {
      const positions = partitions.map((partition) => ({
        stream: 's',
        partition,
        offset: 0,
        liveFrom: 0,
        origins: {},
        ...position,
      }));
      this.tasks.push({
        groupId,
        task,
        owner: null,
        epoch: 0,
        checkpoint: 0,
        positions,
        state: new Map(),
        problem: null,
      });
    }
  }

  liveOwner = ({ owner }) => (this.#workers.get(owner) > Date.now() ? owner : null);

  held(lease) {
    return this.tasks.find(
      ({ groupId, task, epoch }) => groupId === lease.groupId && task === lease.task && epoch === lease.epoch,
    );
  }

  async renew({ id }, leaseMs) {
    const wasLive = this.liveOwner({ owner: id });
    this.#workers.set(id, Date.now() + leaseMs);
    if (!wasLive) this.#notify();
    return {
      workers: [...this.#workers.keys()].filter((owner) => this.liveOwner({ owner })),
      tasks: this.tasks.map((row) => ({ ...leaseOf(row), owner: this.liveOwner(row), hasReplays: false })),
    };
  }

  async claim({ id }, seen) {
    const rows = seen.map((lease) => this.held(lease)).filter((row) => row && (this.liveOwner(row) ?? id) === id);
    return rows.map((row) => leaseOf(Object.assign(row, { owner: id, epoch: row.epoch + 1 })));
  }

  async release(lease) {
    Object.assign(this.held(lease) ?? {}, { owner: null, epoch: lease.epoch + 1 });
    this.#notify();
  }

  async leave({ id }) {
    this.#workers.delete(id);
    this.#notify();
  }

  watch(onChange) {
    this.#watchers.push(onChange);
  }

  async load(lease) {
    const row = this.held(lease);
    const group = { id: lease.groupId, name: 'group', revision: 1, spec: {} };
    return (
      row && {
        group,
        commandsFromHistory: false,
        checkpoint: row.checkpoint,
        positions: row.positions,
        state: new Map(row.state),
      }
    );
  }

  async commit(lease, checkpoint) {
    const row = this.held(lease);
    if (row?.checkpoint === checkpoint.number - 1) this.apply(row, checkpoint);
    return row?.checkpoint === checkpoint.number;
  }

  apply(row, { number, positions, state, effects, deadLetters, gaps, withheld }) {
    Object.assign(row, { checkpoint: number, positions, problem: null });
    for (const [key, value] of state) row.state[value ? 'set' : 'delete'](key, value);
    this.commands.push(...effects.filter(({ kind }) => kind === 'command'));
    this.deadLetters.push(...deadLetters);
    this.gaps.push(...gaps);
    this.withheld += withheld.command ?? 0;
  }

  async replays() {
    return [];
  }

  async report(lease, problem) {
    Object.assign(this.held(lease) ?? {}, { problem });
  }

  #notify() {
    for (const onChange of this.#watchers) onChange();
  }
}

const leaseOf = ({ groupId, task, epoch }) => ({ groupId, task, epoch });
