import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import {
  DefinitionInput,
  kindNamed,
  KINDS,
  NewAlarmRule,
  NewAuthority,
  NewJob,
  NewProcessor,
  NewRoute,
  RegistryEntry,
} from '#core/api';
import { errorText, plainWording, TidegateError } from '#core/base';
import { assertSound } from '#core/definitions';
import { newTwin } from '#core/device-model';
import { authorityIn, operationOf } from '#devices/registry';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { AlarmRules } from '#processing/alarms/web';
import { JobBinder } from '#processing/jobs';
import { Processors } from '#processing/processors';
import { Routes, Trial } from '#processing/routes';

export const Draft = z.strictObject({
  kind: z.enum(KINDS.map(({ name }) => name)),
  body: z.unknown(),
});
export type Draft = z.output<typeof Draft>;

export interface DraftFault {
  /** Of its draft. */
  readonly index: number;
  readonly path: readonly (string | number)[];
  readonly message: string;
}

type Fault = Omit<DraftFault, 'index'>;

const FAULTS_A_DRAFT = 10;

/** Judges each body by itself. What it refers to need not exist yet. */
@Injectable()
export class Checks {
  constructor(
    private readonly database: Database,
    private readonly processors: Processors,
    private readonly routes: Routes,
    private readonly alarmRules: AlarmRules,
    private readonly jobs: JobBinder,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async faultsOf(drafts: readonly Draft[]): Promise<DraftFault[]> {
    const faults: DraftFault[] = [];
    for (const [index, draft] of drafts.entries())
      faults.push(...(await this.#faultsOf(draft)).map((fault) => ({ index, ...fault })));
    return faults;
  }

  #faultsOf({ kind, body }: Draft): Promise<Fault[]> {
    switch (kind) {
      case 'device':
        return judge(RegistryEntry, body, (entry) => newTwin(operationOf(entry).twin ?? {}, new Date()));
      case 'authority':
        return judge(NewAuthority, body, ({ certificate }) => authorityIn(certificate));
      case 'definition':
        return judge(DefinitionInput, body, (given) => assertSound(given, this.settings.maxDefinitionProperties));
      case 'processor':
        return judge(NewProcessor, body, (processor) => this.processors.check(this.database, processor));
      case 'job':
        return judge(NewJob, body, (job) => this.jobs.checkAlone(job));
      case 'route':
        return judge(NewRoute, body, ({ condition }) => this.routes.try(Trial.parse({ condition })), ['condition']);
      case 'alarm-rule':
        return judge(NewAlarmRule, body, (rule) => this.alarmRules.check(rule));
      default:
        return judge(kindNamed(kind).schema, body);
    }
  }
}

async function judge<Schema extends z.ZodType>(
  schema: Schema,
  body: unknown,
  more?: (parsed: z.output<Schema>) => unknown,
  /** The member that `more` judges, if it is only one. */
  path: Fault['path'] = [],
): Promise<Fault[]> {
  const parsed = schema.safeParse(body, { error: plainWording });
  if (!parsed.success)
    return parsed.error.issues
      .slice(0, FAULTS_A_DRAFT)
      .map(({ path, message }) => ({ path: path as Fault['path'], message }));
  try {
    await more?.(parsed.data);
    return [];
  } catch (error) {
    if (!(error instanceof TidegateError) || error.kind === 'unavailable') throw error;
    return [{ path, message: errorText(error) }];
  }
}
