import {
  fileWordFor,
  inFileWords,
  KINDS,
  labelOf,
  parentOf,
  parseEntry,
  slotsOf,
  sourceIn,
  type FileEntry,
  type FileFault,
  type FileOutline,
  type Loss,
  type Path,
  type PlannedChange,
  type ResourceKind,
} from '#core/api';
import { didYouMean, errorText, must, TidegateError, type JsonObject } from '#core/base';
import {
  BusyError,
  type Resources,
  type ResourceStore,
  type Stored,
  type Transaction,
  type Write,
} from '#platform/resources';
import { entryOf } from './export.js';
import {
  changesBetween,
  changeTo,
  fixedFaults,
  namespaceOf,
  referencesOf,
  shownDifferences,
  unnamedOf,
  usedFirst,
  withoutKept,
} from './plan.js';

interface Step {
  readonly write: Write;
  /** Of its entry or, for a deletion, of its section. */
  readonly path: Path;
  readonly differences?: PlannedChange['differences'];
}

/** Makes a file's changes within one transaction. It goes on after a fault, so that it finds them all. */
export class ApplyRun {
  readonly changes: PlannedChange[] = [];
  readonly faults: FileFault[];
  /** What the file does not name, in the sections that it has. */
  readonly unnamed = new Map<ResourceKind, Stored[]>();
  readonly #present = new Map<ResourceKind, Map<string, Stored>>();
  /** The names that the hub will have, by namespace. */
  readonly #names = new Map<string, Set<string>>();
  /** The names and aliases of what is pruned. */
  readonly #doomed = new Set<string | undefined>();
  /** New resources that have a fault. Those that use them would only repeat it. */
  readonly #missing = new Set<string>();

  constructor(
    private readonly resources: Resources,
    private readonly transaction: Transaction,
    private readonly file: FileOutline,
    private readonly prunes: boolean,
  ) {
    this.faults = [...file.faults];
  }

  async run(): Promise<void> {
    await this.#survey();
    const pruned = this.prunes ? this.file.kinds.toReversed() : [];
    for (const kind of pruned.filter(({ isConsumer }) => isConsumer)) await this.#prune(kind);
    for (const kind of this.file.kinds) await this.#write(kind);
    for (const kind of pruned.filter(({ isConsumer }) => !isConsumer)) await this.#prune(kind);
  }

  /** Reads the kinds that the file has, and those that they may refer to. */
  async #survey(): Promise<void> {
    const { kinds, entries } = this.file;
    for (const kind of KINDS) {
      const namespace = namespaceOf(kind);
      const isReferredTo = !kind.isRevocable && kinds.some(({ refersTo }) => refersTo?.[namespace]);
      if (!isReferredTo && !kinds.includes(kind)) continue;
      const all = await this.resources.storeOf(kind).read(this.transaction.sql);
      const stored = all.filter(({ standing }) => standing !== 'owned');
      this.#present.set(kind, new Map(stored.map((each) => [each.name, each])));
      if (kinds.includes(kind)) this.unnamed.set(kind, unnamedOf(kind, stored, entries));
      if (!isReferredTo) continue;

      const doomed = new Set(this.prunes ? this.unnamed.get(kind) : []);
      for (const { name, alias } of doomed) this.#doomed.add(name).add(alias);
      const staying = [
        ...stored.filter((each) => !doomed.has(each)),
        ...entries.filter((entry) => entry.kind === kind),
      ];
      this.#names.set(namespace, new Set([...(this.#names.get(namespace) ?? []), ...staying.map(({ name }) => name)]));
    }
  }

  async #write(kind: ResourceKind): Promise<void> {
    const parsed = new Map<string, FileEntry & { readonly resource: JsonObject }>();
    for (const entry of this.file.entries.filter((each) => each.kind === kind)) {
      const resource = this.#parse(entry);
      if (!resource) this.#noteMissing(kind, entry.name);
      else if (!parsed.has(entry.name)) parsed.set(entry.name, { ...entry, resource });
      else this.faults.push({ path: entry.path, message: `The file has another ${kind.name} named "${entry.name}".` });
    }

    const store = this.resources.storeOf(kind);
    const steps: Step[] = [];
    for (const entry of usedFirst(kind, [...parsed.values()])) {
      const step = await this.#stepFor(entry, entry.resource).catch((error: unknown) =>
        this.#refuse(kind, entry, error),
      );
      if (step && 'writeAll' in store) steps.push(step);
      else if (step) await this.#make(kind, [step]);
    }
    await this.#make(kind, steps);
  }

  /** A secret that is still `{env: NAME}` keeps the value that the hub has. */
  #parse(entry: FileEntry): JsonObject | undefined {
    const { kind, name, path } = entry;
    const body = structuredClone(entry.body);
    const before = this.#present.get(kind)?.get(name);
    const unset: FileFault[] = [];
    for (const slot of slotsOf({ kind, body }, 'secret')) {
      const variable = sourceIn(slot.holder[slot.member], 'env');
      if (variable === undefined) continue;
      const kept = slot.path.reduce<unknown>(
        (value, step) => (value as JsonObject | undefined)?.[step],
        before && entryOf(kind, before),
      );
      const message = `The environment variable ${variable} is not set, and the hub has no value to keep.`;
      const staysByItself = kind.inFile?.kept?.some((member) => fileWordFor(kind, member) === slot.path.join('.'));
      if (kept === undefined) unset.push({ path: [...path, ...slot.path], message });
      // Writing a key back could undo a rotation that has come since it was read.
      else if (staysByItself) delete slot.holder[slot.member];
      else slot.holder[slot.member] = kept;
    }
    const { resource, faults } =
      unset.length > 0 ? { resource: undefined, faults: unset } : parseEntry({ ...entry, body });
    this.faults.push(...faults);
    return resource;
  }

  /** Nothing, if the hub is as the entry says or the entry has a fault. */
  async #stepFor(entry: FileEntry, parsed: JsonObject): Promise<Step | undefined> {
    const { kind, name, path } = entry;
    const store = this.resources.storeOf(kind);
    const before = this.#present.get(kind)?.get(name);
    const given = before ? withoutKept(entry, parsed) : parsed;
    if (!this.#hasItsReferences(entry, given)) return this.#noteMissing(kind, name);
    // What the hub has already is no fault, even if it could not be created now.
    if (before && changesBetween(kind, before.resource, given).length === 0) return undefined;
    const resource = (await store.resolve?.(this.transaction.sql, given, before?.resource)) ?? given;
    // A job's query may name streams that its entry does not.
    if (resource !== given && !this.#hasItsReferences(entry, resource)) return this.#noteMissing(kind, name);
    if (!before) return { path, write: { action: 'create', name, resource } };

    const comparable = (each: JsonObject) => store.comparable?.(each) ?? each;
    const differences = changesBetween(kind, comparable(before.resource), comparable(resource));
    const faults = fixedFaults(entry, before, differences);
    this.faults.push(...faults);
    if (differences.length === 0 || faults.length > 0) return undefined;
    const changed = differences.map(({ path: [member] }) => member);
    return {
      path,
      write: { action: 'update', name, resource, changed },
      differences: shownDifferences(kind, differences),
    };
  }

  #hasItsReferences({ kind, name, path }: FileEntry, resource: JsonObject): boolean {
    const references = referencesOf(kind, resource);
    const before = this.#present.get(kind)?.get(name);
    const known = before ? referencesOf(kind, before.resource).map((reference) => reference.name) : [];
    // What the hub has now may lead to a stream by an alias, or wait for one that was deleted.
    const isKept = (target: string) => known.includes(target) && !this.#doomed.has(target);
    const dangling = references.filter(
      (each) => this.#names.get(each.to)?.has(each.name) === false && !isKept(each.name),
    );
    for (const reference of dangling) {
      const nouns = KINDS.filter((each) => namespaceOf(each) === reference.to).map((each) => each.name);
      const remedy = didYouMean(reference.name, [...(this.#names.get(reference.to) ?? [])]) ?? 'Add it to the file.';
      this.faults.push({
        path: [...path, ...reference.path],
        message: `No ${nouns.join(' or ')} will be named "${reference.name}". ${remedy}`,
      });
    }
    const needed = [...references.map((reference) => reference.name), parentOf(kind, name)];
    return dangling.length === 0 && !needed.some((each) => each !== undefined && this.#missing.has(each));
  }

  async #prune(kind: ResourceKind): Promise<void> {
    const doomed = this.unnamed.get(kind) ?? [];
    if (doomed.length === 0) return;
    const path = [kind.section];
    const usesOf = kind.isRevocable ? () => [] : await this.resources.useFinder(this.transaction.sql, kind);
    // What the file names is checked with its entry, and the rest of its sections is pruned.
    const isOutside = (user: string) => !this.file.kinds.some(({ name }) => name === user);
    for (const stored of doomed)
      for (const use of usesOf(stored).filter((each) => isOutside(each.kind)))
        this.faults.push({
          path,
          message: `Pruning would delete ${kind.name} ${stored.name}, which the ${use.kind} "${use.name}" ${use.how}. Name "${stored.name}" in the file, or delete what uses it first.`,
        });
    // An entry that has a fault may still use it, and a refusal would only repeat that fault.
    if (this.faults.length > 0 && !kind.isConsumer) return;
    const usersFirst = usedFirst(kind, doomed.toReversed()).reverse();
    await this.#make(
      kind,
      usersFirst.map(({ name }) => ({ path, write: { action: 'delete', name } })),
    );
  }

  async #make(kind: ResourceKind, steps: readonly Step[]): Promise<void> {
    const store = this.resources.storeOf(kind);
    const { sql } = this.transaction;
    const writes = steps.map(({ write }) => write);
    const refusals = 'writeAll' in store ? await store.writeAll(sql, writes) : undefined;
    for (const { write, path, differences } of steps) {
      const { action, name } = write;
      try {
        const refusal = refusals?.get(name);
        if (refusal) throw refusal;
        const loss = 'writeAll' in store ? undefined : await sql.savepoint(() => this.#makeOne(store, write));
        this.changes.push({ action, kind: kind.name, name, differences, loss });
      } catch (error) {
        this.#refuse(kind, { name, path }, error, `Cannot ${action} ${labelOf({ kind: kind.name, name })}. `);
      }
    }
  }

  /** Returns what it has dropped. Whether that is allowed is settled before the commit. */
  async #makeOne(store: ResourceStore, write: Write): Promise<Loss | undefined> {
    const { transaction } = this;
    if (write.action === 'create') return void (await store.create(transaction, write.resource));
    const change = write.action === 'update' ? changeTo(store.kind, write.resource) : undefined;
    const loss = await store.loss?.(transaction.sql, write.name, change);
    const allowLoss = Boolean(loss?.summary);
    if (change)
      await must(store.update?.(transaction, write.name, change, { allowLoss }), 'what can differ can be changed');
    else await store.delete(transaction, write.name);
    return allowLoss ? loss : undefined;
  }

  #refuse(
    kind: ResourceKind,
    { name, path }: Pick<FileEntry, 'name' | 'path'>,
    error: unknown,
    opening = '',
  ): undefined {
    if (!(error instanceof TidegateError) || error instanceof BusyError || error.kind === 'unavailable') throw error;
    const { member = '', subject = '' } = error.blame;
    const isRepeat = this.#missing.has(subject) || this.#missing.has(parentOf(kind, name) ?? '');
    const within = member.split('.').filter(Boolean);
    // A member that the kind lacks is that of a query or a request, and means nothing in a file.
    if (!isRepeat && within[0] && within[0] in kind.schema.shape)
      this.faults.push({ path: [...path, ...inFileWords(kind, within)], message: errorText(error) });
    else if (!isRepeat) this.faults.push({ path, message: opening + errorText(error) });
    return this.#noteMissing(kind, name);
  }

  #noteMissing(kind: ResourceKind, name: string): undefined {
    if (name && !this.#present.get(kind)?.has(name)) this.#missing.add(name);
  }
}
