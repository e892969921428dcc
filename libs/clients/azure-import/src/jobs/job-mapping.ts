import type { JobTerms } from '#core/api';
import type { InputConfig } from '../projects/documents.js';
import { isAmong, isGiven, type Named } from '../projects/names.js';
import type { Project } from '../projects/project.js';

/** A project bears on these options of `job create`. */
export interface ImportChoices extends Partial<
  Record<'input' | 'reference' | 'output' | 'function', Record<string, string>>
> {
  readonly policy?: JobTerms['policy'];
  readonly outOfOrder?: number;
  readonly lateArrival?: number;
}

/** These are the aliases that a query uses. */
export type Uses = Record<'inputs' | 'references' | 'outputs' | 'functions', readonly Named[]>;

/** A new job has these in Azure. In a JobConfig.json, no late-arrival tolerance means no limit instead. */
const NEW_JOB = {
  EventsOutOfOrderPolicy: 'adjust',
  EventsOutOfOrderMaxDelayInSeconds: 0,
  EventsLateArrivalMaxDelayInSeconds: 5,
} as const;

const isIotHub = ({ DataSourceType = '' }: InputConfig) => /^iot ?hub$/i.test(DataSourceType);

/** Names the inputs that become `telemetry`. */
export const telemetryInputs = ({ inputs }: Project, uses: Uses, choices: ImportChoices): string[] =>
  inputs
    .filter(isIotHub)
    .map(({ Name }) => Name)
    .filter((name) => isAmong(name, uses.inputs) && !isGiven(name, choices.input));

/** Fills in the options of `job create` from the project wherever none was given. */
export function choicesFrom(project: Project, uses: Uses, choices: ImportChoices): ImportChoices {
  const config = project.config ?? NEW_JOB;
  const policy = choices.policy ?? config.EventsOutOfOrderPolicy;
  const sources = project.functions.flatMap(({ name, source }) =>
    source !== undefined && isAmong(name, uses.functions) && !isGiven(name, choices.function)
      ? [[name, source] as const]
      : [],
  );
  const streams = telemetryInputs(project, uses, choices).map((name) => [name, 'telemetry'] as const);
  return {
    input: { ...Object.fromEntries(streams), ...choices.input },
    function: { ...Object.fromEntries(sources), ...choices.function },
    policy,
    outOfOrder: choices.outOfOrder ?? Math.max(0, config.EventsOutOfOrderMaxDelayInSeconds),
    lateArrival: choices.lateArrival ?? (policy === 'exact' ? undefined : config.EventsLateArrivalMaxDelayInSeconds),
  };
}

/** A query that cannot be planned is taken to use all that the project declares. */
export function declaredUses({ inputs, outputs, functions }: Project): Uses {
  const isReference = ({ Type = '' }: InputConfig) => /^reference/i.test(Type);
  const named = ({ Name }: { Name: string }) => ({ name: Name });
  return {
    inputs: inputs.filter((input) => !isReference(input)).map(named),
    references: inputs.filter(isReference).map(named),
    outputs: outputs.map(named),
    functions,
  };
}
